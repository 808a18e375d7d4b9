import { diagnosePods } from '../../../dist/src/index.js';

const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString();
const metadata = (name, age = 100) => ({ name, namespace: 'team', uid: name, creationTimestamp: ago(age) });
const event = (uid, reason, message, age = 10) => ({
  involvedObject: { uid },
  reason,
  message,
  lastTimestamp: ago(age),
});

const onNode = (container, age) => ({
  metadata: metadata('a-0', age),
  spec: { nodeName: 'node' },
  status: { phase: 'Pending', containerStatuses: [{ name: 'nats', image: 'nats:9', restartCount: 0, ...container }] },
});
const waiting = (reason, message) => onNode({ state: { waiting: { reason, message } } });
const restarted = (state, terminated = { exitCode: 1 }) =>
  onNode({ restartCount: 3, state, lastState: { terminated } });
const unscheduled = (message) => ({
  metadata: metadata('a-0'),
  spec: { volumes: [{}, { persistentVolumeClaim: { claimName: 'data' } }] },
  status: { phase: 'Pending', conditions: message && [{ type: 'PodScheduled', status: 'False', message }] },
});

async function diagnose({
  pods = [],
  events = [],
  phase = 'Pending',
  kind = 'StatefulSet',
  replicas = 1,
  status,
  conditions,
}) {
  const seen = { listed: [] };
  const ctx = {
    list: async ({ kind }) => (seen.listed.push(kind), kind === 'Pod' ? pods : events),
    get: async (_, name) => ({ metadata: metadata(name), status: { phase } }),
    runAgainIn: (millis) => (seen.againIn = millis),
  };
  const workload = {
    kind,
    metadata: metadata('a', 9000),
    spec: { replicas },
    status: { observedGeneration: 1, ...status },
  };
  const problem = await diagnosePods({ status: { conditions } }, ctx, workload);
  return { ...seen, said: problem && `${problem.reason}: ${problem.message}` };
}

const refused = { conditions: [{ type: 'ReplicaFailure', status: 'True', message: 'exceeded quota' }] };
const noClass = event('data', 'ProvisioningFailed', 'no such class');

test.each([
  [/^PodsRefused: .* a: exceeded quota$/, { kind: 'Deployment', status: refused }],
  [/^PodsRefused: .*: new$/, { events: [event('a', 'FailedCreate', 'new'), event('a', 'FailedCreate', 'old', 50)] }],
  [/^Unschedulable: .* a-0: Insufficient cpu$/, { pods: [unscheduled('Insufficient cpu')] }],
  [/^UnboundClaim: .* data has no volume: no such class$/, { pods: [unscheduled()], events: [noClass] }],
  [/^UnboundClaim: .*: unbound PersistentVolumeClaims$/, { pods: [unscheduled('unbound PersistentVolumeClaims')] }],
  [/^Unschedulable/, { pods: [unscheduled('a taint')], events: [noClass], phase: 'Bound' }],
  [/^ImagePullFailed: .* nats:9: bad$/, { pods: [waiting('InvalidImageName', 'bad')] }],
  [/^CrashLoop: .* out of memory/, { pods: [restarted({ waiting: {} }, { exitCode: 137, reason: 'OOMKilled' })] }],
  [/^StartFailed: .*: no secret$/, { pods: [waiting('CreateContainerConfigError', 'no secret')] }],
  [/^StartFailed: .*: busy$/, { pods: [waiting('ContainerCreating')], events: [event('a-0', 'FailedMount', 'busy')] }],
])('the cause is %s', async (cause, facts) => {
  expect((await diagnose(facts)).said).toMatch(cause);
});

test.each([
  ['a pod that is being created', { pods: [waiting('ContainerCreating')], events: [event('b-0', 'FailedMount', '')] }],
  ['a claim that is being provisioned', { pods: [unscheduled()] }],
  ['restarts of long ago', { pods: [restarted({ running: { startedAt: ago(600) } })] }],
  ['a refusal before the last pod', { replicas: 2, pods: [onNode({}, 5)], events: [event('a', 'FailedCreate', 'x')] }],
  ['a pod that is being deleted', { pods: [{ ...waiting('ErrImagePull'), metadata: { deletionTimestamp: ago(0) } }] }],
])('%s is no fault', async (_, facts) => {
  expect((await diagnose(facts)).said).toBeUndefined();
});

test.each([
  [
    'ImagePullFailed: the pod a-0 cannot pull the image nats:9: not found',
    [
      waiting('ErrImagePull', 'not found'),
      waiting('ImagePullBackOff', 'Back-off pulling image "nats:9": ErrImagePull: not found'),
    ],
  ],
  [
    'CrashLoop: the container nats of the pod a-0 keeps exiting with code 1: see kubectl -n team logs a-0 -c nats --previous',
    [
      restarted({ waiting: { reason: 'CrashLoopBackOff', message: 'back-off 40s restarting failed container' } }),
      restarted({ running: { startedAt: ago(1) } }),
      restarted({ terminated: { exitCode: 1 } }),
    ],
  ],
])("G6: the message stays the same through the kubelet's attempts, and needs no Event: %s", async (said, states) => {
  for (const pod of states) expect(await diagnose({ pods: [pod] })).toMatchObject({ said, listed: ['Pod'] });
});

test('it looks again soon after a change, seldom later, and not at all until the controller has acted', async () => {
  expect((await diagnose({ pods: [onNode({}, 1)] })).againIn).toBe(2000);
  expect((await diagnose({ conditions: [{ lastTransitionTime: ago(1) }] })).againIn).toBe(2000);
  expect((await diagnose({})).againIn).toBe(30_000);
  expect(await diagnose({ status: { observedGeneration: undefined } })).toEqual({ listed: [] });
});
