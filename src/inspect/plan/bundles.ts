// The plan of FleetBundles: each one's waves, and in each wave the members with equal changes as one group.
import { Secret } from '../../api/core.js';
import type { FleetBundle } from '../../api/fleet-bundle.js';
import { type MemberCluster, SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import { DELIVERABLE_LABEL } from '../../delivery/secrets/source.js';
import { inParallel } from '../../platform/async/parallel.js';
import { groupOf, type KindName } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Manifest } from '../../platform/kube/object.js';
import { digest } from '../../platform/text/json.js';
import { formatName } from '../../platform/text/phrases.js';
import type { BundleOnMember, RolloutForecast, WaveForecast } from '../../runtime/loading/bundle-forecast.js';
import { openBundlePreviewer } from '../previewer.js';
import { changesOf, type MemberChanges, memberChanges } from './bundle-member.js';
import type { BundleInput } from './files.js';
import { diffsOn } from './member-diffs.js';
import { inspectMember, unservedNote } from './member.js';
import type { Planning } from './plan.js';
import type { ClusterPlan } from './propagations.js';

/** Members on which a bundle would do the same. */
export interface MemberGroup extends MemberChanges {
  /** As NAMESPACE/NAME. */
  clusters: string[];
}

export interface BundlePlan extends Pick<RolloutForecast, 'name' | 'revision' | 'isNew'> {
  waves: (WaveForecast & { groups: MemberGroup[] })[];
  /** The members that it would no longer select. */
  leaving: MemberGroup[];
  notes: string[];
}

interface Planned {
  cluster: string;
  outcome: Pick<BundleOnMember, 'bundle' | 'wave'>;
  changes: MemberChanges;
}

/** A bundle as the hub would store it. As with `kubectl apply`, a pause stays unless the file mentions it. */
function asStored({ spec, document }: BundleInput['bundles'][number], stored: FleetBundle[]): FleetBundle {
  const { apiVersion, kind, metadata } = document.manifest;
  const live = stored.find((each) => each.metadata.name === metadata.name);
  const written = (document.manifest.spec as { rollout?: { paused?: boolean } | null }).rollout?.paused;
  return {
    apiVersion,
    kind,
    metadata: live?.metadata ?? {
      name: metadata.name,
      uid: `new-${metadata.name}`,
      resourceVersion: '',
      creationTimestamp: new Date().toISOString(),
    },
    spec: { ...spec, rollout: { ...spec.rollout, paused: written ?? live?.spec.rollout.paused ?? false } },
  };
}

/** The lines around a change may hold what a member has filled in, so only the changed lines count. */
export function grouped(members: Pick<Planned, 'cluster' | 'changes'>[]): MemberGroup[] {
  const groups = new Map<string, MemberGroup>();
  const digests = new Map<string, string>();
  const digestOf = (diff: string): string => {
    if (!digests.has(diff)) digests.set(diff, digest(diff.match(/^[-+].*/gm) ?? []));
    return digests.get(diff) as string;
  };
  for (const { cluster, changes } of members) {
    const key = digest({ ...changes, diffs: changes.diffs?.map((each) => ({ ...each, diff: digestOf(each.diff) })) });
    if (!groups.get(key)?.clusters.push(cluster)) groups.set(key, { clusters: [cluster], ...changes });
  }
  return [...groups.values()].sort((a, b) => b.clusters.length - a.clusters.length);
}

function notesOn(
  { metadata, spec }: FleetBundle,
  { revision, failed, undone, cycle, waves }: RolloutForecast,
): string[] {
  const notes = [
    metadata.deletionTimestamp && 'It is being deleted, so applying it changes nothing.',
    failed &&
      `Revision ${revision} has failed. To try it again, run "clusterbus rollout undo ${metadata.name} --to ${revision}".`,
    undone && `Revision ${revision} is an undo, which lasts until the template is edited.`,
    spec.rollout.paused &&
      `It is paused, so no member is admitted before "clusterbus rollout resume ${metadata.name}".`,
    cycle && `dependsOn has a cycle: ${cycle.join(' → ')}.`,
    waves.every(({ members }) => members === 0) && 'clusterNamespaces and clusterSelector select no member.',
  ];
  return notes.filter((note) => typeof note === 'string');
}

