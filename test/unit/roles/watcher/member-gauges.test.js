import { problemsOf } from '../../../../dist/src/model/member-problems.js';
import { readSettings } from '../../../../dist/src/platform/process/settings.js';
import { MemberGauges } from '../../../../dist/src/roles/watcher/member-gauges.js';

const settings = (LABELS, LIMIT) =>
  readSettings({ CLUSTERBUS_METRICS_MEMBER_LABELS: LABELS, CLUSTERBUS_METRICS_MEMBER_LIMIT: LIMIT }).memberMetrics;
const read = (gauges, members, jobs = []) => [
  ...gauges.read({ members: new Map(Object.entries(members)), jobs, onMembers: new Set(['f']), deliverers: [] }),
];
const named = (readings) =>
  readings.filter(([name]) => name === 'member_problem').map(([, { member, problem }]) => `${member} ${problem}`);
const DOWN = { problems: { NotReady: 'Unreachable' } };

test.each([
  [{ Provisioned: 'True', Ready: 'True', DeletionsHeld: 'False' }, {}],
  [
    { Ready: 'False', Synced: 'Unknown' },
    { NotReady: 'Why', NotSynced: 'Why' },
  ],
  [{ Ready: 'True', DeletionsHeld: 'True' }, { DeletionsHeld: 'Why' }],
  [{ Ready: 'True', TokenRenewable: 'False' }, { TokenNotRenewed: 'Why' }],
  [{ Provisioned: 'True' }, { NotReady: 'NoReport' }],
  [{ Provisioned: 'False' }, { NotProvisioned: 'Why' }],
  [{}, { NotProvisioned: 'NoReport' }],
])('a member with %j has the problems %j, unless it is paused', (statuses, problems) => {
  const conditions = Object.entries(statuses).map(([type, status]) => ({ type, status, reason: 'Why' }));
  expect(problemsOf({ metadata: {}, spec: {}, status: { conditions } })).toEqual(problems);
  expect(problemsOf({ metadata: {}, spec: { paused: true }, status: { conditions } })).toBeUndefined();
});

test('the limit is for each problem, the rest are counted, and a named member keeps its place', () => {
  const gauges = new MemberGauges(settings('', '1'));
  const held = { problems: { DeletionsHeld: 'Why' } };
  expect(named(read(gauges, { 'ns.m': DOWN }))).toEqual(['ns/m NotReady']);
  const readings = read(gauges, { 'ns.a': DOWN, 'ns.b': DOWN, 'ns.m': DOWN, 'ns.z': held });
  expect(named(readings)).toEqual(['ns/m NotReady', 'ns/z DeletionsHeld']);
  expect(readings).toContainEqual(['problem_members', { problem: 'NotReady' }, 3]);
  expect(readings).toContainEqual(['problem_members_left_out', { problem: 'NotReady' }, 2]);
  expect(named(read(gauges, { 'ns.a': DOWN, 'ns.b': DOWN }))).toEqual(['ns/a NotReady']);
});

test('only the chosen labels are copied', () => {
  const gauges = new MemberGauges(settings(' team, example.com/ring,constructor,'));
  const readings = read(gauges, { 'ns.a': { ...DOWN, labels: { 'example.com/ring': '1', other: 'x' } } });
  const chosen = { label_team: '', label_example_com_ring: '1', label_constructor: '' };
  const labels = { member: 'ns/a', member_namespace: 'ns', problem: 'NotReady', reason: 'Unreachable', ...chosen };
  expect(readings).toContainEqual(['member_problem', labels, 1]);
});

test('a failure names a member only if its function is on members, and the member is not paused', () => {
  const failing = (fn, nameTokens) => ({ fn, routeKey: 'on', nameTokens, record: { failures: 1, dependencies: [] } });
  const members = { 'ns.a': { problems: {} }, 'ns.b': { problems: {} }, 'ns.paused': {} };
  const jobs = [failing('f', 'ns.a'), failing('other', 'ns.b'), failing('f', 'ns.paused')];
  expect(named(read(new MemberGauges(settings()), members, jobs))).toEqual(['ns/a FunctionFailing']);
});

test("deletions that a function's ctx.send holds name their member, until they are released", () => {
  const pruning = (releasing) => ({ pruning: { held: { cause: '', token: 't', since: 0, ids: ['x'], releasing } } });
  const record = { failures: 0, dependencies: [], deliveries: { 'ns.a': pruning(), 'ns.b': pruning(true) } };
  const members = { 'ns.a': { problems: {} }, 'ns.b': { problems: {} } };
  const jobs = [{ fn: 'other', routeKey: 'on', nameTokens: 'ns.object', record }];
  expect(named(read(new MemberGauges(settings()), members, jobs))).toEqual(['ns/a DeletionsHeld']);
});

test('wrong settings are refused, with the cause', () => {
  expect(() => settings('team=a')).toThrow(/MEMBER_LABELS: "team=a" is no label's key/);
  expect(() => settings('a.b,a-b')).toThrow(/would both be label_a_b/);
  expect(() => settings('', '-1')).toThrow(/MEMBER_LIMIT: must be a number/);
});

test("a token's renewal that nothing has tried is a problem once it is overdue", () => {
  const dueIn = (wait) => ({ problems: {}, renewalDeadline: Date.now() + wait });
  const readings = read(new MemberGauges(settings()), { 'ns.late': dueIn(-1), 'ns.early': dueIn(3_600_000) });
  expect(named(readings)).toEqual(['ns/late TokenNotRenewed']);
});
