import { jest } from '@jest/globals';
import fc from 'fast-check';
import { NatsError } from 'nats';
import { leaseDurationOf, Lease } from '../../../dist/src/bus/lease.js';
import { SequenceTimes } from '../../../dist/src/bus/sequence-times.js';
import { awaitLease, holderOfLease } from '../../../dist/src/bus/standby.js';
import { readSettings } from '../../../dist/src/platform/process/settings.js';
import { VERSION } from '../../../dist/src/platform/process/version.js';

const TTL = 10_000;
const RENEWAL_INTERVAL = TTL / 5;
const SUBJECT = 'subject';

/** The subject's last message, which is all that the state stream keeps. */
let last;

function store(body, headers = {}) {
  last = { seq: (last?.seq ?? 0) + 1, body, data: Buffer.from(body), header: (name) => headers[name] ?? '' };
  return last.seq;
}

/** One process's connection. It can be cut `off`, lose its next acknowledgement, or get them after a `delay`. */
function connect() {
  const bus = {
    off: false,
    loseNextAck: false,
    delay: 0,
    async publish(_subject, body, { after, headers }) {
      if (bus.off) throw new Error('timeout');
      if (after !== (last?.seq ?? 0))
        throw Object.assign(new NatsError('wrong last sequence', '400'), { api_error: { err_code: 10071 } });
      const seq = store(body, headers);
      if (bus.delay > 0) await new Promise((resolve) => setTimeout(resolve, bus.delay));
      if (!bus.loseNextAck) return seq;
      bus.loseNextAck = false;
      throw new Error('timeout');
    },
    async last() {
      if (bus.off) throw new Error('timeout');
      return last;
    },
  };
  return bus;
}

const pass = (millis) => jest.advanceTimersByTimeAsync(millis);
const claim = (bus = connect(), after = 0) => Lease.claim(bus, SUBJECT, { after, ttl: TTL, body: 'running' });

/** Its `lease` is set once it has one, and its `error` if it gives up. */
function standBy({ bus = connect(), signal = new AbortController().signal, ttl = TTL, group } = {}) {
  const standby = { onStandby: jest.fn() };
  awaitLease(bus, SUBJECT, { ttl, group, signal, onStandby: standby.onStandby }).then(
    (lease) => (standby.lease = lease),
    (error) => (standby.error = error),
  );
  return standby;
}

beforeEach(() => {
  last = undefined;
  jest.useFakeTimers();
});
afterEach(() => {
  jest.clearAllTimers();
  jest.useRealTimers();
});

