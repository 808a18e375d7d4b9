// The hub as it would be once some bundles were applied, and their rollouts had passed all waves.
import {
  BundleContent,
  BundleRevision,
  BundleRollout,
  FleetBundle,
  type Kind,
  type KubeObject,
  type MemberCluster,
} from 'clusterbus';
import { byName, type HubReader, listBundles } from '../member/catalog.js';
import { FINALIZER } from '../member/removal.js';
import { digestOf, isOwnedBy, revisionName, type RolloutRecord } from '../rollout/record.js';
import { beginRevision } from '../rollout/revisions.js';

/** What a user is about to apply. A bundle that replaces a stored one has that one's UID. */
export interface Applied {
  bundles: readonly FleetBundle[];
  contents: readonly BundleContent[];
}

export interface FutureHub {
  reader: HubReader;
  /** All bundles as they would be written, by name. */
  bundles: ReadonlyMap<string, FleetBundle>;
  /** The record of each applied bundle's rollout, now and at its end. */
  records: ReadonlyMap<string, { now: RolloutRecord; atEnd: RolloutRecord }>;
}

/** A failed rollout stays as it is, unless the template is another. */
function recordAtEnd(bundle: FleetBundle, record: RolloutRecord, clusters: readonly MemberCluster[]): RolloutRecord {
  const digest = digestOf(bundle.spec.template);
  const situation = { bundle, record, clusters, stored: new Set([digest]), templateLoads: true, now: Date.now() };
  const next = digest === record.specDigest ? record : beginRevision(situation, { digest });
  return next.failure ? next : { ...next, stable: next.current };
}

/** Nothing that only puts a rollout off applies at its end. */
const unhindered = ({ metadata, spec, ...rest }: FleetBundle): FleetBundle => ({
  ...rest,
  metadata: { ...metadata, finalizers: [FINALIZER] },
  spec: { ...spec, dependsOn: [], rollout: { ...spec.rollout, paused: false } },
});

export async function futureHub(
  hub: HubReader,
  applied: Applied,
  clusters: readonly MemberCluster[],
): Promise<FutureHub> {
  const [stored, rollouts, revisions, contents] = [
    await listBundles(hub),
    byName(await hub.list(BundleRollout)),
    [...(await hub.list(BundleRevision))],
    byName(applied.contents),
  ];
  const records = new Map<string, { now: RolloutRecord; atEnd: RolloutRecord }>();
  for (const bundle of applied.bundles) {
    const { apiVersion, kind, metadata, spec } = bundle;
    const { name, uid } = metadata;
    const rollout = rollouts.get(name);
    const now: RolloutRecord = rollout && isOwnedBy(bundle, rollout) ? rollout.spec : { format: 1 };
    const atEnd = recordAtEnd(bundle, now, clusters);
    records.set(name, { now, atEnd });
    const child = { uid: '', resourceVersion: '', ownerReferences: [{ apiVersion, kind, name, uid }] };
    rollouts.set(name, { apiVersion, kind: BundleRollout.kind, metadata: { ...child, name }, spec: atEnd });
    const digest = digestOf(spec.template);
    revisions.push({
      apiVersion,
      kind: BundleRevision.kind,
      metadata: { ...child, name: revisionName(name, digest) },
      spec: { format: 1, bundle: name, digest, kinds: [], template: spec.template },
    });
  }
  const lists = new Map<string, readonly KubeObject[]>([
    [FleetBundle.kind, [...byName([...stored, ...applied.bundles.map(unhindered)]).values()]],
    [BundleRollout.kind, [...rollouts.values()]],
    [BundleRevision.kind, revisions],
  ]);
  const reader = {
    list: (kind: Kind) => Promise.resolve(lists.get(kind.kind) ?? hub.list(kind)),
    get: async (kind: Kind, name: string) =>
      (kind.kind === BundleContent.kind && contents.get(name)) || hub.get(kind, name),
  } as HubReader;
  return { reader, bundles: byName([...stored, ...applied.bundles]), records };
}
