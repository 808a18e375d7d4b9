// What a platform engineer types around a bundle: plan, rollout, status, explain and doctor.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { STATUSES } from '../../support/bundle-statuses.js';
import { BUNDLES, configMap, fleetBundle, REVISIONS, useBundles } from '../../support/bundles.js';
import { resultOf } from '../../support/command.js';
import { configMaps, GIZMO, looseCrd, NAMESPACES, propagation } from '../../support/fleet.js';
import { useStack } from '../../support/stack.js';
import { namespace } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const stack = useStack({ propagation: false });
const fleet = useBundles(stack, { dialled: ['dialled'] });

const PLANTED = 'planted-s3cret';
const text = expect.stringContaining;
const cli = (command, env) => stack.cli(command.split(' '), env);
const names = (objects) => objects.map(({ name }) => name);
const printed = (handle, words) => until(() => expect(handle.logs).toContain(words));

async function plan(objects, flags = '', env = {}) {
  const file = join(stack.dir, 'plan.yaml');
  await writeFile(file, objects.map((object) => stringify(object)).join('---\n'));
  const result = await stack.cli(['plan', '-f', file, ...flags.split(' ').filter(Boolean)], env);
  expect(result).toMatchObject({ code: 0, stderr: '' });
  return result.stdout;
}
const groupsOf = (json) => JSON.parse(json).bundles.flatMap(({ waves }) => waves.flatMap(({ groups }) => groups));

const waves = [{ name: 'canary', clusterSelector: { matchLabels: { name: 'pushed' } } }, { name: 'rest' }];
const rules = [{ target: { kind: 'ConfigMap', name: 'site' }, failed: "self.data.level == 'bad'" }];
const gizmo = { ...GIZMO, metadata: { name: 'one', namespace: 'shop' }, spec: { size: 1 } };
const objectsAt = (level, ...more) => [looseCrd('Gizmo'), gizmo, configMap('shop', 'site', { level }), ...more];
const spec = { rules, secrets: [{ from: 'tls', namespace: 'shop', name: 'tls' }], rollout: { waves } };

