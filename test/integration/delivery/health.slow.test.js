// No member here has a kubelet, and only the last test runs controllers. The others write what those would.
import { fileURLToPath } from 'node:url';
import { startControllers } from '../../support/controllers.js';
import { CONFIG_MAPS, configMaps, CRDS, GIZMO, looseCrd, PROPAGATIONS, soon, useFleet } from '../../support/fleet.js';
import { useStack } from '../../support/stack.js';
import { conditionOf, declareMember, MEMBERS } from '../../support/tasks.js';

const stack = useStack({ propagation: false, env: { CLUSTERBUS_BACKOFF_MIN: '200ms' } });

const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment' };
const deployments = (home, name) => `/apis/apps/v1/namespaces/${home}/deployments/${name}`;
const podSpec = (image) => ({ containers: [{ name: 'main', image }] });

const deployment = (namespace, name, image) => ({
  ...DEPLOYMENT,
  metadata: { namespace, name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: podSpec(image) },
  },
});

/** Reports on a Deployment's present generation, as its controller would. */
async function observe(api, path, available, conditions = []) {
  const { metadata } = await soon(() => api.get(path));
  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: available, availableReplicas: available };
  await api.patch(`${path}/status`, { status: { observedGeneration: metadata.generation, ...counts, conditions } });
}

async function addPod(api, home, app, state) {
  const base = `/api/v1/namespaces/${home}`;
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default' } };
  await api.apply(`${base}/serviceaccounts/default`, account);
  await soon(() => api.post(`${base}/pods`, { metadata: { name: `${app}-1`, labels: { app } }, spec: podSpec('x') }));
  const container = { name: 'main', image: 'shop:typo', imageID: '', ready: false, restartCount: 0, state };
  await api.patch(`${base}/pods/${app}-1/status`, { status: { containerStatuses: [container] } });
}

