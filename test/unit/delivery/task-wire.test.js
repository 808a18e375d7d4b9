import fc from 'fast-check';
import { admitItem, admitTask } from '../../../dist/src/delivery/executor/admit.js';
import { deliveryStateSchema, rebuiltState, storedState } from '../../../dist/src/delivery/sender/delivery-state.js';
import { chunked } from '../../../dist/src/delivery/sender/object-set.js';
import {
  decodeResult,
  decodeTask,
  describeTask,
  encodeResult,
  encodeTask,
} from '../../../dist/src/delivery/wire/task-encoding.js';

const holds = (...args) => fc.assert(fc.property(...args), { seed: 5, numRuns: 300 });
const hex = (data) => Buffer.from(data).toString('hex');

// Tags and lengths are written out from OTE's field numbers, so that a change to proto/ fails here.
const DEMO = '{"kind":"Namespace","apiVersion":"v1","metadata":{"name":"demo"}}';
const TASK = `0a0a 0a02${hex('id')} 100a 1a02${hex('c1')}
  1262 0a03${hex('api')} 1204${hex('POST')} 1a12${hex('/api/v1/namespaces')} 2241${hex(DEMO)}`.replace(/\s/g, '');
const RESULT = `0a0a 0a02${hex('id')} 1008 2202${hex('c1')}
  1217 0880e2cfaa06 10c801 1a0c${hex('{"items":[]}')}`.replace(/\s/g, '');

const head = { id: 'id', cluster: 'c1', destination: 'api', method: 'POST', uri: '/api/v1/namespaces' };

test("a task has OTE's bytes", () => {
  expect(hex(encodeTask({ ...head, bodies: [Buffer.from(DEMO)] }))).toBe(TASK);
  const described = describeTask('clusterbus.tasks.fleet.c1', Buffer.from(TASK, 'hex'));
  expect(described).toEqual({ type: 'task', ...head, items: [{ name: 'demo' }] });
});

test("a result has OTE's bytes", () => {
  const result = { id: 'id', cluster: 'c1', timestamp: 1_700_000_000, code: 200, items: [] };
  expect(hex(encodeResult(result))).toBe(RESULT);
  expect(describeTask('clusterbus.results.fleet.c1', Buffer.from(RESULT, 'hex'))).toEqual({
    type: 'result',
    ...result,
  });
});

test('no bytes make a decoder throw, and garbage has no description', () => {
  holds(fc.constantFrom(TASK, RESULT), fc.nat(110), fc.uint8Array(), (valid, cut, tail) => {
    const data = Buffer.concat([Buffer.from(valid, 'hex').subarray(0, cut), tail]);
    expect(() => [decodeTask(data), decodeResult(data), describeTask('clusterbus.tasks.a.b', data)]).not.toThrow();
  });
  for (const junk of ['', 'text']) expect(describeTask('clusterbus.tasks.a.b', Buffer.from(junk))).toBeUndefined();
});

test('G11: a URI is admitted only if it is exactly the path of a collection', () => {
  const part = fc.constantFrom(
    '/',
    '/api/v1',
    '/apis/a.io/v1',
    '/namespaces',
    '/x',
    '/secrets',
    '/..',
    '?a',
    '%2f',
    '\n',
  );
  holds(fc.array(part, { maxLength: 5 }), (parts) => {
    const uri = parts.join('');
    let collection;
    try {
      collection = admitTask({ ...head, uri, bodies: [] }, 'c1');
    } catch (error) {
      return [400, 403].includes(error.code);
    }
    const { apiVersion, namespace, plural } = collection;
    const base = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    return uri === `${base}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
  });
});

test('an item loses its status, and the metadata of the cluster that it came from', () => {
  const metadata = { name: 'a', uid: 'u', resourceVersion: '7', finalizers: ['x/y'], ownerReferences: [{}] };
  const body = Buffer.from(JSON.stringify({ apiVersion: 'v1', kind: 'Namespace', metadata, status: {} }));
  expect(admitItem(JSON.parse(body), { apiVersion: 'v1' })).toEqual({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'a' },
  });
});

test('G13: chunks keep the order, and only a single item passes the limits', () => {
  holds(fc.array(fc.nat(150)), (sizes) => {
    const chunks = chunked(sizes, (size) => size, { count: 4, bytes: 100 });
    expect(chunks.flat()).toEqual(sizes);
    return chunks.every((chunk) => chunk.length === 1 || (chunk.length <= 4 && chunk.reduce((a, b) => a + b) <= 100));
  });
});

test('a delivery state is the same after it was stored and read', () => {
  holds(fc.uniqueArray(fc.nat(30)), (positions) => {
    const state = { ...rebuiltState('uid', 'set'), skipped: new Set(positions) };
    expect(deliveryStateSchema.parse(JSON.parse(JSON.stringify(storedState(state))))).toEqual(state);
  });
});
