import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { recordSubject } from '../../../../dist/src/model/record.js';
import { toNameTokens } from '../../../../dist/src/model/subjects.js';
import { cleanEnv, CLI, launch, resultOf } from '../../../support/command.js';
import {
  afterQuarantine,
  CONFIG_MAPS,
  configMaps,
  NAMESPACES,
  PROPAGATIONS,
  soon,
  useFleet,
} from '../../../support/fleet.js';
import { useStack } from '../../../support/stack.js';
import { conditionOf, MEMBERS } from '../../../support/tasks.js';

const stack = useStack({ propagation: false, env: { CLUSTERBUS_LEASE: '3s' } });
const fleet = useFleet(stack);

const DELETE = { onRemoval: 'Delete' };
const IN_PROD = { clusterSelector: { matchLabels: { env: 'prod' } } };

const text = expect.stringContaining;
const stored = (name) => stack.hub.get(`${PROPAGATIONS}/${name}`);
const drop = (name) => stack.hub.delete(`${PROPAGATIONS}/${name}`);
const isGone = (name) => soon(async () => !(await stored(name)));
const reports = (name, type, fields) =>
  soon(async () =>
    expect((await stored(name)).status.conditions.find((each) => each.type === type)).toMatchObject(fields),
  );
const patchMembers = (patch) => fleet.each(({ name }) => stack.hub.patch(`${MEMBERS}/${name}`, patch));
const relabel = (env) => patchMembers({ metadata: { labels: { env } } });
const isActive = async ({ api }, name) => (await api.get(`${NAMESPACES}/${name}`))?.status.phase === 'Active';
const haveNamespace = (name, wanted = true) =>
  fleet.each((each) => soon(async () => (await isActive(each, name)) === wanted));

/** Creates a namespace with ConfigMaps, and a Propagation of the same name, and waits until they have arrived. */
async function deliver(home, names, spec) {
  await fleet.add(home, ...names);
  await fleet.propagate(home, home, spec);
  await fleet.holds(home, names);
}

async function plan(name, spec, flags = []) {
  const file = join(stack.dir, 'plan.yaml');
  await writeFile(
    file,
    `apiVersion: clusterbus.io/v1alpha1\nkind: Propagation\nmetadata: { name: ${name} }\nspec:\n${spec}`,
  );
  return (await stack.cli(['plan', '-f', file, ...flags])).stdout;
}

test('an app is deleted with its Propagation, in either order, and what another selects is handed over', async () => {
  await Promise.all([
    deliver('app-first', ['a', 'b'], DELETE),
    deliver('app-last', ['a', 'b'], { ...DELETE, prune: 'All' }),
    deliver('renamed', ['a'], { ...DELETE, prune: 'All' }),
    deliver('orphaned', ['a'], { prune: 'All' }),
  ]);
  expect((await stored('app-first')).metadata.finalizers).toEqual(['clusterbus.io/fan-out-status']);
  expect((await stored('orphaned')).metadata.finalizers).toBeUndefined();
  const uids = () => fleet.each(async ({ api }) => (await api.get(configMaps('renamed', 'a'))).metadata.uid);
  const before = await uids();

  await stack.hub.delete(`${NAMESPACES}/app-first`);
  await fleet.propagate('successor', 'renamed', { prune: 'Resources' });
  const names = ['app-first', 'app-last', 'renamed', 'orphaned'];
  await Promise.all(names.map(drop));
  await stack.hub.delete(`${NAMESPACES}/app-last`);
  await Promise.all(names.map(isGone));
  await fleet.holds('app-first', []);
  await haveNamespace('app-first');
  await haveNamespace('app-last', false);
  await fleet.holds('orphaned', ['a']);
  expect(await uids()).toEqual(before);

  await fleet.remove('renamed', 'a');
  await fleet.holds('renamed', []);
  await drop('successor');
});

test('a relabelled member loses the objects, also where onRemoval was turned on after they were sent', async () => {
  await relabel('prod');
  await Promise.all([deliver('late', ['a'], IN_PROD), deliver('off', ['a'], { ...IN_PROD, ...DELETE })]);
  await fleet.propagate('late', 'late', { ...IN_PROD, ...DELETE });
  await fleet.propagate('off', 'off', IN_PROD);
  await Promise.all(['late', 'off'].map(fleet.synced));
  expect((await stored('off')).metadata.finalizers).toBeUndefined();

  await relabel('staging');
  await fleet.holds('late', []);
  await fleet.each(({ name }) => soon(async () => !(await stack.hub.get(`${MEMBERS}/${name}`)).status.removals));
  await fleet.is('Synced', { status: 'True', reason: 'NotSelected' });
  await fleet.holds('off', ['a']);
  await Promise.all(['late', 'off'].map(drop));
  await isGone('late');
});

