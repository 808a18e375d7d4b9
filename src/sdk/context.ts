import type { Logger } from 'pino';
import type { Duration, Time } from '../platform/async/time.js';
import type { KindName } from '../platform/kube/kind-name.js';
import type { ConditionUpdate, KubeObject, Manifest, Reference } from '../platform/kube/object.js';
import type { LabelSelector } from '../platform/kube/selector.js';
import type { Delivery, Inventory, SendOptions } from './delivery.js';
import type { Driver } from './driver.js';
import type { Kind } from './kind.js';
import type { MemberReader } from './member.js';
import type { Body, KnownFields, Named, OwnedKind, Patch, StatusPatch } from './writes.js';

/** Each field given replaces the one in the status, and `undefined` removes it. Conditions merge by type. */
export type StatusUpdate<T> = (T extends { status?: infer Status }
  ? unknown extends Status
    ? Record<string, unknown>
    : Partial<Omit<NonNullable<Status>, 'conditions'>>
  : Record<string, unknown>) & { conditions?: ConditionUpdate[] };

export interface GetOptions {
  /** Default: the namespace of the run's object. */
  namespace?: string;
  /** Says that a change to what is read need not cause a run. Without it, a read of an unwatched kind warns. */
  unwatched?: boolean;
}

export interface ListOptions extends Pick<GetOptions, 'unwatched'> {
  /** Default: the namespace of the run's object, or all if it has none. `*` is all. */
  namespace?: string;
  selector?: LabelSelector;
  /**
   * For a watched kind: runs may share one list for as long as the watcher confirms that it is current.
   * For a kind with a `map`, or one not watched: runs that ask at the same time share a list begun after they asked.
   * They then get the very same array, which must not be changed, and may not show their own writes.
   */
  shared?: boolean;
  /** With `shared`: uses only a list requested from the hub after this call. Use it for what cannot be undone. */
  fresh?: boolean;
  /** For a watched kind: a change of status alone causes no run, and a shared list may show an older status. */
  ignoreStatus?: boolean;
  /** Reads only each object's `apiVersion`, `kind` and `metadata`. */
  metadataOnly?: boolean;
}

/** A connection to the API server of a kubeconfig. Its requests are aborted when the run ends. */
export interface Connection {
  /** The server's URL, with no trailing slash. */
  readonly server: string;
  /** Sends and receives JSON. `PATCH` is a merge patch unless `contentType` says otherwise. Throws `ApiError`. */
  request<T = unknown>(method: string, path: string, options?: { body?: unknown; contentType?: string }): Promise<T>;
}

/**
 * How a function reads and writes during a run. Once `signal` has aborted, every new call is refused.
 * `Owned` has the ids of the kinds in `owns`, such as `'Deployment.apps'`. By default any kind is taken to be there.
 */
export interface Context<T extends KubeObject = KubeObject, Owned extends string = string> {
  /**
   * Server-side apply of a child, of a kind in `owns`: in the object's namespace, and owned by it.
   * It costs no request if neither the manifest nor the child has changed, so it returns no more than a reference.
   * With `owned: false` the child has no owner reference: it is repaired and pruned as any other, but outlives
   * the object unless `finalize` deletes it.
   */
  apply<O extends KubeObject, Id extends string, Given extends Body<O>>(
    kind: OwnedKind<O, Id, Owned>,
    body: Given & KnownFields<Given, Body<O>>,
    options?: { owned?: boolean },
  ): Promise<Reference>;
  /** The same for a whole manifest, whose kind and fields the compiler does not check. */
  apply(manifest: Manifest, options?: { owned?: boolean }): Promise<Reference>;
  /**
   * Makes a child unless it exists, and returns it as the hub has it. It is owned, and a change to it causes a run, but
   * it is never updated or pruned. Once it is deleted, only another call of `create` makes it again.
   */
  create<O extends KubeObject, Id extends string, Given extends Body<O>>(
    kind: OwnedKind<O, Id, Owned>,
    body: Given & KnownFields<Given, Body<O>>,
  ): Promise<O>;
  /** The same for a whole manifest, whose kind and fields the compiler does not check. */
  create(manifest: Manifest): Promise<KubeObject>;
  /** The object's children of a kind in `owns`, created or applied, as the hub has them now. The oldest is first. */
  children<O extends KubeObject, Id extends string = string>(kind: OwnedKind<O, Id, Owned>): Promise<O[]>;
  /** Keeps a child from being pruned, although this run does not apply it. */
  keep(kind: KindName, name: string, options?: { namespace?: string }): void;

  /** Sets status fields. They are written together when the run ends, even if it fails, and only if they changed. */
  status(fields: StatusUpdate<T>): void;
  /** Writes the status now, to show the progress of a long run. */
  flush(): Promise<void>;
  /** Records a Kubernetes Event about the object. A repeat raises the `count` of the first. */
  event(type: 'Normal' | 'Warning', reason: string, message: string): Promise<void>;

