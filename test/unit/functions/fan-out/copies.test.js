import { copyOf, isChildOf, isSendable } from '../../../../dist/functions/fan-out/copies.js';
import { forMemberWith, rulesFor } from '../../../../dist/functions/fan-out/object-rules.js';

const manifestOf = (...args) => copyOf(...args).manifest;
const by = (manager, fieldsV1, more) => ({ manager, operation: 'Update', apiVersion: 'v1', fieldsV1, ...more });

const object = (kind, metadata, content) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name: 'a', ...metadata },
  ...content,
});
const ownedBy = (apiVersion, kind) => ({ ownerReferences: [{ apiVersion, kind, name: 'o', controller: true }] });

test.each([
  ['a child of a built-in controller', object('Pod', ownedBy('apps/v1', 'ReplicaSet')), false],
  ['a child of a kind that is sent', object('ConfigMap', ownedBy('example.com/v1', 'Gizmo')), false],
  ['a child of what stays on the hub', object('ConfigMap', ownedBy('example.com/v1', 'Tenant')), true],
  ["the cluster's own certificate", object('ConfigMap', { name: 'kube-root-ca.crt' }), false],
  ['what is being deleted', object('ConfigMap', { deletionTimestamp: '2026-01-01T00:00:00Z' }), false],
])('whether %s is sent', (_, given, sent) => {
  expect(isSendable(given) && !isChildOf(given, new Set(['Gizmo.example.com']))).toBe(sent);
});

test("a copy has neither our own labels nor what binds it to the hub, and the hub's object is not changed", () => {
  const ownLabels = { 'clusterbus.io/managed': 'created', 'clusterbus.io/function': 'f', 'clusterbus.io/owner': 'o' };
  const metadata = {
    uid: 'u',
    finalizers: ['f'],
    labels: ownLabels,
    annotations: { 'pv.kubernetes.io/bind-completed': 'yes' },
  };
  const spec = { volumeName: 'pv-1', storageClassName: 'default', accessModes: ['ReadWriteOnce'] };
  const claim = object('PersistentVolumeClaim', metadata, { spec, status: { phase: 'Bound' } });
  expect(manifestOf(claim)).toEqual(object('PersistentVolumeClaim', {}, { spec: { accessModes: ['ReadWriteOnce'] } }));
  expect(claim.spec.volumeName).toBe('pv-1');
  expect(manifestOf(object('Service', {}, { spec: { clusterIP: 'None' } })).spec).toEqual({ clusterIP: 'None' });
});

test('a generated Secret is told from a chosen one by who listed it, and not by its name', () => {
  const listed = (name) => ({ 'f:secrets': { [`k:{"name":"${name}"}`]: {} } });
  const managedFields = [
    by('kubectl-create', listed('a-token-x7k2p')),
    by('openshift-controller-manager', { ...listed('generated'), 'f:imagePullSecrets': {} }),
    by('kubectl-edit', { 'f:imagePullSecrets': {} }),
  ];
  const both = [{ name: 'a-token-x7k2p' }, { name: 'generated' }];
  const account = object('ServiceAccount', { managedFields }, { secrets: both, imagePullSecrets: both });
  expect(manifestOf(account)).toEqual(
    object('ServiceAccount', {}, { secrets: [both[0]], imagePullSecrets: [both[0]] }),
  );
});

test('what admission added is left out, and is listed with its place', () => {
  const app = { '.': {}, 'f:name': {} };
  const fields = {
    'f:metadata': { 'f:labels': { 'f:team': {} } },
    'f:spec': { 'f:parts': { 'k:{"name":"app"}': app } },
  };
  const metadata = { labels: { team: 'a', 'mesh.io/on': 'hub' }, managedFields: [by('helm', fields)] };
  const { manifest, rules } = copyOf(
    object('Thing', metadata, { spec: { parts: [{ name: 'proxy' }, { name: 'app' }] } }),
  );
  expect(manifest).toEqual(object('Thing', { labels: { team: 'a' } }, { spec: { parts: [{ name: 'app' }] } }));
  expect(rules.filled).toEqual([
    { path: '/metadata/labels/mesh.io~1on', value: 'hub' },
    { path: '/spec/parts/0', value: { name: 'proxy' } },
  ]);
});

test.each([
  ['were recorded for another version', [by('kubectl', { 'f:spec': { 'f:old': {} } }, { apiVersion: 'v1beta1' })]],
  ['are missing', undefined],
])('all is sent if the managed fields %s', (_, managedFields) => {
  expect(manifestOf(object('Thing', { managedFields }, { spec: { size: 1 } })).spec).toEqual({ size: 1 });
});

test("a claim that a StatefulSet's controller made is sent whole, without its volume", () => {
  const spec = { accessModes: ['ReadWriteOnce'], storageClassName: 'fast' };
  const made = { 'f:spec': { 'f:accessModes': {}, 'f:storageClassName': {}, 'f:volumeName': {} } };
  const managedFields = [by('kube-controller-manager', made), by('kubectl-label', { 'f:metadata': {} })];
  const claim = object('PersistentVolumeClaim', { managedFields }, { spec: { ...spec, volumeName: 'pv' } });
  expect(manifestOf(claim).spec).toEqual(spec);
});

test("patterns change the list of hub-only keys, but clusterbus's own are never copied", () => {
  const labels = { 'a.acme.io/x': '', 'acme.io/x': '', 'helm.sh/chart': '', 'clusterbus.io/managed': 'created' };
  const copy = manifestOf(object('Thing', { labels }), { add: ['*.acme.*/*'], remove: ['*'] });
  expect(Object.keys(copy.metadata.labels)).toEqual(['acme.io/x', 'helm.sh/chart']);
});

test('the rules that match an object and its member apply in order', () => {
  const target = { kind: 'Thing' };
  const rules = [
    { target, keep: ['/a'], recreate: true },
    { target: { ...target, group: '', name: 'a' }, keep: ['/b'], drift: 'Repair' },
    { target: { ...target, group: 'apps' }, keep: ['/other-group'] },
    { target: { ...target, selector: { matchLabels: { a: 'b' } } }, keep: ['/other-labels'] },
    { target, clusterSelector: { matchLabels: { tier: 'prod' } }, recreate: false },
  ];
  const on = (tier) =>
    rulesFor(object('Thing'), [forMemberWith({ tier }, { spec: { rules, drift: 'Exact', pruneLimit: 5 } })]);
  expect(on('test')).toEqual({ keep: ['/a', '/b'], recreate: { limit: 5 } });
  expect(on('prod')).toEqual({ keep: ['/a', '/b'] });
});
