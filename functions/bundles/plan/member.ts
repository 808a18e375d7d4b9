// What applying bundles would do on one member. It is the plan of a run, made on the hub as it would be.
import type {
  DeliveryRules,
  FleetBundle,
  Inventory,
  InventoryItem,
  Manifest,
  MemberCluster,
  Reference,
} from 'clusterbus';
import { type Catalog, readCatalog } from '../member/catalog.js';
import { whyWaiting } from '../member/dependencies.js';
import { entryOf } from '../member/entries.js';
import { type Holding, type Holdings, holdingsOf, objectsOf, type Revision } from '../member/holdings.js';
import { judgeDeletions, type Plan, planOf } from '../member/plan.js';
import { itemsOf, RELEASE } from '../member/verdict.js';
import type { RenderedObject } from '../render/index.js';
import { identityOf, kindIdOf } from '../render/kinds.js';
import { waveOf } from '../rollout/policy.js';
import { selectsMember } from '../rollout/target.js';
import type { FutureHub } from './future-hub.js';

/** See `BundleOnMember` in src/runtime/loading/bundle-preview.ts. */
export interface BundleOnMember {
  bundle: string;
  wave?: string;
  from?: number;
  objects: {
    object: Manifest;
    adopt: boolean;
    rules: Pick<DeliveryRules, 'keep' | 'secret'> & { recreate?: boolean };
    implied?: true;
    holder?: InventoryItem['origin'];
  }[];
  before?: readonly Pick<RenderedObject, 'object' | 'rules'>[];
  deletions: Reference[];
  held?: string;
  orphans: Reference[];
  conflicts: string[];
  failure?: string;
  waits?: string;
}

/** A member that is away gets the same on its return. A token that it has now releases nothing that is planned. */
function whenAvailable({ metadata, spec, status, ...rest }: MemberCluster): MemberCluster {
  const ready = { type: 'Ready', status: 'True', reason: '', message: '', lastTransitionTime: '' } as const;
  return {
    ...rest,
    metadata: {
      ...metadata,
      annotations: Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(([key]) => key !== RELEASE)),
    },
    spec: { ...spec, paused: false },
    status: { ...status, conditions: [ready] },
  };
}

function revisionInStatus(cluster: MemberCluster, bundle: FleetBundle): Revision | undefined {
  const entry = entryOf(cluster, bundle);
  const { revision, digest } = entry?.staysAt ?? entry ?? {};
  return revision && digest ? { revision, digest } : undefined;
}

/** For a member without an inventory report: it is taken to have all of the revisions that its status names. */
async function assumedHoldings(cluster: MemberCluster, catalog: Catalog): Promise<Holdings> {
  const objects = new Map<string, Holding>();
  for (const bundle of catalog.bundles.values()) {
    const own = revisionInStatus(cluster, bundle);
    const rendered = own && (await catalog.render(bundle, own));
    for (const { object, stage } of rendered && 'objects' in rendered ? rendered.objects : []) {
      const { apiVersion, kind, metadata } = object;
      const item: InventoryItem = {
        apiVersion,
        kind,
        metadata,
        id: identityOf(object),
        origin: 'created',
        inherited: false,
      };
      const note = { v: 1, bundle: bundle.metadata.name, uid: bundle.metadata.uid, stage } as const;
      // Of two bundles that want an object, the one that is in no conflict has it.
      if (!objects.has(item.id) || entryOf(cluster, bundle)?.phase !== 'Conflict') objects.set(item.id, { item, note });
    }
  }
  const inventory = { objects: [...objects.values()].map(({ item }) => item), deletions: 0 };
  return { inventory, objects, markers: new Map() };
}

async function outcomeOf(bundle: FleetBundle, plan: Plan, future: FutureHub): Promise<BundleOnMember | undefined> {
  const { cluster, catalog, holdings, claims } = plan;
  const { name } = bundle.metadata;
  const course = plan.courses.find((each) => each.bundle.metadata.name === name);
  const held = objectsOf(holdings, name);
  if (!course && !entryOf(cluster, bundle)) return undefined;

  const own = course?.own ?? holdings.markers.get(name)?.installed ?? revisionInStatus(cluster, bundle);
  const before = own && (await catalog.render(bundle, own));
  const conflicts = claims.conflicts.get(name) ?? [];
  const isHealthy = (each: Plan['courses'][number]): boolean => each === course;
  const verdict = judgeDeletions(plan, isHealthy).find((each) => each.bundle.metadata.name === name);
  const deletions = verdict && verdict.action !== 'none' ? itemsOf(verdict) : [];
  const holders = new Map(holdings.inventory.objects.map((item) => [identityOf(item), item.origin]));
  const isComing = (dependency: FleetBundle): boolean =>
    !future.records.has(dependency.metadata.name) && entryOf(cluster, dependency)?.phase === 'Healthy';
  const { obstacle, sending, target } = course ?? {};

  const objects = (obstacle ? [] : (sending?.rendered.objects ?? [])).flatMap(({ object, rules, implied }) => {
    const grant = claims.grants.get(identityOf(object));
    const isShared = kindIdOf(object) === 'Namespace';
    if (!grant || (grant.course !== course && !isShared)) return [];
    const holder = holders.get(identityOf(object));
    return { object: grant.part.object, adopt: bundle.spec.adopt && !implied, rules, implied, holder };
  });
  const previous = new Set(before && 'objects' in before ? before.objects.map(({ object }) => identityOf(object)) : []);
  const isOrphaned = ({ item }: Holding): boolean =>
    previous.has(identityOf(item)) && !claims.wanted.has(identityOf(item)) && !deletions.includes(item);
  return {
    bundle: name,
    wave: selectsMember(bundle, cluster) ? waveOf(bundle, cluster).name : undefined,
    from: own?.revision,
    objects,
    before: before && 'objects' in before ? before.objects : undefined,
    deletions,
    held: verdict?.action === 'hold' ? verdict.cause : undefined,
    orphans: obstacle ? [] : held.filter(isOrphaned).map(({ item }) => item),
    conflicts,
    failure: obstacle?.cause === 'Unrenderable' ? obstacle.problem : undefined,
    waits:
      target && own?.digest !== target.digest
        ? whyWaiting(bundle, { bundles: future.bundles, cluster }, isComing)
        : undefined,
  };
}

export async function forMember(
  future: FutureHub,
  member: MemberCluster,
  inventory: Inventory | undefined,
): Promise<BundleOnMember[]> {
  const cluster = whenAvailable(member);
  const catalog = await readCatalog(future.reader, cluster);
  const holdings = inventory ? holdingsOf(inventory) : await assumedHoldings(cluster, catalog);
  const plan = await planOf({ cluster, catalog, holdings, memory: {} });
  const applied = [...future.bundles.values()].filter(({ metadata }) => future.records.has(metadata.name));
  const outcomes = await Promise.all(applied.map((bundle) => outcomeOf(bundle, plan, future)));
  return outcomes.filter((outcome) => outcome !== undefined);
}
