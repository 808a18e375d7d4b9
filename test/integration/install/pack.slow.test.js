// `clusterbus pack` with the real helm and kustomize.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { readBundleContent } from 'clusterbus';
import { manifestsIn } from '../../../dist/src/platform/kube/manifest-files.js';
import { configMap, fleetBundle } from '../../support/bundles.js';
import { CLI, launch, resultOf } from '../../support/command.js';
import { useProject } from '../../support/project.js';

const project = useProject();
const ADDONS = process.env.CLUSTERBUS_TEST_ADDONS;

const TEMPLATE = `
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: { app: first, app: last }
data:
  greeting: {{ .Values.greeting | quote }}
  size: {{ .Values.size | quote }}
  token: {{ .Values.token | default (randAlphaNum 16) | quote }}
  {{- if .Values.clock }}
  time: {{ now | unixEpoch | quote }}
  {{- end }}
---
{ apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: { name: reader } }
---
{ apiVersion: v1, kind: ServiceAccount, metadata: { name: elsewhere, namespace: kube-system } }
---
{ apiVersion: example.com/v1, kind: Widget, metadata: { name: own } }
---
{ apiVersion: other.example.com/v1, kind: Gadget, metadata: { name: foreign } }
---
{ apiVersion: v1, kind: Pod, metadata: { name: probe, annotations: { helm.sh/hook: test } } }
{{- if .Values.database }}
---
{ apiVersion: v1, kind: Secret, metadata: { name: db }, stringData: { password: hunter2{{ randAlphaNum 8 }} } }
---
{ apiVersion: batch/v1, kind: Job, metadata: { name: migrate, annotations: { helm.sh/hook: pre-install } } }
{{- end }}
`;

beforeAll(() =>
  project.write({
    'my app/chart/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.2.3' },
    'my app/chart/values.yaml': { greeting: 'hello', size: 'small', token: 'fixed' },
    'my app/chart/templates/all.yaml': TEMPLATE,
    'my app/chart/crds/widget.yaml': {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'widgets.example.com' },
      spec: { group: 'example.com', scope: 'Cluster', names: { kind: 'Widget' } },
    },
    'my app/a,b $(x).yaml': { greeting: 'from a file', size: 'large' },
    'my app/base/kustomization.yaml': { namePrefix: 'my-', resources: ['map.yaml'] },
    'my app/base/map.yaml': configMap('shop', 'map', { a: 'b' }),
  }),
);

let files = 0;

async function pack(tools, entry, spec) {
  const file = `my app/bundle-${files++}.yaml`;
  project.write({ [file]: fleetBundle('shop', [], { manifests: [entry], ...spec }) });
  const env = await project.envWith(...tools);
  const result = await resultOf(launch(process.execPath, [CLI, 'pack', file], { cwd: project.dir, env }));
  const printed = manifestsIn('output', result.stdout).map(({ manifest }) => manifest);
  const objects = printed.slice(0, -1).flatMap(readBundleContent);
  const places = objects.map(({ kind, metadata }) => `${kind} ${metadata.namespace ?? '-'}`).sort();
  return { ...result, printed, objects, places };
}

const chart = (values, more) => ({ helm: { chart: 'chart', namespace: 'store', values, ...more } });
const refused = (pattern) => ({ code: 2, stdout: '', stderr: expect.stringMatching(pattern) });

test('a chart gives its CRDs and objects in its namespace, the same with helm 3 and 4', async () => {
  const entry = chart(['a,b $(x).yaml', { greeting: 'no' }], { version: '1.2.3' });
  const [three, four] = [await pack(['helm-3'], entry), await pack(['helm'], entry)];
  expect(four).toMatchObject({ code: 0, stdout: three.stdout, stderr: expect.stringContaining('{ Gadget: Cluster }') });
  expect(four.printed.map(({ kind }) => kind)).toEqual(['BundleContent', 'FleetBundle']);
  expect(four.places).toEqual([
    ...['ClusterRole -', 'ConfigMap store', 'CustomResourceDefinition -'],
    ...['Gadget store', 'ServiceAccount kube-system', 'Widget -'],
  ]);
  expect(four.objects.find(({ kind }) => kind === 'ConfigMap')).toMatchObject({
    metadata: { name: 'shop', labels: { app: 'last' } },
    data: { greeting: 'no', size: 'large', token: 'fixed' },
  });
});

