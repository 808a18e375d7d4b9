import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRecords } from '../../dist/src/bus/records.js';
import { credsOf } from '../../dist/src/install/credentials/accounts.js';
import { functionUser, inboxOf, subscriberUser } from '../../dist/src/install/credentials/rights.js';
import { readSigner } from '../../dist/src/install/credentials/signer.js';
import { ownEndpoint } from '../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../dist/src/platform/kube/kube.js';
import { Bus } from '../../dist/src/platform/nats/bus.js';
import { readSettings } from '../../dist/src/platform/process/settings.js';
import { configMaps, puppetry, secrets, widgetCrd } from '../support/puppet.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';

const HISTORY = 'CLUSTERBUS_HISTORY';
const VALUE = 'correct-horse-battery';
const EVIL = 'no quota\u001b[2J\u009b\u202e';

// The first retry comes after an hour, so that each failure stays unchanged while a test inspects it.
const stack = useStack({ crds: [widgetCrd], env: { CLUSTERBUS_BACKOFF_MIN: '1h', CLUSTERBUS_BACKOFF_MAX: '1h' } });
const puppet = puppetry(stack);
const recorded = [];
let jsm, watcher;

const runsOf = (name) =>
  recorded.filter(({ subject }) => subject.endsWith(`.${name}`)).map((message) => message.json());
const ran = (name, outcome) => until(() => runsOf(name).at(-1)?.outcome === outcome);

