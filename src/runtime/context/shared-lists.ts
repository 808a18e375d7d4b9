import { summarize, versionOfSpecs } from '../../model/summary.js';
import { formatVersion, sameVersion, type Version, versionOfList } from '../../model/version.js';
import type { KubeObject } from '../../platform/kube/object.js';

/** A list is dropped this many milliseconds after its last use, so that an idle worker holds none. */
export const KEEP_FOR = 10_000;

interface Listing {
  items: readonly KubeObject[];
  version: Version;
}

export function toListing(items: readonly KubeObject[], ignoreStatus = false): Listing {
  if (ignoreStatus) return { items, version: versionOfSpecs(items.map((item) => summarize(item, false))) };
  return { items, version: versionOfList(items.map(({ metadata }) => metadata.resourceVersion)) };
}

/** When one change causes many runs that list the same objects, this lets them share one request to the hub. */
export class SharedLists {
  /** `after` has the versions that the watcher had seen before the list began. */
  readonly #lists = new Map<string, { listing: Promise<Listing>; timer: NodeJS.Timeout; after: Set<unknown> }>();

  /** Returns a list at least as new as `watched`, the version that the watcher saw when it queued the run. */
  async get(key: string, watched: Version | undefined, fetch: () => Promise<Listing>): Promise<Listing> {
    const watchedText = watched && formatVersion(watched);
    const kept = this.#lists.get(key);
    // Wait for a request that is under way even if it is too old. The runs that wait for it then share the next one.
    const listing = await kept?.listing.catch(() => undefined);
    // Versions of lists have no order: deleting the newest object brings an earlier version back.
    if (listing && watched && (sameVersion(listing.version, watched) || kept?.after.has(watchedText))) {
      // Only an exact match is kept longer. A list that seems newer must expire, since the hub may have been restored.
      if (sameVersion(listing.version, watched) && this.#lists.get(key) === kept) kept?.timer.refresh();
      return listing;
    }
    const begunSince = this.#lists.get(key);
    if (begunSince && begunSince !== kept) {
      begunSince.after.add(watchedText);
      return begunSince.listing;
    }

    clearTimeout(kept?.timer);
    const next = fetch().then((fetched) => {
      // An unchanged list stays the same array, and so keeps what runs have computed from it.
      Object.freeze(fetched.items);
      return listing && sameVersion(fetched.version, listing.version) ? listing : fetched;
    });
    const timer = setTimeout(() => this.#lists.delete(key), KEEP_FOR).unref();
    this.#lists.set(key, { listing: next, timer, after: new Set([watchedText]) });
    return next;
  }
}
