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
  /**
   * The objects that the bundle's newest template, which may not be a revision yet, means the member to have. `isWhole`
   * is false if a part of it cannot be read, so that it may mean any others too.
   */
  intended(bundle: FleetBundle): Promise<{ objects: Rendered['objects']; isWhole: boolean }>;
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
      const whole = await renderTemplate(template);
      if ('objects' in whole) return { objects: whole.objects, isWhole: true };
      // A wrong rule or a wrong entry must not hide which objects are meant.
      const parts = await Promise.all(partsOf(template).map(renderTemplate));
      return {
        objects: parts.flatMap((part) => ('objects' in part ? part.objects : [])),
        isWhole: parts.every((part) => 'objects' in part),
      };
    },
  };
}

const divided = new WeakMap<Template, Template[]>();

/** A template without rules for each entry. They are kept, so that all members share their loads. */
function partsOf(template: Template): Template[] {
  const parts = divided.get(template) ?? [
    ...template.manifests.map((entry) => ({ manifests: [entry], secrets: [], rules: [] })),
    ...template.secrets.map((entry) => ({ manifests: [], secrets: [entry], rules: [] })),
  ];
  divided.set(template, parts);
  return parts;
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