async function printed(...args) {
  const result = await stack.cli(args);
  expect(result).toMatchObject({ code: 0, stderr: '' });
  expect(result.stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  return result.stdout;
}
const json = async (...args) => JSON.parse(await printed(...args, '-o', 'json'));

/** Writes credentials that have only this user's rights, and returns their path. */
async function credsFor(user) {
  const hub = new Kube(ownEndpoint({ kubeconfig: stack.env.KUBECONFIG }));
  const { seed } = await readSigner(hub).finally(() => hub.close());
  const path = join(stack.dir, `${user.account}.creds`);
  writeFileSync(path, await credsOf(seed, user));
  return path;
}

beforeAll(async () => {
  jsm = await stack.nats.jetstreamManager();
  stack.nats.subscribe('_CLUSTERBUS.history.>', { callback: (_, message) => recorded.push(message) });
  watcher = stack.role(['watcher']);
  // With the least rights, as in an install.
  const NATS_CREDS = await credsFor(functionUser('puppet', ['puppet'], false));
  puppet.worker({ env: { NATS_CREDS, CLUSTERBUS_BUS_INBOX: inboxOf('puppet') } });
  await stack.hub.post(secrets(), { metadata: { name: 'key' }, stringData: { value: VALUE } });
  await puppet.create('told', { echo: 'one', children: { kid: { a: 'b' } } }, 'default', {
    finalizers: ['example.com/other'],
  });
  await ran('told', 'done');
  await stack.hub.delete(`${configMaps()}/kid`);
  await until(() => runsOf('told').length === 2);
  await puppet.patch('told', { spec: { echo: 'two', fail: EVIL } });
  await ran('told', 'failed');
});

test('G14: explain shows what triggered each run, what it wrote, why it failed and when it tries next', async () => {
  const [{ timeline, functions, finalizers }, text] = await Promise.all([
    json('explain', 'widgets.test.clusterbus.io/default/told'),
    printed('explain', 'Widget', 'told'),
  ]);
  const kid = { verb: 'apply', kind: 'ConfigMap', namespace: 'default', name: 'kid' };
  expect(timeline.filter(({ type }) => type === 'run')).toMatchObject([
    {
      function: 'puppet',
      trigger: 'added',
      outcome: 'done',
      writes: [{ fields: ['finalizers'] }, kid, { fields: ['status'] }],
    },
    { trigger: 'ConfigMap default/kid went', outcome: 'done', writes: [kid] },
    { trigger: 'changed', outcome: 'failed', message: EVIL, ms: expect.any(Number) },
  ]);
  const edit = timeline.findIndex(({ changed }) => changed?.includes('spec'));
  expect(timeline[edit].changes).toContainEqual({ path: 'spec.echo', from: '"one"', to: '"two"' });
  expect(timeline[edit].by).toBeUndefined();
  expect(timeline.findIndex(({ outcome }) => outcome === 'failed')).toBeGreaterThan(edit);
  expect(timeline.find(({ changed }) => changed?.includes('status')).by).toBe('puppet');

  expect(functions).toMatchObject([{ name: 'puppet', state: 'failing', failures: 1 }]);
  expect(Date.parse(functions[0].nextRun) - Date.now()).toBeGreaterThan(40 * 60_000);
  expect(finalizers).toEqual([
    { name: 'example.com/other' },
    { name: 'clusterbus.io/puppet', function: 'puppet', purpose: 'cleanup', registered: true },
  ]);
  expect(text).toMatch(/run +puppet \(added\): done in .*\n +wrote its finalizers\n +applied ConfigMap default\/kid\n/);
  expect(text).toContain('spec.echo: "one" → "two"');
  expect(text).toMatch(/puppet +failing: no quota\\u001b\[2J\\u009b\\u202e\n +next retry in \d+[mh]/);
});

test('status names the failure, and with --watch shows its end', async () => {
  const watching = stack.role(['status', '--watch', '--failing', '-o', 'json']);
  const failing = () => JSON.parse(watching.stdout.trim().split('\n').at(-1)).functions.flatMap((each) => each.failing);
  expect(await printed('status', '--failing')).toMatch(/puppet +default\/told +1 +in \w+ +no quota\\u001b/);
  await until(() => expect(failing()).toMatchObject([{ name: 'told' }]));
  await puppet.patch('told', { spec: { fail: null } });
  await until(() => expect(failing()).toEqual([]));
  expect(await watching.stop()).toBe(0);
});

test('G14: explain shows what holds up a deletion, and still shows the object when it is gone', async () => {
  await puppet.patch('told', { spec: { failCleanup: 'the disk is busy' } });
  await puppet.delete('told');
  await until(() => runsOf('told').at(-1).message === 'the disk is busy');
  const stuck = await printed('explain', 'widget/told');
  expect(stuck).toMatch(/^Widget default\/told: its deletion began/);
  expect(stuck).toMatch(/example.com\/other +held by another controller\n +clusterbus.io\/puppet +held by puppet/);
  expect(stuck).toContain('failing: the disk is busy');

  await puppet.patch('told', { metadata: { finalizers: null } });
  await until(() =>
    jsm.streams.getMessage('CLUSTERBUS_EVENTS', { last_by_subj: 'clusterbus.events.*.default.told.deleted' }),
  );
  const { state, timeline } = await json('explain', 'widget/told', '-A');
  expect(state).toBe('deleted');
  expect(timeline.map(({ type, outcome }) => outcome ?? type)).toEqual(
    expect.arrayContaining(['added', 'done', 'failed', 'deleted']),
  );
});

test('tail prints the past events that its filters select, and then follows new ones', async () => {
  const tail = stack.role(['tail', 'widgets', '-n', 'default', '--since', '1h', '--type', 'added,deleted']);
  const runs = await printed('tail', 'widget/default/told', '--since', '1h', '--no-follow', '--type', 'run');
  expect(runs.split('\n')[0]).toMatch(/run +puppet on widget default\/told, 3 writes \(added\): done/);
  await until(() => tail.stderr.includes('Listening'));
  await puppet.create('elsewhere', {}, 'kube-public');
  await puppet.create('leaky', { leak: 'key' });
  await until(() => tail.stdout.includes('leaky'));
  expect(tail.stdout.replace(/^.*\d\d:\d\d +/gm, '')).toBe(
    'added    Widget default/told\ndeleted  Widget default/told\nadded    Widget default/leaky\n',
  );
  await tail.stop();
});

test("G10: neither the history nor explain holds a Secret's data", async () => {
  await ran('leaky', 'failed');
  await stack.hub.patch(`${secrets()}/key`, { stringData: { more: VALUE } });
  const shown = await Promise.all([printed('explain', 'widget/leaky'), printed('explain', 'secret/key', '-o', 'json')]);
  expect(shown[0]).toContain('cannot use [redacted]');
  for (const text of [...shown, ...recorded.map((message) => message.string())]) {
    expect(text).not.toMatch(new RegExp(`${VALUE}|${btoa(VALUE)}`));
  }
});

test('G13: the history keeps 32 runs of an object, and 40 writes of a run', async () => {
  const children = Object.fromEntries(Array.from({ length: 45 }, (_, index) => [`many-${index}`, {}]));
  await puppet.create('busy', { children, requeue: 1 });
  await until(() => runsOf('busy').length > 33);
  await puppet.patch('busy', { spec: { requeue: null } });
  await ran('busy', 'done');
  expect([runsOf('busy')[0].writes.length, runsOf('busy')[0].moreWrites]).toEqual([40, 6]);
  const { timeline } = await json('explain', 'widget/busy');
  expect(timeline.filter(({ type }) => type === 'run')).toHaveLength(32);
});

test("a run does not wait for a reply to its history entry, and publishes it under its function's name", () => {
  expect(recorded.length).toBeGreaterThan(40);
  expect(recorded.filter(({ reply, subject }) => reply || !subject.startsWith('_CLUSTERBUS.history.puppet.'))).toEqual(
    [],
  );
});

test('G9: losing the history causes no run and stops none, and recording goes on', async () => {
  const before = puppet.runs('busy').length;
  await jsm.streams.delete(HISTORY);
  await puppet.settle();
  await until(() => jsm.streams.info(HISTORY));
  await puppet.patch('busy', { spec: { skip: true } });
  await ran('busy', 'skipped');
  expect(puppet.runs('busy')).toHaveLength(before + 1);
  const { timeline } = await json('explain', 'widget/busy');
  expect(timeline.filter(({ type }) => type === 'run')).toMatchObject([{ outcome: 'skipped' }]);
});

test("a subscriber's credentials are enough for tail, and explain and status say which credentials they need", async () => {
  const env = { NATS_CREDS: await credsFor(subscriberUser('audit')) };
  const live = stack.role(['tail', 'widget/leaky', '--since', '1h'], env);
  const refused = await Promise.all(
    [['explain', 'widget/leaky'], ['status'], ['tail', '--type', 'run']].map((args) => stack.cli(args, env)),
  );
  for (const result of refused)
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('"clusterbus credentials admin"') });
  await until(() => live.stderr.includes('Listening') && live.stdout.includes('added    Widget default/leaky'));
  expect(live.stderr).toContain('warning: no past answers');
  await live.stop();
});

