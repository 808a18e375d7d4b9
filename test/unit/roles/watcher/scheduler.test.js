import { jest } from '@jest/globals';
import { LAG } from '../../../../dist/src/model/decide.js';
import { ownerKeyOf } from '../../../../dist/src/model/owner-labels.js';
import { versionOf } from '../../../../dist/src/model/version.js';
import { LEASE, pass, SchedulerRig } from '../../../support/scheduler-rig.js';

let rig;
beforeEach(() => {
  jest.useFakeTimers();
  rig = new SchedulerRig();
});
afterEach(() => {
  rig.stop.abort();
  jest.useRealTimers();
});

/** Starts the scheduler, and takes the object `a` through its first run, which ends with `record`. */
async function afterFirstRun(record) {
  await rig.start();
  await rig.change('a');
  await rig.finishRun('a', record);
  expect(rig.takePublished()).toEqual(['a fresh added']);
}

describe('starting', () => {
  test('nothing is queued until the records are read, and then only what differs from them', async () => {
    let finishReading;
    rig.recordsRead = new Promise((resolve) => (finishReading = resolve));
    await rig.start();
    await rig.change('a', 'b');
    await rig.finishRun('a');
    expect(rig.takePublished()).toEqual([]);
    finishReading();
    await pass();
    expect(rig.takePublished()).toEqual(['b fresh added']);
  });

  test('a retry counts from when its record was stored, not from the restart', async () => {
    rig.put('a');
    rig.storeRecord('a', { outcome: 'failed', wait: 60_000 });
    await pass(50_000);
    await rig.start();
    await pass(9000);
    expect(rig.takePublished()).toEqual([]);
    await pass(1000);
    expect(rig.takePublished()).toEqual(['a later retry']);
  });

  test('no watch starts while the warm start runs alone', async () => {
    await rig.start({ warmStartOnlyFor: 300 });
    expect([rig.warmStart.aborted, rig.watched]).toEqual([false, []]);
    await pass(300);
    expect(rig.watched).toContain('Widget');
  });

  test.each([{ everListed: true }, { problem: { reason: 'Forbidden' } }])(
    'the warm start lasts until each watch has listed or failed: %j',
    async (state) => {
      Object.assign(rig.watch, { live: false, everListed: false });
      await rig.start();
      expect(rig.warmStart.aborted).toBe(false);
      Object.assign(rig.watch, state);
      rig.scheduler.resync();
      expect(rig.warmStart.aborted).toBe(true);
    },
  );
});

describe('queueing', () => {
  test('work that is pending covers further changes, and a change that its run missed causes another', async () => {
    await rig.start();
    await rig.change('a', 'a');
    await rig.change('a');
    expect(rig.takePublished()).toEqual(['a fresh added']);
    await rig.finishRun('a', { seen: 'older' });
    expect(rig.takePublished()).toEqual(['a fresh changed']);
  });

  test('a converged object causes no work, however often it is evaluated', async () => {
    await afterFirstRun();
    rig.scheduler.resync();
    await pass(3_600_000);
    expect(rig.takePublished()).toEqual([]);
  });

  test('a change does not wait behind a queued retry', async () => {
    await afterFirstRun({ outcome: 'failed', wait: 1000 });
    await pass(1000);
    rig.scheduler.resync();
    await pass();
    await rig.change('a');
    expect(rig.takePublished()).toEqual(['a later retry', 'a fresh changed']);
  });

  test('nothing is queued under a lease, and a lease that runs out causes a run', async () => {
    await afterFirstRun();
    rig.storeLease('a');
    await rig.change('a');
    await pass(LEASE - 100);
    expect(rig.takePublished()).toEqual([]);
    await pass(100);
    expect(rig.takePublished()).toEqual(['a fresh lease-lost']);
  });

  test('G4: a lease that the watcher saw on standby is counted from then, and its renewal from now', async () => {
    for (const name of ['dead', 'alive']) {
      rig.put(name);
      rig.storeLease(name);
    }
    const seenAt = performance.now();
    rig.storedBy = () => seenAt;
    await pass(LEASE / 2);
    await rig.start();
    rig.storeLease('alive');
    await pass(LEASE / 2 - 200);
    expect(rig.takePublished()).toEqual([]);
    await pass(400);
    expect(rig.takePublished()).toEqual(['dead fresh lease-lost']);
  });

  test('a record that is delivered late does not replace a newer one', async () => {
    await afterFirstRun();
    rig.deliver({ ...rig.state.get(rig.recordSubject('a')), seq: 1, data: Buffer.from('') });
    await pass(LEASE);
    expect(rig.takePublished()).toEqual([]);
  });

  test('a difference that a run has not removed causes one run for each lag, and no loop', async () => {
    await afterFirstRun();
    await rig.change('a');
    await rig.finishRun('a', { seen: 'other' });
    await pass(LAG - 100);
    expect(rig.takePublished()).toEqual(['a fresh changed']);
    await pass(100);
    expect(rig.takePublished()).toEqual(['a fresh changed']);
  });

  test('a difference that was removed and comes back causes a run at once', async () => {
    await afterFirstRun();
    await rig.finishRun('a', { seen: 'other' });
    await rig.finishRun('a');
    await rig.finishRun('a', { seen: 'other' });
    expect(rig.takePublished()).toEqual(['a fresh changed', 'a fresh changed']);
  });

  test('a run request causes one run', async () => {
    await afterFirstRun();
    rig.storeRunRequest('a');
    await pass();
    await rig.finishRun('a');
    expect(rig.takePublished()).toEqual(['a fresh requested']);
  });

  test('a kind that a run has read is watched, and a change to what it read causes a run', async () => {
    await afterFirstRun({ dependencies: [{ kind: 'ConfigMap', namespace: 'ns', name: 'c', seen: 'uid/1' }] });
    expect(rig.watched).toContain('ConfigMap');
    rig.view.observe = () => ({ version: versionOf({ uid: 'uid', resourceVersion: '2' }), watchedVersion: '2' });
    rig.scheduler.changed('ConfigMap', 'ns.c', []);
    await pass();
    expect(rig.takePublished()).toEqual(['a fresh dependency-changed']);
  });

  test('at most 256 requests are unanswered, and a change goes ahead of the rest of a resync', async () => {
    const answers = [];
    rig.confirm = () => new Promise((resolve) => answers.push(resolve));
    for (let i = 0; i < 300; i++) rig.put(`old-${i}`);
    await rig.start();
    await rig.change('new');
    expect(rig.takePublished()).toHaveLength(256);
    answers[0]();
    await pass();
    expect(rig.takePublished()).toEqual(['new fresh added']);
  });

  test("pausing drops a function's work once, and resuming queues it again", async () => {
    await rig.start();
    await rig.change('a');
    await rig.register({ paused: true });
    await rig.register({ paused: true });
    await rig.change('b');
    expect([rig.dropped, rig.takePublished()]).toEqual([['fn'], ['a fresh added']]);
    await rig.register();
    expect(rig.takePublished()).toEqual(['a fresh added', 'b fresh added']);
  });

  test('a watcher that may have lost its lease writes nothing', async () => {
    await afterFirstRun();
    rig.check.mockImplementation(() => {
      throw new Error('the lease ran out');
    });
    await rig.change('b');
    await rig.delete('a');
    await pass(LEASE);
    expect([rig.takePublished(), rig.state.size]).toEqual([[], 1]);
  });

  test('a scheduler that has stopped leaves no timer', async () => {
    await afterFirstRun({ wait: 60_000 });
    expect(jest.getTimerCount()).toBe(1);
    rig.stop.abort();
    expect(jest.getTimerCount()).toBe(0);
  });
});

