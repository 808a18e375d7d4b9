import { FleetBundle } from '../../api/fleet-bundle.js';
import { MemberCluster } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { KubeObject } from '../../platform/kube/object.js';
import { type BlindSpots, whyStale } from '../status/blind-spots.js';

/** Which of an object's conditions nothing keeps current, and why. `functions` are the names of those on its kind. */
export function staleConditions(
  object: KubeObject,
  types: string[],
  { blindSpots, functions }: { blindSpots: BlindSpots; functions: string[] },
): Record<string, string> | undefined {
  const kind = kindId(object);
  // Any function on the kind may be the writer of a condition.
  const writers = functions.map((name) => blindSpots.ofFunction(name)).find(Boolean);
  const causeFor = (type: string): string | undefined => {
    if (kind === kindId(MemberCluster)) return whyStale(blindSpots, object.metadata, type);
    if (kind === kindId(FleetBundle)) return blindSpots.bundles ?? blindSpots.couriers;
    if (kind === kindId(Propagation)) return writers ?? blindSpots.propagations ?? blindSpots.couriers;
    return writers;
  };
  const stale = types.flatMap((type): [string, string][] => {
    const cause = causeFor(type);
    return cause ? [[type, cause]] : [];
  });
  return stale[0] && Object.fromEntries(stale);
}
