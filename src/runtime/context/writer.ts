import { ApiError, hasCode } from '../../platform/kube/api-error.js';
import { guardedPatch } from '../../platform/kube/guarded-patch.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { KubeObject, Reference } from '../../platform/kube/object.js';
import type { Adoption } from '../../sdk/context.js';
import { addressOf, type DependencyTracker } from '../run/dependency-tracker.js';
import type { RunScope } from '../run/scope.js';
import { planAdoption, sameOwnership } from './adopt.js';
import type { Reader } from './reader.js';
import type { ReconciledObject } from './reconciled-object.js';
import { warnOfDroppedStatus } from './warnings.js';

function requireStatusFields(target: Reference, fields: unknown): void {
  const usage = "ctx.patchStatus takes the status's fields, as in ctx.patchStatus(object, { phase: 'Done' })";
  if (typeof fields !== 'object' || fields === null || Array.isArray(fields)) throw new TypeError(usage);
  const { status, ...others } = fields as { status?: unknown };
  const isWrapped = typeof status === 'object' && status !== null && Object.keys(others).length === 0;
  const hasSuchField = (target as { status?: { status?: unknown } }).status?.status !== undefined;
  if (isWrapped && !hasSuchField) throw new TypeError(`${usage}: leave out the "status" around them`);
}

/** A run's writes to objects that are not its children. */
export class Writer {
  constructor(
    private readonly scope: RunScope,
    private readonly reader: Reader,
    private readonly tracker: DependencyTracker,
    private readonly reconciled: ReconciledObject,
  ) {}

  /**
   * If the run depends on the target, the patch is first tried at the version that was read. When that works,
   * the result holds no change but ours, and causes no further run. After a conflict, another run is due anyway.
   */
  async patch(given: Reference, patch: object): Promise<KubeObject> {
    if (Array.isArray(patch)) throw new TypeError('ctx.patch takes a merge patch, not a list of operations');
    const { hub, call } = this.scope;
    const target = await this.#locate(given);
    const { metadata: own } = patch as { metadata?: { resourceVersion?: string } };
    const itself = this.#isRunObject(target);
    const uid = target.metadata.uid ?? (itself ? this.scope.object.metadata.uid : undefined);
    await warnOfDroppedStatus(this.scope, { verb: 'patch', target, body: patch }, itself);
    const send = async (resourceVersion?: string): Promise<KubeObject> => {
      const body = { ...patch, metadata: { uid, resourceVersion, ...own } };
      const patched = await hub.patch(target, body, { ...call, strict: true });
      this.tracker.followUp.wrote(patched);
      return patched;
    };

    const read =
      own?.resourceVersion ??
      (itself ? this.reconciled.latest.metadata.resourceVersion : this.tracker.resourceVersionOf(target));
    if (read === undefined) return send();
    try {
      const patched = await send(read);
      this.#recordWrite(patched, read);
      return patched;
    } catch (error) {
      if (own?.resourceVersion !== undefined || !hasCode(error, 409)) throw error;
      return send();
    }
  }

  /**
   * The status subresource ignores a UID in a merge patch. So the patch names a resource version at which the UID is
   * known, and after a conflict the object is read again.
   */
  async patchStatus(given: Reference, status: object): Promise<KubeObject> {
    requireStatusFields(given, status);
    const { hub, call } = this.scope;
    const target = await this.#locate(given);
    const known = this.#isRunObject(target) ? this.reconciled.latest : (given as KubeObject);
    const { uid = known.metadata.uid } = target.metadata;
    const isRead = known.metadata.uid === uid && Boolean(uid && known.metadata.resourceVersion);
    const read = isRead ? { ...known, ...target, metadata: known.metadata } : await hub.get(target, call);

    let before = '';
    const plan = ({ metadata }: KubeObject): object => {
      before = metadata.resourceVersion;
      return { metadata: { resourceVersion: before }, status };
    };
    // The hub stores nothing for a patch that changes nothing, so that is no write.
    const wrote: typeof call.wrote = (write) => (write.resourceVersion === before ? undefined : call.wrote?.(write));
    const options = { ...call, wrote, status: true, strict: true };
    const isSame = read && (!uid || read.metadata.uid === uid);
    const patched = isSame ? await guardedPatch(hub, read, plan, options) : undefined;
    if (!patched) throw new ApiError(404, 'NotFound', `${target.kind} ${target.metadata.name} is gone`);
    this.#recordWrite(patched, before, { statusOnly: true });
    return patched;
  }

  async delete(given: Reference): Promise<void> {
    const target = await this.#locate(given);
    if (await this.scope.hub.delete(target, this.scope.call)) this.tracker.followUp.deleted(target);
  }

  async adopt<O extends KubeObject>(
    target: O,
    { labels = {}, when }: { labels?: Record<string, string>; when?: (current: O) => boolean } = {},
  ): Promise<Adoption> {
    const { hub, call, object } = this.scope;
    let result: Adoption = { adopted: true };
    let planned = target.metadata.resourceVersion;
    const plan = (current: O): object | undefined => {
      if (current !== target && !(sameOwnership(target, current) && (when?.(current) ?? true)))
        throw new ApiError(
          409,
          'Conflict',
          `${target.kind} ${target.metadata.name} changed while it was being adopted`,
        );
      const adoption = planAdoption(object, current, labels);
      result = adoption.result;
      planned = current.metadata.resourceVersion;
      const { metadata } = (adoption.patch ?? {}) as { metadata?: object };
      return metadata && { metadata: { ...metadata, resourceVersion: planned } };
    };
    const adopted = await guardedPatch(hub, target, plan, call);
    if (!adopted)
      throw new ApiError(404, 'NotFound', `${target.kind} ${target.metadata.name} went while it was being adopted`);
    this.#recordWrite(adopted, planned);
    return result;
  }

  /** Records the run's own write over resource version `before`, so that the write causes no further run. */
  #recordWrite(written: KubeObject, before: string, { statusOnly = false } = {}): void {
    const { reconciled, tracker } = this;
    tracker.wrote(written, before);
    // A patched child no longer matches its manifest.
    const entry = tracker.get(addressOf(written));
    if (entry?.applied && !statusOnly && written.metadata.resourceVersion !== before)
      tracker.set({ ...entry, applied: undefined });
    if (!this.#isRunObject(written) || written.apiVersion !== reconciled.latest.apiVersion) return;
    if (before === reconciled.seen.metadata.resourceVersion) reconciled.seen = written;
    reconciled.latest = written;
  }

  async #locate(target: Reference): Promise<Reference> {
    const { name, namespace, uid } = target.metadata;
    const located = await this.reader.locate(target, name, namespace);
    return { ...located, metadata: { ...located.metadata, uid } };
  }

  #isRunObject(target: Reference): boolean {
    const { object } = this.scope;
    const { name, namespace } = target.metadata;
    return (
      kindId(target) === kindId(object) && name === object.metadata.name && namespace === object.metadata.namespace
    );
  }
}
