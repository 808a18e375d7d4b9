import { FleetBundle } from '../../api/fleet-bundle.js';
import { hasCode } from '../../platform/kube/api-error.js';
import type { Kube } from '../../platform/kube/kube.js';
import { didYouMean } from '../../platform/text/near-matches.js';
import { some } from '../../platform/text/phrases.js';

/** A hub that does not serve FleetBundles has none. */
export function listBundles(hub: Kube, signal?: AbortSignal): Promise<FleetBundle[]> {
  return hub.list<FleetBundle>(FleetBundle, { signal }).catch((error: unknown) => {
    if (hasCode(error, 404)) return [];
    throw error;
  });
}

/** If there is no such bundle, the error names those that exist. */
export async function requireBundle(hub: Kube, name: string, signal?: AbortSignal): Promise<FleetBundle> {
  const { apiVersion, kind } = FleetBundle;
  const bundle = await hub.get<FleetBundle>({ apiVersion, kind, metadata: { name } }, { signal });
  if (bundle) return bundle;
  const others = await hub.list(FleetBundle, { metadataOnly: true, signal }).catch(() => []);
  const names = others.map(({ metadata }) => metadata.name);
  const hint = didYouMean(name, names) || (names.length > 0 ? ` (there are: ${some(names, 8)})` : '');
  throw new Error(`there is no FleetBundle ${name}${hint}`);
}
