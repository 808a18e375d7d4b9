// Two bundles that are rolled out in waves, with good and bad revisions of one Deployment each.
import { conditionOf, create, ignoreExpected, isObserved, list, pathOf } from '../hub.js';
import { seeded } from '../random.js';
import { deploymentOf, revisionOf } from '../workloads.js';
import { importMember } from './fleet.js';

/**
 * Each bundle's rollout, with the names of each wave's members, and `soak` in milliseconds. The waves with a limit have
 * the member with the agent, which is never deleted: a wave whose members have all just joined would pass at once.
 */
export const ROLLOUTS = {
  halting: {
    onFailure: 'Halt',
    waves: [
      { name: 'canary', members: ['member-1'] },
      { name: 'rest', members: ['dialled', 'member-2'], maxConcurrent: 1, approval: true },
    ],
  },
  reverting: {
    onFailure: 'Rollback',
    waves: [
      { name: 'canary', members: ['dialled', 'member-2'], maxConcurrent: 1, soak: 2000 },
      { name: 'rest', members: ['member-1'] },
    ],
  },
};

/** What becomes of the Deployment in each wave, for each kind of revision. */
const OUTCOMES = {
  good: ['healthy', 'healthy'],
  failing: ['failing', 'failing'],
  hanging: ['hanging', 'hanging'],
  'failing-late': ['healthy', 'failing'],
};
const KINDS = ['good', 'good', 'good', 'failing', 'failing', 'hanging', 'failing-late', 'failing-late'];
const APPROVE = 'clusterbus.io/approve';

export const isBad = (revision) => !revision.startsWith('good-');
export const newestOf = ({ spec }) => revisionOf(spec.template.manifests[0].object);
export const stagedIn = (bundles) => bundles.filter(({ metadata }) => metadata.name in ROLLOUTS);
export const waveIndexOf = (name, member) => ROLLOUTS[name].waves.findIndex(({ members }) => members.includes(member));

/** Until this is false, each new revision is a bad one, so that even a short run has one stopped in each bundle. */
export const lacksBadRevision = ({ workloads }, name) =>
  !workloads.sightings.some((each) => each.name === name && isBad(each.revision));

const selectorOf = (values) => ({ matchExpressions: [{ key: 'member', operator: 'In', values }] });
const pathOfBundle = (name) => pathOf('fleetbundles', { name });

/** Records a new revision, and gives its template. A member takes `delay` milliseconds to show what becomes of it. */
function newTemplate({ revisions }, name, kind, delay) {
  const revision = `${kind}-${revisions.size + 1}`;
  revisions.set(revision, { name, kind, delay, appliedAt: Date.now() });
  return { manifests: [{ object: deploymentOf(name, revision) }] };
}

function revise(testbed, name, kind, delay) {
  const template = newTemplate(testbed, name, kind, delay);
  testbed.note(`applying ${newestOf({ spec: { template } })} to ${name}`);
  return testbed.hub.patch(pathOfBundle(name), { spec: { template } });
}

/** A wave may be approved before its turn. The token of an earlier revision stays until the next approval. */
function approve({ hub, revisions }, bundle) {
  const token = isObserved(bundle) && bundle.status.waves?.find(({ approval }) => approval)?.approval;
  if (!token || token === bundle.metadata.annotations?.[APPROVE]) return undefined;
  revisions.get(newestOf(bundle)).approvedAt ??= Date.now();
  return hub.patch(pathOfBundle(bundle.metadata.name), { metadata: { annotations: { [APPROVE]: token } } });
}

export async function setUp(testbed) {
  testbed.workloads.run(testbed.lastingMembers, (revision, member) => {
    const { name, kind, delay } = testbed.revisions.get(revision);
    return { outcome: OUTCOMES[kind][waveIndexOf(name, member)], delay };
  });
  for (const [name, { onFailure, waves }] of Object.entries(ROLLOUTS)) {
    const waveSpecs = waves.map(({ members, soak, ...wave }, index) => ({
      ...wave,
      ...(soak && { soak: `${soak}ms` }),
      ...(index < waves.length - 1 && { clusterSelector: selectorOf(members) }),
    }));
    const spec = {
      clusterNamespaces: ['fleet', 'tenant'],
      clusterSelector: selectorOf(waves.flatMap(({ members }) => members)),
      template: newTemplate(testbed, name, 'good', 0),
      rollout: { onFailure, timeout: '10s', waves: waveSpecs },
    };
    await create(testbed.hub, 'fleetbundles', { name }, { spec });
  }
}

export async function tearDown({ hub }) {
  for (const name of Object.keys(ROLLOUTS)) await hub.delete(pathOfBundle(name));
}

/**
 * Whether a rollout has come to an end from which only a new revision leads on. A new revision would also hide a
 * rollout that is stuck, a rollback that never arrives, and a healthy member that stays failed, so it waits for those.
 */
function needsRevision(testbed, bundle) {
  const { name } = bundle.metadata;
  const newest = newestOf(bundle);
  switch (isObserved(bundle) && conditionOf(bundle, 'Ready')?.reason) {
    case 'UnknownRevision':
      return true;
    case 'RolledBack':
      return testbed.lastingMembers.every((member) => testbed.workloads.on(member.name, name) !== newest);
    case 'Halted':
      return isBad(newest) || bundle.status.failed + bundle.status.progressing === 0;
    case 'Unhealthy':
      return isBad(newest);
    case 'Complete':
      return isBad(newest) || (testbed.faultsEndedAt > 0 && lacksBadRevision(testbed, name));
    default:
      return false;
  }
}

export async function operate(testbed) {
  const bundles = stagedIn(await list(testbed.hub, 'fleetbundles'));
  for (const bundle of bundles) {
    const { name } = bundle.metadata;
    const kind = testbed.faultsEndedAt > 0 && lacksBadRevision(testbed, name) ? 'failing' : 'good';
    await (needsRevision(testbed, bundle) ? revise(testbed, name, kind, 0) : approve(testbed, bundle));
  }
  // A wave waits for its members, and a rollback reaches only those that the hub has.
  if (bundles.some((bundle) => conditionOf(bundle, 'Ready')?.status !== 'True'))
    for (const member of testbed.members)
      await importMember(testbed, member, seeded(member.name)).catch(ignoreExpected);
}

const hasEnded = (bundle) => isObserved(bundle) && conditionOf(bundle, 'Reconciling')?.status === 'False';

export const changes = [
  {
    name: 'rollout: revision applied',
    weight: 16,
    async make(testbed, random) {
      const name = random.pick(Object.keys(ROLLOUTS));
      const supersedes = random.chance(0.08);
      if (!supersedes && !hasEnded(await testbed.hub.request('GET', pathOfBundle(name)))) return undefined;
      const kind = lacksBadRevision(testbed, name) ? 'failing' : random.pick(KINDS);
      return revise(testbed, name, kind, random.between(500, 2500));
    },
  },
  {
    name: 'rollout: wave approved',
    weight: 4,
    make: async (testbed) => approve(testbed, await testbed.hub.request('GET', pathOfBundle('halting'))),
  },
];
