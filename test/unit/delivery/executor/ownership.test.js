import { withDroppedFieldsTaken } from '../../../../dist/src/delivery/executor/ownership.js';

test('a field that is no longer sent is taken from its other managers, unless it is the count of replicas', () => {
  const fieldsV1 = { 'f:spec': { 'f:replicas': {}, 'f:paused': {}, 'f:selector': {} } };
  const managers = ['clusterbus-task/deploy', 'handover-to-hpa'].map((manager) => ({ manager, fieldsV1 }));
  const [, other] = withDroppedFieldsTaken(managers, 'deploy', { spec: { selector: {} } });
  expect(other.fieldsV1).toEqual({ 'f:spec': { 'f:replicas': {}, 'f:selector': {} } });
});