describe('lost work', () => {
  test('a publish that fails is made again, after a delay', async () => {
    await afterFirstRun();
    rig.confirm = jest.fn().mockRejectedValueOnce(new Error('timeout'));
    await rig.change('a');
    expect(rig.takePublished()).toEqual(['a fresh changed']);
    await pass(500);
    expect(rig.takePublished()).toEqual(['a fresh changed']);
  });

  test("a confirmation that arrives after the run's record does not block the next run", async () => {
    await rig.start();
    let confirm;
    rig.confirm = () => new Promise((resolve) => (confirm = resolve));
    await rig.change('a');
    await rig.finishRun('a');
    confirm();
    await pass();
    await rig.change('a');
    expect(rig.takePublished()).toEqual(['a fresh added', 'a fresh changed']);
  });

  test('work is queued again if it left its lane with no run, and not while it is there', async () => {
    await afterFirstRun();
    await rig.change('a');
    rig.takePublished();
    await rig.audit({ takenThrough: 0 });
    expect(rig.takePublished()).toEqual([]);
    await rig.audit({ takenThrough: Infinity });
    expect(rig.takePublished()).toEqual(['a fresh changed']);
  });

  test('work that is published while the lanes are being read is not taken for lost', async () => {
    await rig.start();
    await rig.audit({ takenThrough: Infinity }, () => rig.change('a'));
    expect(rig.takePublished()).toEqual(['a fresh added']);
  });

  test('the audit picks up a record that was never delivered, and repeats no run', async () => {
    await rig.start();
    await rig.change('a');
    rig.deliver = () => undefined;
    await rig.finishRun('a');
    await rig.audit({ takenThrough: Infinity });
    expect(rig.takePublished()).toEqual(['a fresh added']);
  });
});

describe('forgetting', () => {
  test('a deleted object leaves no record, run request or job', async () => {
    await afterFirstRun();
    rig.storeRunRequest('a');
    await rig.delete('a');
    expect([rig.state.size, [...rig.scheduler.jobs], rig.takePublished()]).toEqual([0, [], []]);
  });

  test('an object that is missing from a watch that is not live is not taken for deleted', async () => {
    await afterFirstRun();
    rig.watch.live = false;
    await rig.delete('a');
    expect(rig.state.size).toBe(1);
  });

  test("an unregistered function's record stays for as long as it is a lease", async () => {
    await afterFirstRun();
    rig.storeLease('a');
    rig.scheduler.register([]);
    await pass(LEASE - 100);
    expect(rig.state.size).toBe(1);
    await pass(100);
    expect(rig.state.size).toBe(0);
  });

  test('no work is published on a record that is being removed', async () => {
    await afterFirstRun();
    let finishRemoving;
    rig.bus.removeState = () => new Promise((resolve) => (finishRemoving = resolve));
    await rig.delete('a');
    await rig.change('a');
    expect(rig.takePublished()).toEqual([]);
    finishRemoving();
    await pass();
    expect(rig.takePublished()).toEqual(['a fresh added']);
  });

  test.each([
    ['held', 1],
    ['child', 0],
  ])('an owner that is gone with no record gets a run only to release a hold: %s', async (role, runs) => {
    const ownerKey = ownerKeyOf('fn', { namespace: 'ns', name: 'gone' });
    const seen = versionOf({ uid: 'uid', resourceVersion: '1' });
    rig.view.ownerKeys = () => [ownerKey];
    rig.view.ownedBy = (key) => (key === ownerKey ? [{ kind: 'Secret', namespace: 'ns', name: 's', seen, role }] : []);
    await rig.start();
    expect(rig.takePublished()).toEqual(Array(runs).fill(expect.stringMatching(/ fresh deleted$/)));
  });
});
