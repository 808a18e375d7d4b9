import { readFileSync } from 'node:fs';
import { STREAMS } from '../../../dist/src/bus/streams.js';
import { joinAgent } from '../../support/agents.js';
import { limitAccount } from '../../support/bus-storage.js';
import { connectAs } from '../../support/bus-user.js';
import { announcedUrl } from '../../support/ports.js';
import { useStack } from '../../support/stack.js';
import {
  answerTo,
  conditionOf,
  createStreams,
  declareMember,
  namespace,
  overhear,
  publishTask,
} from '../../support/tasks.js';
import { until } from '../../support/until.js';

const [EVENTS, TASKS, WORK] = ['EVENTS', 'TASKS', 'WORK'].map((name) => `CLUSTERBUS_${name}`);
const UNLIMITED = 2 ** 31 - 1;
const stack = useStack({ env: { CLUSTERBUS_LEASE: '3s', CLUSTERBUS_METRICS_PORT: '0' } });
let jsm, heard, watcher, courier;

beforeAll(async () => {
  // They have no limit on consumers and send no notices, as an earlier release left them.
  [jsm, heard] = [await createStreams(stack), await overhear(stack)];
  await jsm.streams.update(TASKS, { republish: undefined });
  await jsm.streams.update('CLUSTERBUS_HISTORY', { max_consumers: 5000 });
  [watcher, courier] = [stack.role(['watcher']), stack.role(['courier'])];
  await until(() => watcher.logs.includes('this watcher is active'));
});

const limit = (stream, count) => jsm.streams.update(stream, { max_consumers: count });
const limitOf = async (stream) => (await jsm.streams.info(stream)).config.max_consumers;
const addConsumer = (stream, name, subject, manager = jsm) =>
  manager.consumers.add(stream, {
    name,
    filter_subject: subject,
    ack_policy: 'explicit',
    mem_storage: true,
    inactive_threshold: 600e9,
  });
const readiness = async (role) => (await fetch(`${await announcedUrl(role, 'answering probes')}/readyz`)).text();
const warnings = (role) =>
  role.logs
    .split('\n')
    .filter((line) => /"level":(40|"warn")/.test(line))
    .join('\n');
const doctor = async () => JSON.parse((await stack.cli(['doctor', '-o', 'json'])).stdout).findings;
const finding = (status, message, fix) =>
  expect.objectContaining({ status, message: expect.stringMatching(message), fix: expect.stringMatching(fix) });
const refusalOf = (stream) =>
  new RegExp(`refuses a consumer of ${stream} \\(maximum consumers limit reached\\): raise`);
const watching = async (fn) => {
  const { status } = await stack.hub.get(`/apis/clusterbus.io/v1alpha1/functionregistrations/${fn}`);
  return status.conditions.find(({ type }) => type === 'Watching');
};

async function restartWatcher(env) {
  await watcher.stop();
  watcher = stack.role(['watcher'], env);
}

test("streams that exist lose the server's default limit on consumers, and an operator's limit stays", async () => {
  expect(await Promise.all(STREAMS.map(({ name }) => limitOf(name)))).toEqual(
    STREAMS.map(({ name }) => (name === 'CLUSTERBUS_HISTORY' ? 5000 : UNLIMITED)),
  );
});

test('a tasks stream that exists starts to send notices', async () => {
  const { republish } = STREAMS.find(({ name }) => name === TASKS);
  expect((await jsm.streams.info(TASKS)).config.republish).toEqual(republish);
});

test('a stream can have more than 1,000 consumers', async () => {
  for (let index = 0; index <= 1000; index++)
    await addConsumer(TASKS, `other-${index}`, `clusterbus.tasks.other.${index}`);
  expect((await jsm.streams.info(TASKS)).state.consumer_count).toBe(1001);
});

