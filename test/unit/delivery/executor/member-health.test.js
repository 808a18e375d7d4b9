import { jest } from '@jest/globals';
import { watchHealth } from '../../../../dist/src/delivery/executor/member-health.js';
import { ApiError } from '../../../../dist/src/platform/kube/api-error.js';

let controller;
beforeEach(() => {
  jest.useFakeTimers();
  controller = new AbortController();
});
afterEach(() => {
  controller.abort();
  jest.useRealTimers();
});

const pass = (seconds) => jest.advanceTimersByTimeAsync(seconds * 1000);
const refuse = () => Promise.reject(new Error('refused'));
const hang = (signal) => new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

/** `answer` stands for the member's `/readyz`. `reasons` are those that would be written to the hub. */
function follow(breach) {
  const member = { answer: async () => 'ok', probes: 0, reasons: [] };
  const request = (method, path, { signal }) => (member.probes++, member.answer(signal));
  member.transport = { server: 'https://member', silence: 40_000, guard: {}, request };
  void (async () => {
    for await (const health of watchHealth(member, controller.signal, breach)) {
      if (health.reason !== member.health?.reason) member.reasons.push(health.reason);
      member.health = health;
    }
  })();
  return member;
}

test('G6: a healthy member is probed less than twice a minute', async () => {
  const member = follow();
  await pass(600);
  expect(member.reasons).toEqual(['Answering']);
  expect(member.probes).toBeLessThan(20);
});

test.each([
  ['goes silent', hang, 'Unreachable'],
  ['fails /readyz', () => Promise.reject(new ApiError(500, 'InternalError', 'etcd')), 'Unhealthy'],
])('G2: a member that %s just after a probe is noticed within a minute', async (_, answer, reason) => {
  const member = follow();
  await pass(0);
  member.answer = answer;
  await pass(55);
  expect(member.reasons).toEqual(['Answering', reason]);
});

test('a connection that closes is followed by a probe, but not by one for each', async () => {
  const member = follow();
  for (let tenths = 0; tenths < 100; tenths++) {
    await pass(0.1);
    member.transport.onDoubt();
  }
  expect(member.probes).toBeLessThanOrEqual(5);
  member.answer = refuse;
  await pass(3.5);
  expect(member.reasons).toEqual(['Answering', 'Unreachable']);
});

test('a member that stays away is probed seldom, and is found within 15 s of its return', async () => {
  const member = follow();
  await pass(0);
  member.answer = refuse;
  await pass(120);
  member.probes = 0;
  await pass(600);
  expect(member.probes).toBeLessThanOrEqual(41);
  member.answer = async () => 'ok';
  await pass(15.25);
  expect(member.reasons).toEqual(['Answering', 'Unreachable', 'Answering']);
});

test('G6: a member that breaks a limit whenever it is served is reported once, and is ready once it has mended', async () => {
  const member = follow();
  await pass(0);
  let breaches = 0;
  for (let second = 0, served = 0; second < 3600; second++) {
    served = member.health.ready || member.health.onTrial ? served + 1 : 0;
    if (served === 60) member.transport.guard.onBreach(new Error(`breach ${++breaches}`));
    await pass(1);
  }
  expect(breaches).toBeGreaterThan(20);
  expect([member.reasons, member.health.message]).toEqual([['Answering', 'OverLimit'], 'breach 1']);
  await pass(201);
  expect(member.reasons).toEqual(['Answering', 'OverLimit', 'Answering']);
});

test('a member that was over a limit under another courier begins on trial', async () => {
  const member = follow('it floods us');
  await pass(119);
  expect(member.health).toEqual({ ready: false, reason: 'OverLimit', message: 'it floods us', onTrial: true });
  await pass(2);
  expect(member.reasons).toEqual(['OverLimit', 'Answering']);
});
