import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { request } from 'node:http';
import { join } from 'node:path';
import { announcedUrl } from '../../../support/ports.js';
import { configMaps, PUPPET, puppetry, widgetCrd } from '../../../support/puppet.js';
import { useStack } from '../../../support/stack.js';
import { subscribe } from '../../../support/subscriber.js';
import { until } from '../../../support/until.js';

const stack = useStack({ crds: [widgetCrd] });
const puppet = puppetry(stack);
const STRUCTURED = { 'content-type': 'application/cloudevents+json; charset=utf-8' };
const PING = { specversion: '1.0', id: '1', source: '/test', type: 'com.example.ping' };
let replica, url, bus, events;

async function post(headers, body, method = 'POST') {
  const response = await fetch(url, { method, headers, body });
  return { code: response.status, text: await response.text() };
}
const structured = (event) => post(STRUCTURED, JSON.stringify(event));
const binary = ({ data, datacontenttype = 'application/json', ...attributes }) =>
  post(
    {
      'content-type': datacontenttype,
      ...Object.fromEntries(Object.entries(attributes).map(([name, value]) => [`ce-${name}`, value])),
    },
    typeof data === 'string' ? data : JSON.stringify(data),
  );
const call = (data, send = structured) => send({ ...PING, type: 'io.clusterbus.work', data });
const FRESH = { function: 'puppet', lane: 'fresh' };

const queued = (count) =>
  until(async () => {
    const { consumers } = await stack.nats.jetstreamManager();
    return (await consumers.info('CLUSTERBUS_WORK', 'puppet_fresh')).num_pending === count;
  });

/** Creates a Widget, and gives the watcher's event of it once its work is queued. */
async function announce(name, spec) {
  await puppet.create(name, spec);
  await queued(1);
  return (await until(() => events.find(({ subject }) => subject.endsWith(`.${name}.added`)))).event;
}

beforeAll(async () => {
  [bus, events] = await Promise.all([stack.busProxy(), subscribe(stack.nats)]);
  stack.role(['watcher']);
  replica = stack.role(['serve', PUPPET, '--concurrency', '2'], { ...bus.env, PORT: '0' });
  puppet.workers.push(replica);
  url = await announcedUrl(replica, 'listening');
  await until(async () => (await fetch(`${url}/readyz`)).ok);
  await queued(0);
});

test.each([
  ['structured', structured],
  ['binary', binary],
])("a Trigger's event in %s mode is answered, with no body, once the run is done", async (name, send) => {
  const event = await announce(name, { echo: 'hello' });
  expect(puppet.runs(name)).toEqual([]);
  expect(await send(event)).toEqual({ code: 200, text: '' });
  expect((await puppet.get(name)).status.echo).toBe('hello');

  expect(await send(event)).toEqual({ code: 204, text: '' });
  await until(() => puppet.runs(name).length === 1);
});

test("G11: a forged event's content is never used", async () => {
  const event = await announce('forged', { echo: 'true' });
  const data = { ...event.data, spec: { echo: 'forged', children: { planted: {} } } };
  expect((await structured({ ...event, type: 'io.clusterbus.deleted', data })).code).toBe(200);
  expect((await puppet.get('forged')).status.echo).toBe('true');
  expect(await stack.hub.get(`${configMaps()}/planted`)).toBeUndefined();
  expect(puppet.runs('forged', 'finalize')).toEqual([]);
});

test.each([
  ['structured', structured],
  ['binary', binary],
])('a call in %s mode does one run, and succeeds though the run fails', async (mode, send) => {
  await announce(`refusing-${mode}`, { refuse: 'no' });
  expect(await call(FRESH, send)).toEqual({ code: 200, text: '' });
  expect(await call(FRESH, send)).toEqual({ code: 204, text: '' });
});

test.each([
  [400, /not JSON/, () => post(STRUCTURED, '{"specversion":')],
  [400, /must be an object/, () => post(STRUCTURED, 'null')],
  [400, /id must be text/, () => structured({ ...PING, id: '' })],
  [400, /specversion must be 1.0/, () => structured({ ...PING, specversion: '0.3' })],
  [400, /the header ce-specversion/, () => post({ 'content-type': 'application/json' }, '{}')],
  [400, /not JSON/, () => binary({ ...PING, data: '{' })],
  [400, /a function and a lane/, () => call({ function: 'puppet', lane: '>' })],
  [405, /POST a CloudEvent/, () => post({}, undefined, 'GET')],
  [413, /over 4 MiB/, () => structured({ ...PING, data: 'x'.repeat(5 * 2 ** 20) })],
  [415, /one event/, () => post({ 'content-type': 'application/cloudevents-batch+json' }, '[]')],
  [422, /has only puppet/, () => call({ ...FRESH, function: 'other' })],
  [204, /^$/, () => binary({ ...PING, datacontenttype: 'text/plain', data: '{' })],
])('a request gets %d, %s', async (code, text, send) => {
  expect(await send()).toEqual({ code, text: expect.stringMatching(text) });
});

test.each([
  ['is declared to be', { 'content-length': 2 ** 30 }, 1],
  ['turns out to be', {}, 5 * 2 ** 20],
])('a body that %s too large is refused before it has ended', async (_, headers, bytes) => {
  const sending = request(url, { method: 'POST', headers: { ...STRUCTURED, ...headers }, agent: false });
  sending.on('error', () => undefined).setHeader('connection', 'keep-alive');
  sending.write(Buffer.alloc(bytes));
  const [response] = await once(sending, 'response');
  sending.destroy();
  expect(response.statusCode).toBe(413);
});

test('without the bus it is alive, and answers with a code that is retried', async () => {
  bus.cut();
  await until(async () => (await fetch(`${url}/readyz`)).status === 503);
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  expect(await call(FRESH)).toEqual({ code: 503, text: expect.stringMatching(/no work can be taken/) });
  bus.restore();
  await until(async () => (await fetch(`${url}/readyz`)).ok);
});

test('past its concurrency it answers 429; on SIGTERM it finishes its runs, and on a second one hands them back', async () => {
  const answers = [];
  const gate = join(stack.dir, 'gate');
  for (const [name, spec] of Object.entries({ long: { gate, echo: 'done' }, hung: { hang: true } })) {
    await announce(name, spec);
    answers.push(call(FRESH));
    await until(() => puppet.runs(name).length === 1);
  }
  expect((await call(FRESH)).code).toBe(429);

  process.kill(replica.pid, 'SIGTERM');
  await until(() => replica.logs.includes('finishing the runs'));
  // The subject here is that the runs outlast the 750 ms that a worker gives them.
  const later = Date.now() + 1000;
  await until(() => Date.now() > later);
  await writeFile(gate, '');
  expect((await answers[0]).code).toBe(200);
  expect((await puppet.get('long')).status.echo).toBe('done');
  expect(await call(FRESH)).toEqual({ code: 503, text: expect.stringContaining('stopping') });

  expect(await replica.stop()).toBe(0);
  expect((await answers[1]).code).toBe(503);
  await queued(1);
});

test.each([
  [['serve', 'nothing'], {}, /neither a built-in function/],
  [['serve', 'fan-out'], { PORT: 'http' }, /PORT: must be a port number/],
  [['serve', 'fan-out', '--url', 'fan-out:80'], {}, /--url must be a URL/],
  [['dispatcher'], { K_SINK: 'http://me:hunter2@127.0.0.1' }, /^error: K_SINK must have no user or password[^@]*$/],
])('%j with %j is a wrong call', async (args, env, message) => {
  expect(await stack.cli(args, env)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