describe('a lease', () => {
  test('of two claims on one revision, exactly one succeeds', async () => {
    const [first, second] = await Promise.all([claim(), claim()]);
    expect([first.began, second, leaseDurationOf(last, 0)]).toEqual([1, undefined, TTL]);
  });

  test('a claim that gets no answer is an error, and not taken for a conflict', async () => {
    await expect(claim(Object.assign(connect(), { off: true }))).rejects.toThrow('timeout');
  });

  test('is renewed for as long as the bus answers', async () => {
    const lease = await claim();
    await pass(10 * RENEWAL_INTERVAL);
    expect(lease.check).not.toThrow();
    expect([last.seq, last.body, lease.began]).toEqual([11, 'running', 1]);
  });

  test('survives an outage that is shorter than it', async () => {
    const bus = connect();
    const lease = await claim(bus);
    bus.off = true;
    await pass(0.8 * TTL);
    bus.off = false;
    await pass(TTL);
    expect(lease.check).not.toThrow();
  });

  test("G3: by default a run's lease outlasts the longest election in JetStream, whenever that begins", async () => {
    const [ELECTION, REQUEST_TIMEOUT] = [9000, 2000];
    for (let begins = 50; begins < 4000; begins += 100) {
      const bus = connect();
      const { publish } = bus;
      // A write to a stream that has no leader gets no answer.
      bus.publish = (...args) =>
        bus.off ? new Promise((_, reject) => setTimeout(reject, REQUEST_TIMEOUT)) : publish(...args);
      const lease = await Lease.claim(bus, SUBJECT, {
        after: last?.seq ?? 0,
        ttl: readSettings({}).runLease,
        body: '',
      });
      await pass(begins);
      bus.off = true;
      await pass(ELECTION);
      bus.off = false;
      await pass(TTL);
      expect(await lease.release('')).toBe(true);
    }
  });

  test('survives a renewal whose acknowledgement was lost', async () => {
    const bus = connect();
    const lease = await claim(bus);
    bus.loseNextAck = true;
    await pass(2 * TTL);
    expect(bus.loseNextAck).toBe(false);
    expect(lease.check).not.toThrow();
  });

  test("is lost at the next renewal once another has written, and never overwrites that one's message", async () => {
    const lease = await claim();
    store('theirs', { 'Clusterbus-Holder': 'another' });
    await pass(RENEWAL_INTERVAL);
    expect(lease.check).toThrow('the lease was lost');
    expect([await lease.release('mine'), last.body]).toEqual([false, 'theirs']);
  });

  test('is counted from when a write was sent, however late the acknowledgement', async () => {
    const bus = Object.assign(connect(), { delay: TTL / 2 });
    const claiming = claim(bus);
    bus.off = true;
    await pass(0.9 * TTL);
    expect((await claiming).signal.aborted).toBe(true);
  });

  test('fails its check after the process was suspended, before any timer has fired', async () => {
    const lease = await claim();
    jest.setSystemTime(Date.now() + TTL);
    expect(lease.check).toThrow('the lease ran out');
  });

  test('once released, leaves its result on a free subject and writes no more', async () => {
    const lease = await claim();
    expect(await lease.release('result')).toBe(true);
    await pass(TTL);
    expect([last.seq, last.body, leaseDurationOf(last, TTL)]).toEqual([2, 'result', 0]);
    expect(lease.check).toThrow('the lease was released');
  });

  test('a release waits for a renewal that is under way, so that the two cannot conflict', async () => {
    const bus = connect();
    const lease = await claim(bus);
    const publish = jest.spyOn(bus, 'publish');
    bus.delay = 100;
    await pass(RENEWAL_INTERVAL + 50);
    const releasing = lease.release('result');
    await pass(TTL);
    expect([await releasing, last.body, publish.mock.calls.length]).toEqual([true, 'result', 2]);
  });

  test('once abandoned, is neither renewed nor freed', async () => {
    (await claim()).abandon();
    await pass(TTL);
    expect([last.seq, leaseDurationOf(last, 0)]).toEqual([1, TTL]);
  });

  test('a message that no holder wrote counts as a lease, and no message holds for over ten minutes', () => {
    store('junk');
    expect(leaseDurationOf(last, TTL)).toBe(TTL);
    store('', { 'Clusterbus-Holder': 'another', 'Clusterbus-Lease': '1e12' });
    expect(leaseDurationOf(last, TTL)).toBe(600_000);
  });
});

describe('a standby', () => {
  test('takes a free lease at once', async () => {
    const standby = standBy();
    await pass(0);
    expect(standby.lease.began).toBe(1);
    expect(standby.onStandby).not.toHaveBeenCalled();
  });

  test('never takes a lease that is being renewed, and says once that it is held', async () => {
    await claim();
    const standby = standBy();
    await pass(3 * TTL);
    expect(standby.lease).toBeUndefined();
    expect(standby.onStandby).toHaveBeenCalledTimes(1);
  });

  test('takes over from a holder that is cut off, but only well after that holder has given up', async () => {
    const bus = connect();
    const lease = await claim(bus);
    const standby = standBy();
    bus.off = true;
    await pass(0.9 * TTL);
    expect(lease.signal.reason?.message).toBe('the lease ran out');
    await pass(0.1 * TTL - 1);
    expect(standby.lease).toBeUndefined();
    await pass(500);
    expect(standby.lease.began).toBe(2);
  });

  test('need not wait out a lease that was released, and only one standby gets it', async () => {
    const lease = await claim();
    const standbys = [standBy(), standBy()];
    await pass(1000);
    await lease.release('');
    await pass(500);
    expect(standbys.filter((standby) => standby.lease)).toHaveLength(1);
  });

  test('frees a lease that it wins after it was told to stop', async () => {
    const stop = new AbortController();
    const standby = standBy({ bus: Object.assign(connect(), { delay: 100 }), signal: stop.signal });
    await pass(50);
    stop.abort(new Error('stopping'));
    await pass(500);
    expect([standby.error?.message, leaseDurationOf(last, TTL)]).toEqual(['stopping', 0]);
  });

  test('a holder is reported only if it is seen to renew', async () => {
    const standby = standBy();
    await pass(0);
    const live = holderOfLease(connect(), SUBJECT);
    await pass(TTL);
    expect(await live).toEqual({ version: VERSION, ttl: TTL });
    standby.lease.abandon();
    const dead = holderOfLease(connect(), SUBJECT);
    await pass(TTL);
    expect(await dead).toBeUndefined();
  });
});

