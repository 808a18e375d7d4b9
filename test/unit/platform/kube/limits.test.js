import fc from 'fast-check';
import { Kube } from '../../../../dist/src/platform/kube/kube.js';
import { MEMBER_LIMITS, MIB } from '../../../../dist/src/platform/kube/limits.js';
import { sizeOfJson } from '../../../../dist/src/platform/text/json-size.js';
import { holds } from '../../../support/properties.js';
import {
  BEHAVIOURS,
  drip,
  eventOf,
  inWatches,
  pageOf,
  pour,
  reply,
  rogueServer,
} from '../../../support/rogue-server.js';
import { until } from '../../../support/until.js';

const KIND = { apiVersion: 'v1', kind: 'ConfigMap' };
const OBJECT = { ...KIND, metadata: { namespace: 'default', name: 'a' } };
const closing = [];
afterEach(() => closing.splice(0).forEach((each) => each.close()));

/** `limits` replaces some of the limits, so that a test need not wait for them. */
async function clientOf(behaviour, { limits, paths } = {}) {
  const rogue = await rogueServer(behaviour, undefined, paths);
  const kube = new Kube({ server: `http://127.0.0.1:${rogue.port}` }, { limits: { ...MEMBER_LIMITS, ...limits } });
  const breaches = [];
  kube.transport.guard.onBreach = ({ message }) => breaches.push(message);
  closing.push(kube, rogue);
  return { kube, rogue, breaches };
}

const get = (kube) => kube.get(OBJECT);
const list = (kube) => kube.list(KIND);
const discover = (kube) => kube.discovery.find({ apiVersion: 'example.com/*', kind: 'Widget' });
async function watch(kube) {
  for await (const changes of kube.watch(KIND, '1')) void changes;
}
async function watchAgain(kube) {
  for (;;) {
    const error = await watch(kube).catch((thrown) => thrown);
    if (error.name === 'LimitError') throw error;
  }
}

const says = (body) => (response) => reply(response, body);
const group = (versions) => ({ paths: { '/apis/example.com': says({ versions }) } });
const hurried = { limits: { answer: { ...MEMBER_LIMITS.answer, silences: 0.02 } } };
const slowed = { limits: { rate: { burst: 10_000, perSecond: 1000, call: 0 } } };
const paged = (fields) => ({ limits: { list: { ...MEMBER_LIMITS.list, ...fields } } });

test.each(
  [
    ['pages without end', BEHAVIOURS['endless-pages'], list, 'a list of over 20 pages', paged({ pages: 20 })],
    ['pages for too long', BEHAVIOURS['endless-pages'], list, 'over 0.04 s to send a list', paged({ silences: 0.001 })],
    ['sends huge pages', BEHAVIOURS['huge-pages'], list, 'a list of over 32 MiB'],
    ['answers without end', BEHAVIOURS['endless-answer'], get, 'an answer of over 16 MiB'],
    ['fails without end', (response) => pour(response, 'x'.repeat(MIB), 500), get, 'an answer of over 16 MiB'],
    ['never ends a watch event', BEHAVIOURS['endless-event'], watch, 'a watch event of over 16 MiB'],
    ['floods a watch', BEHAVIOURS.flood, watch, 'floods us', slowed],
    ['floods a watch with empty lines', inWatches((to) => pour(to, '\n'.repeat(1000))), watch, 'floods us', slowed],
    ['drips an answer', drip, get, 'over 0.8 s to send an answer', hurried],
    ['drips a watch event', drip, watch, 'over 0.8 s to send a watch event', hurried],
    ['sends interim answers', (response) => response.writeProcessing(), get, 'interim answers'],
    ['asks for a long wait', (to) => to.writeHead(429, { 'retry-after': '86400' }).end(), get, 'wait for over 300 s'],
    ['nests its JSON', says('['.repeat(1000)), get, 'over 256 levels deep'],
    ['sends many tiny values', says(`[${'{},'.repeat(MIB)}{}]`), get, 'over 1000000 values'],
    ['sends broken JSON', says('{"secret'), get, 'broken JSON'],
    ['lists null', BEHAVIOURS['null-items'], list, 'in place of a list'],
    ['lists without metadata', says({ items: [] }), list, 'in place of a list'],
    ['lists an item without metadata', says(pageOf([{}])), list, 'in place of a list'],
    ['gives a huge UID', says({ metadata: { name: 'a', uid: 'x'.repeat(100) } }), get, 'in place of an object'],
    ['gives a null manager', says({ metadata: { name: 'a', managedFields: [null] } }), get, 'in place of an object'],
    ['sends null as an event', says('null\n'), watch, 'in place of a watch event'],
    ['sends an event without an object', says('{"type":"ADDED"}\n'), watch, 'in place of a watch event'],
    ['has a null version', undefined, discover, 'in place of an API group', group([null])],
    ['has endless versions', undefined, discover, 'an API group', group(Array(101).fill({ groupVersion: 'a/v1' }))],
    ['has a null resource', undefined, get, 'list of resources', { paths: { '/api/v1': says({ resources: [null] }) } }],
  ].map((row) => [...row.slice(0, 4), row[4]]),
)('G13: a member that %s is cut off, and the cause is reported', async (_, behaviour, call, cause, options) => {
  const { kube, breaches } = await clientOf(behaviour, options);
  await expect(call(kube)).rejects.toMatchObject({ name: 'LimitError', message: expect.stringContaining(cause) });
  expect(breaches[0]).toContain(cause);
});

