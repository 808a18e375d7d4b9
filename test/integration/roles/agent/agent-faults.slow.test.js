import { gunzipSync } from 'node:zlib';
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { credsAuthenticator } from 'nats';
import { joinAgent } from '../../../support/agents.js';
import { useStack } from '../../../support/stack.js';
import { answerTo, backlogOf, conditionOf, MEMBERS, namespace, overhear, publishTask } from '../../../support/tasks.js';
import { until } from '../../../support/until.js';

const stack = useStack({ env: { CLUSTERBUS_LEASE: '3s', CLUSTERBUS_SILENCE: '6s' } });
const NAMESPACES = '/api/v1/namespaces';
let member, joined, agent, courier, heard;

beforeAll(async () => {
  for (const args of [['watcher'], ['worker', 'provision', 'fan-out']]) stack.role(args);
  courier = stack.role(['courier']);
  [member, heard] = [await stack.startMember('edge'), await overhear(stack)];
  joined = await joinAgent(stack, member, 'edge');
});

const is = (type, fields, options) =>
  until(async () => expect(await conditionOf(stack, 'edge', type)).toMatchObject(fields), options);
const held = async (name) => (await member.api.get(`${NAMESPACES}/${name}`))?.metadata;
const arrives = async (name, options) => {
  await stack.hub.post(NAMESPACES, namespace(name));
  await until(() => held(name), options);
};
const dial = (creds, options) =>
  stack.connect({ authenticator: credsAuthenticator(Buffer.from(creds)), reconnect: false, ...options });

test('a member without an agent says how to get one, and is synced once it has', async () => {
  await is('Ready', { status: 'False', reason: 'NoAgent', message: expect.stringContaining('join default/edge') });
  agent = await joined.start();
  await arrives('first');
  for (const type of ['Provisioned', 'Ready', 'Synced']) await is(type, { status: 'True' });
});

test('an agent that was down through 1,000 changes applies only the net change', async () => {
  // A task is answered before it leaves the bus.
  await until(async () => expect(await backlogOf(stack, 'edge')).toEqual([]));
  // The inventory is written after the answer. An object that it lacked would be sent again.
  await until(async () => {
    const { items } = await member.api.get(`${NAMESPACES}/clusterbus-system/configmaps`);
    const parts = items.flatMap(({ binaryData }) => binaryData?.['json.gz'] ?? []);
    const entries = parts.flatMap((part) => JSON.parse(gunzipSync(Buffer.from(part, 'base64'))).entries ?? []);
    return entries.some(({ name, stamp }) => name === 'first' && stamp);
  });
  await agent.kill();
  const names = Array.from({ length: 20 }, (_, index) => `team-${index}`);
  const [kept, gone] = [names.slice(0, 15), names.slice(15)];
  let longest = 0;
  await Promise.all(names.map((name) => stack.hub.post(NAMESPACES, namespace(name))));
  for (let step = 1; step <= 49; step++) {
    const patch = { metadata: { labels: { step: String(step) } } };
    await Promise.all(names.map((name) => stack.hub.patch(`${NAMESPACES}/${name}`, patch)));
    longest = Math.max(longest, (await backlogOf(stack, 'edge')).length);
  }
  for (const name of gone) await stack.hub.delete(`${NAMESPACES}/${name}`);
  await is('Ready', { status: 'False', reason: 'AgentSilent' });
  await until(async () => {
    const waiting = (await backlogOf(stack, 'edge')).flatMap(({ objects }) => objects.map(({ metadata }) => metadata));
    expect(waiting.map(({ name, labels }) => `${name} ${labels.step}`).sort()).toEqual(
      kept.map((name) => `${name} 49`).sort(),
    );
  });
  expect(longest).toBeLessThanOrEqual(names.length);

  const api = await member.proxy();
  agent = await joined.start({ api });
  await is('Synced', { status: 'True' });
  const writes = api.requests.filter(({ method, path }) => method !== 'GET' && /namespaces\/(team|first)/.test(path));
  expect(writes.map(({ path }) => path).sort()).toEqual(kept.map((name) => `${NAMESPACES}/${name}`).sort());
  for (const name of kept) expect((await held(name)).labels.step).toBe('49');

  api.cut();
  await stack.hub.post(NAMESPACES, namespace('after-outage'));
  await is('Ready', { status: 'False', reason: 'Unreachable' });
  api.restore();
  await until(() => held('after-outage'));
});

test.each([
  ['killed', 'kill'],
  ['stopped', 'stop'],
])('G4: of two agents one acts, and when it is %s the other goes on in order', async (name, end) => {
  await is('Ready', { status: 'True' });
  const before = await conditionOf(stack, 'edge', 'Ready');
  const api = await member.proxy();
  const second = await joined.start({ api });
  await until(() => second.logs.includes('standing by'));
  const ids = Array.from({ length: 40 }, (_, step) => `${name}-${step}`);
  const answered = () => heard.results.map((each) => each?.id).filter((id) => ids.includes(id));
  let early;
  let handedBack = false;
  const beats = stack.nats.subscribe('_CLUSTERBUS.member.default.edge.agent', {
    callback: (_, beat) => (handedBack ||= beat.json().turn === 'none'),
  });
  const ended = new Promise((resolve) => {
    const callback = () => {
      early = api.requests.filter(({ method }) => method !== 'GET');
      resolve(agent[end]());
    };
    stack.nats.subscribe('clusterbus.results.>', { max: 1, callback });
  });
  const publish = (id) => publishTask(stack, 'edge', [namespace(name, { labels: { id } })], { id });
  await Promise.all(ids.slice(0, -1).map(publish));
  expect(await ended).toBe(end === 'stop' ? 0 : 'SIGKILL');
  expect(early).toEqual([]);
  // So that one is left, however late the signal came.
  await publish(ids.at(-1));
  await until(() => api.requests.some(({ path }) => path === `${NAMESPACES}/${name}`), { timeout: 20_000 });
  await answerTo(heard, ids.at(-1));
  beats.unsubscribe();
  // The other agent need not wait for a lease that was handed back.
  expect(handedBack).toBe(end === 'stop');
  expect(answered().filter((id, index, all) => id !== all[index - 1])).toEqual(ids);
  expect((await held(name)).labels.id).toBe(ids.at(-1));
  expect(await conditionOf(stack, 'edge', 'Ready')).toEqual(before);
  agent = second;
});

