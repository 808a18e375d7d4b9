import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { encodeBody } from '../../../dist/src/platform/kube/request-body.js';
import { admitItem } from '../../../dist/src/delivery/executor/admit.js';
import { bodiesOf } from '../../../dist/src/delivery/executor/task-bodies.js';
import {
  formatReference,
  LARGEST_BODY,
  parseReference,
  readBody,
  referenceTo,
  writeBody,
} from '../../../dist/src/delivery/wire/bodies.js';

async function store(body, largestPart) {
  const [reference, parts] = [referenceTo(body, largestPart), []];
  await writeBody({ publish: async (_, data) => parts.push(data) }, reference, body);
  return { reference, parts, read: async (_, part) => parts[part] };
}

test('a body comes back exactly, however it is divided', () =>
  fc.assert(
    fc.asyncProperty(
      fc.uint8Array({ minLength: 1, maxLength: 200 }),
      fc.integer({ min: 8, max: 300 }),
      async (bytes, size) => {
        const { reference, read } = await store(Buffer.from(bytes), size);
        expect(await readBody(read, parseReference(formatReference(reference)))).toEqual(Buffer.from(bytes));
      },
    ),
    { seed: 18, numRuns: 30 },
  ));

test.each([
  ['is missing', undefined],
  ['is not gzip', Buffer.from('cd')],
  ['has other content', gzipSync('xx')],
  ['inflates to more than it should', gzipSync('x'.repeat(10_000))],
])('a body with a part that %s is not used', async (_, part) => {
  const { reference, parts, read } = await store(Buffer.from('abcd'), 2);
  parts[1] = part;
  expect(await readBody(read, reference)).toBeUndefined();
});

test('members share one reading of a body, but not a failure to read it', async () => {
  const { reference, read } = await store(Buffer.from('{"shared":1}'), 100);
  const task = { bodies: [Buffer.from('{}')], references: [formatReference(reference)] };
  expect(await bodiesOf(task, async () => undefined)).toMatchObject([{ reason: 'BodyMissing' }]);
  expect(await bodiesOf(task, () => Promise.reject(new Error('down')))).toMatchObject([{ reason: 'BodyUnreadable' }]);
  const [first] = await bodiesOf(task, read);
  expect(first.json).toEqual({ shared: 1 });
  expect((await bodiesOf(task, async () => undefined))[0]).toBe(first);
});

test('G16: a request is the same whether or not its object is shared', () =>
  fc.assert(
    fc.asyncProperty(fc.dictionary(fc.string(), fc.jsonValue({ stringUnit: 'binary' })), async (fields) => {
      const text = JSON.stringify({ ...fields, data: { ['k'.repeat(1100)]: '\u2028' } });
      const { reference, read } = await store(Buffer.from(text), 10_000);
      const [{ json }] = await bodiesOf(
        { bodies: [Buffer.from('{}')], references: [formatReference(reference)] },
        read,
      );
      for (const type of ['application/json', 'application/apply-patch+yaml', 'application/json'])
        expect(encodeBody({ unset: undefined, ...json }, type).toString()).toBe(
          encodeBody(JSON.parse(text), type).toString(),
        );
    }),
    { seed: 18, numRuns: 30 },
  ));

test('a task cannot make a member load more than the limits', async () => {
  const references = [LARGEST_BODY + 1, LARGEST_BODY, LARGEST_BODY].map(
    (bytes) => `sha256:${'a'.repeat(64)}:${bytes}:1`,
  );
  const refusals = await bodiesOf(
    { bodies: references.map(() => Buffer.from('{}')), references },
    async () => undefined,
  );
  expect(refusals.map(({ reason }) => reason)).toEqual(['BadRequest', 'BodyMissing', 'BadRequest']);
});

test.each([{ data: { a: 'eA==' } }, { stringData: { a: 'x' } }, { data: 'x' }])(
  'G10: a Secret with %j is refused',
  (data) => {
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a', namespace: 'a' } };
    const collection = { apiVersion: 'v1', extended: true };
    expect(admitItem(secret, collection)).toEqual(secret);
    expect(() => admitItem({ ...secret, ...data }, collection)).toThrow('never travel on the bus');
  },
);