test('a chart comes from a repository, although a folder has its name', async () => {
  const env = await project.envWith('helm');
  const packaged = await resultOf(launch('helm', ['package', 'my app/chart'], { cwd: project.dir, env }));
  expect(packaged.code).toBe(0);
  project.write({ 'shop/Chart.yaml': { apiVersion: 'v2', name: 'decoy', version: '1.2.3' } });
  const entries = { shop: [{ apiVersion: 'v2', name: 'shop', version: '1.2.3', urls: ['shop-1.2.3.tgz'] }] };
  const server = createServer(({ url }, response) =>
    response.end(
      url === '/index.yaml'
        ? JSON.stringify({ apiVersion: 'v1', entries })
        : readFileSync(join(project.dir, 'shop-1.2.3.tgz')),
    ),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const from = { chart: 'shop', version: '1.2.3', repo: `http://127.0.0.1:${server.address().port}` };
  const result = await pack(['helm'], chart({}, { ...from, scopes: { Gadget: 'Cluster' } })).finally(() =>
    server.close(),
  );
  expect(result).toMatchObject({
    code: 0,
    stderr: '',
    places: expect.arrayContaining(['Gadget -', 'ConfigMap store']),
  });
});

test.each([
  [{ token: '' }, /renders differently.*ConfigMap store\/shop \/data\/token\. Give that value/],
  [{ clock: true }, /renders differently.*\/data\/time/],
])('a chart that renders differently twice is refused: %j', async (values, pattern) => {
  expect(await pack(['helm'], chart(values))).toMatchObject(refused(pattern));
});

test('the ways out for a hook and for a Secret with a random password work', async () => {
  const entry = chart({ database: true });
  expect(await pack(['helm'], entry)).toMatchObject(refused(/Helm hooks.*Job migrate/));
  const withHooks = await pack(['helm'], { ...entry, hooks: 'Deliver' });
  expect(withHooks).toMatchObject(refused(/{ from: db, namespace: store, name: db }/));
  expect(withHooks.stderr).not.toContain('hunter2');
  const { code, places, objects } = await pack(
    ['helm'],
    { ...entry, hooks: 'Deliver' },
    { secrets: [{ from: 'db', namespace: 'store', name: 'db' }], rules: [{ target: { kind: 'Job' }, recreate: true }] },
  );
  expect({ code, places }).toEqual({ code: 0, places: expect.arrayContaining(['Job store']) });
  expect(JSON.stringify(objects)).not.toContain('hunter2');
});

test.each(['kustomize', 'kubectl'])('a kustomization is built by %s', async (program) => {
  expect((await pack([program], { kustomize: 'base' })).objects).toEqual([configMap('shop', 'my-map', { a: 'b' })]);
});

test.each([
  [[], chart({}), /helm is not on PATH: install it/],
  [[], { kustomize: 'base' }, /neither kustomize nor kubectl is on PATH/],
  [['helm'], chart({}, { version: '2.0.0' }), /the chart has version 1.2.3/],
  [['helm'], { helm: { chart: 'base' } }, /helm failed: .*Chart.yaml/],
])('with %j, %j is refused with the cause', async (tools, entry, pattern) => {
  expect(await pack(tools, entry)).toMatchObject(refused(pattern));
});

const METRICS_SERVER = resolve(ADDONS ?? '', 'metrics-server');

(ADDONS && existsSync(METRICS_SERVER) ? test : test.skip)('metrics-server is packed from kustomize', async () => {
  const { code, places } = await pack(['kustomize'], { kustomize: METRICS_SERVER });
  expect({ code, places }).toEqual({
    code: 0,
    places: expect.arrayContaining(['APIService -', 'Deployment kube-system']),
  });
});
