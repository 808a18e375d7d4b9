import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ConfigMap, defineFunction } from 'clusterbus';
import { configMaps, puppetry, secrets, widgetCrd } from '../../support/puppet.js';
import { useStack } from '../../support/stack.js';
import { until } from '../../support/until.js';

const stack = useStack({
  crds: [widgetCrd],
  env: { CLUSTERBUS_BACKOFF_MIN: '50ms', CLUSTERBUS_BACKOFF_MAX: '300ms', CLUSTERBUS_LEASE: '6s' },
});
const widget = puppetry(stack);
const startWorker = () =>
  widget.workers.push(stack.role(['worker', fileURLToPath(new URL('../../fixtures/assembly.js', import.meta.url))]));

const child = (name) => stack.hub.get(`${configMaps()}/${name}`);
const secret = (name, labels) =>
  stack.hub.post(secrets(), { metadata: { name, labels }, stringData: { value: 'a-secret-value' } });
const calls = (name, prefix) =>
  widget.lines().flatMap((line) => (line.name === name && line.call.startsWith(prefix) ? [line.call] : []));
const noted = (name, note) => until(async () => (await widget.get(name)).status?.note === note);
const conditions = async (name) =>
  Object.fromEntries(((await widget.get(name)).status?.conditions ?? []).map((each) => [each.type, each]));

/** Waits until a run has ended on the present spec, and gives the conditions. */
const ran = (name) =>
  until(async () => {
    const { generation } = (await widget.get(name)).metadata;
    const all = await conditions(name);
    return all.Ready?.observedGeneration === generation && all;
  });
const create = (name, spec) => widget.create(name, spec).then(() => ran(name));
const edit = (name, spec) => widget.patch(name, { spec }).then(() => ran(name));

let nudges = 0;
/** Causes a run that changes no input of the gated step, and waits until its calls have been printed. */
async function nudge(name) {
  const before = calls(name, 'reconcile Last').length;
  const all = await edit(name, { nudge: ++nudges });
  await until(() => calls(name, 'reconcile Last').length > before);
  return all;
}

beforeAll(() => {
  startWorker();
  stack.role(['watcher']);
});

test.each([
  [{ steps: [] }, /steps: /],
  [{ steps: [{ name: 'my step', reconcile() {} }] }, /steps\.0\.name: must be one CamelCase word/],
  [{ steps: [{ name: 'A' }] }, /steps\.0\.reconcile: /],
  [{ steps: ['A', 'A'].map((name) => ({ name, reconcile() {} })) }, /a name of its own/],
  [{ steps: [{ name: 'A', reconcile() {} }], reconcile() {} }, /either reconcile or steps/],
])('a wrong pipeline is refused, naming the field: %j', (fields, message) => {
  expect(() => defineFunction({ name: 'wrong', on: ConfigMap, ...fields })).toThrow(message);
});

test('steps run in order, each sees the status of those before, and each reports its condition', async () => {
  const all = await create('order', { First: { echo: 'from the first' }, Last: { repeat: true } });
  expect(Object.values(all).map(({ type, status }) => `${type} ${status}`)).toEqual(
    ['First', 'Gated', 'Last', 'Ready'].map((type) => `${type} True`),
  );
  expect((await widget.get('order')).status.note).toBe('from the first');
  await until(() => expect(calls('order', '')).toEqual(['reconcile First', 'reconcile Gated', 'reconcile Last']));
});

test.each([
  ['wait', 'Waiting'],
  ['fail', 'Scripted'],
])('a step that ends in "%s" leaves later steps alone, and earlier ones still prune', async (name, reason) => {
  const [early, own, late] = ['early', 'own', 'late'].map((each) => `${name}-${each}`);
  const before = await create(name, {
    First: { children: { [early]: {} } },
    Gated: { children: { [own]: {} } },
    Last: { children: { [late]: {} }, echo: 'old' },
  });
  const after = await edit(name, {
    First: { children: null },
    Gated: { children: null, [name]: 'not now' },
    Last: { children: null, echo: 'new' },
  });
  expect(after).toMatchObject({
    First: { status: 'True' },
    Gated: { status: 'False', reason, message: 'not now' },
    Last: before.Last,
    Ready: { status: 'False', reason, message: 'not now' },
  });
  expect((await widget.get(name)).status.echo).toBe('old');
  expect((await Promise.all([early, own, late].map(child))).map(Boolean)).toEqual([false, true, true]);

  await edit(name, { Gated: { [name]: null } });
  expect([await child(own), await child(late)]).toEqual([undefined, undefined]);
});

