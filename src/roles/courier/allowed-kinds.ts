import { BundleRevision } from '../../api/bundle-revision.js';
import { Namespace } from '../../api/core.js';
import { Propagation } from '../../api/propagation.js';
import { FunctionRegistration } from '../../api/registration.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import { runReflector } from '../../platform/kube/reflector.js';
import { type CourierContext, reportFailures } from './context.js';

type Source = Propagation | BundleRevision | FunctionRegistration;
const SOURCES: KindName[] = [Propagation, BundleRevision, FunctionRegistration];

const sending = (kind: string): string => `send ${kind}`;
const reading = (fn: string, kind: string): string => `read ${fn} ${kind}`;

/** What one source allows. */
function namedBy({ metadata, spec }: Source): string[] {
  if ('template' in spec) return spec.kinds.map(sending);
  if (!('sends' in spec)) return [Namespace, ...spec.resources].map(kindId).map(sending);
  return [
    ...spec.sends.map(kindId).map(sending),
    ...(spec.reads ?? []).map((kind) => reading(metadata.name, kindId(kind))),
  ];
}

/**
 * The kinds that tasks may touch: those that a Propagation, a bundle's revision or a function's `sends` names. And the
 * kinds that each function may read in members: those in its own `reads`.
 */
export class AllowedKinds {
  /** What each source allows, by its kind and then its UID. */
  readonly #named = new Map<KindName, Map<string, string[]>>();
  #listing?: Promise<string[]>;

  constructor(private readonly courier: CourierContext) {}

  /** Follows the hub until the courier stops. */
  async follow(): Promise<void> {
    await Promise.all(SOURCES.map((kind) => this.#followKind(kind)));
  }

  /** Whether the kind is allowed according to the watches, which may lag. */
  knows(kind: string): boolean {
    return this.#has(sending(kind));
  }

  readonly allows = (kind: string): Promise<boolean> => this.#confirm(sending(kind));

  readonly mayRead = (fn: string, kind: string): Promise<boolean> => this.#confirm(reading(fn, kind));

  #has(use: string): boolean {
    return [...this.#named.values()].some((named) => [...named.values()].some((uses) => uses.includes(use)));
  }

  /**
   * A task or a read can arrive before the watch shows its source, so the hub is asked before a
   * kind is refused. If the hub cannot be reached, the kind is refused.
   */
  async #confirm(use: string): Promise<boolean> {
    if (this.#has(use)) return true;
    this.#listing ??= this.#list().finally(() => (this.#listing = undefined));
    return (await this.#listing).includes(use);
  }

  async #list(): Promise<string[]> {
    const signal = AbortSignal.timeout(5000);
    const lists = await Promise.all(
      SOURCES.map((kind) => this.courier.hub.list<Source>(kind, { signal }).catch(() => [])),
    );
    return lists.flat().flatMap(namedBy);
  }

  #followKind(kind: KindName): Promise<void> {
    const { hub, signal } = this.courier;
    let named = new Map<string, string[]>();
    return runReflector<Source>(
      hub,
      kind,
      { signal },
      {
        listing: () => {
          named = new Map();
        },
        page(items) {
          for (const item of items) named.set(item.metadata.uid, namedBy(item));
        },
        listed: () => {
          this.#named.set(kind, named);
        },
        changed(changes) {
          for (const { type, object } of changes) {
            if (type === 'DELETED') named.delete(object.metadata.uid);
            else if (type !== 'BOOKMARK') named.set(object.metadata.uid, namedBy(object));
          }
        },
        failed: reportFailures(this.courier, `${kind.kind}s`),
      },
    );
  }
}
