// What the tests of whole add-ons share. Each member is behind an `apiProxy`, and has that proxy's `requests`.
import { fleetBundle } from './bundles.js';
import { succeeds } from './install.js';
import { MEMBERS } from './tasks.js';

/** A member as `useBundles` takes it, which clusterbus reaches only through the proxy. */
export const behind = ({ kubeconfig, requests }, member) => ({ ...member, kubeconfig, requests });

/** What clusterbus has asked a member to write since its first `skipped` requests, be it with no effect. */
export const writesTo = ({ requests }, skipped = 0) =>
  requests
    .slice(skipped)
    .filter(({ method }) => method !== 'GET')
    .map(({ method, path }) => `${method} ${path}`);

/** The resource version of each object on the hub that the run of a bundle could write. */
export async function hubVersions({ hub }) {
  const records = ['fleetbundles', 'bundlerollouts', 'bundlerevisions'];
  const paths = [MEMBERS, ...records.map((name) => `/apis/clusterbus.io/v1alpha1/${name}`)];
  const items = (await Promise.all(paths.map((path) => hub.get(path)))).flatMap((list) => list.items);
  return items.map(({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.resourceVersion}`);
}

/** Does what a user does: writes a FleetBundle into a project of `useProject`, packs it, and applies it with kubectl. */
export async function packAndApply(stack, project, name, spec) {
  const file = `${name}.yaml`;
  project.write({ [file]: fleetBundle(name, [], spec) });
  const { PATH } = await project.envWith(...(spec.manifests.some((each) => each.kustomize) ? ['kustomize'] : []));
  const input = await succeeds(stack.cli(['pack', file], { PATH }, { cwd: project.dir }));
  await succeeds(stack.kubectl('apply', '-f', '-', { input }));
}
