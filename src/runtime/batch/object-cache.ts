import { fromNameTokens, toNameTokens } from '../../model/subjects.js';
import { inParallel } from '../../platform/async/parallel.js';
import { abortable } from '../../platform/async/signals.js';
import type { KindName } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import { type KubeObject, withoutManagedFields } from '../../platform/kube/object.js';
import { KEEP_FOR } from '../context/shared-lists.js';
import type { RunScope } from '../run/scope.js';

/** Up to this many objects are always read one by one. */
const FEW = 8;
/** Further milliseconds for which a list is kept, for each of its objects: a large fleet takes longer to answer. */
const KEEP_FOR_EACH = 5;

/**
 * Reads the objects of batches. One change runs all of a function's batches, often several times, and they share one
 * list. A copy is used only at the very version that the watcher has seen, and an idle worker holds none.
 */
export class ObjectCache {
  readonly #objects = new Map<string, KubeObject>();
  #expiry = this.#expireAfter(KEEP_FOR);
  #listing?: Promise<void>;

  constructor(
    private readonly hub: Kube,
    private readonly kind: KindName,
  ) {}

  /**
   * `wanted` has the resource version at which a copy will do, by name tokens. An object that is gone is not in the
   * result. `listAbove` is the number of objects for which one list of the whole kind is the cheaper way.
   */
  async read(
    wanted: ReadonlyMap<string, string | undefined>,
    listAbove: number,
    call: RunScope['call'],
  ): Promise<Map<string, KubeObject>> {
    const missing = (): string[] =>
      [...wanted].flatMap(([name, version]) =>
        version !== undefined && this.#objects.get(name)?.metadata.resourceVersion === version ? [] : name,
      );
    const isMany = (): boolean => missing().length > Math.max(FEW, listAbove);
    this.#expiry.refresh();
    // A list that is under way began before this call, so it serves only at the wanted versions.
    if (isMany() && this.#listing) await abortable(this.#listing, call.signal);
    if (isMany()) {
      this.#listing ??= this.#list().finally(() => (this.#listing = undefined));
      await abortable(this.#listing, call.signal);
    } else {
      await inParallel(missing(), async (name) => {
        this.keep(name, await this.hub.get({ ...this.kind, metadata: fromNameTokens(name) }, call));
      });
    }
    const found = new Map<string, KubeObject>();
    for (const name of wanted.keys()) {
      const object = this.#objects.get(name);
      if (object) found.set(name, object);
    }
    return found;
  }

  /** Replaces the copy of an object, or forgets one that is gone. */
  keep(nameTokens: string, object: KubeObject | undefined): void {
    this.#expiry.refresh();
    if (object) this.#objects.set(nameTokens, withoutManagedFields(object));
    else this.#objects.delete(nameTokens);
  }

  async #list(): Promise<void> {
    const listed: KubeObject[] = [];
    for await (const { items } of this.hub.pages(this.kind)) listed.push(...items.map(withoutManagedFields));
    this.#objects.clear();
    for (const object of listed) this.#objects.set(toNameTokens(object.metadata), object);
    clearTimeout(this.#expiry);
    this.#expiry = this.#expireAfter(KEEP_FOR + KEEP_FOR_EACH * listed.length);
  }

  #expireAfter(millis: number): NodeJS.Timeout {
    return setTimeout(() => this.#objects.clear(), millis).unref();
  }
}
