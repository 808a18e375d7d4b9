import { BundleRevision } from '../../api/bundle-revision.js';
import { Namespace } from '../../api/core.js';
import { Propagation } from '../../api/propagation.js';
import { FunctionRegistration } from '../../api/registration.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import { runReflector } from '../../platform/kube/reflector.js';
import { type CourierContext, reportFailures } from './context.js';

type Source = Propagation | BundleRevision | FunctionRegistration;
const SOURCES: KindName[] = [Propagation, BundleRevision, FunctionRegistration];

function namedBy({ spec }: Source): string[] {
  if ('template' in spec) return spec.kinds;
  return ('sends' in spec ? spec.sends : [Namespace, ...spec.resources]).map(kindId);
}

/** The kinds that tasks may touch: those that a Propagation, a bundle's revision or a function's `sends` names. */
export class AllowedKinds {
  /** The `kindId`s that each source names, by its kind and then its UID. */
  readonly #named = new Map<KindName, Map<string, string[]>>();
  #listing?: Promise<string[]>;

  constructor(private readonly courier: CourierContext) {}

  /** Follows the hub until the courier stops. */
  async follow(): Promise<void> {
    await Promise.all(SOURCES.map((kind) => this.#followKind(kind)));
  }

  /** Whether the kind is allowed according to the watches, which may lag. */
  knows(kind: string): boolean {
    return [...this.#named.values()].some((named) => [...named.values()].some((kinds) => kinds.includes(kind)));
  }

  /**
   * Whether the kind is allowed. A task can arrive before the watch shows its source, so the hub is asked before a
   * kind is refused. If the hub cannot be reached, the kind is refused.
   */
  readonly allows = async (kind: string): Promise<boolean> => {
    if (this.knows(kind)) return true;
    this.#listing ??= this.#list().finally(() => (this.#listing = undefined));
    return (await this.#listing).includes(kind);
  };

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
