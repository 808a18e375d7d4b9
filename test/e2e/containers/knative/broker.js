// Follows docs/guides/broker.md.
import { fileURLToPath } from 'node:url';
import { natsImage } from '../../../support/containers/base-images.js';
import { conditionAt, patiently, podsOf, restarted } from '../workloads.js';

const BROKERS = '/apis/clusterbus.io/v1alpha1/namespaces/default/natsbrokers';
const ORDERS = `${BROKERS}/orders`;
const IMAGE = 'nats:2.15.3-alpine';
const PUBLISHER = fileURLToPath(new URL('publisher.js', import.meta.url));

const ready = (api) =>
  patiently(async () => {
    const { generation } = (await api.get(ORDERS)).metadata;
    expect(await conditionAt(api, ORDERS)).toMatchObject({ status: 'True', observedGeneration: generation });
  });

export async function startWithWrongImage({ engine, clusters: { hub } }) {
  const { api } = hub;
  const image = 'dev.local/nats:mistyped';
  const spec = { size: 3, image, service: { type: 'NodePort' } };
  await api.post(BROKERS, {
    apiVersion: 'clusterbus.io/v1alpha1',
    kind: 'NatsBroker',
    metadata: { name: 'orders' },
    spec,
  });
  await engine.provide(IMAGE, () => natsImage('/usr/local/bin/nats-server'));
  await hub.load(IMAGE);
  const fault = { status: 'False', reason: 'ImagePullFailed', message: expect.stringContaining(image) };
  await patiently(async () => expect(await conditionAt(api, ORDERS)).toMatchObject(fault));
  await api.patch(ORDERS, { spec: { image: null } });
  await ready(api);
}

export async function rollUnderMessages({ shell, clusters: { hub } }) {
  const { api } = hub;
  const uids = async () => (await podsOf(api, 'default')).map(({ metadata }) => metadata.uid);
  const publisher = shell.start(`echo $$ > publisher.pid; exec node ${PUBLISHER} \
    "$(kubectl get natsbroker orders -o jsonpath='{.status.endpoint.external}')" \
    "$(kubectl get secret orders-nats-client -o jsonpath='{.data.password}' | base64 -d)"`);
  await patiently(() => publisher.logs);
  expect(publisher.stderr).toBe('');

  const old = await uids();
  await api.patch(ORDERS, { spec: { resources: { limits: { memory: '256Mi' } } } });
  await ready(api);
  expect(new Set([...old, ...(await uids())]).size).toBe(6);
  expect(restarted(await podsOf(api, 'default'))).toEqual([]);

  await shell.sh('kill "$(< publisher.pid)"');
  expect([await publisher.exited, publisher.stderr]).toEqual([0, '']);
  const lines = publisher.stdout.trim().split('\n');
  expect(lines.at(-1).split(',')).toEqual(lines.slice(0, -1));
}
