import fc from 'fast-check';
import { compileRule } from '../../../../dist/src/delivery/health/compiled-rules.js';
import { judge } from '../../../../dist/src/delivery/health/judge.js';
import { needsVerdict } from '../../../../dist/src/delivery/health/judged-kinds.js';
import { holds } from '../../../support/properties.js';

const kind =
  (apiVersion, name, observed) =>
  (status, spec = {}, metadata = {}) => ({
    apiVersion,
    kind: name,
    metadata: { name: 'a', generation: 2, ...metadata },
    spec,
    status: status && { ...observed, ...status },
  });
const [deployment, statefulSet, daemonSet, replicaSet] = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map(
  (name) => kind('apps/v1', name, { observedGeneration: 2 }),
);
const [pod, claim] = [kind('v1', 'Pod'), kind('v1', 'PersistentVolumeClaim')];
const [job, budget] = [kind('batch/v1', 'Job'), kind('policy/v1', 'PodDisruptionBudget')];
const crd = kind('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
const apiService = kind('apiregistration.k8s.io/v1', 'APIService');
const gizmo = kind('example.com/v1', 'Gizmo');

const is = (type, status = 'True', more = {}) => ({ conditions: [{ type, status, ...more }] });
const pods = (replicas, updatedReplicas, availableReplicas) => ({ replicas, updatedReplicas, availableReplicas });
const daemons = (desiredNumberScheduled, updatedNumberScheduled, numberAvailable) => ({
  desiredNumberScheduled,
  updatedNumberScheduled,
  numberAvailable,
});
const timedOut = is('Progressing', 'False', { reason: 'ProgressDeadlineExceeded' });
const onDelete = { updateStrategy: { type: 'OnDelete' } };
const partitioned = { replicas: 3, updateStrategy: { rollingUpdate: { partition: 2 } } };
const deleting = { deletionTimestamp: '2026-01-01T00:00:00Z' };
const selected = { annotations: { 'volume.kubernetes.io/selected-node': 'n' } };
const justChanged = (status) => ({ hasStatus: true, recentChange: { status } });

const textOf = ({ state, message }) => (message ? `${state}: ${message}` : state);
const NOT_OBSERVED = 'progressing: its controller has not acted on its latest change';
const NOT_UPDATED = 'progressing: not all of its pods are updated';
const NOT_AVAILABLE = 'progressing: not all of its pods are available';
const SURPLUS = 'progressing: some of its old pods are still running';

// prettier-ignore
test.each([
  ['a Deployment whose pods are available', deployment(pods(2, 2, 2), { replicas: 2 }), 'healthy'],
  ['a Deployment that is scaled to zero', deployment({}, { replicas: 0 }), 'healthy'],
  ['a Deployment of zero that nobody has seen', deployment(undefined, { replicas: 0 }), NOT_OBSERVED],
  ['a Deployment that was healthy a generation ago', deployment({ ...pods(1, 1, 1), observedGeneration: 1 }), NOT_OBSERVED],
  ['a Deployment that failed a generation ago', deployment({ ...timedOut, observedGeneration: 1 }), NOT_OBSERVED],
  ['a Deployment with only old pods', deployment(pods(1, 0, 1)), NOT_UPDATED],
  ['a Deployment whose one available pod is the old one', deployment(pods(2, 1, 1)), NOT_AVAILABLE],
  ['a Deployment with an old pod left', deployment(pods(2, 1, 2)), SURPLUS],
  ['a Deployment past its deadline', deployment({ ...pods(2, 1, 1), ...timedOut }), 'failed: it has made no progress within its deadline'],
  ['a Deployment whose timeout is from before its rollback', deployment({ ...pods(2, 1, 1), ...timedOut }), NOT_AVAILABLE, justChanged(timedOut)],
  ['a paused Deployment that is up to date', deployment(pods(1, 1, 1), { paused: true }), 'healthy'],
  ['a paused Deployment that is not', deployment(pods(1, 0, 1), { paused: true }), 'progressing: its rollout is paused'],
  ['a Deployment that is being deleted', deployment(pods(1, 1, 1), {}, deleting), 'progressing: it is being deleted'],
  ['a StatefulSet whose pods are available', statefulSet(pods(1, 1, 1)), 'healthy'],
  ['a StatefulSet with an old pod', statefulSet(pods(1, 0, 1)), NOT_UPDATED],
  ['a StatefulSet that is scaling down', statefulSet(pods(2, 2, 2)), SURPLUS],
  ['a StatefulSet that is updated up to its partition', statefulSet(pods(3, 1, 3), partitioned), 'healthy'],
  ['a StatefulSet that is not', statefulSet(pods(3, 0, 3), partitioned), NOT_UPDATED],
  ['a StatefulSet that is updated by hand', statefulSet(pods(1, 0, 1), onDelete), 'healthy'],
  ['such a StatefulSet whose pod is down', statefulSet(pods(1, 0, 0), onDelete), NOT_AVAILABLE],
  ['a DaemonSet on every node', daemonSet(daemons(3, 3, 3)), 'healthy'],
  ['a DaemonSet that selects no node', daemonSet(daemons(0)), 'healthy'],
  ['a DaemonSet that nobody has seen', daemonSet({ ...daemons(0), observedGeneration: undefined }), NOT_OBSERVED],
  ['a DaemonSet with an old pod', daemonSet(daemons(3, 2, 3)), NOT_UPDATED],
  ['a DaemonSet that is updated by hand', daemonSet(daemons(3, 0, 3), onDelete), 'healthy'],
  ['a DaemonSet with a pod down', daemonSet(daemons(3, 3, 2)), NOT_AVAILABLE],
  ['a ReplicaSet whose pods are available', replicaSet(pods(1, 0, 1)), 'healthy'],
  ['a ReplicaSet with a pod down', replicaSet(pods(1, 0, 0)), NOT_AVAILABLE],
  ['a ready Pod', pod({ phase: 'Running', ...is('Ready') }), 'healthy'],
  ['a Pod that is not', pod({ phase: 'Running', ...is('Ready', 'False') }), 'progressing: it is not ready'],
  ['a Pod that has succeeded', pod({ phase: 'Succeeded' }), 'healthy'],
  ['a Pod that has failed', pod({ phase: 'Failed', reason: 'Evicted' }), 'failed: it has failed: Evicted'],
  ['a running Job', job({ startTime: 'now', active: 1 }), 'progressing: it has not completed'],
  ['a suspended Job', job({}, { suspend: true }), 'healthy'],
  ['a complete Job that its TTL is removing', job(is('Complete'), {}, deleting), 'healthy'],
  ['a failed Job that its TTL is removing', job(is('Failed', 'True', { reason: 'Why' }), {}, deleting), 'failed: it has failed: Why'],
  ['a bound claim', claim({ phase: 'Bound' }), 'healthy'],
  ['a pending claim', claim({ phase: 'Pending' }), 'progressing: it has no volume'],
  ['a claim that waits for its first pod', claim({ phase: 'Pending' }), 'healthy', { bindsOnFirstUse: true }],
  ['such a claim whose pod has come', claim({ phase: 'Pending' }, {}, selected), 'progressing: it has no volume', { bindsOnFirstUse: true }],
  ['a lost claim', claim({ phase: 'Lost' }), 'failed: its volume is gone'],
  ['a budget that allows no disruption', budget({ observedGeneration: 2, disruptionsAllowed: 0 }), 'healthy'],
  ['a budget that nobody has seen', budget({}), NOT_OBSERVED],
  ['an established CRD', crd(is('Established')), 'healthy', justChanged(is('Established'))],
  ['a new CRD', crd({ conditions: null }), 'progressing: it is not established'],
  ['a CRD whose names are taken', crd(is('NamesAccepted', 'False', { message: 'in use' })), 'failed: its names are refused: in use'],
  ['an available APIService', apiService(is('Available')), 'healthy'],
  ['one that is not', apiService(is('Available', 'False', { message: 'no endpoints' })), 'progressing: it is not available: no endpoints'],
  ['a ready custom object', gizmo({ observedGeneration: 2, ...is('Ready') }), 'healthy', justChanged({})],
  ['one that is not ready', gizmo(is('Ready', 'Unknown', { reason: 'Issuing' })), 'progressing: it is not ready: Issuing'],
  ['one that is reconciling', gizmo(is('Reconciling')), 'progressing: it is reconciling'],
  ['one that is stalled', gizmo(is('Stalled', 'True', { message: 'bad spec' })), 'failed: it is stalled: bad spec'],
  ['one whose condition is of an earlier generation', gizmo(is('Ready', 'True', { observedGeneration: 1 })), NOT_OBSERVED],
  ['one that gives that generation as text', gizmo({ observedGeneration: '1' }), NOT_OBSERVED],
  ['one that has just been made, and has no status yet', gizmo(undefined, {}, { generation: 1 }), NOT_OBSERVED, justChanged()],
  ['one that has had none for a while', gizmo(), 'healthy', { hasStatus: true }],
  ['one whose kind has no status', gizmo(), 'healthy', { recentChange: {} }],
  ['one whose status is from before its change', gizmo(is('Ready')), NOT_OBSERVED, justChanged(is('Ready'))],
  ['one whose status has changed since', gizmo(is('Ready')), 'healthy', justChanged(is('Ready', 'False'))],
  ['one that has had only one generation', gizmo(is('Ready'), {}, { generation: 1 }), 'healthy', justChanged(is('Ready'))],
].map(([name, object, expected, facts]) => ({ name, object, expected, facts })))('$name', ({ object, expected, facts }) => {
  expect(textOf(judge(object, {}, facts))).toBe(expected);
});

const UP = { healthy: "self.status.phase == 'Up'", failed: "self.status.error != ''" };

// prettier-ignore
test.each([
  [UP, gizmo({ phase: 'Up' }), /^healthy$/],
  [UP, gizmo({ phase: 'Up', ...is('Stalled') }), /^healthy$/],
  [UP, gizmo({ phase: 'Up', error: 'x' }), /^failed: its rule "failed" is true$/],
  [UP, gizmo({ phase: 'Down', ...is('Ready', 'False', { message: 'no disk' }) }), /^progressing: .* is not true: no disk$/],
  [UP, gizmo({}), /^progressing: its rule "healthy" is not true: self.status.phase is not set$/],
  [UP, gizmo({ phase: 'Up', observedGeneration: 1 }), /has not acted/],
  [UP, gizmo({ error: 'x', observedGeneration: 1 }), /has not acted/],
  [{ healthy: 'self.status.phase > 1' }, gizmo({ phase: 'Up' }), /^progressing: its rule "healthy" cannot be evaluated/],
  [{ failed: 'self.status.phase > 1' }, gizmo({ phase: 'Up' }), /^progressing: its rule "failed" cannot be evaluated/],
  [{ failed: UP.failed }, deployment(pods(1, 1, 0)), /available$/],
  [{ healthy: 'self.status.availableReplicas >= 1' }, deployment(pods(3, 3, 1), { replicas: 3 }), /^healthy$/],
])('the rule %j on %j', async (rule, object, expected) => {
  expect(textOf(judge(object, await compileRule(rule)))).toMatch(expected);
});

test('a custom object gets a verdict whatever is in its status', () => {
  const condition = fc.record({
    type: fc.constantFrom('Ready', 'Stalled'),
    status: fc.jsonValue(),
    message: fc.jsonValue(),
  });
  const conditions = fc.oneof(fc.jsonValue(), fc.array(fc.oneof(fc.jsonValue(), condition)));
  holds(fc.oneof(fc.jsonValue(), fc.record({ conditions, observedGeneration: fc.jsonValue() })), (status) => {
    expect(textOf(judge({ ...gizmo(), status }))).toMatch(/^(healthy$|progressing: it|failed: it)/);
  });
});

test.each([
  ['v1', 'ConfigMap', false],
  ['v1', 'Service', false],
  ['rbac.authorization.k8s.io/v1', 'ClusterRole', false],
  ['admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', false],
  ['batch/v1', 'CronJob', false],
  ['batch/v1', 'Job', true],
  ['gateway.networking.k8s.io/v1', 'Gateway', true],
  ['serving.knative.dev/v1', 'Service', true],
])('%s %s needs a verdict by default: %s', (apiVersion, name, expected) => {
  const verdicts = [{}, UP, undefined].map((rule) => needsVerdict({ apiVersion, kind: name }, rule));
  expect(verdicts).toEqual([expected, true, false]);
});
