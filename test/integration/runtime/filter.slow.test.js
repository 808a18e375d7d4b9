import { resolve } from 'node:path';
import { membersOf } from '../../support/members.js';
import { useStack } from '../../support/stack.js';
import { subscribe } from '../../support/subscriber.js';
import { until } from '../../support/until.js';

const stack = useStack({ env: { CLUSTERBUS_LEASE: '4s' } });
const FINALIZER = 'clusterbus.io/class-of';
const path = (name, namespace = 'default') => `/api/v1/namespaces/${namespace}/configmaps/${name}`;
const secret = (name) => stack.hub.get(`/api/v1/namespaces/default/secrets/${name}`);
const put = (name, labels, { namespace, data } = {}) =>
  stack.hub.apply(path(name, namespace), {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, labels },
    data: { content: 'private', ...data },
  });
const finalizersOf = async (name) => (await stack.hub.get(path(name))).metadata.finalizers ?? [];
const reconciled = (name) => until(async () => (await secret(`${name}-owned`)) && secret(`${name}-unowned`));
const cleanedUp = (name) =>
  until(async () => {
    expect(worker.logs).toContain(`finalized ${name}.`);
    expect([await finalizersOf(name), await secret(`${name}-owned`)]).toEqual([[], undefined]);
  });
const explained = async (name) =>
  JSON.parse((await stack.cli(['explain', 'configmap', name, '-n', 'default', '-o', 'json'])).stdout).functions;

let events, watcher, worker;
const runs = [];
const start = (CLASS) => {
  watcher = stack.role(['watcher']);
  worker = stack.role(['worker', resolve('test/fixtures/class-of.js')], { CLASS });
};

beforeAll(async () => {
  events = await subscribe(stack.nats);
  stack.nats.subscribe('_CLUSTERBUS.work.>', { callback: (_, { subject }) => runs.push(subject) });
  start('a');
});

test('objects outside the filter cause no run, and are published without their content', async () => {
  await put('other', { class: 'b' });
  await put('elsewhere', { class: 'a' }, { namespace: 'kube-public' });
  await put('mine', { class: 'a' });
  await reconciled('mine');
  const added = async (name) =>
    (await until(() => events.find(({ subject }) => subject.endsWith(`.${name}.added`)))).event;
  expect((await added('mine')).data.data).toEqual({ content: 'private' });
  for (const name of ['other', 'elsewhere']) {
    expect(await added(name)).toMatchObject({ partial: true });
    expect((await added(name)).data.data).toBeUndefined();
  }
  expect(new Set(runs.map((subject) => subject.split('.').at(-1)))).toEqual(new Set(['mine']));
  expect([await finalizersOf('mine'), await finalizersOf('other')]).toEqual([[FINALIZER], []]);

  expect(await explained('other')).toMatchObject([{ name: 'class-of', state: 'filtered' }]);
  const retried = await stack.cli(['retry', 'class-of', 'default/other']);
  expect(retried).toMatchObject({ code: 1, stderr: expect.stringContaining('does not pass the filter') });
});

test('G7: an object that leaves keeps the finalizer until it is finalized, and loses only its owned children', async () => {
  await put('leaver', { class: 'a' });
  await reconciled('leaver');
  await put('leaver', {}, { data: { fail: 'yes' } });
  await until(async () => expect(await explained('leaver')).toMatchObject([{ message: 'not yet' }]));
  expect(await finalizersOf('leaver')).toEqual([FINALIZER]);
  expect(await secret('leaver-owned')).toBeDefined();

  await put('leaver', {});
  await cleanedUp('leaver');
  expect(await secret('leaver-unowned')).toBeDefined();
  await until(async () => expect(await explained('leaver')).toMatchObject([{ state: 'filtered' }]));

  await put('leaver', { class: 'a' });
  await reconciled('leaver');
  expect(await finalizersOf('leaver')).toEqual([FINALIZER]);
});

test('a run that takes its own object out of the filter is followed by the teardown, each time', async () => {
  const members = membersOf(stack);
  await Promise.all(['in', 'out'].map((name) => members.create(name, { agent: {} })));
  for (const times of [1, 2]) {
    await members.patch('in', { metadata: { labels: { wanted: 'true', batched: 'true' } } });
    await until(async () => {
      const { metadata, status } = await members.get('in');
      expect(worker.logs.match(/tore down in\./g).length).toBeGreaterThanOrEqual(times);
      expect([metadata.labels, metadata.finalizers]).toEqual([{ batched: 'true' }, undefined]);
      expect(status.conditions.find(({ type }) => type === 'Served')).toMatchObject({
        status: 'Unknown',
        reason: 'FilteredOut',
      });
    });
  }
  await until(() => worker.logs.includes('batched in.'));
  expect(worker.logs).not.toMatch(/(batched|tore down) out\./);
});

test('objects that leave while nothing runs are finalized, also by a new filter and on an emptied bus', async () => {
  await Promise.all([watcher.kill(), worker.kill()]);
  await put('leaver', {});
  await stack.emptyBus();
  start('b');
  await Promise.all([cleanedUp('leaver'), cleanedUp('mine'), reconciled('other')]);
  expect(worker.logs).not.toMatch(/reconciled (mine|leaver|elsewhere)|finalized (other|elsewhere)/);
});

test('G8: namespaces on a cluster-scoped kind are an error, and only a deleted object is finalized', async () => {
  const RUNTIME = '/apis/node.k8s.io/v1/runtimeclasses/sandbox';
  const run = (env) => stack.role(['worker', resolve('test/fixtures/misfiltered.js')], env);
  const first = run();
  await stack.hub.apply(RUNTIME, {
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: { name: 'sandbox' },
    handler: 'h',
  });
  const child = await until(() => stack.hub.get(path('sandbox')));
  await first.stop();

  const second = run({ NAMESPACE: 'default' });
  const fault = 'filter.namespaces: RuntimeClass is cluster-scoped';
  await until(async () => {
    const { status } = await stack.hub.get('/apis/clusterbus.io/v1alpha1/functionregistrations/misfiltered');
    const condition = {
      type: 'Watching',
      status: 'False',
      reason: 'InvalidFilter',
      message: expect.stringContaining(fault),
    };
    expect(status.conditions).toContainEqual(expect.objectContaining(condition));
    expect(second.logs).toContain(`the run failed: ${fault}`);
  });
  expect((await stack.hub.get(path('sandbox'))).metadata.uid).toBe(child.metadata.uid);
  expect((await stack.hub.get(RUNTIME)).metadata.finalizers).toEqual(['clusterbus.io/misfiltered']);
  expect(second.logs).not.toContain('finalized');

  await stack.hub.delete(RUNTIME);
  await until(async () => second.logs.includes('finalized sandbox.') && !(await stack.hub.get(RUNTIME)));
});
