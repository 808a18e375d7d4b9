import { childLabels, CREATED_LABEL, isCreated, ownerKeyOf, ownersOf } from '../../model/owner-labels.js';
import type { Dependency } from '../../model/record.js';
import { specHashOf } from '../../model/summary.js';
import { versionOf } from '../../model/version.js';
import { PermanentError } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import { kindId, type KindName, kindOfId } from '../../platform/kube/kind-name.js';
import type { KubeObject, Manifest, OwnerReference, Reference } from '../../platform/kube/object.js';
import { digest } from '../../platform/text/json.js';
import { ownsKind } from '../../sdk/function.js';
import { addressOf, type DependencyTracker } from '../run/dependency-tracker.js';
import type { RunScope } from '../run/scope.js';
import type { Reader } from './reader.js';
import { warnOfDroppedStatus } from './warnings.js';

/** A run's children and its other dependencies must fit in one record on the bus. */
export const MAX_CHILDREN = 2000;

/** Reads the object of a recorded dependency. Returns `undefined` if the object or its kind is gone. */
export async function fetchRecorded(
  { hub, call }: Pick<RunScope, 'hub' | 'call'>,
  { kind, namespace, name = '' }: Dependency,
): Promise<KubeObject | undefined> {
  const resource = await hub.discovery.find(kindOfId(kind), call);
  return resource && hub.get({ ...resource, metadata: { name, namespace } }, call);
}

