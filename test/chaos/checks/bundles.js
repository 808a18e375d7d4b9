import { isDeepStrictEqual } from 'node:util';
import { ADDON, meantFor, SOURCE, TOKEN } from '../changes/addon.js';
import { isBad, lacksBadRevision, newestOf, stagedIn } from '../changes/rollouts.js';
import { conditionOf, find, isLive, keyOf, list, pathOf } from '../hub.js';
import { lacksKubeconfig, readMember } from '../members.js';
import { NAMESPACE, revisionOf } from '../workloads.js';

const brief = (value) => String(JSON.stringify(value)).slice(0, 400);

/** Returns the number of objects compared. */
async function compareAddon(api, cluster, hub, say) {
  const meant = meantFor(cluster, find(hub.fleetbundles, { name: ADDON }), hub.bundlecontents);
  const configMaps = await list(api, 'configmaps', ADDON);
  const actual = new Map(configMaps.map(({ metadata, data }) => [metadata.name, data]));
  actual.delete('kube-root-ca.crt');
  for (const name of new Set([...meant.keys(), ...actual.keys()])) {
    if (!isDeepStrictEqual(actual.get(name), meant.get(name)))
      say(`ConfigMap ${ADDON}/${name} has ${brief(actual.get(name))}, not ${brief(meant.get(name))}`);
  }
  const token = await api.get(pathOf('secrets', TOKEN));
  if (!isDeepStrictEqual(token?.data, find(hub.secrets, SOURCE).data)) say("lacks the Secret's present value");
  return meant.size + 1;
}

/** Returns the number of objects compared. The local member is in no wave, and must have none. */
async function compareWorkloads(api, cluster, hub, say) {
  const bundles = cluster.spec.local ? [] : stagedIn(hub.fleetbundles);
  const meant = Object.fromEntries(bundles.map((bundle) => [bundle.metadata.name, newestOf(bundle)]));
  const deployments = await list(api, 'deployments', NAMESPACE);
  const actual = Object.fromEntries(deployments.map((each) => [each.metadata.name, revisionOf(each)]));
  if (!isDeepStrictEqual(actual, meant)) say(`runs ${brief(actual)}, not ${brief(meant)}`);
  return bundles.length;
}

async function verify(testbed, hub, complain) {
  for (const bundle of hub.fleetbundles) {
    const ready = conditionOf(bundle, 'Ready');
    if (ready?.status !== 'True' || ready.observedGeneration !== bundle.metadata.generation)
      complain(`${keyOf(bundle)}: Ready is ${brief(ready)}`);
  }
  for (const bundle of stagedIn(hub.fleetbundles)) {
    const { name } = bundle.metadata;
    if (isBad(newestOf(bundle))) complain(`${name}: ${newestOf(bundle)} is still the newest revision`);
    if (testbed.faultsEndedAt > 0 && lacksBadRevision(testbed, name)) complain(`${name}: no bad revision has arrived`);
  }
  const clusters = hub.memberclusters.filter((each) => isLive(each) && !lacksKubeconfig(hub, each));
  let compared = 0;
  for (const cluster of clusters) {
    const say = (text) => complain(`${keyOf(cluster)}: ${text}`);
    if (conditionOf(cluster, 'BundlesReady')?.status !== 'True')
      say(`BundlesReady is ${brief(conditionOf(cluster, 'BundlesReady'))}`);
    for (const compare of [compareAddon, compareWorkloads])
      compared += await readMember(testbed, hub, cluster, (api) => compare(api, cluster, hub, say));
  }
  return `${compared} objects of ${hub.fleetbundles.length} bundles on ${clusters.length} members`;
}

export const checks = [{ name: 'members have exactly what the bundles mean for them', verify }];
