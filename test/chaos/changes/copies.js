// ConfigMaps that are sent to members and pruned there, and drift on the members.
import { conditionOf, create, isLive, keyOf, list, pathOf } from '../hub.js';

const COPIED = { 'chaos.test/copied': 'yes' };
const RELEASE = 'clusterbus.io/release-deletions';
const selector = (tier) => ({ matchLabels: { tier } });
const pruning = (tier) => ({
  clusterNamespaces: ['fleet', 'tenant'],
  namespaceSelector: selector(tier),
  resources: [{ apiVersion: 'v1', kind: 'ConfigMap', selector: { matchLabels: COPIED } }],
  prune: 'All',
  pruneLimit: 1000,
});

/** The objects of `shop` are created and deleted. Those of `vault` are never deleted, but its selector gets typos. */
export const PRUNING = { shop: pruning('shop'), vault: pruning('vault') };

export const isCopied = ({ metadata }) => metadata.labels?.['chaos.test/copied'] === 'yes';

const makeNamespace = (hub, name, tier) => create(hub, 'namespaces', { name, labels: { tier } });
export const makeShop = (hub, random) => makeNamespace(hub, `shop-${random.word()}`, 'shop');
const makeCopy = (hub, metadata, value) =>
  create(hub, 'configmaps', { ...metadata, labels: COPIED }, { data: { value } });
const shops = async (api) =>
  (await list(api, 'namespaces')).filter((each) => isLive(each) && each.metadata.name.startsWith('shop-'));
const copies = async (api) => (await list(api, 'configmaps')).filter(isCopied);
const anyMember = ({ members, agentMember }, random) => random.pick([...members, agentMember]).api;
const selectVault = (hub, tier) =>
  hub.patch(pathOf('propagations', { name: 'vault' }), { spec: { namespaceSelector: selector(tier) } });

/** Deletes an object on the hub, and notes its path. No name is used twice, so a member may delete only these paths. */
async function drop({ hub, dropped }, plural, { metadata } = {}) {
  if (!metadata) return undefined;
  // A namespace's objects are noted one by one, because a restore may bring it back without some of them.
  const inside =
    plural === 'namespaces' ? (await copies(hub)).filter((each) => each.metadata.namespace === metadata.name) : [];
  for (const each of inside) dropped.add(pathOf('configmaps', each.metadata));
  dropped.add(pathOf(plural, metadata));
  return (await hub.delete(pathOf(plural, metadata))) && { metadata };
}

/**
 * Releases the deletions that are held for a member, unless a typo may be the cause. A hold after a restore can include
 * the objects of `vault`, so unless the typo is fixed for good, its message must name every object.
 */
async function release({ hub, releases }, cluster, { typoFixed = false } = {}) {
  const { status, reason, message } = (cluster && conditionOf(cluster, 'DeletionsHeld')) ?? {};
  if (status !== 'True' || ['PropagationEdited', 'Releasing'].includes(reason)) return undefined;
  if (reason === 'HubRestored' && !typoFixed && /vault|\d more/.test(message)) return undefined;
  const [, token] = new RegExp(`${RELEASE}=(\\w+)`).exec(message);
  releases.push({ member: keyOf(cluster), at: Date.now(), message });
  return hub.patch(pathOf('memberclusters', cluster.metadata), { metadata: { annotations: { [RELEASE]: token } } });
}

export async function setUp({ hub }) {
  for (const [namespace, tier] of [
    ['vault', 'vault'],
    ['shop-first', 'shop'],
  ]) {
    await makeNamespace(hub, namespace, tier);
    for (const name of ['one', 'two']) await makeCopy(hub, { namespace, name }, name);
  }
}

export async function operate(testbed) {
  await selectVault(testbed.hub, 'vault');
  for (const cluster of await list(testbed.hub, 'memberclusters')) await release(testbed, cluster, { typoFixed: true });
}

export const changes = [
  {
    name: 'pruned namespace made',
    weight: 3,
    make: async ({ hub }, random) => (await shops(hub)).length < 3 && makeShop(hub, random),
  },
  {
    name: 'pruned namespace deleted',
    weight: 1,
    make: async (testbed, random) => drop(testbed, 'namespaces', random.pick(await shops(testbed.hub))),
  },
  {
    name: 'resource made',
    weight: 10,
    async make({ hub }, random) {
      const namespace = random.pick(await shops(hub))?.metadata.name;
      return namespace && makeCopy(hub, { namespace, name: random.word() }, random.word());
    },
  },
  {
    name: 'resource edited',
    weight: 8,
    make: async ({ hub }, random) =>
      hub.patch(pathOf('configmaps', random.pick(await copies(hub)).metadata), { data: { value: random.word() } }),
  },
  {
    name: 'resource deleted',
    weight: 5,
    async make(testbed, random) {
      const inShops = (await copies(testbed.hub)).filter(({ metadata }) => metadata.namespace !== 'vault');
      return drop(testbed, 'configmaps', random.pick(inShops));
    },
  },
  { name: 'pruning Propagation given a typo', weight: 1, make: ({ hub }) => selectVault(hub, 'valut') },
  { name: 'pruning Propagation corrected', weight: 3, make: ({ hub }) => selectVault(hub, 'vault') },
  {
    name: 'held deletions released',
    weight: 6,
    make: async (testbed, random) => release(testbed, random.pick(await list(testbed.hub, 'memberclusters'))),
  },
  {
    name: 'drift: resource edited or deleted on a member',
    weight: 8,
    async make(testbed, random) {
      const api = anyMember(testbed, random);
      const copy = random.pick(await copies(api));
      if (!copy) return undefined;
      const path = pathOf('configmaps', copy.metadata);
      return random.chance(0.5)
        ? api.delete(path)
        : api.patch(path, { data: { value: 'drifted', theirs: random.word() } });
    },
  },
  {
    name: 'drift: namespace relabelled or deleted on a member',
    weight: 3,
    async make(testbed, random) {
      const api = anyMember(testbed, random);
      const { metadata } = random.pick(await shops(api)) ?? {};
      if (!metadata) return undefined;
      const path = pathOf('namespaces', metadata);
      return random.chance(0.4) ? api.delete(path) : api.patch(path, { metadata: { labels: { tier: 'drifted' } } });
    },
  },
];