/** It reads no Secret's data. A user who may not list Secrets gets no warning. */
async function missingSecrets(hub: Kube, bundles: FleetBundle[]): Promise<string[]> {
  const wanted = bundles.flatMap(({ metadata, spec }) =>
    spec.template.secrets.map(({ from }) => [metadata.name, from] as const),
  );
  if (wanted.length === 0) return [];
  const scope = {
    namespace: SYSTEM_NAMESPACE,
    selector: { matchLabels: { [DELIVERABLE_LABEL]: 'true' } },
    metadataOnly: true,
  };
  const found = await hub.list(Secret, scope).catch(() => undefined);
  const missing = wanted.filter(([, from]) => found?.every(({ metadata }) => metadata.name !== from));
  return [
    ...new Set(
      missing.map(
        ([bundle, from]) =>
          `FleetBundle ${bundle}: the hub has no Secret ${SYSTEM_NAMESPACE}/${from} with the label ${DELIVERABLE_LABEL}: "true".`,
      ),
    ),
  ];
}

function defines({ kind, spec }: Manifest, wanted: KindName): boolean {
  const { group, names } = (spec ?? {}) as { group?: unknown; names?: { kind?: unknown } };
  return kind === 'CustomResourceDefinition' && group === groupOf(wanted.apiVersion) && names?.kind === wanted.kind;
}

/** `propagated` are the plans of the Propagations that are applied along with the bundles. */
export async function planBundles(
  { bundles, contents }: BundleInput,
  stored: FleetBundle[],
  { hub, bus, settings, members, shown, differ }: Planning,
  propagated: ClusterPlan[],
): Promise<{ bundles: BundlePlan[]; warnings: string[] }> {
  const previewer = await openBundlePreviewer(hub);
  const given = bundles.map((each) => asStored(each, stored));
  const live = members.filter(({ metadata }) => !metadata.deletionTimestamp);
  const forecast = await previewer.preview.forecast(previewer.reader, { bundles: given, contents }, live);

  const planMember = async (cluster: MemberCluster): Promise<Planned[]> => {
    const report = bus && (await previewer.reportOf(bus, cluster).catch(() => undefined));
    const outcomes = await forecast.forMember(cluster, report?.inventory);
    const manifests = outcomes.flatMap(({ objects }) => objects.map(({ object }) => object));
    const name = formatName(cluster.metadata);
    return inspectMember({ hub, settings }, cluster, manifests, async (member) => {
      const facts = {
        cluster,
        entries: report?.entries,
        live: member.objects,
        propagated: propagated.find((each) => formatName(each) === name),
      };
      const planned: Planned[] = [];
      for (const outcome of outcomes) {
        const effects = changesOf(outcome, facts);
        const changes = memberChanges(outcome, effects, facts);
        // A kind whose CRD comes with this plan is expected to be missing.
        const unserved = member.unserved.filter(
          (kind) =>
            outcome.objects.some(({ object }) => object.kind === kind.kind) &&
            !manifests.some((each) => defines(each, kind)),
        );
        changes.notes.unshift(...member.notes, ...unserved.map(unservedNote));
        if (differ)
          changes.diffs = await diffsOn(effects.changes, outcome.deletions, {
            differ,
            fn: previewer.fn,
            kube: member.kube,
            before: outcome.before,
          });
        planned.push({ cluster: name, outcome: { bundle: outcome.bundle, wave: outcome.wave }, changes });
      }
      return planned;
    });
  };
  const concerned = live.filter(
    (cluster) =>
      shown(cluster) &&
      given.some(
        (bundle) =>
          previewer.preview.selectsMember(bundle, cluster) ||
          cluster.status?.bundles?.some(({ uid }) => uid === bundle.metadata.uid),
      ),
  );
  const planned: Planned[][] = [];
  await inParallel(
    [...concerned.entries()],
    async ([index, cluster]) => void (planned[index] = await planMember(cluster)),
  );

  const plans = forecast.rollouts.map((rollout, index): BundlePlan => {
    const { name, revision, isNew, waves } = rollout;
    const groupsIn = (wave: string | undefined): MemberGroup[] =>
      grouped(planned.flat().filter(({ outcome }) => outcome.bundle === name && outcome.wave === wave));
    return {
      name,
      revision,
      isNew,
      waves: waves.map((wave) => ({ ...wave, groups: groupsIn(wave.name) })),
      leaving: groupsIn(undefined),
      notes: notesOn(given[index] as FleetBundle, rollout),
    };
  });
  return { bundles: plans, warnings: await missingSecrets(hub, given) };
}
