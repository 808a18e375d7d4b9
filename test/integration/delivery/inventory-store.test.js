import { randomBytes } from 'node:crypto';
import { Inventory } from '../../../dist/src/delivery/inventory/inventory.js';
import { InventoryManager } from '../../../dist/src/delivery/inventory/manager.js';
import { InventoryStore, Outdated } from '../../../dist/src/delivery/inventory/store.js';
import { MOST_INVENTORY_BYTES } from '../../../dist/src/delivery/wire/inventory-report.js';
import { ownEndpoint } from '../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../dist/src/platform/kube/kube.js';
import { useStack } from '../../support/stack.js';

// The stack's API server stands for a member.
const stack = useStack({ propagation: false });
const ENTRY = { sender: 's', fn: 'f', apiVersion: 'v1', kind: 'Namespace', name: 'sent' };
let proxy, kube;

/** The hub has deleted each earlier test's MemberCluster, so the next one may own the member. */
const hub = { uid: 'hub', has: async () => false };
const storeOf = (name) => new InventoryStore(kube, { namespace: 'default', name, uid: 'u' }, hub, {});
const fail = (code) => proxy.answer(code, ({ path }) => path.includes('/configmaps'));

beforeAll(async () => {
  proxy = await stack.hubProxy();
  kube = new Kube(ownEndpoint({ kubeconfig: proxy.env.KUBECONFIG }));
});
afterEach(() => proxy.restore());
afterAll(() => kube.close());

test.each([500, 503, 408])('G8: a temporary %i is no reason to go on without the inventory', async (code) => {
  const store = storeOf(`passing-${code}`);
  const inventory = await store.load();
  inventory.add(ENTRY);
  fail(code);
  await expect(storeOf(`passing-${code}`).load()).rejects.toMatchObject({ code });
  await expect(store.save(inventory)).rejects.toMatchObject({ code });
  proxy.restore();
  await store.save(inventory);
  expect((await storeOf(`passing-${code}`).load()).entries).toMatchObject([ENTRY]);
});

test('a member that forbids the inventory is served without one, and says so', async () => {
  fail(403);
  const store = storeOf('forbidden');
  expect((await store.load()).entries).toEqual([]);
  expect(store.problem).toMatch(/cannot keep ConfigMaps/);
});

test('G6: an inventory that was loaded and sent the same objects again is not written', async () => {
  const first = storeOf('quiet');
  const inventory = await first.load();
  inventory.update(inventory.add({ note: 'n', ...ENTRY }), { stamp: 's', uid: 'u', labels: { b: '', a: '' } });
  inventory.recordReleased('token', ENTRY);
  await first.save(inventory);

  const second = storeOf('quiet');
  const loaded = await second.load();
  loaded.update(loaded.entries[0], { inherited: undefined, labels: { b: '', a: '' }, stamp: 's' });
  const seen = proxy.requests.length;
  await second.save(loaded);
  expect(proxy.requests.slice(seen)).toEqual([]);
});

test('G15: a deletion is refused as soon as the member has another owner, without a probe', async () => {
  const stop = new AbortController();
  const log = { debug() {}, warn() {} };
  const member = { namespace: 'default', name: 'handed-over', uid: 'u' };
  const context = {
    member,
    kube,
    hub,
    secrets: { onChange() {} },
    bus: { publish: async () => 1 },
    log,
    settings: { lease: 1e9 },
    checkLease() {},
  };
  const manager = new InventoryManager(context, stop.signal);
  const owner = '/api/v1/namespaces/clusterbus-system/configmaps/clusterbus-owner';
  let refusal;
  const remove = () => manager.use(true, async (opened) => void (refusal = opened.refusal));
  try {
    // An object that was left alone cannot drift, which would cause a check too.
    await manager.use(false, async ({ inventory }) => void inventory.add({ ...ENTRY, left: true }));
    await remove();
    expect(refusal).toBeUndefined();

    await stack.hub.patch(owner, { data: { hub: 'another' } });
    await expect(remove()).rejects.toThrow(Outdated);
    await remove();
    expect(refusal).toMatch(/hub with the kube-system UID another/);
  } finally {
    stop.abort();
    await stack.hub.delete(owner);
  }
});

test.each([
  ['do not compress', 130, () => String.fromCharCode(...randomBytes(8192).map((byte) => byte | 128))],
  ['grow sixfold as JSON', 200, () => '\u0001'.repeat(8192)],
])('G5: notes that %s are stored and read back, whether they come first or later', async (title, count, noteOf) => {
  const name = title.replaceAll(' ', '-');
  const store = storeOf(name);
  const inventory = await store.load();
  const entries = Array.from({ length: count }, (_, index) =>
    inventory.add({ ...ENTRY, name: `n-${index}`, note: index % 2 ? noteOf() : undefined }),
  );
  for (const entry of entries) inventory.setNote(entry, entry.note ?? noteOf());
  await store.save(inventory);
  expect(store.problem).toBeUndefined();
  const notes = (all) => Object.fromEntries(all.map((entry) => [entry.name, entry.note]));
  expect(notes((await storeOf(name).load()).entries)).toEqual(notes(entries));
});

test('G13: an inventory refuses an object before its notes are more than can be read back', () => {
  const [inventory, note] = [new Inventory(''), 'x'.repeat(8192)];
  expect(() => {
    for (let bytes = 0; bytes < MOST_INVENTORY_BYTES; bytes += note.length)
      inventory.add({ ...ENTRY, name: `n-${bytes}`, note });
  }).toThrow('a member holds at most');
});
