import { HubSecrets } from '../../../../dist/src/delivery/secrets/hub-secrets.js';

const SYSTEM = 'clusterbus-system';
const labels = { 'clusterbus.io/deliverable': 'true' };
const object = (kind, metadata, rest) => ({
  kind,
  metadata: { uid: `${kind} ${metadata.name}`, ...metadata },
  ...rest,
});
const member = (metadata, rest) =>
  object('MemberCluster', { name: 'm', namespace: 'fleet', labels: { env: 'prod' }, ...metadata }, rest);
const selecting = { clusterNamespaces: ['fleet'], clusterSelector: { matchLabels: { env: 'prod' } } };

const FOR_BUNDLE = { from: { namespace: SYSTEM, name: 'wildcard' }, to: { namespace: 'ingress', name: 'tls' } };
const propagated = (namespace = 'shop') => ({ from: { namespace, name: 'pull' }, to: { namespace, name: 'pull' } });

/** A hub on which the member may have both Secrets, until `edit` changes it. */
function hubWith(edit = () => undefined) {
  const template = { secrets: [{ from: 'wildcard', namespace: 'ingress', name: 'tls' }], rules: [] };
  const resources = [{ apiVersion: 'v1', kind: 'Secret', selector: {} }];
  const all = structuredClone({
    cluster: member(),
    bundle: object('FleetBundle', { name: 'b' }, { spec: { ...selecting } }),
    rollout: object('BundleRollout', { name: 'b' }, { spec: { current: { digest: 'd1' } } }),
    revision: object('BundleRevision', { name: 'b-d1' }, { spec: { bundle: 'b', digest: 'd1', template } }),
    wildcard: object('Secret', { ...FOR_BUNDLE.from, labels }, { data: { a: 'YQ==' } }),
    propagation: object('Propagation', { name: 'p' }, { spec: { ...selecting, resources } }),
    namespace: object('Namespace', { name: 'shop' }),
    pull: object('Secret', { ...propagated().from, labels }, { data: { a: 'YQ==' } }),
  });
  edit(all);
  const reads = [];
  const list = async ({ kind }) => reads.push(kind) && Object.values(all).filter((each) => each.kind === kind);
  const get = async ({ kind, metadata: { name, namespace } }) =>
    (await list({ kind })).find(({ metadata }) => metadata.name === name && metadata.namespace === namespace);
  const secrets = new HubSecrets({ list, get }, new AbortController().signal);
  const ask = async (request, cluster = all.cluster) =>
    (await secrets.find(cluster, request)).refusal?.reason ?? 'given';
  return { all, reads, ask };
}

const omit = (rule) => ({ target: { kind: 'Secret' }, omit: true, ...rule });
const withRules =
  (...rules) =>
  ({ revision }) =>
    (revision.spec.template.rules = rules);
const OTHERS = { matchLabels: { env: 'test' } };

test.each([
  ['as it is', () => undefined, 'given'],
  ['for a member in another namespace', ({ cluster }) => (cluster.metadata.namespace = 'team'), 'SecretNotMeant'],
  ['for a member with other labels', ({ cluster }) => (cluster.metadata.labels = {}), 'SecretNotMeant'],
  ['while the bundle is deleted', ({ bundle }) => (bundle.metadata.deletionTimestamp = 'now'), 'SecretNotMeant'],
  ['without the bundle', (all) => delete all.bundle, 'SecretNotMeant'],
  ["in another bundle's revision", ({ revision }) => (revision.spec.bundle = 'c'), 'SecretNotMeant'],
  ['in a past revision', ({ rollout }) => (rollout.spec.current.digest = 'd2'), 'SecretNotMeant'],
  ['in the stable revision', ({ rollout }) => (rollout.spec = { stable: { digest: 'd1' } }), 'given'],
  [
    'in a past revision that the member stays at',
    ({ rollout, cluster }) => {
      rollout.spec.current.digest = 'd2';
      cluster.status = { bundles: [{ name: 'b', digest: 'd2', staysAt: { digest: 'd1' } }] };
    },
    'given',
  ],
  ['that is omitted', withRules(omit()), 'SecretNotMeant'],
  ['that is omitted for others', withRules(omit({ clusterSelector: OTHERS })), 'given'],
  ['beside one that is omitted', withRules(omit({ target: { kind: 'Secret', name: 'other' } })), 'given'],
  ['that a later rule brings back', withRules(omit(), omit({ omit: false })), 'given'],
  ['that is missing', (all) => delete all.wildcard, 'SecretMissing'],
  ['without the label', ({ wildcard }) => (wildcard.metadata.labels = {}), 'SecretNotDeliverable'],
  [
    'that is a token',
    ({ wildcard }) => (wildcard.type = 'kubernetes.io/service-account-token'),
    'SecretNotDeliverable',
  ],
])("G11: a bundle's Secret %s", async (_, edit, outcome) => {
  expect(await hubWith(edit).ask(FOR_BUNDLE)).toBe(outcome);
});

test.each([
  ['the member is in another namespace', ({ cluster }) => (cluster.metadata.namespace = 'team')],
  ['it lists no clusterNamespaces', ({ propagation }) => (propagation.spec.clusterNamespaces = [])],
  ['it selects other members', ({ propagation }) => (propagation.spec.clusterSelector = OTHERS)],
  ['it selects other namespaces', ({ propagation }) => (propagation.spec.namespaceSelector = OTHERS)],
  ['it selects other Secrets', ({ propagation }) => (propagation.spec.resources[0].selector = OTHERS)],
  ['it names another kind', ({ propagation }) => (propagation.spec.resources[0].apiVersion = 'example.com/v1')],
  ['the label has another value', ({ pull }) => (pull.metadata.labels = { 'clusterbus.io/deliverable': 'True' })],
])('G11: a Propagation gives no Secret if %s', async (_, edit) => {
  expect(await hubWith().ask(propagated())).toBe('given');
  expect(await hubWith(edit).ask(propagated())).toBe('SecretNotMeant');
});

test.each(['default', 'kube-system', SYSTEM])('G11: a Propagation gives no Secret of %s', async (name) => {
  const hub = hubWith(({ namespace, pull }) => (namespace.metadata.name = pull.metadata.namespace = name));
  expect(await hub.ask(propagated(name))).toBe('SecretNotMeant');
});

test('a member whose label the watch has yet to show is not refused, unless it has been replaced', async () => {
  const { ask } = hubWith();
  expect(await ask(FOR_BUNDLE, member({ labels: {}, resourceVersion: 'old' }))).toBe('given');
  expect(await ask(FOR_BUNDLE, member({ labels: {}, resourceVersion: 'old', uid: 'old' }))).toBe('SecretNotMeant');
});

test('members that ask together share reads, and a later request sees a revoked right', async () => {
  const { all, reads, ask } = hubWith();
  expect(new Set(await Promise.all(Array.from({ length: 1000 }, () => ask(FOR_BUNDLE))))).toEqual(new Set(['given']));
  expect(reads.length).toBeLessThan(15);
  all.bundle.spec.clusterSelector = OTHERS;
  expect(await ask(FOR_BUNDLE)).toBe('SecretNotMeant');
});
