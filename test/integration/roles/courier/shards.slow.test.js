import { courierOf, namesInEachShard, sharing } from '../../../support/couriers.js';
import { useStack } from '../../../support/stack.js';
import {
  answerTo,
  conditionOf,
  createStreams,
  declareMember,
  namespace,
  overhear,
  publishTask,
} from '../../../support/tasks.js';
import { until } from '../../../support/until.js';

const stack = useStack();
const names = namesInEachShard(2);
let member, heard, couriers, hubs;

beforeAll(async () => {
  hubs = [await stack.hubProxy(), await stack.hubProxy()];
  await createStreams(stack);
  couriers = hubs.map(({ env }) => stack.role(['courier'], env));
  [member, heard] = [await stack.startMember('edge'), await overhear(stack)];
  await sharing(couriers);
});

const send = (name, text) => publishTask(stack, name, [namespace(`${text}-${name}`)]);
const serveAll = async (text, options) => {
  const ids = await Promise.all(names.map((name) => send(name, text)));
  for (const { code } of await Promise.all(ids.map((id) => answerTo(heard, id, options)))) expect(code).toBe(200);
  return ids;
};

test('two couriers divide the members, and each task is carried out once', async () => {
  for (const name of names) await declareMember(stack, name, member.kubeconfig);
  const ids = await serveAll('shared');
  expect(heard.results.map(({ id }) => id).sort()).toEqual(ids.sort());
  for (const name of names) {
    const reading = hubs.map(({ requests }) => requests.some(({ path }) => path.endsWith(`/${name}-kubeconfig`)));
    expect(reading).toEqual(couriers.map((each) => each === courierOf(name, couriers)));
  }
  expect(new Set(names.map((name) => courierOf(name, couriers))).size).toBe(2);
});

test('G4: one takes over all members of one that is killed', async () => {
  await couriers[0].kill();
  await serveAll('alone', { timeout: 20_000 });
});

test('G5: with one member refusing and one hanging, the others are served while those are pending', async () => {
  const proxies = { refusing: await member.proxy(), hanging: await member.proxy() };
  for (const [name, { kubeconfig }] of Object.entries(proxies)) {
    await declareMember(stack, name, kubeconfig);
    await answerTo(heard, await send(name, 'warm'));
  }
  proxies.refusing.cut();
  proxies.hanging.hang();
  const stuck = [await send('refusing', 'stuck'), await send('hanging', 'stuck')];
  await serveAll('beside');
  expect(heard.results.filter(({ id }) => stuck.includes(id))).toEqual([]);
  // The courier has not even given up on it yet.
  expect(await conditionOf(stack, 'hanging', 'Ready')).toMatchObject({ status: 'True' });

  await until(async () => (await conditionOf(stack, 'refusing', 'Ready')).reason === 'Unreachable');
  for (const proxy of Object.values(proxies)) proxy.restore();
  for (const id of stuck) expect((await answerTo(heard, id)).code).toBe(200);
});

test('a courier that loses the hub leaves its members to one that has it', async () => {
  couriers[0] = stack.role(['courier'], hubs[0].env);
  await sharing(couriers);
  hubs[1].cut();
  await sharing([couriers[0]]);
  await serveAll('sighted');
});

test('the number of shards changes once all couriers have the setting, and every task is carried out in order', async () => {
  await couriers[1].kill();
  const start = (shards) => stack.role(['courier'], { CLUSTERBUS_SHARDS: shards });
  const sent = new Map(names.map((name) => [name, []]));
  const whileSending = async (change) => {
    const changing = change();
    let over = false;
    void changing.finally(() => (over = true)).catch(() => undefined);
    while (!over) {
      for (const [name, ids] of sent) ids.push(await send(name, 'changing'));
      await Promise.race([changing, answerTo(heard, sent.get(names[0]).at(-1))]);
    }
    await changing;
  };
  const finding = async () => {
    const { findings } = JSON.parse((await stack.cli(['doctor', '-o', 'json'])).stdout);
    return findings.find(({ message }) => message.includes('courier')).message;
  };

  const finer = [start('64'), start('64')];
  await until(() => finer.every(({ logs }) => logs.includes('is active')));
  await whileSending(async () => {
    await couriers[0].stop();
    await sharing(finer, 64);
  });
  await serveAll('finer');
  expect(await finding()).toBe('couriers serve the whole fleet');

  const coarser = start('32');
  await whileSending(() => sharing([...finer, coarser], 32));
  await serveAll('coarser');
  for (const ids of sent.values()) {
    const answered = heard.results.map(({ id }) => id).filter((id) => ids.includes(id));
    expect(answered.filter((id, index) => id !== answered[index - 1])).toEqual(ids);
  }
});
