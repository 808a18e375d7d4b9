import { jest } from '@jest/globals';
import { allowBatching, batchingDelay } from '../../../dist/src/platform/nats/batching.js';
import { Burst } from '../../../dist/src/runtime/hosting/burst.js';

let burst;
beforeEach(() => {
  jest.useFakeTimers();
  allowBatching(0, 0);
  burst = new Burst();
});
afterEach(async () => {
  await jest.runAllTimersAsync();
  jest.useRealTimers();
});

/** A burst at a hub that answers in 5 ms when it is idle, and now takes 65. */
function congest() {
  burst.afterWrite(5);
  burst.runEnded(20);
  burst.afterWrite(65);
  burst.runEnded(200);
}

test('without a backlog nothing waits, however slow the hub is', () => {
  expect([burst.afterWrite(5), burst.afterWrite(5000), batchingDelay()]).toEqual([undefined, undefined, 0]);
});

test('a hub that is far away but has no queue gets no answer held back', () => {
  burst.afterWrite(150);
  burst.runEnded(450);
  expect(burst.afterWrite(152)).toBeUndefined();
  burst.runEnded(450);
  expect(batchingDelay()).toBe(9);
});

test('answers that have queued go on together, after a third of that wait', async () => {
  congest();
  const resumed = [];
  void burst.afterWrite(65).then(() => resumed.push('first'));
  await jest.advanceTimersByTimeAsync(19);
  void burst.afterWrite(65).then(() => resumed.push('second'));
  expect(burst.afterWrite(10)).toBeUndefined();
  expect(resumed).toEqual([]);
  await jest.advanceTimersByTimeAsync(1);
  expect(resumed).toEqual(['first', 'second']);
});

test('the delay has a limit', () => {
  congest();
  burst.afterWrite(30_000);
  burst.runEnded(30_000);
  expect(batchingDelay()).toBe(25);
});

test("one function's burst holds back no answer of another", () => {
  const other = new Burst();
  other.afterWrite(5);
  congest();
  expect(other.afterWrite(65)).toBeUndefined();
});

test('the waiting ends with the backlog', () => {
  congest();
  jest.advanceTimersByTime(100);
  expect([burst.afterWrite(65), batchingDelay()]).toEqual([undefined, 0]);
});

test('a backlog of runs that write nothing does not wait for a queue that was', () => {
  congest();
  for (let runs = 0; runs < 3; runs++) {
    jest.advanceTimersByTime(50);
    burst.runEnded(5);
  }
  expect(batchingDelay()).toBe(0);
});
