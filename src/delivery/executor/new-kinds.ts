// An API server takes a moment to serve the kind of a CRD that was just written. Objects of that kind wait for it here,
// because that is much sooner than a refusal and a retry.
import { sleep } from '../../platform/async/time.js';
import type { Resource } from '../../platform/kube/discovery.js';
import { groupOf, type KindName } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Call } from '../../platform/kube/transport.js';

/** With several API servers, a CRD is established only after 5 s. */
const LONGEST_WAIT = 7000;
const INTERVAL = 100;

/** For each member, until when the kinds of each API group are awaited. */
const awaited = new WeakMap<Kube, Map<string, number>>();

/** A CRD's name is its plural, followed by its group. */
export function expectKindOf(kube: Kube, crdName: string): void {
  const groups = awaited.get(kube) ?? new Map<string, number>();
  awaited.set(kube, groups.set(crdName.slice(crdName.indexOf('.') + 1), performance.now() + LONGEST_WAIT));
}

/** As `Discovery.require`. */
export async function requireKind(kube: Kube, kind: KindName, call: Call): Promise<Resource> {
  const until = awaited.get(kube)?.get(groupOf(kind.apiVersion)) ?? 0;
  while (performance.now() < until && !(await kube.discovery.find(kind, call))) await sleep(INTERVAL, call.signal);
  return kube.discovery.require(kind, call);
}