test('G14: explain names the step that waited or failed, and none for a complete run', async () => {
  await create('told', { Gated: { wait: 'not now' } });
  await edit('told', { Gated: { wait: null }, Last: { fail: 'never' } });
  await edit('told', { Last: { fail: null } });
  const timeline =
    /skipped \(the run took \S+ in step Gated: not now.*permanently after \S+ in step Last: never.*done in \S+\n/s;
  await until(async () => {
    const { stdout } = await stack.cli(['explain', 'widget/default/told']);
    expect(stdout).toMatch(timeline);
  });
});

test('a child that passes to a later step is never deleted', async () => {
  await create('pass', { First: { children: { passed: {} } } });
  const { uid } = (await child('passed')).metadata;
  await edit('pass', { First: { off: true }, Last: { children: { passed: {} } } });
  expect((await child('passed')).metadata.uid).toBe(uid);
});

test('a step whose "when" turns false is cleaned up once, and one that was never wanted is not', async () => {
  await create('switch', { First: { off: true }, Gated: { children: { switched: {} } } });
  expect(await edit('switch', { Gated: { off: true } })).toMatchObject({
    Gated: { status: 'False', reason: 'Disabled' },
    Ready: { status: 'True' },
  });
  expect(await child('switched')).toBeUndefined();
  await nudge('switch');
  expect(calls('switch', 'finalize')).toEqual(['finalize Gated']);
  await edit('switch', { Gated: { off: null } });
  expect(await child('switched')).toBeDefined();
});

describe('a step with inputs', () => {
  const runs = (name) => calls(name, 'reconcile Gated').length;

  test('is skipped while they are unchanged, and keeps its children, holds and condition', async () => {
    await Promise.all([secret('input'), secret('held')]);
    await create('gate', { Gated: { input: 'input', hold: 'held', children: { gated: { a: '1' } } } });
    await stack.hub.patch(`${secrets()}/input`, { metadata: { labels: { no: 'input' } } });
    const { Gated, Ready } = await nudge('gate');
    expect(runs('gate')).toBe(1);
    expect(Gated).toMatchObject({ status: 'True', observedGeneration: Ready.observedGeneration });
    expect(await child('gated')).toBeDefined();
    expect((await stack.hub.get(`${secrets()}/held`)).metadata.finalizers).toHaveLength(1);
  });

  test('runs when they change, and when a child drifts or goes', async () => {
    await stack.hub.patch(`${secrets()}/input`, { stringData: { value: 'another-secret-value' } });
    await until(() => runs('gate') === 2);
    await stack.hub.patch(`${configMaps()}/gated`, { data: { a: 'drifted' } });
    await until(async () => (await child('gated')).data.a === '1');
    await stack.hub.delete(`${configMaps()}/gated`);
    await until(() => child('gated'));
  });

  test('runs when a retry is asked for', async () => {
    await create('asked', {});
    await nudge('asked');
    expect(runs('asked')).toBe(1);
    expect((await stack.cli(['retry', 'assembly', 'default/asked'])).code).toBe(0);
    await until(() => runs('asked') === 2);
  });

  test('runs when an object or a list changes that it read before it was skipped', async () => {
    await Promise.all([
      create('reads', { Gated: { read: 'late' } }),
      create('lists', { Gated: { count: { a: 'b' } } }),
    ]);
    for (let i = 0; i < 2; i++) await Promise.all([nudge('reads'), nudge('lists')]);
    expect([runs('reads'), runs('lists')]).toEqual([1, 1]);
    await secret('late', { a: 'b' });
    await Promise.all([noted('reads', 'found'), noted('lists', '1')]);
  });

  test('runs in the same run as an earlier step that changes a child which it read', async () => {
    await create('chain', { First: { children: { link: { a: '1' } } }, Gated: { copy: 'link' } });
    await nudge('chain');
    expect(runs('chain')).toBe(1);
    await edit('chain', { First: { children: { link: { a: '2' } } } });
    expect((await widget.get('chain')).status.note).toBe('2');
  });
});

test('after a killed worker, a step is cleaned up that had only begun, and none is skipped on an older checksum', async () => {
  await Promise.all([create('begun', { Last: { off: true } }), create('back', {})]);
  await widget.patch('begun', { spec: { Last: { off: null, hang: true } } });
  await widget.patch('back', { spec: { Gated: { hang: true } } });
  await until(() => calls('begun', 'reconcile Last').length === 1 && calls('back', 'reconcile Gated').length === 2);
  await widget.workers.at(-1).kill();
  await widget.patch('begun', { spec: { Last: { off: true } } });
  await widget.patch('back', { spec: { Gated: null } });
  startWorker();
  await until(() => expect(calls('begun', 'finalize')).toEqual(['finalize Last']));
  await until(() => expect(calls('back', 'reconcile Gated')).toHaveLength(3));
});

test('teardown runs in reverse and resumes where it stopped, and no cleanup is lost with the bus', async () => {
  const file = join(stack.dir, 'cleanup-may-go-on');
  await create('down', { Gated: { cleanupNeeds: file } });
  await create('lost', { Gated: { children: { 'lost-off': {} } }, Last: { children: { 'lost-kept': {} } } });
  const { uid } = (await child('lost-kept')).metadata;
  await widget.delete('down');
  await until(async () =>
    expect(await conditions('down')).toMatchObject({
      Last: { reason: 'TornDown' },
      Gated: { status: 'False', message: 'a file is missing' },
      First: { status: 'True' },
    }),
  );

  await widget.workers.at(-1).stop();
  await stack.emptyBus();
  await widget.patch('lost', { spec: { Gated: { off: true } } });
  await writeFile(file, '');
  startWorker();
  await until(async () => !(await widget.get('down')) && !(await child('lost-off')));
  await until(() => expect(calls('down', 'finalize')).toEqual(['finalize Last', 'finalize Gated', 'finalize First']));
  await until(() => expect(calls('lost', 'finalize')).toEqual(['finalize Gated']));
  expect((await child('lost-kept')).metadata.uid).toBe(uid);
});