test('a watch that ends at once is a breach only if it keeps doing so', async () => {
  const { kube, rogue, breaches } = await clientOf((response) => response.end());
  await expect(watchAgain(kube)).rejects.toThrow('keeps ending a watch');
  expect([rogue.requests, breaches]).toEqual([24, [expect.stringContaining('keeps ending a watch at once')]]);
});

test('a watch may outlast the time for an answer', async () => {
  const talk = (response) => {
    const timer = setInterval(() => response.write(eventOf('a')), 100);
    response.on('close', () => clearInterval(timer));
  };
  const { kube, breaches } = await clientOf(talk, hurried);
  let seen = 0;
  for await (const changes of kube.watch(KIND, '1')) if ((seen += changes.length) >= 10) break;
  expect(breaches).toEqual([]);
});

test('a switch of protocols fails the request', async () => {
  const upgrade = (response) => response.writeHead(101, { connection: 'upgrade', upgrade: 'other' }).end();
  await expect(get((await clientOf(upgrade)).kube)).rejects.toThrow('closed the connection');
});

test("only the start of an error's message is kept", async () => {
  const { kube } = await clientOf((response) => reply(response, { message: 'x'.repeat(MIB) }, 422));
  await expect(get(kube)).rejects.toMatchObject({ code: 422, message: `${'x'.repeat(16_383)}…` });
});

test('G5: when answers fill the shared memory, the member that holds most is cut off, and no other', async () => {
  let finish;
  const modest = await clientOf((response) => {
    response.writeHead(200, { 'content-type': 'application/json' }).write('{"metadata":');
    finish = () => response.end('{"name":"a"}}');
  });
  const answer = get(modest.kube);
  await until(() => finish);
  const part = Buffer.alloc(8 * MIB);
  const greedy = await clientOf((response) => response.write(part));
  for (let count = 0; count < 32; count++) get(greedy.kube).catch(() => undefined);
  await until(() => expect(greedy.breaches[0]).toContain('most of the 128 MiB'));
  finish();
  expect([await answer, modest.breaches]).toEqual([{ metadata: { name: 'a' } }, []]);
});

test("the hub's client has none of these limits", async () => {
  const rogue = await rogueServer(says({ data: 'x'.repeat(17 * MIB) }));
  const hub = new Kube({ server: `http://127.0.0.1:${rogue.port}` });
  closing.push(hub, rogue);
  expect((await get(hub)).data).toHaveLength(17 * MIB);
});

test('JSON is measured as if it had been parsed', () => {
  const sizeOf = (value) => {
    if (typeof value !== 'object' || value === null) return { values: 1, depth: 0 };
    const inner = Object.values(value).map(sizeOf);
    const values = inner.reduce((sum, each) => sum + each.values, inner.length === 0 ? 2 : 1);
    return { values, depth: 1 + Math.max(0, ...inner.map(({ depth }) => depth)) };
  };
  holds(fc.json(), (json) => void expect(sizeOfJson(Buffer.from(json))).toEqual(sizeOf(JSON.parse(json))));
});
