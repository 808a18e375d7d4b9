import { fleetHealthOf, memberHealthOf } from '../../../../dist/functions/fan-out/health.js';

const propagation = (name, kind, apiVersion = 'apps/v1') => ({
  metadata: { name },
  spec: { resources: [{ apiVersion, kind }] },
});
const [web, db, notes] = [
  propagation('web', 'Deployment'),
  propagation('db', 'StatefulSet'),
  propagation('notes', 'ConfigMap', 'v1'),
];
const member = (status = {}, ready = 'True') => ({
  metadata: { namespace: 'fleet', name: 'm' },
  spec: {},
  status: { ...status, conditions: [{ type: 'Ready', status: ready }, ...(status.conditions ?? [])] },
});
const WAS_HEALTHY = { conditions: [{ type: 'WorkloadsHealthy', status: 'True' }] };
const problems = [{ kind: 'Deployment', namespace: 'shop', name: 'web', message: 'why' }];
const delivery = (group, more) => ({ pending: group.pending ?? 0, groups: new Map([['web', group]]), ...more });
const health = (counts) => ({ health: { failed: 0, progressing: 0, problems, ...counts } });

test.each([
  ['all is confirmed and healthy', {}, {}, 'True Healthy'],
  ['a workload has failed', health({ failed: 1, progressing: 1 }), {}, 'False Failed'],
  ['a verdict is yet to come', health({ progressing: 1, problems: [] }), {}, 'False Progressing'],
  ['the agent is too old', health({ progressing: 2, unknown: 2 }), {}, 'Unknown Unknown'],
  ['an object was refused', { failed: 1 }, {}, 'Unknown Unknown'],
  ['a change is late', { pending: 1 }, { late: true }, 'Unknown Unknown'],
  ['a change is on its way', { pending: 1 }, {}, 'True Healthy'],
  [
    'a workload breaks while a change is on its way',
    { pending: 1, ...health({ progressing: 1 }) },
    {},
    'False Progressing',
  ],
])('%s', (_, group, more, expected) => {
  const { conditions, unhealthy = [] } = memberHealthOf(member(WAS_HEALTHY), [web, db], delivery(group, more), []);
  expect(conditions.map(({ status, reason }) => `${status} ${reason}`)).toEqual([expected]);
  expect(unhealthy.map((each) => each.propagation)).toEqual(expected.startsWith('True') ? [] : ['web']);
});

test('a change that is on its way neither clears a problem nor starts the condition', () => {
  const unhealthy = [{ propagation: 'web', reason: 'Failed', message: 'why' }];
  const onItsWay = delivery({ pending: 1 });
  expect(memberHealthOf(member({ ...WAS_HEALTHY, unhealthy }), [web], onItsWay, []).unhealthy).toEqual(unhealthy);
  expect(memberHealthOf(member(), [web], onItsWay, [])).toEqual({ conditions: [] });
});

test('a member that is not Ready is unknown, whatever it last reported', () => {
  expect(memberHealthOf(member(WAS_HEALTHY, 'False'), [web], delivery({}), []).conditions[0].status).toBe('Unknown');
});

test('without a kind of workload there is no status', () => {
  expect(memberHealthOf(member(), [notes], delivery({}), [])).toEqual({ conditions: [] });
  expect(fleetHealthOf(notes, [member()], () => true)).toEqual({ conditions: [] });
});

test('a member counts as healthy only with a verdict on the present generation', () => {
  const [judged, unjudged, behind] = [member(WAS_HEALTHY), member(), member(WAS_HEALTHY)];
  const { healthy, conditions } = fleetHealthOf(web, [judged, unjudged, behind], (each) => each !== behind);
  expect([healthy, conditions[0].status]).toEqual([1, 'Unknown']);
});