test('a member whose agent is refused a consumer is not Ready until the limit is raised; a pushed one is served', async () => {
  await limit(TASKS, 1);
  const hub = { api: stack.hub, kubeconfig: readFileSync(stack.env.KUBECONFIG, 'utf8') };
  await declareMember(stack, 'pushed', hub.kubeconfig);
  const agent = await (await joinAgent(stack, hub, 'pulling', { flags: ['--image', 'example.com/image:1'] })).start();
  const readyIs = (name, ready) =>
    until(async () => expect(await conditionOf(stack, name, 'Ready')).toMatchObject(ready));

  expect(await answerTo(heard, await publishTask(stack, 'pushed', [namespace('pushed')]))).toMatchObject({ code: 200 });
  await readyIs('pushed', { status: 'True' });
  await readyIs('pulling', { status: 'False', reason: 'BusRefused', message: expect.stringMatching(refusalOf(TASKS)) });
  for (const role of [courier, agent]) await until(() => expect(warnings(role)).toMatch(refusalOf(TASKS)));
  // The courier serves other members, and an unready one would hold up its own rollout.
  await until(async () => expect(await readiness(courier)).toBe('ok\n'));
  await until(async () => expect(await readiness(agent)).toMatch(refusalOf(TASKS)));
  expect(await doctor()).toEqual(
    expect.arrayContaining([
      finding('failed', /CLUSTERBUS_TASKS has \d+ of the 1 consumers/, /^raise/),
      finding('failed', /refuses 1 member.*maximum consumers/, /^raise/),
    ]),
  );

  await limit(TASKS, UNLIMITED);
  await readyIs('pulling', { status: 'True' });
  await until(async () => expect(await readiness(agent)).toBe('ok\n'));
  await agent.stop();
});

test("subscribers leave the watcher some of a stream's consumers, and it says when they are refused", async () => {
  await limit(EVENTS, 8);
  const { stdout } = await stack.cli(['credentials', 'subscriber', 'greedy']);
  const { nats } = await connectAs(stack.env.NATS_URL, stdout);
  const manager = await nats.jetstreamManager();
  const takeAll = async () => {
    for (let index = 0; ; index++) await addConsumer(EVENTS, `greedy-${index}`, 'clusterbus.events.>', manager);
  };
  await expect(takeAll().finally(() => nats.close())).rejects.toThrow('has 4 consumers: delete those');
  await until(() => expect(warnings(watcher)).toContain('refused a subscriber a consumer'));
  expect(await doctor()).toContainEqual(finding('warning', /subscribers get no further one/, /^delete/));
});

test.each([EVENTS, WORK])('a watcher that is refused a consumer of %s says so, and recovers', async (stream) => {
  const fn = stream === EVENTS ? 'provision' : 'broker';
  await limit(EVENTS, UNLIMITED);
  await limit(stream, 1);
  await restartWatcher();
  const worker = stack.role(['worker', fn]);
  const refused = { status: 'False', reason: 'BusRefused', message: expect.stringMatching(refusalOf(stream)) };
  await until(async () => expect(await watching(fn)).toMatchObject(refused));
  await worker.stop();
  // It still serves the functions that have their lanes.
  await until(async () => expect(await readiness(watcher)).toMatch(stream === WORK ? /^ok$/m : refusalOf(stream)));
  expect(warnings(watcher)).toMatch(refusalOf(stream));
  if (stream === WORK) expect(await watching('provision')).toMatchObject({ status: 'True' });

  await limit(stream, UNLIMITED);
  await until(async () => expect(await watching(fn)).toMatchObject({ status: 'True' }));
  await until(async () => expect(await readiness(watcher)).toBe('ok\n'));
});

test("a stream that the account's limit refuses is named, and the account's limit on consumers stays", async () => {
  await limitAccount(stack, { streams: STREAMS.length - 1, consumer: 2000 });
  await jsm.streams.delete('CLUSTERBUS_SENT');
  const refusal = /refuses the stream CLUSTERBUS_SENT \(maximum number of streams reached\): raise/;
  await until(() => expect(warnings(watcher)).toMatch(refusal));
  expect(await readiness(watcher)).toMatch(refusal);
  await until(async () => expect((await watching('provision')).message).toMatch(refusal));
  expect(await doctor()).toContainEqual(finding('failed', /7 of the 7 streams/, /^raise/));

  await limitAccount(stack, { consumer: 2000 });
  await until(async () => expect(await watching('provision')).toMatchObject({ status: 'True' }));
  expect(await readiness(watcher)).toBe('ok\n');
  expect(await limitOf('CLUSTERBUS_SENT')).toBe(-1);
});

test('an update that the bus refuses is named', async () => {
  await restartWatcher({ CLUSTERBUS_BUS_REPLICAS: '3' });
  const refusal = /refuses an update of CLUSTERBUS_EVENTS \(replicas > 1.*\): set CLUSTERBUS_BUS_REPLICAS/;
  await until(async () => expect(await readiness(watcher)).toMatch(refusal));
  expect(warnings(watcher)).toMatch(refusal);
});
