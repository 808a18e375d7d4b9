import { configMaps, secrets } from '../../support/puppet.js';
import { useStack } from '../../support/stack.js';
import { until } from '../../support/until.js';

const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const status = { ...open, properties: { nested: { type: 'object', properties: { text: { type: 'string' } } } } };
const schema = { openAPIV3Schema: { type: 'object', properties: { spec: open, status } } };
// It has no status subresource, so a change of status raises the generation.
const crd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'gadgets.test.clusterbus.io' },
  spec: {
    group: 'test.clusterbus.io',
    scope: 'Namespaced',
    names: { kind: 'Gadget', plural: 'gadgets' },
    versions: [{ name: 'v1', served: true, storage: true, schema }],
  },
};
const stack = useStack({ crds: [crd], env: { CLUSTERBUS_BACKOFF_MIN: '1m' } });
const gadgets = '/apis/test.clusterbus.io/v1/namespaces/default/gadgets';
let worker;

const act = (name, act) =>
  stack.hub.apply(`${gadgets}/${name}`, {
    apiVersion: 'test.clusterbus.io/v1',
    kind: 'Gadget',
    metadata: { name },
    spec: { act },
  });
const statusOf = async (name) => (await stack.hub.get(`${gadgets}/${name}`)).status;
const ready = (name, fields = { status: 'True' }) =>
  until(async () => expect((await statusOf(name)).conditions).toMatchObject([fields]));
const child = (name) => stack.hub.get(`${configMaps()}/${name}`);
const runs = (name) => worker.stdout.split('\n').filter((line) => line === name).length;

/** When this returns, every run that was due before it has happened. */
let probes = 0;
async function settle() {
  for (const name of [`probe-${++probes}`, `probe-${++probes}`]) {
    await act(name, 'apply');
    await ready(name);
  }
}

beforeAll(async () => {
  stack.role(['watcher']);
  worker = stack.role(['worker', 'test/fixtures/careless.js']);
  await act('first', 'apply');
  await until(() => child('first'));
});

test.each([
  ['forget', 'an apply that it did not wait for', /add the kind to "owns"/],
  ['keep', 'a keep', /needs apiVersion/],
])('G8: a run fails and prunes nothing (%s) when %s has failed', async (name, _, message) => {
  await act(name, 'apply');
  await ready(name);
  await act(name, name);
  await ready(name, { status: 'False', message: expect.stringMatching(message) });
  expect(await child(name)).toBeDefined();
});

test('G8: a run that swallows a failed apply prunes nothing', async () => {
  await act('swallow', 'apply');
  await ready('swallow');
  await act('swallow', 'swallow');
  await until(() => runs('swallow') >= 2);
  await settle();
  expect(await child('swallow')).toBeDefined();
});

test('G6: writes that are under way when a run throws are finished, and cause no run', async () => {
  await act('parallel', 'parallel');
  await ready('parallel', { status: 'False', message: 'one of many' });
  await settle();
  expect(await child('parallel')).toBeDefined();
  expect(runs('parallel')).toBe(1);
});

test('an object that a run reads, and no longer holds, still causes runs', async () => {
  const path = `${secrets()}/held`;
  await stack.hub.post(secrets(), { metadata: { name: 'held' }, data: { value: 'MQ==' } });
  await act('held', 'hold');
  await until(async () => (await stack.hub.get(path)).metadata.finalizers);
  await act('held', 'read');
  await until(async () => !(await stack.hub.get(path)).metadata.finalizers);
  await settle();
  expect(runs('held')).toBe(2);
  await stack.hub.patch(path, { data: { value: 'Mg==' } });
  await until(async () => (await statusOf('held')).note === 'Mg==');
});

test.each([
  ['clock', 'raises the generation'],
  ['nulls', 'is not stored as it was given'],
])('G6: a status (%s) that %s causes no run', async (name) => {
  await act(name, name);
  await ready(name);
  await settle();
  expect(runs(name)).toBe(1);
});

test.each([
  ['flat', 'ctx.list: selector: must be like { matchLabels'],
  ['text', 'ctx.list: selector: must be like { matchLabels'],
  ['number', 'ctx.list: selector.matchLabels.size'],
  ['unset', 'ctx.list: selector.matchLabels.team'],
  ['nowhere', 'ctx.list: namespace'],
  ['word', 'a kind needs apiVersion and kind'],
  ['nothing', 'a child needs apiVersion, kind and metadata.name'],
])('a wrong argument (%s) is named, and starts no loop', async (name, message) => {
  await act(name, name);
  await ready(name, { status: 'False', message: expect.stringContaining(message) });
  await settle();
  expect(runs(name)).toBe(1);
});

test('G10: a refused patch is reported by its cause, without the object', async () => {
  await stack.hub.post(secrets(), { metadata: { name: 'typo' }, stringData: { value: 'never-read-by-the-run' } });
  await act('typo', 'typo');
  await ready('typo', { message: 'the patch is invalid: strict decoding error: unknown field "imutable"' });
  expect(worker.stderr).not.toContain(btoa('never-read-by-the-run'));
});

test('an apply with an unknown field is refused', async () => {
  await act('misspelt', 'misspelt');
  await ready('misspelt', { status: 'False', message: expect.stringContaining('.dta: field not declared in schema') });
  expect(await child('misspelt')).toBeUndefined();
});

test('a flush that fails loses no status', async () => {
  await act('fix', 'fix');
  await ready('fix');
  expect(await statusOf('fix')).toMatchObject({ note: 'kept', nested: { text: 'fixed' } });
});

test('a flush that overlaps another leaves the last status', async () => {
  await act('overlap', 'overlap');
  await ready('overlap');
  expect((await statusOf('overlap')).note).toBe('idle');
});

test('G5: a flush that the hub always refuses is reported in the condition', async () => {
  await act('invalid', 'invalid');
  await ready('invalid', { status: 'False', message: expect.stringContaining('nested.text') });
});

test.each([
  ['bigint', 'BigInt'],
  ['unprintable', 'it has no stack'],
])('G5: a run whose result cannot be recorded (%s) gives up its lease, and says why', async (name, cause) => {
  await act(name, name);
  await until(() => runs(name) === 1);
  await act(name, 'apply');
  await ready(name);
  expect(worker.stderr).toContain(cause);
});
