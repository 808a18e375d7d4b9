import { once } from 'node:events';
import { createServer } from 'node:net';
import { parse, stringify } from 'yaml';
import { STREAMS } from '../../../../dist/src/bus/streams.js';
import { TaskQueue } from '../../../../dist/src/delivery/wire/task-queue.js';
import { TaskReader } from '../../../../dist/src/delivery/wire/task-reader.js';
import { Bus } from '../../../../dist/src/platform/nats/bus.js';
import { courierOf, sharing } from '../../../support/couriers.js';
import { BEHAVIOURS, rogueServer } from '../../../support/rogue-server.js';
import { useStack } from '../../../support/stack.js';
import {
  answerTo,
  backlogOf,
  conditionOf,
  createStreams,
  declareMember,
  MEMBERS,
  namespace,
  overhear,
  publishTask,
  SECRETS,
  setKubeconfig,
  tasksOf,
} from '../../../support/tasks.js';
import { until } from '../../../support/until.js';

const TASKS = 'CLUSTERBUS_TASKS';
const stack = useStack({ env: { CLUSTERBUS_LEASE: '3s', CLUSTERBUS_SILENCE: '6s' } });
let member, courier, heard, jsm;

beforeAll(async () => {
  courier = stack.role(['courier']);
  member = await stack.startMember('edge');
  [jsm, heard] = [await createStreams(stack), await overhear(stack)];
  await declareMember(stack, 'edge.1', member.kubeconfig);
});

const ask = async (objects, fields, name = 'edge.1') =>
  answerTo(heard, await publishTask(stack, name, objects, fields));
const outcomes = ({ items }) => items.map(({ code, reason }) => `${code} ${reason}`);
const held = async (name) => (await member.api.get(`/api/v1/namespaces/${name}`))?.metadata;
const readyIs = (name, fields, options) =>
  until(async () => expect(await conditionOf(stack, name, 'Ready')).toMatchObject(fields), options);
const consumers = async () => (await jsm.consumers.list(TASKS).next()).map(({ name }) => name);
const adopting = { headers: { 'Clusterbus-Adopt': 'true' } };
async function restartCourier(env) {
  await courier.stop();
  courier = stack.role(['courier'], env);
  await sharing([courier]);
}
const pointedAt = (port) => member.kubeconfig.replace(member.api.server, `https://127.0.0.1:${port}`);

