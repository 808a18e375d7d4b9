import type { MemberCluster } from '../api/member-cluster.js';
import { HubHistory } from '../delivery/sender/hub-history.js';
import { inventoryOf } from '../delivery/sender/inventory.js';
import { needsRelease } from '../delivery/wire/history.js';
import { toNameTokens } from '../model/subjects.js';
import type { Kube } from '../platform/kube/kube.js';
import type { KubeObject } from '../platform/kube/object.js';
import type { Bus } from '../platform/nats/bus.js';
import { digest } from '../platform/text/json.js';
import type { BundlePreview } from '../runtime/loading/bundle-preview.js';
import { loadPreview } from '../runtime/loading/load.js';
import type { HubReader, Preview } from '../runtime/loading/preview.js';
import type { Context, ListOptions } from '../sdk/context.js';
import type { Kind } from '../sdk/kind.js';

/** The preview of a function that delivers to members, and the inputs that a run would give it. */
export interface Previewer<P = Preview> {
  /** The function's name. */
  fn: string;
  preview: P;
  reader: HubReader & Pick<Context, 'get'>;
  /** A member's last inventory report, as that function sees it. */
  reportOf(bus: Bus, cluster: MemberCluster): ReturnType<typeof inventoryOf>;
}

/** For the function that delivers Propagations. */
export const openPreviewer = async (hub: Kube): Promise<Previewer> =>
  previewerOf(hub, await loadPreview('deliversPropagations'));

export const openBundlePreviewer = async (hub: Kube): Promise<Previewer<BundlePreview>> =>
  previewerOf(hub, await loadPreview('deliversBundles'));

function previewerOf<P>(hub: Kube, { name: fn, preview }: { name: string; preview: P }): Previewer<P> {
  const history = new HubHistory(hub, fn);
  return {
    fn,
    preview,
    reader: cachingReader(hub),
    async reportOf(bus, { metadata }) {
      const { namespace = '', name, uid } = metadata;
      const sender = digest([fn, toNameTokens(metadata)]);
      const report = await inventoryOf(bus, { member: { namespace, name, uid }, sender });
      const lineage = report.header?.lineages?.[fn];
      if (report.inventory && lineage && needsRelease(lineage, await history.read()))
        report.inventory.hubRestored = true;
      return report;
    },
  };
}

/** Reads the hub for a preview, and lists each kind only once for all members. */
function cachingReader(hub: Kube): Previewer['reader'] {
  const lists = new Map<string, Promise<KubeObject[]>>();
  return {
    watch: () => undefined,
    get: ({ apiVersion, kind }, name, options) => hub.get({ apiVersion, kind, metadata: { name, ...options } }),
    async discover(kind) {
      const served = await hub.discovery.find(kind);
      return served && { ...kind, plural: served.plural, scope: served.namespaced ? 'Namespaced' : 'Cluster' };
    },
    list<O extends KubeObject>(kind: Kind<O>, { selector, metadataOnly }: ListOptions = {}) {
      const key = JSON.stringify([kind.apiVersion, kind.kind, selector, metadataOnly]);
      lists.set(key, lists.get(key) ?? hub.list(kind, { selector, metadataOnly }));
      return lists.get(key) as Promise<O[]>;
    },
  };
}
