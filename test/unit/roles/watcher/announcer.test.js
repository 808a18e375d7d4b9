import { summarize } from '../../../../dist/src/model/summary.js';
import { allowBatching, batchingDelay } from '../../../../dist/src/platform/nats/batching.js';
import { Announcer } from '../../../../dist/src/roles/watcher/events/announcer.js';

const KIND = { apiVersion: 'v1', kind: 'ConfigMap' };

/** An announcer in a burst, on a bus that stores a message only after the caller has yielded. */
function inBurst() {
  const [stored, open] = [[], new Set()];
  const publish = async (subject, body) => {
    const { name, resourceVersion } = JSON.parse(body).data.metadata;
    const overtakes = open.has(name);
    open.add(name);
    await new Promise(setImmediate);
    open.delete(name);
    return stored.push(overtakes ? 'out of turn' : `${name}${resourceVersion}`);
  };
  const { signal } = new AbortController();
  const leader = { bus: { publish, payloadLimit: 2 ** 20 }, signal, check() {}, epoch: 'e', published: new Set() };
  const announcer = new Announcer(leader, KIND);
  const change = (name, ...versions) => {
    for (const resourceVersion of versions) {
      const object = { ...KIND, metadata: { name, uid: name, resourceVersion }, data: { resourceVersion } };
      announcer.present(`_.${name}`, object, summarize(object, true));
    }
  };
  allowBatching(50, Infinity);
  return { change, stored, drained: () => announcer.waitForCapacity(0) };
}

test('batching goes on while objects change no faster than their events are stored', async () => {
  const { change, stored, drained } = inBurst();
  for (const versions of ['123', '456']) {
    for (const name of 'abc') change(name, ...versions);
    await drained();
  }
  expect(stored).toHaveLength(18);
  expect(batchingDelay()).toBe(50);
});

test("an object's events that pile up end the batching, and are stored one after another", async () => {
  const { change, stored, drained } = inBurst();
  change('a', ...'12345');
  expect(batchingDelay()).toBe(0);
  await drained();
  expect(stored).toEqual(['a1', 'a2', 'a3', 'a4', 'a5']);
});
