import { isDeepStrictEqual } from 'node:util';
import { isCopied, PRUNING } from '../changes/copies.js';
import { THEIRS } from '../changes/namespaces.js';
import { conditionOf, find, isLive, keyOf, list } from '../hub.js';
import { lacksKubeconfig, readMember } from '../members.js';

const matches = ({ matchLabels = {} }, { metadata }) =>
  Object.entries(matchLabels).every(([key, value]) => metadata.labels?.[key] === value);

/** A namespace's labels and annotations, without those that Kubernetes and clusterbus add. */
function contentOf({ metadata: { labels = {}, annotations = {} } }) {
  const own = ([key]) => !/^(kubernetes|(sent\.)?clusterbus)\.io\//.test(key);
  return Object.fromEntries([...Object.entries(labels), ...Object.entries(annotations)].filter(own));
}

const contentsOf = (api) => Promise.all([list(api, 'namespaces'), list(api, 'configmaps')]);

/** Checks that a member has exactly what the pruning Propagations send. Returns the number of ConfigMaps compared. */
function compareCopies(hub, member, say) {
  const sources = hub.namespaces.filter((each) => isLive(each) && each.metadata.labels.tier in PRUNING);
  const wanted = hub.configmaps.filter((each) => isCopied(each) && find(sources, { name: each.metadata.namespace }));
  for (const original of wanted) {
    const { data } = find(member.configMaps, original.metadata) ?? {};
    if (data?.value !== original.data.value) say(`ConfigMap ${keyOf(original)} has ${JSON.stringify(data)}`);
  }
  const strays = [
    ...member.namespaces.filter(({ metadata }) => metadata.name.startsWith('shop-') && !find(sources, metadata)),
    ...member.configMaps.filter((each) => isCopied(each) && !find(wanted, each.metadata)),
  ];
  for (const stray of strays) say(`still has ${keyOf(stray)}`);
  return wanted.length;
}

async function verify(testbed, hub, complain) {
  let compared = 0;
  let copies = 0;
  for (const cluster of hub.memberclusters.filter(isLive)) {
    const { metadata, spec } = cluster;
    const say = (text) => complain(`${keyOf(cluster)}: ${text}`);
    const condition = (type) => conditionOf(cluster, type);
    if (lacksKubeconfig(hub, cluster)) {
      if (condition('Ready')?.status === 'True') say('is Ready without a kubeconfig');
      continue;
    }
    for (const type of ['Provisioned', 'Ready', 'Synced']) {
      const { status: holds, observedGeneration } = condition(type) ?? {};
      if (holds !== 'True' || observedGeneration !== metadata.generation)
        say(`${type} is ${JSON.stringify(condition(type))}`);
    }

    const [actual, configMaps] = await readMember(testbed, hub, cluster, contentsOf);
    const rules = hub.propagations.filter((each) => matches(each.spec.clusterSelector, cluster));
    for (const namespace of hub.namespaces.filter(isLive)) {
      const { name, labels } = namespace.metadata;
      const copy = find(actual, { name });
      const selected = rules.some((each) => matches(each.spec.namespaceSelector, namespace));
      // A namespace that was once selected may stay, unless it is pruned. One without a tier was never selected.
      if (!labels.tier && copy && !/^(default$|kube-|clusterbus-system$)/.test(name))
        say(`has ${name}, which nothing selects`);
      if (!selected) continue;
      compared++;
      const wanted = !spec.local && name === THEIRS.name ? THEIRS.labels : contentOf(namespace);
      if (!copy || !isLive(copy)) say(`lacks the namespace ${name}`);
      else if (!isDeepStrictEqual(contentOf(copy), wanted))
        say(`${name} has ${JSON.stringify(contentOf(copy))}, not ${JSON.stringify(wanted)}`);
    }
    copies += compareCopies(hub, { namespaces: actual, configMaps }, say);
  }
  return `${compared} namespaces and ${copies} ConfigMaps on ${hub.memberclusters.length} members`;
}

export const checks = [{ name: 'members agree with the hub', verify }];