describe('Propagations', () => {
  const fleet = useFleet(stack, [CONFIG_MAPS, DEPLOYMENT]);
  const WEB = deployments('shop', 'web');
  const statusOf = async (name) => (await stack.hub.get(`${PROPAGATIONS}/${name}`)).status;
  afterAll(async () => {
    await Promise.all(Object.values(fleet.roles).map((role) => role.stop()));
    await stack.hub.delete(`${PROPAGATIONS}/shop`);
    await fleet.each(({ name }) => stack.hub.delete(`${MEMBERS}/${name}`));
  });

  test('a Propagation without workloads gets no status on health, and nor do its members', async () => {
    await fleet.add('shop', 'a');
    await fleet.propagate('shop', 'shop');
    await fleet.synced('shop');
    expect(Object.keys(await statusOf('shop'))).not.toContain('healthy');
    // The other member was selected by the Propagation that gave its agent the rights for Deployments.
    expect(await conditionOf(stack, 'pushed', 'WorkloadsHealthy')).toBeUndefined();
  });

  test('an image that cannot be pulled is named on the member, on the Propagation and by explain', async () => {
    await stack.hub.apply(WEB, deployment('shop', 'web', 'shop:typo'));
    await observe(stack.hub, WEB, 1, [{ type: 'Available', status: 'True' }]);
    await fleet.propagate('shop', 'shop', { resources: [CONFIG_MAPS, DEPLOYMENT] });
    await fleet.each(async ({ api }) => {
      await observe(api, WEB, 0);
      await addPod(api, 'shop', 'web', { waiting: { reason: 'ErrImagePull', message: 'not found' } });
    });
    const cause = 'the pod web-1 cannot pull the image shop:typo: not found';
    const message = `Deployment shop/web: ${cause}.`;
    await fleet.is('WorkloadsHealthy', { status: 'False', reason: 'Progressing', message });
    await fleet.synced('shop');
    const unhealthy = ['default/dialled', 'default/pushed'].map((cluster) => ({ cluster, message }));
    await soon(async () => expect(await statusOf('shop')).toMatchObject({ synced: 2, healthy: 0, unhealthy }));

    const { stdout } = await stack.cli(['explain', 'deployment/web', '-n', 'shop']);
    expect(stdout).toMatch(/Conditions of the hub's own object\n +Available +True/);
    expect(stdout).toContain(`On members\n  default/dialled  not healthy: ${cause}\n  default/pushed   not healthy`);
  });

  test('health stays current, and a change of it writes nothing to the inventory', async () => {
    const inventories = () => fleet.each(async ({ api }) => (await api.get(configMaps('clusterbus-system'))).items);
    const before = await inventories();
    await fleet.each(({ api }) => observe(api, WEB, 1));
    await fleet.is('WorkloadsHealthy', { status: 'True' });
    await soon(async () => expect(await statusOf('shop')).toMatchObject({ healthy: 2, unhealthy: [] }));
    const { stdout } = await stack.cli(['explain', 'deployment/web', '-n', 'shop', '-o', 'json']);
    expect(JSON.parse(stdout).copies.members.map(({ state }) => state)).toEqual(['healthy', 'healthy']);

    const timedOut = { type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' };
    await observe(fleet.members[0].api, WEB, 0, [timedOut]);
    await soon(async () => {
      const { conditions } = await statusOf('shop');
      expect(conditions.find(({ type }) => type === 'WorkloadsHealthy')).toMatchObject({
        status: 'False',
        reason: 'Failed',
        message: expect.stringMatching(/^1 of 2 members healthy, 1 failed.*pushed: .*within its deadline/),
      });
    });
    expect(await inventories()).toEqual(before);
  });
});

describe('ctx.send', () => {
  const SENDER = fileURLToPath(new URL('../../fixtures/health-sender.js', import.meta.url));
  const WEB = deployments('default', 'web');
  const JOBS = '/apis/batch/v1/namespaces/default/jobs';
  const note = { ...CONFIG_MAPS, metadata: { namespace: 'default', name: 'note' } };
  const start = (...args) => stack.role(args, { CLUSTERBUS_LEASE: '3s' });
  let member, api, proxy, worker, courier, parcel;

  const results = () =>
    worker.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((each) => each.parcel === parcel && each.member === 'direct');
  const isHealthy = ({ pending, failed, health }) => pending === 0 && failed === 0 && !health;
  const healthy = () => soon(() => expect(isHealthy(results().at(-1) ?? {})).toBe(true));
  const says = (message, counts) =>
    soon(() =>
      expect(results().at(-1)?.health).toMatchObject({
        ...counts,
        problems: [{ message: expect.stringMatching(message) }],
      }),
    );
  async function send(objects, rules) {
    const manifest = {
      ...CONFIG_MAPS,
      metadata: { name: 'parcel' },
      data: { json: JSON.stringify({ objects, rules }) },
    };
    parcel = (await stack.hub.apply(configMaps('default', 'parcel'), manifest)).metadata.resourceVersion;
  }
  const lastReport = async () => {
    const { streams } = await stack.nats.jetstreamManager();
    return (await streams.info('CLUSTERBUS_INVENTORY')).state.last_seq;
  };

  async function restartCourier(meanwhile) {
    await courier.kill();
    await meanwhile?.();
    courier = start('courier');
  }

  beforeAll(async () => {
    member = await stack.startMember('direct');
    [api, proxy] = [member.api, await member.proxy()];
    start('watcher');
    [worker, courier] = [start('worker', SENDER), start('courier')];
    await declareMember(stack, 'direct', proxy.kubeconfig);
  });

  test('G17: the health of one content never passes the next, whatever is lost in between', async () => {
    await send([note, deployment('default', 'web', 'shop:1')]);
    await says('its controller has not acted', { progressing: 1, failed: 0 });
    expect(Object.keys(results().at(-1).groups)).toEqual(['Deployment']);
    const faults = [() => undefined, () => restartCourier(), () => stack.emptyBus()];
    for (const [index, fault] of faults.entries()) {
      await observe(api, WEB, 1);
      await healthy();
      const image = `shop:${index + 2}`;
      await send([note, deployment('default', 'web', image)]);
      await soon(async () => expect((await api.get(WEB)).spec.template.spec.containers[0].image).toBe(image));
      await fault();
      // Only the executor that runs now can report this.
      await observe(api, WEB, 0);
      await says('not all of its pods are available');
      expect(results().filter(isHealthy)).toEqual([]);
    }
  });

  test('a change of status that changes no verdict costs no request and no report', async () => {
    await observe(api, WEB, 1);
    await healthy();
    const [report, asked] = [await lastReport(), proxy.requests.length];
    for (const message of ['one', 'two']) await observe(api, WEB, 1, [{ type: 'Available', status: 'True', message }]);
    // Any other verdict would soon be followed by a diagnosis, which lists pods.
    await api.patch(`${WEB}/status`, { status: { observedGeneration: 1 } });
    await says('its controller has not acted');
    // One part, and the header.
    expect(await lastReport()).toBe(report + 2);
    expect(proxy.requests.slice(asked).filter(({ path }) => /deployments\/|pods|events/.test(path))).toEqual([]);
  });

  test('an object that was deleted is not healthy when it is back', async () => {
    await observe(api, WEB, 1);
    await healthy();
    await api.delete(WEB);
    await says('its controller has not acted');
  });

  test('a Job keeps its result once it is removed, and its Events tell what no executor has seen', async () => {
    const job = (name) => ({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { namespace: 'default', name },
      spec: { template: { spec: { restartPolicy: 'Never', ...podSpec('none') } } },
    });
    const remove = (name) => api.delete(`${JOBS}/${name}`, { propagationPolicy: 'Background' });
    async function end(name, types, more) {
      const conditions = types.map((type) => ({ type, status: 'True', reason: 'Because', message: 'it ended' }));
      await api.patch(`${JOBS}/${name}/status`, { status: { startTime: '2026-01-01T00:00:00Z', conditions, ...more } });
      await remove(name);
    }
    await send(['bad', 'good', 'unseen', 'vanished'].map(job));
    await soon(() => expect(results().at(-1)?.health?.problems).toHaveLength(3));
    await soon(() => proxy.watching().some(({ path }) => path === '/apis/batch/v1/jobs'));
    await end('good', ['SuccessCriteriaMet', 'Complete'], { completionTime: '2026-01-01T00:00:01Z' });
    await end('bad', ['FailureTarget', 'Failed']);
    await soon(() => expect(results().at(-1).health).toMatchObject({ failed: 1, progressing: 2 }));

    await restartCourier(async () => {
      const { uid } = (await api.get(`${JOBS}/unseen`)).metadata;
      const involvedObject = { kind: 'Job', namespace: 'default', name: 'unseen', uid };
      await api.post('/api/v1/namespaces/default/events', {
        metadata: { name: 'e' },
        involvedObject,
        reason: 'Completed',
      });
      await Promise.all(['unseen', 'vanished'].map(remove));
    });
    const problems = [
      { name: 'bad', message: 'it has failed: it ended' },
      { name: 'vanished', message: expect.stringMatching('removed before its result was seen') },
    ];
    await soon(() => expect(results().at(-1).health).toMatchObject({ failed: 1, progressing: 1, problems }));
    expect((await api.get(JOBS)).items).toEqual([]);
  });

  test('CRDs, unused claims and objects that never get a status become healthy, and expressions decide', async () => {
    const crd = looseCrd('Gizmo');
    crd.spec.versions[0].subresources = { status: {} };
    const storageClass = {
      metadata: { name: 'late' },
      provisioner: 'a.b/c',
      volumeBindingMode: 'WaitForFirstConsumer',
    };
    await api.post('/apis/storage.k8s.io/v1/storageclasses', storageClass);
    const claim = {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { namespace: 'default', name: 'data' },
      spec: { storageClassName: 'late', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    };
    const gizmos = ['mute', 'ruled'].map((name) => ({ ...GIZMO, metadata: { namespace: 'default', name } }));
    const ruled = { healthy: "self.status.phase == 'Up'", failed: "self.status.phase == 'Down'" };
    await send([crd, claim, ...gizmos], { ruled });
    await says('^its rule "healthy" is not true: self.status is not set$', { progressing: 1 });
    expect(await api.get(`${CRDS}/gizmos.example.com`)).toBeDefined();
    const become = (phase) =>
      api.patch('/apis/example.com/v1/namespaces/default/gizmos/ruled/status', { status: { phase } });
    await become('Down');
    await says('its rule "failed" is true', { failed: 1, progressing: 0 });
    await become('Up');
    await healthy();
  });

  test("the real controllers' refusal of a pod is named, even without the right to list pods", async () => {
    const [quotas, hard] = ['/api/v1/namespaces/default/resourcequotas', { pods: '0' }];
    await api.post(quotas, { metadata: { name: 'none' }, spec: { hard } });
    await api.patch(`${quotas}/none/status`, { status: { hard, used: hard } });
    proxy.answer(403, ({ path }) => /\/(pods|events)$/.test(path));
    const names = ['serviceaccount-controller', 'deployment-controller', 'replicaset-controller'];
    const controllers = await startControllers(stack, member, names);
    try {
      await soon(() => api.get('/api/v1/namespaces/default/serviceaccounts/default'));
      await send([deployment('default', 'greedy', 'shop:1')]);
      await says('^the member refuses the pods of greedy: .*exceeded quota: none');
    } finally {
      await controllers.kill();
    }
  });
});