describe('the executor', () => {
  test('a bare task is carried out and answered, and one bad item stops nothing', async () => {
    const answer = await ask([namespace('a'), '{"broken', namespace('Not_Legal'), { metadata: {} }, namespace('b')]);
    expect(answer).toMatchObject({ cluster: 'edge.1', code: 207 });
    expect(outcomes(answer)).toEqual(['201 Created', '400 BadRequest', '422 Invalid', '400 BadRequest', '201 Created']);
    expect(answer.items.map(({ index }) => index)).toEqual([0, 1, 2, 3, 4]);
    expect((await held('b')).labels['clusterbus.io/managed']).toBe('created');
  });

  test("G6: repeating a task writes nothing; a dropped label goes, and the member's own stays", async () => {
    await ask([namespace('c', { labels: { one: '1', two: '2' } })]);
    const { metadata } = await member.api.patch('/api/v1/namespaces/c', { metadata: { labels: { own: 'yes' } } });
    const repeated = await ask([namespace('c', { labels: { one: '1', two: '2' } })]);
    expect([repeated.code, ...outcomes(repeated)]).toEqual([200, '200 Unchanged']);
    expect((await held('c')).resourceVersion).toBe(metadata.resourceVersion);
    expect(outcomes(await ask([namespace('c', { labels: { one: '1' } })]))).toEqual(['200 Updated']);
    expect((await held('c')).labels).toEqual({ ...metadata.labels, two: undefined });
  });

  test('G8: what the member had is left alone unless adopted, and only what was created is deleted', async () => {
    const { metadata } = await member.api.post('/api/v1/namespaces', namespace('theirs'));
    await member.api.post('/api/v1/namespaces', namespace('copy', { labels: { 'clusterbus.io/managed': 'created' } }));
    const wanted = namespace('theirs', { labels: { team: 'x', 'clusterbus.io/managed': 'created' } });
    expect(outcomes(await ask([wanted, namespace('ours')]))).toEqual(['200 LeftAlone', '201 Created']);
    expect((await held('theirs')).resourceVersion).toBe(metadata.resourceVersion);
    expect(outcomes(await ask([wanted], adopting))).toEqual(['200 Adopted']);
    expect((await held('theirs')).labels).toMatchObject({ team: 'x', 'clusterbus.io/managed': 'adopted' });

    const answer = await ask(
      ['theirs', 'copy', 'ours', 'never'].map((name) => namespace(name)),
      { method: 'DELETE' },
    );
    expect(outcomes(answer)).toEqual(['200 LeftAlone', '200 LeftAlone', '200 Deleted', '200 Absent']);
    for (const name of ['theirs', 'copy']) expect((await held(name)).deletionTimestamp).toBeUndefined();
    expect(await held('ours')).toEqual(expect.objectContaining({ deletionTimestamp: expect.any(String) }));
  });

  const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'refused', namespace: 'default' } };
  test.each([
    ['another selector', namespace('refused'), { cluster: 'edge' }, '403 WrongCluster'],
    ['a pattern as selector', namespace('refused'), { cluster: 'edge.*' }, '403 WrongCluster'],
    ['no selector', namespace('refused'), { cluster: '' }, '403 WrongCluster'],
    ["an earlier member's UID", namespace('refused'), { headers: { 'Clusterbus-Member': 'old' } }, '410 WrongCluster'],
    ['another destination', namespace('refused'), { destination: 'helm' }, '400 BadRequest'],
    ['another method', namespace('refused'), { method: 'GET' }, '405 MethodNotAllowed'],
    ['a URL as URI', namespace('refused'), { uri: () => `${stack.hub.server}/api/v1/namespaces` }, '400 BadRequest'],
    ['dots in the URI', namespace('refused'), { uri: '/api/v1/namespaces/../namespaces' }, '400 BadRequest'],
    ['a path as name', namespace('default/configmaps/refused'), {}, '400 BadRequest'],
    ["a kind that is not the URI's", namespace('refused'), { uri: '/api/v1/nodes' }, '400 BadRequest'],
    ['a kind that nothing names', configMap, { uri: '/api/v1/configmaps' }, '403 KindNotAllowed'],
    ['a Secret', { ...configMap, kind: 'Secret' }, { uri: '/api/v1/namespaces/default/secrets' }, '403 Forbidden'],
    ["a Secret under another kind's URI", { ...configMap, kind: 'Secret' }, {}, '403 Forbidden'],
  ])('G11: a task with %s is refused', async (_, object, fields, outcome) => {
    const answer = await ask([object], typeof fields.uri === 'function' ? { uri: fields.uri() } : fields);
    expect([answer.code, ...outcomes(answer)]).toEqual([207, outcome]);
    for (const api of [member.api, stack.hub]) {
      for (const path of ['refused', 'default/configmaps/refused', 'default/secrets/refused']) {
        expect(await api.get(`/api/v1/namespaces/${path}`)).toBeUndefined();
      }
    }
  });

  test('a kind is allowed as soon as a function sends it', async () => {
    const kind = { apiVersion: 'v1', kind: 'ConfigMap' };
    await stack.hub.post('/apis/clusterbus.io/v1alpha1/functionregistrations', {
      apiVersion: 'clusterbus.io/v1alpha1',
      kind: 'FunctionRegistration',
      metadata: { name: 'sender' },
      spec: { version: '1', on: kind, sends: [kind] },
    });
    const answer = await ask([{ ...kind, metadata: { name: 'sent' } }], {
      uri: '/api/v1/namespaces/default/configmaps',
    });
    expect(outcomes(answer)).toEqual(['201 Created']);
    expect(await member.api.get('/api/v1/namespaces/default/configmaps/sent')).toBeDefined();
  });

  test('G5: garbage is dropped or answered, and holds nothing up', async () => {
    const headAlone = Buffer.from('0a080a046a756e6b1007', 'hex');
    for (const junk of ['', 'text', Buffer.alloc(64, 0xff), headAlone]) stack.nats.publish(tasksOf('edge.1'), junk);
    expect((await ask([namespace('after-junk')])).code).toBe(200);
    expect(outcomes(await answerTo(heard, 'junk'))).toEqual(['400 BadRequest']);
    await until(async () => expect(await backlogOf(stack, 'edge.1')).toEqual([]));
  });
});

