// What the hub says about bundles, as one run reads it.
import {
  BundleContent,
  BundleRevision,
  BundleRollout,
  type Context,
  FleetBundle,
  type MemberCluster,
} from 'clusterbus';
import {
  type LoadedTemplate,
  loadTemplate,
  render,
  type Rendered,
  RenderError,
  type Template,
  TemplateError,
} from '../render/index.js';
import { revisionName } from '../rollout/record.js';
import type { Bundles } from './dependencies.js';
import type { Revision } from './holdings.js';

export type HubReader = Pick<Context, 'get' | 'list'> & Partial<Pick<Context, 'signal'>>;

/** Why a template cannot be rendered. */
export interface Unrenderable {
  problem: string;
}

export interface Catalog {
  bundles: Bundles;
  rollouts: ReadonlyMap<string, BundleRollout>;
  /** The member's objects at a revision. */
  render(bundle: FleetBundle, revision: Revision): Promise<Rendered | Unrenderable>;
  /** What the member would get of the bundle's newest template, which may not be a revision yet. */
  intended(bundle: FleetBundle): Promise<Rendered | undefined>;
}

const SHARED = { namespace: '*', shared: true };

export const listBundles = (hub: HubReader, fresh = false): Promise<readonly FleetBundle[]> =>
  hub.list(FleetBundle, { ...SHARED, ignoreStatus: true, fresh });

export const byName = <T extends { metadata: { name: string } }>(all: readonly T[]): Map<string, T> =>
  new Map(all.map((each) => [each.metadata.name, each]));

/** With `fresh`, all is read from the hub itself. A shared list may lag. */
export async function readCatalog(hub: HubReader, cluster: MemberCluster, fresh = false): Promise<Catalog> {
  const [bundles, rollouts, revisions] = await Promise.all([
    listBundles(hub, fresh).then(byName),
    hub.list(BundleRollout, { ...SHARED, fresh }).then(byName),
    hub.list(BundleRevision, SHARED).then(byName),
  ]);
  const renderTemplate = async (template: Template): Promise<Rendered | Unrenderable> => {
    try {
      return render(await load(hub, template), cluster);
    } catch (error) {
      if (error instanceof RenderError || error instanceof TemplateError) return { problem: error.message };
      throw error;
    }
  };
  return {
    bundles,
    rollouts,
    async render(bundle, { digest }) {
      const name = revisionName(bundle.metadata.name, digest);
      const stored =
        revisions.get(name) ?? byName(await hub.list(BundleRevision, { ...SHARED, fresh: true })).get(name);
      return stored ? renderTemplate(stored.spec.template) : { problem: `the hub has no BundleRevision ${name}` };
    },
    async intended({ spec: { template } }) {
      // A wrong rule must not hide which objects are meant.
      for (const each of [template, { ...template, rules: [] }]) {
        const rendered = await renderTemplate(each);
        if ('objects' in rendered) return rendered;
      }
      return undefined;
    },
  };
}

/** By the signal that the members of a batch share, so that they read a template's contents once. */
const loads = new WeakMap<object, Map<Template, Promise<LoadedTemplate>>>();

function load(hub: HubReader, template: Template): Promise<LoadedTemplate> {
  const begun = loads.get(hub.signal ?? hub) ?? new Map<Template, Promise<LoadedTemplate>>();
  loads.set(hub.signal ?? hub, begun);
  const loading = begun.get(template) ?? loadTemplate(template, (name) => hub.get(BundleContent, name));
  begun.set(template, loading);
  return loading;
}