test('G4, G6: an agent goes on with the next courier, which writes no status', async () => {
  const { status } = await stack.hub.get(`${MEMBERS}/edge`);
  await courier.kill();
  courier = stack.role(['courier']);
  await until(() => courier.logs.includes('serving 16'), { timeout: 20_000 });
  await answerTo(heard, await publishTask(stack, 'edge', [namespace('next-courier')]), { timeout: 10_000 });
  expect((await stack.hub.get(`${MEMBERS}/edge`)).status).toEqual(status);
});

test('G2: an agent replaces a connection to the bus that has gone silent', async () => {
  await agent.stop();
  const bus = await stack.busProxy();
  agent = await joined.start({ bus });
  await arrives('before-silence');
  expect(bus.connections()).toBe(1);
  bus.blackhole();
  await arrives('after-silence', { timeout: 60_000 });
});

test('G9: revocations hold on a bus that was emptied, and on one restored from before them', async () => {
  const [accounts, backup] = [join(stack.dir, 'bus', 'accounts'), join(stack.dir, 'accounts-backup')];
  await cp(accounts, backup, { recursive: true });
  const old = joined;
  joined = await joinAgent(stack, member, 'edge', { flags: ['--rotate'] });
  await agent.kill();
  agent = await joined.start();

  await stack.servers.nats.stop();
  await rm(accounts, { recursive: true });
  await stack.emptyBus();
  await expect(dial(old.creds)).rejects.toThrow(/authorization/i);
  await arrives('after-emptying', { timeout: 60_000 });
  await expect(dial(old.creds)).rejects.toThrow(/authorization/i);

  await courier.stop();
  await stack.servers.nats.stop();
  await cp(backup, accounts, { recursive: true });
  await stack.servers.nats.start();
  const revived = await dial(old.creds);
  courier = stack.role(['courier']);
  await until(() => revived.isClosed());
  await expect(dial(old.creds)).rejects.toThrow(/authorization/i);
});

test('what an agent says is cut and escaped, and frequent heartbeats cause few writes to the hub', async () => {
  await agent.stop();
  const nats = await dial(joined.creds, { inboxPrefix: '_CLUSTERBUS.inbox.default.edge' });
  const subject = '_CLUSTERBUS.member.default.edge.agent';
  const beat = (fields, timeout = 500) => {
    const call = { v: 1, type: 'beat', agent: 'x', turn: 'keep', health: { reason: 'Answering', message: '' } };
    return nats.request(subject, JSON.stringify({ ...call, ...fields }), { timeout });
  };
  const { version } = (await stack.hub.get(`${MEMBERS}/edge`)).status;
  await until(async () => {
    await beat({ version: '<b>1</b>', health: { reason: 'Unhealthy', message: `\u001b[2J${'x'.repeat(3000)}` } });
    expect((await conditionOf(stack, 'edge', 'Ready')).message).toMatch(/^Its agent reports: \\u001b\[2Jx{1,300}…$/);
  });
  expect((await stack.hub.get(`${MEMBERS}/edge`)).status.version).toBe(version);
  expect((await beat({ uid: 'earlier' }, 30_000)).json().answer).toBe('replaced');
  await expect(beat({ health: { reason: 'Made up', message: '' } })).rejects.toThrow('TIMEOUT');
  await expect(beat({ version: 'x'.repeat(5000) })).rejects.toThrow('TIMEOUT');
  expect(() => nats.publish(subject, Buffer.alloc(2 ** 19 + 1))).toThrow('MAX_PAYLOAD_EXCEEDED');

  const versions = new Set();
  const started = Date.now();
  for (let step = 0; step < 60; step++) {
    await beat({ version: `v1.${step}.0` }).catch(() => undefined);
    versions.add((await stack.hub.get(`${MEMBERS}/edge`)).status.version);
  }
  expect(versions.size).toBeLessThanOrEqual(2 + (Date.now() - started) / 1500);
  await until(async () => (await stack.hub.get(`${MEMBERS}/edge`)).status.version === 'v1.59.0');
});

test('a deletion revokes at once, though a finalizer holds the MemberCluster', async () => {
  const nats = await dial(joined.creds);
  await stack.hub.patch(`${MEMBERS}/edge`, { metadata: { finalizers: ['example.com/hold'] } });
  await stack.hub.delete(`${MEMBERS}/edge`);
  await until(() => nats.isClosed());
  expect(await held('first')).toBeDefined();
  for (const { logs } of [courier, agent]) expect(logs).not.toMatch(/S[OUA][A-Z2-7]{56}/);
});
