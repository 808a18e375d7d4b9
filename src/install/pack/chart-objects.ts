// What `helm install` would add to a chart's output, and what a bundle needs of it.
import type { Located } from '../../platform/kube/manifest-files.js';
import type { Manifest } from '../../platform/kube/object.js';
import { childOf, pointerTo } from '../../platform/text/json-pointer.js';
import { canonical } from '../../platform/text/json.js';
import { named } from '../../platform/text/phrases.js';
import type { ScopeOf } from '../../runtime/loading/bundle-preview.js';
import type { Chart } from './bundle-spec.js';

/** `helm template` leaves out the release's namespace, which `helm install` gives to each namespaced object. */
export function inReleaseNamespace(
  objects: Located[],
  chart: Chart,
  scopeOf: ScopeOf,
  warn: (text: string) => void,
): Located[] {
  const guess = ({ kind }: Manifest): string => {
    const [scope, other] = /^Cluster[A-Z]/.test(kind) ? ['Cluster', 'Namespaced'] : ['Namespaced', 'Cluster'];
    warn(
      `the bundle has no CRD for ${kind}, so its scope is taken to be ${scope}. Say which it is in helm, ` +
        `with scopes: { ${kind}: ${scope} } or scopes: { ${kind}: ${other} }`,
    );
    return scope;
  };
  return objects.map(({ manifest, where }) => {
    const { namespace, ...metadata } = manifest.metadata;
    const scope = scopeOf(manifest) ?? chart.scopes[manifest.kind] ?? (namespace ? 'Namespaced' : guess(manifest));
    const placed = scope === 'Cluster' ? metadata : { ...metadata, namespace: namespace || chart.namespace };
    return { manifest: { ...manifest, metadata: placed }, where };
  });
}

function firstDifference(one: unknown, other: unknown, pointer = ''): string {
  if (typeof one !== 'object' || typeof other !== 'object' || !one || !other) return pointer;
  const key = Object.keys({ ...one, ...other }).find(
    (each) => canonical(childOf(one, each)) !== canonical(childOf(other, each)),
  );
  return key === undefined ? pointer : firstDifference(childOf(one, key), childOf(other, key), pointerTo(pointer, key));
}

/** The message names the field, and not its values, which may be a password's. */
export function refuseDifference(first: Manifest[], second: Manifest[]): void {
  const [longer, shorter] = first.length >= second.length ? [first, second] : [second, first];
  const index = longer.findIndex((object, at) => canonical(object) !== canonical(shorter[at]));
  const object = longer[index];
  if (!object) return;
  throw new Error(
    `the chart renders differently each time, so each pack would start a rollout: see ` +
      `${named(object.kind, object.metadata)} ${firstDifference(object, shorter[index])}`.trim() +
      '. Give that value in helm.values. If the chart has no such value, save the output of helm template once, ' +
      'and name that with file',
  );
}