test("G10: a member's credentials are hidden in its own answers, and change no other member's", async () => {
  const TOKEN = 'a-Common-Word';
  const withToken = (kubeconfig) => {
    const config = parse(kubeconfig);
    config.users[0].user.token = TOKEN;
    return stringify(config);
  };
  await declareMember(stack, 'with-token', withToken(member.kubeconfig));
  await declareMember(stack, 'without-token', member.kubeconfig);
  const refusal = async (name) => (await ask([namespace(TOKEN)], undefined, name)).items[0].message;
  await readyIs('with-token', { status: 'True' });
  await readyIs('without-token', { status: 'True' });
  expect(await refusal('with-token')).toContain('"[redacted]" is invalid');
  expect(await refusal('without-token')).toContain(`"${TOKEN}" is invalid`);
  const warnings = (name) => courier.stderr.split('\n').filter((line) => line.includes(`/${name}"`));
  await until(() => expect(warnings('with-token').join()).toContain('[redacted]'));
  await until(() => expect(warnings('without-token').join()).toContain(TOKEN));
  expect(warnings('with-token').join()).not.toContain(TOKEN);
});

describe('the courier', () => {
  test("a paused member's tasks wait, and one that is withdrawn meanwhile is not carried out", async () => {
    await declareMember(stack, 'resting');
    await stack.hub.patch(`${MEMBERS}/resting`, { spec: { paused: true } });
    await stack.hub.patch(`${MEMBERS}/resting/status`, { status: { kubeconfigSecretName: 'edge.1-kubeconfig' } });
    await publishTask(stack, 'resting', [namespace('withdrawn')]);
    const id = await publishTask(stack, 'resting', [namespace('later')]);
    await readyIs('resting', { status: 'True' });
    await ask([namespace('meanwhile')]);
    expect(await held('later')).toBeUndefined();
    await jsm.streams.deleteMessage(TASKS, (await backlogOf(stack, 'resting'))[0].seq);
    await stack.hub.patch(`${MEMBERS}/resting`, { spec: { paused: false } });
    expect((await answerTo(heard, id)).code).toBe(200);
    expect(await held('withdrawn')).toBeUndefined();
  });

  test("members with a kubeconfig have no consumer, and one without is left to a user's own executor", async () => {
    expect(await consumers()).toEqual([]);
    await declareMember(stack, 'own');
    await jsm.consumers.add(TASKS, { durable_name: 'own', filter_subject: tasksOf('own'), ack_policy: 'explicit' });
    await publishTask(stack, 'own', [namespace('own')]);
    await ask([namespace('not-own')]);
    const task = await (await stack.nats.jetstream().consumers.get(TASKS, 'own')).next();
    expect(task.subject).toBe(tasksOf('own'));
    await task.ackAck();
    await jsm.consumers.delete(TASKS, 'own');
  });

  test('a task as large as a message may be is carried out', async () => {
    const padded = JSON.stringify(namespace('large')) + ' '.repeat(stack.nats.info.max_payload - 4096);
    expect(outcomes(await ask([padded]))).toEqual(['201 Created']);
  });

  test('a task is found although the stream sends no notice of it', async () => {
    await jsm.streams.update(TASKS, { republish: undefined });
    expect((await jsm.streams.info(TASKS)).config.republish).toBeUndefined();
    for (const name of ['unannounced-1', 'unannounced-2']) expect((await ask([namespace(name)])).code).toBe(200);
    await jsm.streams.update(TASKS, { republish: STREAMS.find(({ name }) => name === TASKS).republish });
  });

  test('G5: a hung member delays no other, and a replaced kubeconfig is used without a restart', async () => {
    const sockets = [];
    const silent = createServer((socket) => sockets.push(socket.on('error', () => undefined))).listen(0, '127.0.0.1');
    await once(silent, 'listening');
    try {
      await declareMember(stack, 'hung', pointedAt(silent.address().port));
      const id = await publishTask(stack, 'hung', [namespace('at-last')]);
      await until(() => sockets.length > 0);
      expect((await ask([namespace('beside')])).code).toBe(200);
      await readyIs('hung', { status: 'False', reason: 'Unreachable' });
      expect(sockets.length).toBeGreaterThan(1);

      await setKubeconfig(stack, 'hung', 'not: a kubeconfig');
      await readyIs('hung', { status: 'False', reason: 'InvalidKubeconfig' });
      await stack.hub.delete(`${SECRETS}/hung-kubeconfig`);
      await readyIs('hung', { status: 'False', reason: 'NoKubeconfig' });
      await setKubeconfig(stack, 'hung', member.kubeconfig);
      await readyIs('hung', { status: 'True' });
      expect((await answerTo(heard, id)).code).toBe(200);
    } finally {
      for (const socket of sockets) socket.destroy();
      silent.close();
    }
  });

  test('G13: members that go over a limit say why, once, and another is served meanwhile', async () => {
    const causes = {
      'endless-pages': /over 1000 pages|lists and watches without end|45 s to send a list/,
      'huge-pages': /a list of over 32 MiB/,
      'endless-answer': /an answer of over 16 MiB|most of the 128 MiB/,
      'endless-event': /a watch event of over 16 MiB|most of the 128 MiB/,
      flood: /floods us/,
      drip: /takes over 9 s to send an answer/,
      'null-items': /in place of a list/,
      'inventory-bomb': /an inventory of over 80 MiB/,
    };
    const names = Object.keys(causes);
    const identity = member.identity();
    const rogues = await Promise.all(names.map((name) => rogueServer(BEHAVIOURS[name], identity)));
    const versions = () =>
      Promise.all(names.map(async (name) => (await stack.hub.get(`${MEMBERS}/${name}`)).metadata.resourceVersion));
    // The default lease. On a busy machine, the suite's short one runs out while the courier reads the rogues' answers.
    await restartCourier({ CLUSTERBUS_LEASE: '8s' });
    try {
      await Promise.all(names.map((name, index) => declareMember(stack, name, pointedAt(rogues[index].port))));
      await until(() => rogues.every(({ requests }) => requests > 0));
      expect((await ask([namespace('beside-rogues')])).code).toBe(200);
      for (const [name, cause] of Object.entries(causes))
        await readyIs(
          name,
          { status: 'False', reason: 'OverLimit', message: expect.stringMatching(cause) },
          { timeout: 60_000 },
        );

      const [before, nulls] = [await versions(), rogues[names.indexOf('null-items')]];
      const { requests } = nulls;
      await until(() => nulls.requests > requests);
      expect((await ask([namespace('beside-trials')])).code).toBe(200);
      expect(await versions()).toEqual(before);
      expect(courier.stderr).not.toMatch(/edge\.1".*is not ready/);
    } finally {
      await Promise.all(names.map((name) => stack.hub.delete(`${MEMBERS}/${name}`)));
      for (const rogue of rogues) rogue.close();
      await restartCourier();
    }
  });

  test('Ready follows the member, and a task waits while the member is down', async () => {
    await member.servers.apiServer.kill();
    const id = await publishTask(stack, 'edge.1', [namespace('survivor')]);
    await readyIs('edge.1', { status: 'False', reason: 'Unreachable' }, { timeout: 6000 });
    await member.servers.apiServer.start();
    expect(outcomes(await answerTo(heard, id))).toEqual(['201 Created']);
    for (const name of ['edge.1', 'hung', 'resting']) await readyIs(name, { status: 'True' });
  });

  test('G9: lost streams come back, and a task from the lost one does not remove a later task', async () => {
    const recreate = async () => {
      for (const name of await jsm.streams.names().next()) await jsm.streams.delete(name);
      await createStreams(stack);
    };
    const stop = new AbortController();
    const reader = new TaskReader(new Bus(stack.nats, stack.nats.jetstream(), jsm));
    const queue = reader.queueOf({ namespace: 'default', name: 'own' }, 0, stop.signal);
    await recreate();
    await publishTask(stack, 'own', [namespace('lost')]);
    await reader.sweep();
    const lost = await queue.next(0, stop.signal);
    await recreate();
    await publishTask(stack, 'own', [namespace('kept')]);
    lost.finish();
    const kept = await queue.next(0, stop.signal);
    expect([kept?.seq, (await backlogOf(stack, 'own'))[0]?.names]).toEqual([lost.seq, ['kept']]);
    stop.abort();
    expect((await ask([namespace('no-streams')])).code).toBe(200);
  });

  test("a deleted member's tasks go, and never reach a successor", async () => {
    await stack.hub.delete(`${MEMBERS}/own`);
    await until(async () => expect(await backlogOf(stack, 'own')).toEqual([]));

    expect(await courier.stop()).toBe(0);
    const old = { 'Clusterbus-Member': (await stack.hub.get(`${MEMBERS}/hung`)).metadata.uid };
    for (const name of ['hung', 'resting']) await publishTask(stack, name, [namespace('stale')]);
    // `creationTimestamp` counts in seconds.
    const second = Math.ceil(Date.now() / 1000);
    await until(() => Date.now() > second * 1000);
    await publishTask(stack, 'hung', [namespace('stale')], { headers: old });
    for (const name of ['hung', 'resting']) await stack.hub.delete(`${MEMBERS}/${name}`);
    await declareMember(stack, 'hung', member.kubeconfig);
    const id = await publishTask(stack, 'hung', [namespace('fresh')]);
    courier = stack.role(['courier']);
    expect((await answerTo(heard, id)).code).toBe(200);
    expect(await held('stale')).toBeUndefined();
    await until(async () => expect(await backlogOf(stack, 'resting')).toEqual([]));
  });

  test("an earlier release's consumers go, and their members' tasks are carried out in order", async () => {
    expect(await courier.stop()).toBe(0);
    const bus = new Bus(stack.nats, stack.nats.jetstream(), jsm);
    const { metadata } = await stack.hub.get(`${MEMBERS}/edge.1`);
    await TaskQueue.create(bus, metadata, 600_000);
    await TaskQueue.create(bus, { namespace: 'default', name: 'deleted', uid: 'deleted' }, 600_000);
    const ids = ['taken', 'waiting'];
    for (const id of ids) await publishTask(stack, 'edge.1', [namespace(id)], { id });
    expect(await new TaskQueue(bus, metadata.uid).next(5000, new AbortController().signal)).toBeDefined();
    courier = stack.role(['courier']);
    await answerTo(heard, 'waiting');
    expect(heard.results.map(({ id }) => id).filter((id) => ids.includes(id))).toEqual(ids);
    await until(async () => expect(await consumers()).toEqual([]));
  });

  test.each([
    ['killed', 'kill', {}],
    // With this lease, only a courier that hands it back meets the deadline.
    ['stopped', 'stop', { CLUSTERBUS_LEASE: '60s' }],
  ])("G4: when a member's courier is %s, another goes on in order, and writes no status", async (name, end, env) => {
    const { resourceVersion } = (await stack.hub.get(`${MEMBERS}/edge.1`)).metadata;
    await courier.stop();
    const couriers = [stack.role(['courier'], env), stack.role(['courier'], env)];
    await sharing(couriers);
    const serving = courierOf('edge.1', couriers);
    const ids = Array.from({ length: 60 }, (_, step) => `${name}-${step}`);
    const answered = () => heard.results.map(({ id }) => id).filter((id) => ids.includes(id));
    const ended = new Promise((resolve) => {
      stack.nats.subscribe('clusterbus.results.>', { max: 1, callback: () => resolve(serving[end]()) });
    });
    const publish = (id) => publishTask(stack, 'edge.1', [namespace(name, { labels: { id } })], { id });
    await Promise.all(ids.slice(0, -1).map(publish));
    await ended;
    await stack.nats.flush();
    const before = answered().length;
    // So that one is left, however late the signal came.
    await publish(ids.at(-1));
    await until(() => answered().length > before, { timeout: 20_000 });
    await answerTo(heard, ids.at(-1));
    expect(answered().filter((id, index, all) => id !== all[index - 1])).toEqual(ids);
    expect((await held(name)).labels.id).toBe(ids.at(-1));
    expect((await stack.hub.get(`${MEMBERS}/edge.1`)).metadata.resourceVersion).toBe(resourceVersion);
    courier = couriers.find((each) => each !== serving);
  });

  test("G9: a courier leaves another hub's bus alone", async () => {
    await courier.stop();
    await jsm.streams.update(TASKS, { metadata: { 'clusterbus.io/hub': 'another' } });
    courier = stack.role(['courier']);
    await until(() => courier.logs.includes('belongs to another hub'));
    expect(courier.logs).not.toContain('is active');
    expect(await courier.stop()).toBe(0);
  });
});
