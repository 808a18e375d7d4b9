import { flood } from '../../support/bus-storage.js';
import { until } from '../../support/until.js';
import { BUS_ROOM, FILLER } from '../testbed.js';

const TASKS = 'CLUSTERBUS_TASKS';
/** Enough members that their queues together fill the stream, down to its last bytes. */
const ABSENT_MEMBERS = 8;

const patiently = (attempt) => until(attempt, { timeout: 120_000, interval: 500 });

/** Makes a fault that fills the bus, tops it up for longer than a lease, and frees it. */
const filling =
  ({ fill, free }) =>
  async (_, { testbed, random, wait }) => {
    const { nats } = testbed.stack;
    const jsm = await nats.jetstreamManager({ checkAPI: false });
    const { limits } = await patiently(() => jsm.getAccountInfo());
    if (limits.max_storage !== BUS_ROOM) throw new Error('the account has lost its limit, so this would fill the disk');
    for (let seconds = random.between(4, 8); seconds > 0; seconds--) {
      testbed.note(`the bus says: ${await patiently(() => fill(nats, jsm))}`);
      await wait(1000);
    }
    await patiently(() => free(jsm));
  };

const withTasks = {
  async fill(nats) {
    let last;
    for (let n = 0; n < ABSENT_MEMBERS; n++) last = await flood(nats, `clusterbus.tasks.${FILLER}.${n}`);
    return last.refusal;
  },
  free: (jsm) => jsm.streams.purge(TASKS, { filter: `clusterbus.tasks.${FILLER}.*` }),
};

/** A stream without a limit takes all the room, so that not even a lease can be stored. */
const byAnother = {
  async fill(nats, jsm) {
    await jsm.streams.add({ name: FILLER, subjects: [`other.${FILLER}.data`] });
    return (await flood(nats, `other.${FILLER}.data`)).refusal;
  },
  free: (jsm) => jsm.streams.delete(FILLER),
};

const targets = () => [{ name: 'the bus' }];

export const faults = [
  { name: 'bus server: filled with tasks', first: true, targets, inject: filling(withTasks) },
  { name: 'bus server: filled by another application', first: true, targets, inject: filling(byAnother) },
];
