import { setImmediate as settle } from 'node:timers/promises';
import { Inventory } from '../../../../dist/src/delivery/inventory/inventory.js';
import { MemberSecrets } from '../../../../dist/src/delivery/secrets/member-secrets.js';
import { Rotations } from '../../../../dist/src/delivery/secrets/rotations.js';
import { SealedSecrets, SecretNews } from '../../../../dist/src/delivery/secrets/sealed-secrets.js';
import { forLevel, setOf } from '../../../../dist/src/delivery/sender/object-set.js';
import { until } from '../../../support/until.js';

const place = { namespace: 'shop', name: 'tls' };
const request = { from: place, to: place };

/** A member that was given version 1 of a Secret, and a hub whose Secret the test changes. */
function rig() {
  const { signal } = new AbortController();
  const listeners = new Set();
  const hub = {
    version: '1',
    finds: 0,
    rotate(version) {
      hub.version = version;
      for (const listener of [...listeners]) listener(version);
    },
    async find() {
      const { version, duringFind } = hub;
      hub.finds++;
      hub.duringFind = undefined;
      await duringFind?.();
      return { version, resourceVersion: version };
    },
    listen(_, listener, until) {
      listeners.add(listener);
      until.addEventListener('abort', () => listeners.delete(listener));
    },
  };
  const source = new MemberSecrets({ hubSecrets: hub, secrets: hub }, () => ({}), signal);
  const inventory = new Inventory('');
  const fields = { sender: 's', fn: 'f', apiVersion: 'v1', kind: 'Secret', stamp: 'sent', ...place };
  const entry = inventory.add({ ...fields, secret: { ...place, version: '1' } });
  const wake = () => void settle().then(() => rotations.check());
  const rotations = new Rotations(source, inventory, { signal, log: { debug() {} }, wake });
  return { hub, source, entry, rotations, listeners };
}

const isFlagged = (entry) => until(() => entry.drift && !entry.stamp, { interval: 1 });

test('G6: an unchanged Secret is looked up once, even if the watch lists it again, and a rotation flags it', async () => {
  const { hub, entry, rotations, source } = rig();
  rotations.check();
  await settle();
  const { token } = source;
  hub.rotate('1');
  rotations.check();
  await settle();
  expect([hub.finds, entry.drift, source.token]).toEqual([1, undefined, token]);
  hub.rotate('2');
  await isFlagged(entry);
  expect(source.token).not.toBe(token);
});

test.each([
  ['from before the start', (hub) => hub.rotate('2')],
  ['during the lookup', (hub) => (hub.duringFind = () => hub.rotate('2'))],
  [
    'that the hub fails to show at first',
    (hub) => {
      hub.rotate('2');
      hub.duringFind = () => Promise.reject(new Error('the hub is down'));
    },
  ],
])('a rotation %s is noticed', async (_, arrange) => {
  const { hub, entry, rotations } = rig();
  arrange(hub);
  rotations.check();
  await expect(isFlagged(entry)).resolves.toBe(true);
});

test('G11: a member cannot follow a Secret that is not meant for it', async () => {
  const { hub, source, listeners } = rig();
  hub.version = undefined;
  expect(await source.versions([request])).toEqual([undefined]);
  expect(listeners.size).toBe(0);
});

test('a courier or an executor from before Secrets is refused clearly', async () => {
  const agent = new SealedSecrets({ news: new SecretNews() }, new AbortController().signal);
  expect((await agent.read(request)).refusal.message).toBe('the courier is too old to send Secrets: upgrade it');
  expect(await agent.versions([request])).toEqual([undefined]);
  const set = setOf([{ apiVersion: 'v1', kind: 'Secret', metadata: place }], { rules: () => ({ secret: place }) });
  expect(forLevel(set, 0).entries[0].refusal).toMatch(/too old .*secret.*upgrade/i);
});
