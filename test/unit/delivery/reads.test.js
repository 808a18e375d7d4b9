import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { jest } from '@jest/globals';
import { AgentRelay } from '../../../dist/src/delivery/reads/agent-relay.js';
import { readMember } from '../../../dist/src/delivery/reads/read-member.js';
import { LARGEST_RESULT, objectsIn, ResultBuffer } from '../../../dist/src/delivery/reads/result.js';
import { readableKinds } from '../../../dist/src/install/join/readable-kinds.js';
import { memberAccount } from '../../../dist/src/install/manifests/member-account.js';
import { agentRefusal } from '../../../dist/src/roles/courier/links/read-refusals.js';

const QUERY = { apiVersion: 'v1', kind: 'Node' };
const { signal } = new AbortController();

describe('a result', () => {
  test('G16: its pages arrive in order, with every value exact', async () => {
    const pages = [[{ metadata: { name: 'a' }, size: 2n ** 62n + 1n, text: 'é\n' }], [], [{ metadata: { name: 'b' } }]];
    const result = new ResultBuffer({});
    for (const page of pages) await result.addObjects(page);
    expect(await objectsIn(Buffer.concat([result.part(0, 10), result.part(10, result.size)]))).toEqual(pages.flat());
    result.clear();
  });

  test('G13: one that is too large, or holds no objects, is refused', async () => {
    expect(() => new ResultBuffer({}).addBytes(Buffer.alloc(LARGEST_RESULT + 1))).toThrow('narrow the list');
    const inflating = Buffer.concat(Array(65).fill(gzipSync(Buffer.alloc(2 ** 20))));
    await expect(objectsIn(inflating)).rejects.toMatchObject({ reason: 'TooLarge' });
    for (const bytes of [randomBytes(20), gzipSync('[1]\n'), gzipSync('{')])
      await expect(objectsIn(bytes)).rejects.toMatchObject({ reason: 'Unreadable' });
  });
});

test('G13: a list whose pages are too large for one answer is read again in smaller ones, and is whole', async () => {
  const names = Array.from({ length: 300 }, (_, index) => `n${index}`);
  const server = createServer(({ url }, response) => {
    const { pathname, searchParams } = new URL(url, 'http://member');
    response.setHeader('content-type', 'application/json');
    if (pathname === '/api/v1')
      return response.end(JSON.stringify({ resources: [{ name: 'nodes', kind: 'Node', namespaced: false }] }));
    const from = Number(searchParams.get('continue') ?? 0);
    const to = from + Number(searchParams.get('limit'));
    const items = names.slice(from, to).map((name) => ({ metadata: { name, uid: name, resourceVersion: '1' } }));
    const metadata = { resourceVersion: '1', ...(to < names.length && { continue: String(to) }) };
    // The first page arrives, so it must be dropped when the list starts again.
    const padding = from === 250 && to === 500 ? 'x'.repeat(17 * 2 ** 20) : '';
    return response.end(JSON.stringify({ items, metadata, padding }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const [endpoint, result] = [{ server: `http://127.0.0.1:${server.address().port}` }, new ResultBuffer({})];
  await readMember({ endpoint, silence: 40_000 }, QUERY, result, signal).finally(() => server.close());
  expect((await objectsIn(result.part(0, result.size))).map(({ metadata }) => metadata.name)).toEqual(names);
});

describe("the courier's relay to an agent", () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  function begin() {
    const [relay, result] = [new AgentRelay('uid', 5000), new ResultBuffer({})];
    const call = (fields) => {
      const reply = jest.fn();
      relay.handle(fields, reply);
      return reply;
    };
    const poll = (reading = [], uid = 'uid') => call({ type: 'poll', uid, reading });
    const open = poll();
    const outcome = relay.read(QUERY, result, signal).then(
      () => 'read',
      ({ message }) => message,
    );
    const [{ id }] = open.mock.calls[0][0].start;
    return { call, poll, id, result, outcome };
  }

  test('a slow read lasts while the agent polls, and fails once it stops', async () => {
    const { poll, id, outcome } = begin();
    for (let seconds = 0; seconds < 30; seconds++) {
      const reply = poll([id]);
      jest.advanceTimersByTime(1000);
      expect(reply).toHaveBeenCalledWith({ start: [], stop: [] });
    }
    jest.advanceTimersByTime(8000);
    expect(await outcome).toBe('its agent does not answer');
    expect(poll([id])).toHaveBeenCalledWith({ start: [], stop: [id] });
  });

  test("a query that the agent missed is handed out again, but not to an earlier MemberCluster's agent", async () => {
    const { call, poll, id, result, outcome } = begin();
    expect(poll([], 'earlier')).not.toHaveBeenCalled();
    expect(poll()).toHaveBeenCalledWith({ start: [{ id, query: QUERY }], stop: [] });
    call({ type: 'part', id, offset: 0, part: btoa('ab'), last: false });
    call({ type: 'part', id, offset: 2, part: btoa('c'), last: true });
    expect([await outcome, String(result.part(0, 9))]).toEqual(['read', 'abc']);
  });

  test('a missing part fails the read, so no list is ever short', async () => {
    const { call, id, outcome } = begin();
    call({ type: 'part', id, offset: 2, part: btoa('c'), last: true });
    expect(await outcome).toContain('was lost');
  });
});

test('an agent of the first release is refused at once, with the command that upgrades it', () => {
  const cluster = { metadata: { namespace: 'fleet', name: 'edge' }, spec: {} };
  const state = { health: { ready: true } };
  expect(agentRefusal(cluster, state, 0)).toMatchObject({
    reason: 'TooOld',
    message: expect.stringContaining('"clusterbus join fleet/edge"'),
  });
  expect(agentRefusal(cluster, state, 1)).toBeUndefined();
});

test('G10: an agent reads no Secret, whatever its courier asks', async () => {
  const reading = readMember({}, { apiVersion: 'v1', kind: 'Secret' }, new ResultBuffer({}), signal);
  await expect(reading).rejects.toMatchObject({ reason: 'KindNotAllowed' });
});

test('G10: no registration makes join grant Secrets, a wildcard, or more than get and list', async () => {
  const served = { Secret: 'secrets', Role: 'roles' };
  const discovery = {
    find: async ({ kind }) => served[kind] && { plural: served[kind] },
    servesPlural: async (_, plural) => Object.values(served).includes(plural),
  };
  const reads = [
    { apiVersion: 'v1', kind: 'Secret' },
    { apiVersion: 'v1', kind: 'Other', plural: 'secrets' },
    { apiVersion: 'v1', kind: 'Any', plural: '*' },
    { apiVersion: 'v1', kind: 'Proxy', plural: 'nodes/proxy' },
    { apiVersion: '*/v1', kind: 'Thing' },
    { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role' },
  ];
  const kinds = await readableKinds({ discovery }, [{ metadata: { name: 'f' }, spec: { reads } }], { say() {} });
  expect(memberAccount('a', kinds).find(({ kind }) => kind === 'ClusterRole').rules).toEqual([
    { apiGroups: ['rbac.authorization.k8s.io'], resources: ['roles'], verbs: ['get', 'list'] },
  ]);
});