export function controllerReference({ apiVersion, kind, metadata: { name, uid } }: KubeObject): OwnerReference {
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

/** Applies a run's children, and prunes those that it no longer applies. */
export class Children {
  #count = 0;
  /** The number of applies that have not succeeded. */
  #unapplied = 0;

  /** `key` goes into the recorded hashes and never on the bus, so nobody can guess a Secret's values from them. */
  constructor(
    private readonly scope: RunScope,
    private readonly reader: Reader,
    private readonly tracker: DependencyTracker,
    private readonly key: string,
  ) {}

  /** Whether an apply has failed or is unfinished. Such a run prunes nothing, even if the function caught the error. */
  get partial(): boolean {
    return this.#unapplied > 0;
  }

  async apply(manifest: Manifest, { owned = true } = {}): Promise<Reference> {
    this.#unapplied++;
    const child = await this.#apply(manifest, owned);
    this.#unapplied--;
    return child;
  }

  async #apply(manifest: Manifest, owned: boolean): Promise<Reference> {
    const target = await this.#claim(manifest, manifest?.metadata?.name, manifest?.metadata?.namespace);
    const body = this.#withOwnership(manifest, target, owned);
    const address = addressOf(target);
    const applied = digest([this.key, body]);
    const known = this.tracker.get(address);
    const reference = (uid?: string): Reference => ({ ...target, metadata: { ...target.metadata, uid } });
    const recorded = known?.role === 'child' && known.seen.type === 'object' ? known.seen : undefined;
    const uid = recorded?.uid;
    if (uid && known?.applied === applied) return reference(uid);

    await warnOfDroppedStatus(this.scope, { verb: 'apply', target, body });
    // If the write fails, it may still have reached the hub, so the child must not count as matching any manifest.
    if (known) this.tracker.set({ ...known, applied: undefined });
    const { child, before } = await this.#write(body, uid);
    this.tracker.wrote(child, recorded?.resourceVersion ?? before);
    this.tracker.set({ ...address, seen: versionOf(child.metadata), role: 'child', applied, shape: specHashOf(child) });
    return reference(child.metadata.uid);
  }

  /** Claims a child that the caller is to write, and returns its manifest with the owner's reference and labels. */
  async prepare(manifest: Manifest): Promise<Manifest> {
    const target = await this.#claim(manifest, manifest?.metadata?.name, manifest?.metadata?.namespace);
    return this.#withOwnership(manifest, target, true);
  }

  async keep(kind: KindName, name: string, namespace?: string): Promise<void> {
    await this.#claim(kind, name, namespace);
  }

  /**
   * Deletes children. A record may be stale or forged, so each child's labels on the hub must show that it is ours.
   * A child that cannot be deleted stays in the record, and the next run tries again. `onlyOwned` spares the children
   * that were applied with `owned: false`.
   */
  async prune(unwanted = this.tracker.unclaimed('child'), { onlyOwned = false } = {}): Promise<void> {
    if (this.partial) return;
    const failures: unknown[] = [];
    for (const entry of unwanted) {
      try {
        const child = await fetchRecorded(this.scope, entry);
        const seen = child ? versionOf(child.metadata) : entry.seen;
        if (child && this.#hasOwnerLabels(child)) {
          if (this.#otherOwner(child) !== undefined || (onlyOwned && !this.#controller(child))) {
            // It keeps our owner labels. Without this entry, the watcher would take it for an unrecorded child.
            this.tracker.set({ ...entry, role: 'pruned', applied: undefined, seen });
            continue;
          }
          if (isCreated(child)) {
            this.tracker.set({ ...entry, created: true });
            continue;
          }
          await this.scope.hub.delete(child, this.scope.call);
          this.tracker.followUp.deleted(child);
        }
        this.tracker.disown(entry, seen);
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }

  requireOwned(kind: KindName): void {
    const { definition } = this.scope;
    if (typeof kind?.apiVersion !== 'string' || typeof kind.kind !== 'string')
      throw new PermanentError('a kind needs apiVersion and kind: give one that is in "owns"');
    if (!ownsKind(definition, kind)) {
      throw new PermanentError(
        `${definition.name} does not own ${kindId(kind)}: add the kind to "owns" in its definition`,
      );
    }
  }

  /** Throws if an object that has a child's name is someone else's. `uid` is that of the child in the record. */
  requireOurs(existing: KubeObject, uid: string | undefined): void {
    const otherOwner = this.#otherOwner(existing);
    if (otherOwner)
      throw new Error(`${describe(existing)} belongs to ${otherOwner}: delete it, or give the child another name`);
    if (!this.#hasOwnerLabels(existing) && existing.metadata.uid !== uid && !this.#controller(existing)) {
      throw new Error(
        `${describe(existing)} exists and was not made by ${this.scope.definition.name}: delete it, or give the child another name`,
      );
    }
  }

  async #claim(kind: KindName, name: string, namespace: string | undefined): Promise<Reference> {
    if (typeof kind?.apiVersion !== 'string' || typeof kind.kind !== 'string' || typeof name !== 'string') {
      throw new PermanentError('a child needs apiVersion, kind and metadata.name');
    }
    this.requireOwned(kind);
    if (++this.#count > MAX_CHILDREN) throw new PermanentError(`a run may have ${MAX_CHILDREN} children at most`);
    const target = await this.reader.locate(kind, name, namespace);
    this.tracker.claim(addressOf(target), 'child');
    return target;
  }

  #withOwnership(manifest: Manifest, target: Reference, owned: boolean): Manifest {
    const { object, definition } = this.scope;
    const { name, namespace, uid } = object.metadata;
    if (owned && namespace && target.metadata.namespace !== namespace) {
      throw new PermanentError(
        `${describe(target)} is outside the namespace ${namespace}, so ${name} cannot own it: apply it with { owned: false }, and delete it in finalize`,
      );
    }
    // A manifest may be a copy of an object that was read.
    const {
      uid: copied,
      resourceVersion,
      managedFields,
      ownerReferences = [],
      ...metadata
    } = manifest.metadata as Manifest['metadata'] & Record<string, unknown>;
    const owners = [
      ...(ownerReferences as OwnerReference[]).filter((each) => each.uid !== uid),
      ...(owned ? [controllerReference(object)] : []),
    ];
    const { [CREATED_LABEL]: copiedLabel, ...given } = metadata.labels ?? {};
    const labels = { ...given, ...childLabels(definition.name, object.metadata, target) };
    const ownedMetadata = {
      ...metadata,
      namespace: undefined,
      ...target.metadata,
      labels,
      ...(owners.length > 0 && { ownerReferences: owners }),
    };
    return { ...manifest, apiVersion: target.apiVersion, metadata: ownedMetadata };
  }

  /**
   * Creates or updates a child, unless it is someone else's. `before` is the resource version at which it was checked.
   */
  async #write(body: Reference, uid: string | undefined): Promise<{ child: KubeObject; before?: string }> {
    const { hub, call } = this.scope;
    const send = (precondition: object): Promise<KubeObject> =>
      hub.apply({ ...body, metadata: { ...body.metadata, ...precondition } }, call);
    // This makes the apply create-only: the server ignores a resource version on create, and else finds '1' outdated.
    const create = { resourceVersion: '1' };
    try {
      return { child: await send(uid ? { uid } : create) };
    } catch (error) {
      // A 422 may be about a changed UID, or a second controller.
      if (!hasCode(error, 409) && !(uid && hasCode(error, 422))) throw error;
    }
    const existing = await hub.get(body, call);
    if (!existing) return { child: await send(create) };
    this.requireOurs(existing, uid);
    return { child: await send({ uid: existing.metadata.uid }), before: existing.metadata.resourceVersion };
  }

  #controller(child: KubeObject): OwnerReference | undefined {
    return child.metadata.ownerReferences?.find(({ controller }) => controller);
  }

  /** Describes the child's owner for an error message, if that is not this function and object. */
  #otherOwner(child: KubeObject): string | undefined {
    const { object, definition } = this.scope;
    const controller = this.#controller(child);
    if (controller && (controller.name !== object.metadata.name || kindId(controller) !== kindId(object))) {
      return `${controller.kind} ${controller.name}`;
    }
    const ownerKey = ownersOf(child).find(({ role }) => role === 'child')?.key;
    if (ownerKey === undefined || ownerKey === ownerKeyOf(definition.name, object.metadata)) return undefined;
    return ownerKey.startsWith(`${definition.name} `)
      ? `another ${object.kind}`
      : `the function ${ownerKey.replace(/ .*/, '')}`;
  }

  #hasOwnerLabels(child: KubeObject): boolean {
    return ownersOf(child).some(({ role }) => role === 'child');
  }
}

function describe({ kind, metadata: { namespace, name } }: Reference): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}