  /** Reads from the hub, by default in the object's namespace. `undefined` if there is no such object. */
  get<O extends KubeObject>(kind: Kind<O>, name: string, options?: GetOptions): Promise<O | undefined>;
  list<O extends KubeObject>(kind: Kind<O>, options?: ListOptions): Promise<readonly O[]>;
  /**
   * A JSON merge patch. If `target` has a UID, it never changes a newer object of the same name.
   * With `metadata.resourceVersion` in the patch, it fails with 409 if the object has changed since.
   * It cannot write a status: use `status` or `patchStatus`.
   */
  patch<O extends KubeObject, Given extends Patch<O>>(
    kind: Kind<O>,
    target: Named,
    patch: Given & KnownFields<Given, Patch<O>>,
  ): Promise<O>;
  /** The same without the kind, so that the compiler does not check the patch. */
  patch<O extends Reference>(target: O, patch: object): Promise<O & KubeObject>;
  /**
   * A JSON merge patch of another object's status, so a list such as `conditions` is replaced whole.
   * If `target` has a UID, it never changes a newer object of the same name.
   */
  patchStatus<O extends KubeObject, Given extends StatusPatch<O>>(
    kind: Kind<O>,
    target: Named,
    fields: Given & KnownFields<Given, StatusPatch<O>>,
  ): Promise<O>;
  /** The same without the kind, so that the compiler does not check the fields. */
  patchStatus<O extends Reference>(target: O, fields: object): Promise<O & KubeObject>;
  /** Deletes an object. It is not an error if the object is already gone, or has another UID. */
  delete(target: Reference): Promise<void>;
  /**
   * Makes the run's object the controller owner of `target`, and adds `labels`. It never leads to pruning.
   * A reference to the object that is already there stays as it is, and a stale UID in it is repaired.
   * If another controller owns the target, nothing changes and its reference is returned.
   * If the target has changed since it was read, it is read again. The call then fails with 409 if its owners
   * have changed, its deletion has begun, or `when` no longer holds for it.
   */
  adopt<O extends KubeObject>(
    target: O,
    options?: { labels?: Record<string, string>; when?: (current: O) => boolean },
  ): Promise<Adoption>;
  /**
   * Reads an object that `finalize` will need, such as a Secret, and puts a finalizer on it. That stays
   * until `finalize` has succeeded, or a complete run no longer holds it. Its kind must be in `watches`.
   */
  hold<O extends KubeObject>(kind: Kind<O>, name: string, options?: { namespace?: string }): Promise<O | undefined>;

  /**
   * The kind as the hub serves it, with its version, plural and scope. `undefined` if it is not served;
   * if it is watched, its first object then causes another run.
   */
  discover<O extends KubeObject, Id extends string = string>(kind: Kind<O, Id>): Promise<Kind<O, Id> | undefined>;
  /** Treats a kind as if it were in `watches`, for what this run reads from here on. */
  watch(kind: KindName): void;

  /**
   * Makes a member hold these objects, of kinds in `sends` or given to `watch`. Only what it lacks is sent.
   * It does not wait: each answer causes another run, in which the same call reports it.
   */
  send(member: Reference, objects: readonly Manifest[], options?: SendOptions): Promise<Delivery>;
  /**
   * The objects that clusterbus has sent to the member and that are there.
   * `undefined` until the member has reported. Each report causes another run.
   */
  inventory(member: Reference): Promise<Inventory | undefined>;
  /** Gets and lists a member's objects, of the kinds in `reads`. It works with a kubeconfig and with an agent. */
  member(cluster: Reference): MemberReader;
  /** Connects with a kubeconfig's text. One that would run a command or read a file is a `PermanentError`. */
  connect(kubeconfig: string): Connection;
  /**
   * A driver that this replica was given: from a file, or `local` where `CLUSTERBUS_LOCAL_DIR` is set.
   * If only another replica has it, this rejects, and the run is handed back. `undefined` if none has it.
   */
  driver(name: string): Promise<Driver | undefined>;

  /**
   * Asks for another run after this long at the latest. Unlike `requeue`, it leaves this run complete, so it prunes.
   */
  runAgainIn(duration: Duration): void;
  /** Like `runAgainIn`, for a time. One that has passed means now. */
  runAgainAt(time: Time): void;
  /** The time. Unlike `new Date()`, it follows a test that moves the clock. */
  now(): Date;

  /** What `remember` stored in an earlier run on this object. It lives on the bus, so it may be lost at any time. */
  readonly memory: unknown;
  /** Stores up to 16 kB of JSON for later runs, to save them work. Never store a secret. */
  remember(value: unknown): void;
  /**
   * A hash of a JSON value, under a key that is not on the bus. So it is safe to remember, even for a Secret's data.
   * It is the same in all replicas, until the function is registered anew after being removed.
   * For a hash that goes into an object, use `stableHash`.
   */
  fingerprint(value: unknown): string;

  readonly log: Logger;
  readonly signal: AbortSignal;
}

export type Adoption = { adopted: true } | { adopted: false; controller: { kind: string; name: string } };
