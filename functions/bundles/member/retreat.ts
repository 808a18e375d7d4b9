// A member's way back from revisions that have failed, by a rollback, an undo or a revert of the template.
//
// The earlier template alone may not get it there. A failed revision may have changed an immutable field under a
// `recreate` rule of its own, or have added an object that keeps the earlier ones from being written or from running.
import type { FleetBundle, Reference } from 'clusterbus';
import type { Rendered, RenderedObject } from '../render/index.js';
import { groupOf, identityOf, kindIdOf } from '../render/kinds.js';
import type { Catalog } from './catalog.js';
import type { Installed } from './holdings.js';

export interface Retreat {
  /** The revision's objects, with the `recreate` rules of the failed revisions. */
  rendered: Rendered;
  /** By `identityOf`: objects of the failed revisions that may block it, and so are pruned before it is healthy. */
  blockers: ReadonlySet<string>;
}

const BLOCKING_GROUPS = ['admissionregistration.k8s.io', 'apiregistration.k8s.io'];
const BLOCKING_KINDS = ['LimitRange', 'NetworkPolicy.networking.k8s.io', 'ResourceQuota'];

const mayBlock = (object: Reference): boolean =>
  BLOCKING_GROUPS.includes(groupOf(object)) || BLOCKING_KINDS.includes(kindIdOf(object));

/** `rendered` is what the member gets at `installed`. If that is no way back, it is returned as it is. */
export async function retreatOf(
  catalog: Catalog,
  bundle: FleetBundle,
  { installed, rendered }: { installed: Installed; rendered: Rendered },
): Promise<Retreat> {
  const { stable, history = [] } = catalog.rollouts.get(bundle.metadata.name)?.spec ?? {};
  const withTemplate = [installed, stable, ...history].flatMap((each) =>
    each?.digest === installed.digest ? each.revision : [],
  );
  const failed = history.filter(
    ({ revision, digest, outcome = 'Complete' }) =>
      outcome !== 'Complete' &&
      digest !== installed.digest &&
      revision > Math.min(...withTemplate) &&
      (installed.rolledBack ?? revision < installed.revision),
  );
  const renderings = await Promise.all(failed.map((revision) => catalog.render(bundle, revision)));
  const parts = renderings.flatMap((each) => ('objects' in each ? each.objects : []));
  const identities = (test: (part: RenderedObject) => boolean): Set<string> =>
    new Set(parts.filter(test).map(({ object }) => identityOf(object)));
  const recreated = identities(({ rules }) => rules.recreate === true);
  return { rendered: withRecreate(rendered, recreated), blockers: identities(({ object }) => mayBlock(object)) };
}

/** Members that get the same must get the very same `Rendered`, or they would share no shipment. */
const variants = new WeakMap<Rendered, Map<string, Rendered>>();

function withRecreate(rendered: Rendered, identities: ReadonlySet<string>): Rendered {
  if (identities.size === 0) return rendered;
  const key = [...identities].join();
  const known = variants.get(rendered) ?? new Map<string, Rendered>();
  const variant = known.get(key) ?? {
    objects: rendered.objects.map((part) =>
      identities.has(identityOf(part.object)) ? { ...part, rules: { ...part.rules, recreate: true } } : part,
    ),
  };
  variants.set(rendered, known.set(key, variant));
  return variant;
}
