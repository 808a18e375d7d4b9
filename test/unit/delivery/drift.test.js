import { jest } from '@jest/globals';

// The tests play the watch.
let watch;
jest.unstable_mockModule('../../../dist/src/platform/kube/reflector.js', () => ({
  runReflector: (_kube, _kind, _options, handlers) => void (watch = handlers),
}));
const { Drift } = await import('../../../dist/src/delivery/inventory/drift.js');
const { Inventory, NO_OBJECT } = await import('../../../dist/src/delivery/inventory/inventory.js');

const SECRET = { apiVersion: 'v1', kind: 'Secret' };
const NAME = { namespace: 'default', name: 'token' };
let inventory, entry, drift;

/** Lists a member that lacks the object. Returns whether that has flagged the entry anew. */
async function findsDeletion() {
  const before = entry.drift;
  watch.listing();
  watch.listed();
  await drift.check();
  return entry.drift !== before;
}

beforeEach(async () => {
  inventory = new Inventory('cluster');
  entry = inventory.add({ sender: 's', fn: 'f', ...SECRET, ...NAME, uid: 'first', origin: 'created' });
  const context = { call: {}, signal: new AbortController().signal, log: console, wake() {} };
  drift = new Drift({ get: async () => undefined }, inventory, { noteSighting() {} }, context);
  drift.follow();
  expect(await findsDeletion()).toBe(true);
});

test('a deletion is flagged once, also if its repair fails', async () => {
  expect(await findsDeletion()).toBe(false);
  inventory.update(entry, { ...NO_OBJECT, gone: true });
  expect(await findsDeletion()).toBe(false);
});

test('the deletion of a repaired object is flagged, although something else has flagged its entry', async () => {
  inventory.update(entry, { uid: 'second', gone: undefined, drift: undefined });
  inventory.flag(entry);
  expect(await findsDeletion()).toBe(true);
  expect(entry.gone).toBe(true);
  expect(await findsDeletion()).toBe(false);
});
