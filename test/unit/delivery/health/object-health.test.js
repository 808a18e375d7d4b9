import { compileRule } from '../../../../dist/src/delivery/health/compiled-rules.js';
import { ObjectHealth } from '../../../../dist/src/delivery/health/object-health.js';

const SETTLE = 10_000;

const deployment = (availableReplicas, generation = 1) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', uid: 'u', resourceVersion: '1', generation },
  status: { observedGeneration: generation, replicas: 1, updatedReplicas: 1, availableReplicas },
});
const crash = (pod, code, pods = [pod]) => ({
  cause: { reason: 'CrashLoop', message: `${pod} exits with ${code}` },
  pods,
});
const says = (health, now) => health.verdict({}, true, now).message;

function crashing() {
  const health = new ObjectHealth(SETTLE);
  health.see(deployment(0), 0, 'created');
  health.diagnosed(crash('web-a', 1));
  return health;
}

test('a healthy object is let go, and nothing is scheduled for it', () => {
  const health = new ObjectHealth(SETTLE);
  health.see(deployment(1), 0, 'created');
  expect(health.verdict({}, true, 0)).toEqual({ state: 'healthy' });
  expect([health.object, health.diagnoseAt, health.nextChange(0)]).toEqual([undefined, Infinity, Infinity]);
});

test('diagnoses begin after a pause, and back off to half a minute', () => {
  const health = new ObjectHealth(SETTLE);
  health.see(deployment(0), 0, 'created');
  for (const most of [2000, 4000, 8000, 16_000, 30_000, 30_000]) {
    says(health, 0);
    expect(health.diagnoseAt).toBeGreaterThanOrEqual(most * 0.75);
    expect(health.diagnoseAt).toBeLessThanOrEqual(most);
    health.diagnosed({ pods: [] });
  }
});

test('the words of a cause stay through restarts, and change with its kind or once its pod is gone', () => {
  const health = crashing();
  for (const diagnosis of [
    crash('web-a', 137),
    { pods: ['web-a'] },
    crash('web-b', 1, ['web-a', 'web-b']),
    undefined,
  ]) {
    health.diagnosed(diagnosis);
    expect(says(health, 0)).toBe('web-a exits with 1');
  }
  health.diagnosed(crash('web-b', 1));
  expect(says(health, 0)).toBe('web-b exits with 1');
  health.diagnosed({ cause: { reason: 'Unschedulable', message: 'no node' }, pods: ['web-b'] });
  expect(says(health, 0)).toBe('no node');
  for (let times = 0; times < 2; times++) health.diagnosed({ pods: ['web-b'] });
  expect(says(health, 0)).toBe('not all of its pods are available');
});

test('a pod that is available for a moment between two crashes has not recovered', () => {
  const health = crashing();
  for (const [now, available] of [
    [20_000, 1],
    [21_000, 0],
    [40_000, 1],
  ]) {
    health.see(deployment(available), now, 'read');
    expect(says(health, now)).toBe('web-a exits with 1');
  }
  expect(health.nextChange(40_000)).toBe(40_000 + SETTLE);
  expect(health.verdict({}, true, 40_000 + SETTLE).state).toBe('healthy');
});

test("a new generation does not inherit the last one's cause", () => {
  const health = crashing();
  health.see(deployment(1, 2), 1, 'applied');
  expect(health.verdict({}, true, 1).state).toBe('healthy');
});

test('an executor that has just started gives no verdict before it knows the cause', () => {
  const health = new ObjectHealth(SETTLE);
  health.see(deployment(0), 5, 'read');
  expect([health.verdict({}, true, 5), health.diagnoseAt]).toEqual([{ state: 'unknown' }, 5]);
  health.diagnosed(undefined);
  expect(health.verdict({}, true, 6).state).toBe('progressing');
});

test('an object without a status waits for one after its creation, and not after each restart of the executor', () => {
  const managedFields = [{ manager: 'clusterbus-task/f', time: '2020-01-01T00:00:00Z' }];
  const gizmo = { apiVersion: 'a.b/v1', kind: 'Gizmo', metadata: { uid: 'u', generation: 1, managedFields } };
  const statesAfter = (source) => {
    const health = new ObjectHealth(SETTLE);
    health.see(gizmo, 0, source);
    return [0, SETTLE].map((now) => health.object && health.verdict({}, true, now).state);
  };
  expect(statesAfter('created')).toEqual(['progressing', 'healthy']);
  expect(statesAfter('read')).toEqual(['healthy', undefined]);
});

test("G10: no expression can read a Secret's data", async () => {
  const health = new ObjectHealth(SETTLE);
  const metadata = { uid: 'u', annotations: { copy: 'hunter2' } };
  health.see({ apiVersion: 'v1', kind: 'Secret', metadata, data: { key: 'hunter2' } }, 0, 'created');
  for (const field of ['self.data', 'self.metadata.annotations']) {
    const rule = await compileRule({ healthy: `size(${field}) > 0` });
    expect(health.verdict(rule, false, 0).message).toBe(`its rule "healthy" is not true: ${field} is not set`);
  }
});