describe('the times of sequences', () => {
  /** Takes notes while the stream goes through these states, one second each, and returns them. */
  async function noted(...states) {
    let state = states[0];
    const info = jest.fn(async () => ({ created: state.created, state: { last_seq: state.seq } }));
    const times = new SequenceTimes();
    const began = performance.now();
    let stop;
    void times.during({ jsm: { streams: { info } } }, new Promise((resolve) => (stop = resolve)));
    for (state of states) await pass(performance.now() === began ? 999 : 1000);
    stop();
    await pass(0);
    info.mockClear();
    await pass(TTL);
    expect(info).not.toHaveBeenCalled();
    return (created, seq) => times.storedBy(created, seq) - began;
  }

  test('a message counts as stored from the first time that the stream had reached it', async () => {
    const storedBy = await noted({ created: 'a', seq: 5 }, undefined, { created: 'a', seq: 9 });
    expect([4, 5, 6, 9, 10].map((seq) => storedBy('a', seq))).toEqual([0, 0, 2000, 2000, NaN]);
    expect(storedBy('b', 4)).toBeNaN();
  });

  test.each([
    ['recreated', { created: 'b', seq: 9 }],
    ['restored', { created: 'a', seq: 3 }],
  ])('G3: what was noted before the stream was %s does not shorten a lease', async (_, after) => {
    expect((await noted({ created: 'a', seq: 5 }, after))(after.created, 3)).toBe(1000);
  });
});

describe("a group's lease", () => {
  async function join(options) {
    const standby = standBy({ group: 'ours', ...options });
    await pass(0);
    return standby;
  }

  test('is held by all of the group at once, at the cost of about one write for each renewal', async () => {
    const holders = [];
    while (holders.length < 50) holders.push(await join());
    const before = last.seq;
    await pass(20 * RENEWAL_INTERVAL);
    for (const { lease } of holders) expect(lease.check).not.toThrow();
    expect(last.seq - before).toBeLessThanOrEqual(40);
  });

  test('waits for a single holder', async () => {
    const single = await claim();
    const standby = await join();
    await pass(3 * TTL);
    expect(standby.lease).toBeUndefined();
    await single.release('');
    await pass(500);
    expect(standby.lease.check).not.toThrow();
  });

  test('outlives the holder that was renewing it', async () => {
    const [first, second] = [await join(), await join()];
    await pass(TTL);
    await second.lease.release('');
    await pass(3 * TTL);
    expect(first.lease.check).not.toThrow();
  });

  test('goes to nobody else while any of the group still counts on it', async () => {
    const holder = fc.record({
      ttl: fc.constantFrom(TTL / 2, TTL, 2 * TTL),
      ending: fc.constantFrom('release', 'cut'),
      after: fc.nat(TTL),
    });
    const property = fc.asyncProperty(
      fc.array(holder, { minLength: 1, maxLength: 4 }),
      fc.constantFrom(undefined, 'theirs'),
      async (plans, group) => {
        jest.clearAllTimers();
        last = undefined;
        const holders = [];
        for (const plan of plans) {
          const bus = connect();
          holders.push({ ...plan, bus, lease: (await join({ bus, ttl: plan.ttl })).lease });
        }
        const rival = standBy({ group });
        const watch = async (millis) => {
          for (let left = millis; left > 0; left -= 500) {
            await pass(Math.min(left, 500));
            if (rival.lease) expect(holders.filter(({ lease }) => !lease.signal.aborted)).toEqual([]);
          }
        };
        for (const { bus, lease, ending, after } of holders) {
          await watch(after);
          expect(lease.check).not.toThrow();
          if (ending === 'cut') bus.off = true;
          else await lease.release('');
        }
        await watch(2 * TTL + 1000);
        expect(rival.lease).toBeDefined();
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});