describe('an edit of the selector', () => {
  const typo = { ...DELETE, clusterSelector: { matchLabels: { env: 'prdo' } } };

  test('is planned, is held, and names the command', async () => {
    await relabel('prod');
    await Promise.all([
      deliver('one', ['a', 'b'], { ...IN_PROD, ...DELETE }),
      deliver('two', ['c'], { ...IN_PROD, ...DELETE }),
    ]);
    await Promise.all(['one', 'two'].map(fleet.synced));
    const planned = await plan('one', `  ${JSON.stringify({ ...(await stored('one')).spec, ...typo })}`);
    expect(planned).toContain('  - delete ConfigMap one/b\n  The deletions would be held');
    expect(planned).toContain('Warning: Propagation one: It selects no member');

    for (const name of ['one', 'two']) await fleet.propagate(name, name, typo);
    await fleet.held('PropagationEdited', 3);
    await reports('one', 'DeletionsHeld', { status: 'True', message: text('run "clusterbus release"') });
    await reports('one', 'Removing', { status: 'True', reason: 'Deselected', message: text('clusterbus release one') });
  });

  test('is not released without a yes', async () => {
    const env = { ...cleanEnv(), ...stack.env };
    const [piped, dry, unknown, declined] = await Promise.all([
      stack.cli(['release'], {}, { input: 'y\n' }),
      stack.cli(['release', '--dry-run', '--yes']),
      stack.cli(['release', 'three', '--yes']),
      resultOf(
        launch('script', ['-qec', `"${process.execPath}" "${CLI}" release`, '/dev/null'], { env, input: 'n\n' }),
      ),
    ]);
    expect(piped).toMatchObject({ code: 2, stderr: text('add --yes to release 6 deletions on 2 members') });
    expect(dry.stdout).toBe(
      [
        '3 deletions held on each of 2 members, because the Propagation one and two was edited or made anew:',
        '  on default/dialled, default/pushed',
        '  - delete ConfigMap one/a',
        '  - delete ConfigMap one/b',
        '  - delete ConfigMap two/c',
        '',
        'This would release 6 deletions on 2 members. Nothing was changed.\n',
      ].join('\n'),
    );
    expect(unknown).toMatchObject({ code: 1, stderr: text('there is no Propagation named "three"') });
    expect(declined).toMatchObject({ code: 1, stdout: text('Release 6 deletions on 2 members? [y/N]') });
    await fleet.held('PropagationEdited', 3);
  });

  test("is released for one Propagation, while the other's stays held until it is undone", async () => {
    const { code, stdout } = await stack.cli(['release', 'one', '--yes']);
    expect([code, stdout]).toEqual([0, text('Released and deleted on 2 members.')]);
    expect(stdout).not.toContain('two/c');
    await fleet.holds('one', []);
    await fleet.held('PropagationEdited', 1);
    await fleet.propagate('two', 'two', { ...IN_PROD, ...DELETE });
    await fleet.is('DeletionsHeld', { reason: 'NothingHeld' });
    await fleet.holds('two', ['c']);
    await drop('one');
  });
});

test('G9: a deletion waits for a paused and an offline member, says so, and outlasts the bus', async () => {
  await isGone('one');
  await stack.hub.patch(`${MEMBERS}/pushed`, { spec: { paused: true } });
  await fleet.roles.agent.stop();
  await fleet.add('abandoned', 'a');
  await fleet.propagate('abandoned', 'abandoned', DELETE);
  await soon(async () => (await stored('abandoned')).metadata.finalizers);
  // A member that is still Ready, and has none of a Propagation's objects, is not waited for.
  await soon(async () => (await conditionOf(stack, 'dialled', 'Ready')).status === 'False');
  await Promise.all(['two', 'abandoned'].map(drop));
  const waits = /^On default\/dialled and 1 other member.*not Ready.*clusterbus.io\/abandon=true/;
  for (const name of ['two', 'abandoned'])
    await reports(name, 'Synced', { status: 'False', reason: 'Deleting', message: expect.stringMatching(waits) });
  await soon(async () => {
    const { removals } = (await stack.hub.get(`${MEMBERS}/pushed`)).status;
    expect(removals).toContainEqual(expect.objectContaining({ propagation: 'two', message: 'the member is paused' }));
  });

  await stack.hub.patch(`${PROPAGATIONS}/abandoned`, {
    metadata: { annotations: { 'clusterbus.io/abandon': 'true' } },
  });
  await isGone('abandoned');
  const { items } = await stack.hub.get(`${NAMESPACES}/default/events`);
  expect(items).toContainEqual(expect.objectContaining({ reason: 'Abandoned', message: text('default/dialled') }));

  await fleet.stopExecutors();
  await stack.emptyBus();
  await fleet.startExecutors();
  const copies = () => fleet.each(async ({ api }) => (await api.get(configMaps('two', 'c'))) !== undefined);
  await afterQuarantine(async () => (await copies()).includes(false));
  await reports('two', 'Removing', {
    message: text('On default/pushed. Deletions are not done yet: the member is paused'),
  });
  expect(await copies()).toEqual([true, false]);
  await stack.hub.patch(`${MEMBERS}/pushed`, { spec: { paused: false } });
  await afterQuarantine(async () => !(await stored('two')));
  expect(await copies()).toEqual([false, false]);
}, 150_000);

