// A bundle for all members at once. Its revisions add, change and drop objects, and its Secret rotates.
import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { conditionOf, create, find, ignoreConflict, isObserved, keyOf, list, pathOf } from '../hub.js';
import { seeded } from '../random.js';

/** The bundle's name, and the namespace of its objects. */
export const ADDON = 'addon';
export const SOURCE = { namespace: 'clusterbus-system', name: 'addon-token' };
export const TOKEN = { namespace: ADDON, name: 'token' };

const BUNDLE = pathOf('fleetbundles', { name: ADDON });
const RELEASE = 'clusterbus.io/release-bundle-deletions';
const MOST_PARTS = 6;
/** JSON doubles these, so the object fits in a ConfigMap but in no message, and travels by reference. */
export const PADDING = '"'.repeat(530_000);

const configMap = (name, data) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: ADDON, name },
  data,
});
const isPart = ({ object }) => object?.metadata.name.startsWith('part-');
const newPart = (random) => ({ object: configMap(`part-${random.word()}`, { value: random.word() }) });

const SITE_RULE = {
  target: { kind: 'ConfigMap', name: 'site' },
  patch: [
    {
      op: 'add',
      path: '/data/member',
      expression: "cluster.namespace + '/' + cluster.name + ' ' + cluster.labels[?'plan'].orValue('none')",
    },
  ],
};

/** The data of each ConfigMap that a member should have, by name. */
export function meantFor(cluster, { spec }, contents) {
  const unpack = (name) => JSON.parse(gunzipSync(Buffer.from(find(contents, { name }).spec.data, 'base64')));
  const objects = spec.template.manifests.flatMap(({ object, content }) => object ?? unpack(content));
  const meant = new Map(objects.map(({ metadata, data }) => [metadata.name, data]));
  const member = `${keyOf(cluster)} ${cluster.metadata.labels?.plan ?? 'none'}`;
  return meant.set('site', { ...meant.get('site'), member });
}

/** The paths on a member of the objects that revisions add and drop. */
export const partsIn = ({ fleetbundles }) =>
  (find(fleetbundles, { name: ADDON })?.spec.template.manifests ?? [])
    .filter(isPart)
    .map(({ object }) => pathOf('configmaps', object.metadata));

/** Stores a new version of the large object in a BundleContent, and gives its entry in `manifests`. */
async function newLargeObject(hub, random) {
  const gzip = gzipSync(JSON.stringify([configMap('large', { value: random.word(), padding: PADDING })]));
  const name = `sha256-${createHash('sha256').update(gzip).digest('hex')}`;
  const spec = { format: 1, data: gzip.toString('base64') };
  await create(hub, 'bundlecontents', { name }, { spec }).catch(ignoreConflict);
  return { content: name };
}

/** Makes a change that replaces the bundle's manifests with what `edit` gives, unless that is nothing. */
const revising = (edit) => async (testbed, random) => {
  const { manifests: before } = (await testbed.hub.request('GET', BUNDLE)).spec.template;
  const manifests = await edit(before, random, testbed);
  return manifests && testbed.hub.patch(BUNDLE, { spec: { template: { manifests } } });
};

const changeValue = revising((manifests, random) => {
  const chosen = random.pick(manifests.filter(({ object }) => object));
  chosen.object.data.value = random.word();
  return manifests;
});

function dropPart(manifests, random, { dropped }) {
  const part = random.pick(manifests.filter(isPart));
  if (!part) return undefined;
  // No name is used twice, so a member may delete only these paths.
  dropped.add(pathOf('configmaps', part.object.metadata));
  return manifests.filter((each) => each !== part);
}

async function release({ hub, releases }, cluster) {
  const { held, heldReason, heldMessage: message } = cluster?.status?.bundles?.find(({ name }) => name === ADDON) ?? {};
  if (!held || heldReason === 'Releasing') return undefined;
  const [, token] = new RegExp(`${RELEASE}=([^"]+)`).exec(message);
  releases.push({ member: keyOf(cluster), at: Date.now(), message, bundle: ADDON });
  return hub.patch(pathOf('memberclusters', cluster.metadata), { metadata: { annotations: { [RELEASE]: token } } });
}

export async function setUp(testbed) {
  const { hub } = testbed;
  const random = seeded(ADDON);
  const labels = { 'clusterbus.io/deliverable': 'true' };
  await create(hub, 'secrets', { ...SOURCE, labels }, { stringData: { value: testbed.newSecretValue(random) } });
  const site = { object: configMap('site', { value: random.word() }) };
  const template = {
    manifests: [site, await newLargeObject(hub, random), newPart(random), newPart(random)],
    secrets: [{ from: SOURCE.name, ...TOKEN }],
    rules: [SITE_RULE],
  };
  const spec = { clusterNamespaces: ['fleet', 'tenant'], pruneLimit: 1000, template };
  await create(hub, 'fleetbundles', { name: ADDON }, { spec });
}

export const tearDown = ({ hub }) => hub.delete(BUNDLE);

export async function operate(testbed) {
  const bundle = await testbed.hub.get(BUNDLE);
  if (!bundle) return;
  if (isObserved(bundle) && conditionOf(bundle, 'Ready')?.reason === 'UnknownRevision') {
    testbed.note(`the operator revises ${ADDON} after a restore`);
    await changeValue(testbed, seeded(ADDON, testbed.timeline.length));
  }
  for (const cluster of await list(testbed.hub, 'memberclusters')) await release(testbed, cluster);
}

export const changes = [
  {
    name: 'bundle: object added',
    weight: 4,
    make: revising((all, random) => all.filter(isPart).length < MOST_PARTS && [...all, newPart(random)]),
  },
  { name: 'bundle: object changed', weight: 2, make: changeValue },
  { name: 'bundle: object dropped', weight: 3, make: revising(dropPart) },
  {
    name: 'bundle: large object changed',
    weight: 1,
    make: revising(async (all, random, { hub }) => [
      ...all.filter(({ content }) => !content),
      await newLargeObject(hub, random),
    ]),
  },
  {
    name: 'bundle: Secret rotated',
    weight: 4,
    make: (testbed, random) =>
      testbed.hub.patch(pathOf('secrets', SOURCE), { stringData: { value: testbed.newSecretValue(random) } }),
  },
  {
    name: 'bundle: held deletions released',
    weight: 4,
    make: async (testbed, random) => release(testbed, random.pick(await list(testbed.hub, 'memberclusters'))),
  },
  {
    name: "drift: bundle's object edited or deleted on a member",
    weight: 3,
    make({ lastingMembers }, random) {
      const { api } = random.pick(lastingMembers);
      const path = random.pick([pathOf('secrets', TOKEN), pathOf('configmaps', { namespace: ADDON, name: 'site' })]);
      return random.chance(0.5) ? api.delete(path) : api.patch(path, { data: { value: btoa('drifted') } });
    },
  },
];
