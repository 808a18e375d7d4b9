// No pods run here, so the tests write the status that Kubernetes would. servers.slow.test.js starts the servers.
import { brokersOn, core, statefulSet } from '../../../support/brokers.js';
import { rightsOf } from '../../../support/rights.js';
import { useStack } from '../../../support/stack.js';
import { until } from '../../../support/until.js';

const stack = useStack();
const brokers = brokersOn(stack);
const create = (name, spec) =>
  brokers.create(name, spec).then(() => brokers.reports(name, 'Ready', { reason: 'Waiting' }));
const external = (name, value) =>
  until(async () => expect((await brokers.get(name)).status.endpoint.external).toBe(value));

async function observe(name, [replicas, readyReplicas, updatedReplicas]) {
  const { generation } = (await stack.hub.get(statefulSet(name))).metadata;
  const status = { observedGeneration: generation, replicas, readyReplicas, updatedReplicas };
  await stack.hub.patch(`${statefulSet(name)}/status`, { status });
}

beforeAll(async () => {
  stack.role(['worker', 'broker'], await rightsOf(stack, 'broker'));
  stack.role(['watcher']);
});

test('Ready means that the wanted replicas of this generation are ready', async () => {
  const waits = (text) => brokers.reports('a', 'Ready', { status: 'False', message: expect.stringContaining(text) });
  await create('a', { size: 3 });
  await observe('a-nats', [0, 0, 0]);
  await waits('0 pods, 0 ready');
  await observe('a-nats', [3, 3, 2]);
  await waits('2 up to date');
  await observe('a-nats', [3, 3, 3]);
  const { status } = await brokers.reports('a', 'Ready', { status: 'True' });
  expect(status).toMatchObject({ secretName: 'a-nats-client' });
  expect(status.endpoint).toEqual({ internal: 'a-nats.default.svc:4222' });
  await brokers.edit('a', { image: 'example.com/nats:2' });
  await waits('is starting');
});

test('a broker says why its pods cannot start, and a corrected spec replaces those in which no server runs', async () => {
  await create('stuck', { size: 3 });
  const { metadata, spec } = await stack.hub.get(statefulSet('stuck-nats'));
  const labels = { ...spec.selector.matchLabels, 'controller-revision-hash': 'first' };
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: metadata.name, uid: metadata.uid }];
  const containers = [{ name: 'nats', image: 'nats:9' }];
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'not-made-yet' } }];
  for (const name of ['stuck-nats-0', 'stuck-nats-1'])
    await stack.hub.post(core('pods'), { metadata: { name, labels, ownerReferences }, spec: { containers, volumes } });
  await stack.hub.patch(core('pods', 'stuck-nats-1/status'), { status: { phase: 'Running' } });
  await observe('stuck-nats', [2, 0, 2]);
  await brokers.reports('stuck', 'Ready', { message: expect.stringContaining('2 pods') });

  // The StatefulSet does not change with this.
  const state = { waiting: { reason: 'ErrImagePull', message: 'not found' } };
  await stack.hub.patch(core('pods', 'stuck-nats-0/status'), {
    status: { containerStatuses: [{ ...containers[0], state }] },
  });
  const message = 'the pod stuck-nats-0 cannot pull the image nats:9: not found';
  await brokers.reports('stuck', 'Ready', { status: 'False', reason: 'ImagePullFailed', message });

  await stack.hub.patch(`${statefulSet('stuck-nats')}/status`, {
    status: { updateRevision: 'second', updatedReplicas: 0 },
  });
  await brokers.reports('stuck', 'Ready', { reason: 'Waiting' });
  expect((await stack.hub.get(core('pods'))).items.map((pod) => pod.metadata.name)).toEqual(['stuck-nats-1']);
});

test('what drifts is put back, and the passwords stay', async () => {
  const [password, { spec }] = await Promise.all([
    brokers.secret('a-nats-server'),
    stack.hub.get(statefulSet('a-nats')),
  ]);
  await stack.hub.patch(`${statefulSet('a-nats')}/scale`, { spec: { replicas: 0 } });
  await stack.hub.patch(core('secrets', 'a-nats-server'), { stringData: { 'auth.conf': '' } });
  const gone = [core('configmaps', 'a-nats'), core('services', 'a-nats'), core('services', 'a-nats-headless')];
  for (const path of gone) await stack.hub.delete(path);
  await until(async () => {
    for (const path of gone) expect(await stack.hub.get(path)).toBeDefined();
    expect(await brokers.secret('a-nats-server')).toEqual(password);
    expect((await stack.hub.get(statefulSet('a-nats'))).spec).toEqual(spec);
  });
});

