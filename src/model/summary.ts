import { kindId } from '../platform/kube/kind-name.js';
import type { KubeObject } from '../platform/kube/object.js';
import { digest } from '../platform/text/json.js';
import type { UntypedObject } from '../sdk/kind.js';
import type { BundleState } from './bundle-state.js';
import type { MemberProblems } from './member-problems.js';
import { holderOf, type Owner, ownersOf } from './owner-labels.js';
import { ABSENT, formatVersion, type Version, versionOf } from './version.js';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** What the watcher keeps in memory for an object, in place of the object itself. */
export interface Summary {
  uid: string;
  resourceVersion: string;
  generation?: number;
  /** Hashes of the parts that an event's `changed` names. */
  parts: Record<string, string>;
  /** Changes with everything that causes a run of any function: all but the status and the finalizers. */
  intent: string;
  /** See `specHashOf`. It is set only on children and held objects. */
  specHash?: string;
  /** Each condition's status by type, and `status.version` under that name. */
  conditions?: Record<string, unknown>;
  labels?: Record<string, string>;
  finalizers?: string[];
  deleting: boolean;
  owners: Owner[];
  /** For a held object (`ctx.hold`): a hash of its metadata without the finalizers that `ctx.hold` adds. */
  besideHolds?: string;
  /** The resource version since which the object's only changes were `ctx.hold` finalizers being added and removed. */
  steadySince?: string;
  /** The values of the fields that functions list in `expires`, by path. */
  times?: Record<string, number | undefined>;
  /** Set only on FleetBundles. */
  bundle?: BundleState;
  /** Set only on MemberClusters that are not paused, and only while metrics are on. */
  problems?: MemberProblems;
  /** Set with `problems`, for a member whose token is to be renewed. */
  renewalDeadline?: number;
  /** The `traceparent` of its last event, and of the last that changed `intent`. */
  trace?: { latest?: string; intent?: string };
}

/** The object without `managedFields` and kubectl's copy of it. */
export function withoutBookkeeping(object: KubeObject): UntypedObject {
  const {
    managedFields,
    annotations = {},
    ...metadata
  } = object.metadata as KubeObject['metadata'] & { managedFields?: unknown };
  const { [LAST_APPLIED]: lastApplied, ...rest } = annotations;
  return { ...object, metadata: Object.keys(rest).length > 0 ? { ...metadata, annotations: rest } : metadata };
}

/** `whole` is false if `object` has only its metadata. A Secret's content is never read, even if it is there. */
export function summarize(object: KubeObject, whole: boolean): Summary {
  const { apiVersion, kind, metadata, status, ...spec } = withoutBookkeeping(object);
  const { uid, resourceVersion, generation, labels, annotations, deletionTimestamp, finalizers, ownerReferences } =
    metadata;
  const hash = (part: unknown): string => (part === undefined ? '' : digest(part, 12));
  const readable = whole && kindId(object) !== 'Secret';
  const parts = {
    labels: hash(labels),
    annotations: hash(annotations),
    deletion: hash(deletionTimestamp),
    metadata: hash([finalizers, ownerReferences]),
    ...(readable && { spec: hash(spec), status: hash(status) }),
  };
  const intent = readable
    ? digest([uid, generation, parts.spec, parts.labels, parts.annotations, parts.deletion, ownerReferences])
    : formatVersion(versionOf(metadata));
  const owners = ownersOf(object);
  const deleting = deletionTimestamp !== undefined;
  return {
    uid,
    resourceVersion,
    generation,
    parts,
    intent,
    specHash: owners.length > 0 ? specHashOf(object) : undefined,
    conditions: conditionsOf(status),
    labels,
    finalizers,
    deleting,
    owners,
    ...(owners.some(({ role }) => role === 'held') && { besideHolds: besideHolds(object) }),
  };
}

/** The hash includes `managedFields`, because nothing else in a Secret's metadata shows a change to its data. */
function besideHolds({ metadata }: KubeObject): string {
  const { managedFields = [] } = metadata as { managedFields?: { manager?: string }[] };
  return digest({
    ...metadata,
    resourceVersion: null,
    finalizers: metadata.finalizers?.filter((finalizer) => !holderOf(finalizer)),
    managedFields: managedFields.filter(({ manager = '' }) => !holderOf(manager)),
  });
}

/**
 * Computes `Summary.steadySince` from two consecutive versions of an object. A write that adds or removes exactly
 * one `ctx.hold` finalizer comes from a worker, and so has changed nothing else.
 */
export function steadySince(before: Summary | undefined, after: Summary): string | undefined {
  if (!before || after.besideHolds === undefined || before.besideHolds !== after.besideHolds) return undefined;
  const oneHold = Math.abs(before.owners.length - after.owners.length) === 1;
  return oneHold ? (before.steadySince ?? before.resourceVersion) : undefined;
}

/**
 * A hash that changes with anything that an apply could have set, and not with the status. It is `undefined` for
 * a kind without generations, because its metadata does not tell the two apart.
 */
export function specHashOf({ metadata }: KubeObject): string | undefined {
  const { uid, generation, labels, annotations, finalizers, ownerReferences } = metadata;
  return generation === undefined
    ? undefined
    : digest([uid, generation, labels, annotations, finalizers, ownerReferences], 12);
}

function conditionsOf(status: unknown): Summary['conditions'] {
  const { conditions, version } = (status ?? {}) as { conditions?: unknown; version?: unknown };
  if (!Array.isArray(conditions)) return undefined;
  const statuses = Object.fromEntries(
    (conditions as ({ type?: unknown; status?: unknown } | null)[]).map((each) => [String(each?.type), each?.status]),
  );
  return typeof version === 'string' ? { ...statuses, 'status.version': version } : statuses;
}

/** The version of a list, ignoring changes of status. For a kind without generations, every change counts. */
export function versionOfSpecs(members: readonly Summary[]): Version {
  const states = members.map(({ uid, generation, resourceVersion, parts }) =>
    [uid, generation ?? resourceVersion, parts.labels, parts.annotations, parts.metadata].join(),
  );
  return states.length === 0 ? ABSENT : { type: 'specs', digest: digest(states.sort()) };
}