test('a blocked deletion is reported with its cause, in status and in a plan, until the cause goes', async () => {
  await Promise.all(['guarded', 'adopting'].map((home) => deliver(home, ['a'], { prune: 'All', adopt: true })));
  await fleet.propagate('guard', 'guarded', { resources: [] });
  await fleet.each(({ api }) => api.post(configMaps('adopting'), { metadata: { name: 'theirs' } }));
  await fleet.add('adopting', 'theirs');
  await fleet.each(({ api }) => soon(async () => (await api.get(configMaps('adopting', 'theirs'))).data));
  await fleet.synced('guard');
  for (const home of ['guarded', 'adopting']) await stack.hub.delete(`${NAMESPACES}/${home}`);

  const guarded = 'Namespace guarded: the Propagation guard selected it too, and does not prune it';
  const adopting = 'Namespace adopting: it holds ConfigMap adopting/theirs, which was adopted';
  await fleet.is('DeletionsBlocked', { status: 'True', message: expect.stringMatching(`${adopting}.*${guarded}`) });
  await fleet.is('Synced', { status: 'True', message: text('see DeletionsBlocked') });
  await reports('guarded', 'DeletionsBlocked', { status: 'True', message: text(`1 deletion blocked. ${guarded}`) });
  expect(await plan('guarded', `  ${JSON.stringify((await stored('guarded')).spec)}`)).toContain(
    `  ! keep   ${guarded}\n`,
  );

  await fleet.each(({ api }) => api.delete(configMaps('adopting', 'theirs')));
  await haveNamespace('adopting', false);
  await reports('adopting', 'DeletionsBlocked', { status: 'False' });
  await Promise.all(['guard', 'guarded', 'adopting'].map(drop));
  await fleet.is('DeletionsBlocked', { status: 'False', reason: 'NothingBlocked' });
});

test('a Propagation says what it selects in vain, and stops when that appears', async () => {
  const system = { matchLabels: { 'kubernetes.io/metadata.name': 'kube-system' } };
  await fleet.propagate('system', '', { namespaceSelector: system });
  await fleet.propagate('nobody', 'orphaned', { clusterNamespaces: ['elsewhere'] });
  const rules = [{ target: { kind: 'ConfigMap', name: 'b' }, recreate: true }];
  await fleet.propagate('early', 'early', { resources: [CONFIG_MAPS], rules });
  const nothing = (message) => ({ status: 'True', reason: 'NothingSelected', message: `Nothing is sent. ${message}` });
  await reports(
    'system',
    'Synced',
    nothing('namespaceSelector matches only namespaces that are never sent: kube-system.'),
  );
  await reports('nobody', 'Synced', nothing('It selects no member: there is no MemberCluster in elsewhere.'));
  await reports('early', 'Matched', { status: 'False', reason: 'NoNamespace' });
  await fleet.add('early');
  await reports('early', 'Matched', {
    reason: 'NoObject',
    message: expect.stringMatching(/^resources\[0].*rules\[0]/),
  });
  await fleet.add('early', 'b');
  await reports('early', 'Matched', { status: 'True' });

  // From here on, no other namespace can cause a run.
  const { streams } = await stack.nats.jetstreamManager();
  const subject = recordSubject({ fn: 'fan-out-status', routeKey: 'on', nameTokens: toNameTokens({ name: 'early' }) });
  await soon(async () => {
    const { dependencies } = (await streams.getMessage('CLUSTERBUS_STATE', { last_by_subj: subject })).json();
    const read = dependencies.filter(({ kind }) => ['Namespace', 'ConfigMap'].includes(kind));
    expect(read.map(({ name, namespace }) => name ?? namespace)).toEqual(['early', 'early']);
  });
  await fleet.remove('early', 'b');
  await reports('early', 'Synced', { reason: 'Synced', message: text('resources[0] matches no ConfigMap') });

  const { warnings } = JSON.parse(
    await plan('new', '  namespaceSelector:\n    matchLabels:\n      tier:\n', ['-o', 'json']),
  );
  expect(warnings).toEqual([
    expect.stringMatching(/matchLabels.tier has no value.*namespaceSelector selects everything/),
  ]);
});

test('deleting a MemberCluster deletes nothing, and a Propagation does not wait for it', async () => {
  await deliver('left', ['a'], DELETE);
  await fleet.synced('left');
  await fleet.each(({ name }) => stack.hub.delete(`${MEMBERS}/${name}`));
  await drop('left');
  await isGone('left');
  await fleet.holds('left', ['a']);
});