describe('plan', () => {
  test('shows the install of an unpacked bundle with a CRD and its object, beside a Propagation', async () => {
    await writeFile(
      join(stack.dir, 'gizmos.yaml'),
      [looseCrd('Gizmo'), gizmo].map((each) => stringify(each)).join('---\n'),
    );
    const bundle = fleetBundle('shop', [], { manifests: [{ file: 'gizmos.yaml' }], secrets: spec.secrets });
    const output = await plan([bundle, propagation('none', { clusterNamespaces: ['nowhere'] })], '--diff');
    expect(output).toContain('FleetBundle shop: a new revision, 1\n  Wave all: 2 members\n');
    expect(output).toContain('default/pushed: 4 to create, 0 to change, 0 to delete, 0 unchanged\n');
    expect(output).toMatch(/\+ create Gizmo shop\/one\n.*\+ {2}size: 1\n/s);
    expect(output).toContain('the hub has no Secret clusterbus-system/tls');
    expect(output).not.toContain('does not serve');
    expect(await fleet.get('shop')).toBeUndefined();
  });

  test('shows what then happens, with diffs against the live object or the revision, and writes nothing', async () => {
    const metadata = { name: 'tls', labels: { 'clusterbus.io/deliverable': 'true' } };
    await stack.hub.post(`${NAMESPACES}/clusterbus-system/secrets`, { metadata, stringData: { key: PLANTED } });
    const first = objectsAt('one', configMap('shop', 'old'));
    await fleet.apply('shop', first, spec);
    await fleet.ready('shop');
    await until(async () => {
      const same = await plan([fleetBundle('shop', first, spec)], '-o json');
      expect(JSON.parse(same).bundles).toMatchObject([{ revision: 1, isNew: false }]);
      expect(groupsOf(same)).toMatchObject(Array(2).fill({ create: [], change: [], delete: [], unchanged: 6 }));
    });

    const [pushed] = fleet.members;
    await pushed.api.patch(configMaps('shop', 'site'), { data: { local: 'theirs' } });
    const versions = async () =>
      [await pushed.api.get(configMaps('shop', 'site')), ...(await stack.hub.get(REVISIONS)).items].map(
        (each) => each.metadata.resourceVersion,
      );
    const before = await versions();
    const next = { ...spec, secrets: [{ from: 'tls', namespace: 'shop', name: 'renamed' }] };
    const edited = fleetBundle('shop', objectsAt('two'), next);
    const json = await plan([edited], '--diff -o json');
    const groups = groupsOf(json);
    for (const group of groups)
      expect([group.create, group.change, group.delete].map(names).map((each) => each.sort())).toEqual([
        ['renamed'],
        ['site'],
        ['old', 'tls'],
      ]);
    expect(groups.map(({ diffs }) => diffs.find(({ name }) => name === 'site'))).toMatchObject([
      { against: 'live', diff: text('\n-  level: one\n+  level: two\n   local: theirs\n') },
      { against: 'revision', diff: text('\n-  level: one\n+  level: two\n') },
    ]);
    const shown = json + (await plan([edited], '--diff'));
    for (const form of [PLANTED, btoa(PLANTED)]) expect(shown).not.toContain(form);
    expect(shown).toContain("- delete Secret shop/tls\n          A Secret's content is never shown.");
    expect(await versions()).toEqual(before);

    await fleet.apply('shop', objectsAt('two'), next);
    await fleet.ready('shop');
    await fleet.holds('shop', ['site']);
  });

  test('names failures, conflicts, dependencies and holds, also without the bus', async () => {
    await fleet.members[0].api.post(configMaps('shop'), { metadata: { name: 'theirs' } });
    const patch = [{ op: 'add', path: '/data/zone', expression: 'cluster.labels.zone' }];
    const onlyDialled = { matchLabels: { name: 'dialled' } };
    const rival = fleetBundle('rival', [configMap('shop', 'site'), configMap('shop', 'theirs')], {
      dependsOn: ['cni'],
      rules: [{ target: { kind: 'ConfigMap' }, clusterSelector: onlyDialled, patch }],
    });
    const groups = groupsOf(await plan([rival], '-o json'));
    expect(groups).toMatchObject([
      { clusters: ['default/dialled'], failure: text('zone'), create: [] },
      {
        clusters: ['default/pushed'],
        conflicts: ['ConfigMap shop/site belongs to the FleetBundle shop', text("shop/theirs is the member's own")],
        waits: text('cni, which does not exist'),
      },
    ]);

    const bus = await stack.busProxy();
    bus.cut();
    const emptied = await plan([fleetBundle('shop', [])], '--cluster default/dialled', bus.env);
    expect(emptied).toContain(
      'default/dialled, at revision 2: 0 to create, 0 to change, 3 to delete, 0 unchanged (by the hub alone)',
    );
    expect(emptied).toMatch(/= orphan CustomResourceDefinition gizmos.*would be held, because/s);
    expect(emptied).not.toContain('pushed');
  });

  test("shows a Propagation's diff", async () => {
    await stack.hub.post(NAMESPACES, namespace('team', { labels: { case: 'team' } }));
    await fleet.members[0].api.post(NAMESPACES, namespace('team'));
    const adopting = propagation('team', { namespaceSelector: { matchLabels: { case: 'team' } }, adopt: true });
    const output = await plan([adopting], '--diff --cluster default/pushed');
    expect(output).toMatch(/~ adopt {2}Namespace team\n +Against the live object:\n.*\+ +case: team\n/s);
  });
});