test('a password that the server cannot take is refused, and never shown', async () => {
  await stack.hub.patch(core('secrets', 'a-nats-client'), { stringData: { password: 'a password with spaces' } });
  const broker = await brokers.reports('a', 'Ready', { reason: 'BadPassword' });
  expect(JSON.stringify(broker)).not.toContain('with spaces');
  await stack.hub.patch(core('secrets', 'a-nats-client'), { data: { password: null } });
  await brokers.reports('a', 'Configured', { status: 'True' });
  expect((await brokers.secret('a-nats-client')).password).toMatch(/^[0-9a-f]{48}$/);
});

test("a load balancer's address is found when it comes, and goes with the Service's type", async () => {
  await create('lb', { service: { type: 'LoadBalancer' } });
  await brokers.reports('lb', 'Exposed', { status: 'False', reason: 'NoAddress' });
  for (const [ingress, expected] of [
    [{ ip: '192.0.2.7' }, '192.0.2.7:4222'],
    [{ hostname: 'lb.example.com' }, 'lb.example.com:4222'],
    [{ ip: '2001:db8::7' }, '[2001:db8::7]:4222'],
  ]) {
    await stack.hub.patch(core('services', 'lb-nats/status'), { status: { loadBalancer: { ingress: [ingress] } } });
    await external('lb', expected);
  }
  await brokers.edit('lb', { service: { type: 'ClusterIP' } });
  await external('lb', undefined);
});

test("a node port has a ready node's address once there is one, or the address that is given", async () => {
  await create('np', { service: { type: 'NodePort' } });
  await brokers.reports('np', 'Exposed', { status: 'False', reason: 'NoAddress' });
  const [{ nodePort }] = (await stack.hub.get(core('services', 'np-nats'))).spec.ports;
  const node = (name, status, addresses) =>
    stack.hub.post('/api/v1/nodes', {
      metadata: { name },
      status: { conditions: [{ type: 'Ready', status }], addresses },
    });
  await node('down', 'False', [{ type: 'ExternalIP', address: '192.0.2.1' }]);
  await node('up', 'True', [
    { type: 'InternalIP', address: '192.0.2.2' },
    { type: 'ExternalIP', address: '2001:db8::2' },
  ]);
  await external('np', `[2001:db8::2]:${nodePort}`);
  await brokers.edit('np', { service: { address: 'nats.example.com' } });
  await external('np', `nats.example.com:${nodePort}`);
});

test('brokers of every legal name share a namespace, each with its own pods and password', async () => {
  const names = ['b', 'b-nats', '1.b', '1-b', 'c'.repeat(47), `${'c'.repeat(252)}1`, `${'c'.repeat(252)}2`];
  const made = await Promise.all(names.map((name) => create(name)));
  const facts = await Promise.all(
    made.map(async ({ status }) => {
      const { spec, metadata } = await stack.hub.get(statefulSet(status.endpoint.internal.split('.')[0]));
      // Its controller puts the name, a hyphen and a hash of ten characters in a label.
      expect(metadata.name.length).toBeLessThanOrEqual(52);
      expect(spec.replicas).toBe(1);
      return [JSON.stringify(spec.selector), (await brokers.secret(status.secretName)).password];
    }),
  );
  expect(new Set(facts.flat()).size).toBe(2 * names.length);
});

test.each([
  [{ size: 0 }, /greater than or equal to 1/],
  [{ size: 2 }, /no majority/],
  [{ storage: { size: '2Gi' } }, /expand each/],
  [{ storage: { className: 'fast' } }, /StorageClass cannot change/],
  [{ service: { address: 'example.com' } }, /set type to/],
  [{ service: { type: 'NodePort', address: '192.0.2.1:4222' } }, /should match/],
])('the API server refuses the change %j', async (spec, message) => {
  if (!(await brokers.get('five'))) await brokers.create('five', { size: 5 });
  await expect(brokers.edit('five', spec)).rejects.toThrow(message);
});