test('G14: explain says when no watcher and no worker runs', async () => {
  await Promise.all([watcher.stop(), puppet.workers[0].stop()]);
  expect(await printed('explain', 'widget/leaky')).toMatch(/no worker runs it.*\n +watcher +No watcher is active/);
});

test('a wrong name gets one message with the fix', async () => {
  const cases = [
    [['explain', 'widget'], 2, /give the object's name too/],
    [['explain', 'gizmo/x'], 2, /the hub has no kind "gizmo": .*Widget/],
    [['explain', 'widget/elsewhere'], 1, /there is no Widget default\/elsewhere, .*try -n kube-public/],
    [['tail', '--type', 'evnt'], 2, /"evnt" is none of event/],
  ];
  const results = await Promise.all(cases.map(([args]) => stack.cli(args)));
  expect(results).toEqual(
    cases.map(([, code, message]) => ({ code, stdout: '', stderr: expect.stringMatching(message) })),
  );
});

// The watcher has been stopped by now. It would remove the records of a function that it does not know.
describe('G14: reading the records for status misses none', () => {
  const COUNT = 3000;
  let bus;
  async function store(count) {
    const js = stack.nats.jetstream();
    const put = (index) => js.publish(`_CLUSTERBUS.state.run.crowd.on.default.n${index}`, 'x'.repeat(200));
    for (let from = 0; from < count; from += 500)
      await Promise.all(Array.from({ length: 500 }, (_, i) => put(from + i)));
  }
  async function read() {
    return (await readRecords(bus, { fn: 'crowd', signal: AbortSignal.timeout(60_000) })).length;
  }
  beforeAll(() => store(COUNT));
  beforeEach(async () => void (bus = await Bus.connect(readSettings(stack.env), 'test')));
  afterEach(() => bus.close());

  test('when records are replaced just as the read begins', async () => {
    const { consumers } = bus.jsm;
    const add = consumers.add.bind(consumers);
    consumers.add = (...args) => store(1000).then(() => add(...args));
    expect(await read()).toBe(COUNT);
  });

  test('when messages overtake the answer about how many are left', async () => {
    const { consumers } = bus.js;
    const get = consumers.getPullConsumerFor.bind(consumers);
    consumers.getPullConsumerFor = (info) => {
      const consumer = get(info);
      let start, arrived;
      const first = new Promise((resolve) => (arrived = resolve));
      // Nothing is pulled until the server has been asked, and its answer is held back until a message has arrived.
      return {
        delete: () => consumer.delete(),
        async consume({ callback, ...options }) {
          let messages;
          start = async () => {
            messages ??= await consumer.consume({ ...options, callback: (message) => (callback(message), arrived()) });
          };
          return { stop: () => messages?.stop() };
        },
        async info() {
          const answer = await consumer.info();
          await start();
          await first;
          return answer;
        },
      };
    };
    expect(await read()).toBe(COUNT);
  });
});