describe('rollout', () => {
  const gated = { rules, rollout: { waves: [waves[0], { name: 'rest', approval: true }], onFailure: 'Rollback' } };
  const apply = (level) => fleet.apply('agent', [configMap('agent', 'site', { level })], gated);
  const commandIn = (handle) => /run: clusterbus (.*)/.exec(handle.stdout)[1];

  test('status follows through an approval, by the command that it prints', async () => {
    await apply('one');
    const following = stack.role(['rollout', 'status', 'fleetbundle/agent']);
    await printed(following, 'To go on');
    expect(await cli(commandIn(following))).toMatchObject({ code: 0, stdout: text('is approved') });
    expect(await resultOf(following)).toMatchObject({ code: 0, stdout: text('Wave rest: passed, 1 of 1 healthy') });
    expect(await cli('status --wait')).toMatchObject({ code: 0, stdout: text('2 members confirmed') });

    await apply('two');
    expect(await cli(commandIn(following))).toMatchObject({ code: 1, stderr: text('is 2, not 1') });
    expect((await fleet.entry('dialled', 'agent')).revision).toBe(1);
  });

  test('a revision that is rolled back fails every command that judges, and an undo ends that', async () => {
    await apply('bad');
    const followed = await cli('rollout status agent -o json');
    const last = JSON.parse(followed.stdout.trim().split('\n').at(-1));
    expect([followed.code, last]).toMatchObject([1, { state: 'failed', reason: 'RolledBack', status: { healthy: 2 } }]);
    const [wait, doctor, explained] = await Promise.all(
      ['status --wait', 'doctor', 'explain fleetbundle/agent'].map((each) => cli(each)),
    );
    expect(wait).toMatchObject({ code: 1, stdout: expect.stringMatching(/agent +failing +RolledBack/) });
    expect(doctor).toMatchObject({ code: 1, stdout: expect.stringMatching(/failed +bundles +agent: Revision 3/) });
    expect(explained.stdout).toMatch(
      /Rollout\n +revision +3 is the newest, and 1 is stable\n.*\n +wave canary +failed/,
    );

    await cli('rollout pause agent');
    expect(await cli('rollout undo agent')).toMatchObject({
      code: 0,
      stdout: text('4 of agent has the template of revision 1'),
    });
    expect(await cli('rollout status agent --watch=false')).toMatchObject({
      code: 1,
      stdout: text('clusterbus rollout resume agent'),
    });
    await cli('rollout resume agent');
    await cli('rollout approve agent --wave rest');
    expect(await cli('rollout status agent')).toMatchObject({ code: 0, stdout: text('agent, revision 4') });
    expect((await cli('rollout history agent')).stdout).toMatch(
      /^3 .*RolledBack .*\n4 .*Complete +Stable. Undo to revision 1./m,
    );
  });

  test('with no function running, status says so, and takes no earlier success for that of an undo', async () => {
    await fleet.roles.worker.stop();
    await stack.hub.patch(`${BUNDLES}/agent`, { metadata: { annotations: { 'clusterbus.io/undo': '2/4' } } });
    const [now, fleetStatus] = await Promise.all([cli('rollout status agent --watch=false'), cli('status')]);
    expect(now).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/undo to revision 2.*No worker runs the function/s),
    });
    expect(fleetStatus.stdout).toMatch(/shop +unknown .*No worker runs the function/);
    expect(await cli('rollout status shop')).toMatchObject({ code: 0, stdout: text('unknown now. No worker runs') });
    expect(await cli('rollout status agent --timeout 5s')).toMatchObject({
      code: 1,
      stderr: text('did not end within 5s'),
    });
  });

  test('status survives a broken watch, and ends when the bundle is deleted', async () => {
    const setStatus = (name, status) =>
      stack.hub.patch(`${BUNDLES}/${name}/status`, { status: { ...status, observedGeneration: 1 } });
    const hub = await stack.hubProxy();
    const [kept, deleted] = await Promise.all(
      ['kept', 'deleted'].map(async (name) => {
        await fleet.apply(name, []);
        await setStatus(name, STATUSES.progressing);
        const following = stack.role(['rollout', 'status', name], hub.env);
        await printed(following, 'Wave canary');
        return following;
      }),
    );
    hub.cut();
    await Promise.all([kept, deleted].map((each) => printed(each, 'The hub cannot be read')));
    await setStatus('kept', STATUSES.complete);
    await fleet.delete('deleted');
    await fleet.apply('deleted', []);
    await setStatus('deleted', STATUSES.complete);
    hub.restore();
    expect(await kept.exited).toBe(0);
    expect(await resultOf(deleted)).toMatchObject({ code: 1, stderr: text('It has been deleted') });
  });
});
