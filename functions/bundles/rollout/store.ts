// Reads and writes a bundle's children on the hub: its BundleRollout and its BundleRevisions.
import {
  ApiError,
  BundleContent,
  BundleRevision,
  BundleRollout,
  type Context,
  type FleetBundle,
  type KubeObject,
  MemberCluster,
} from 'clusterbus';
import { entryOf } from '../member/entries.js';
import { loadTemplate, TemplateError } from '../render/index.js';
import { isObject } from '../render/json.js';
import { digestOf, isOwnedBy, revisionName, type RolloutRecord } from './record.js';

type BundleContext = Context<FleetBundle>;

/** It was orphaned, or restored by a tool that drops owner references. */
const isOwnerless = ({ metadata }: KubeObject): boolean => !metadata.ownerReferences?.length;

/** The bundle's BundleRollout, which is created empty if need be. `undefined` if it is being replaced. */
export async function openRollout(bundle: FleetBundle, ctx: BundleContext): Promise<BundleRollout | undefined> {
  const { name } = bundle.metadata;
  const found = await ctx.get(BundleRollout, name);
  if (found && isOwnedBy(bundle, found)) {
    ctx.keep(BundleRollout, name);
    return found;
  }
  if (found && !isOwnerless(found)) {
    await ctx.delete(found);
    return undefined;
  }
  const { apiVersion, kind } = BundleRollout;
  await ctx.apply({ apiVersion, kind, metadata: { name }, spec: { format: 1 } });
  return ctx.get(BundleRollout, name);
}

/** An admission cannot be taken back, so the list must not be older than the record, which is read first. */
export const listMembers = (ctx: BundleContext): Promise<readonly MemberCluster[]> =>
  ctx.list(MemberCluster, { namespace: '*', shared: true, fresh: true });

/** The merge patch from one value to another. */
function patchBetween(before: unknown, after: unknown): unknown {
  if (!isObject(before) || !isObject(after)) return after ?? null;
  const keys = Object.keys({ ...before, ...after });
  return Object.fromEntries(keys.map((key) => [key, patchBetween(before[key], after[key])]));
}

/** Stores a decision by compare-and-swap. Returns false if the BundleRollout has changed since it was read. */
export async function storeRecord(rollout: BundleRollout, record: RolloutRecord, ctx: BundleContext): Promise<boolean> {
  const { resourceVersion } = rollout.metadata;
  return unlessChanged(ctx.patch(rollout, { metadata: { resourceVersion }, spec: patchBetween(rollout.spec, record) }));
}

/** Whether a write with a resource version has succeeded. */
export async function unlessChanged(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (error instanceof ApiError && error.code === 409) return false;
    throw error;
  }
}

function applyRevision(spec: BundleRevision['spec'], ctx: BundleContext): Promise<unknown> {
  const { apiVersion, kind } = BundleRevision;
  return ctx.apply({ apiVersion, kind, metadata: { name: revisionName(spec.bundle, spec.digest) }, spec });
}

/** The digests of the bundle's BundleRevisions. */
export async function storedDigests(bundle: FleetBundle, ctx: BundleContext): Promise<Set<string>> {
  const all = await ctx.list(BundleRevision, { shared: true });
  const named = all.filter(({ spec }) => spec.bundle === bundle.metadata.name);
  const ownerless = named.filter(isOwnerless);
  for (const { spec } of ownerless) await applyRevision(spec, ctx);
  return new Set([...ownerless, ...named.filter((each) => isOwnedBy(bundle, each))].map(({ spec }) => spec.digest));
}

/** Copies the bundle's template to a BundleRevision, or returns what is wrong with it. */
export async function storeTemplate(bundle: FleetBundle, ctx: BundleContext): Promise<TemplateError | undefined> {
  const { template } = bundle.spec;
  try {
    const { kinds } = await loadTemplate(template, (name) => ctx.get(BundleContent, name));
    await applyRevision(
      { format: 1, bundle: bundle.metadata.name, digest: digestOf(template), kinds: [...kinds], template },
      ctx,
    );
    return undefined;
  } catch (error) {
    if (error instanceof TemplateError) return error;
    throw error;
  }
}

/** The digests that the history or a member needs. The BundleRevisions of all others are pruned. */
export function neededDigests(
  bundle: FleetBundle,
  { stable, history = [] }: RolloutRecord,
  clusters: readonly MemberCluster[],
): Set<string> {
  const onMembers = clusters.map((cluster) => entryOf(cluster, bundle)).flatMap((entry) => [entry, entry?.staysAt]);
  return new Set([stable, ...history, ...onMembers].flatMap((each) => each?.digest ?? []));
}
