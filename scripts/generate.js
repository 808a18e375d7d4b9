// Writes what follows from the kinds' schemas and the functions' definitions: the bases and the Helm chart in
// infra/, and the reference tables. With --check it writes nothing, and fails if any of that is stale.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { stringify } from 'yaml';
import { allCrds } from '../dist/src/api/crds.js';
import { defaultPropagation } from '../dist/src/api/propagation.js';
import { installOf } from '../dist/src/install/manifests/install.js';
import { BUS, NAMESPACE } from '../dist/src/install/manifests/names.js';
import { DEFAULT_IMAGE } from '../dist/src/install/manifests/pod.js';
import { functionWorkloads } from '../dist/src/install/manifests/workloads.js';
import { chartFiles } from './chart/index.js';

const NOTICE = 'Written by "npm run generate". Do not edit.';
const CHART = 'infra/chart';
const REFERENCE = 'docs/reference/resources.md';

const functions = await functionWorkloads([]);
const install = (options) => installOf(functions, { whole: true, image: DEFAULT_IMAGE, ...options });
const onePartEach = (manifests) => manifests.map((manifest) => [manifest.metadata.name, [manifest]]);
const plain = install();
const bus = [[BUS, install().get(BUS)]];
const partsNotIn = (below, parts) => [...parts].filter(([name]) => !new Map(below).has(name));

/** The kustomize bases. Each part becomes one file, and `on` names the base that this one builds on. */
const BASES = {
  'infra/crds': { parts: onePartEach([NAMESPACE, ...allCrds()]) },
  'infra/default-propagation': { parts: onePartEach([defaultPropagation]) },
  'infra/bus': { parts: bus },
  'infra/deployments': { on: '../bus', parts: partsNotIn(bus, plain) },
  'infra/keda': { on: '../deployments', parts: partsNotIn(plain, install({ keda: true })) },
  'infra/knative': { on: '../bus', parts: partsNotIn(bus, install({ knative: true })) },
};

// Kubernetes reads YAML 1.1, where a bare `on` is a boolean.
const yaml = (value) => stringify(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 });

function base([folder, { on = [], parts }]) {
  const files = parts.map(([name, manifests]) => [`${name}.yaml`, manifests]);
  const resources = [on, files.map(([name]) => name)].flat();
  const kustomization = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources };
  return [...files, ['kustomization.yaml', [kustomization]]].map(([name, values]) => [
    `${folder}/${name}`,
    `# ${NOTICE}\n${values.map(yaml).join('---\n')}`,
  ]);
}

const code = (text) => `\`${text}\``;
const prose = (text = '') => text.replace(/[<|*]/g, '\\$&');
const table = (head, rows) => [head, head.map(() => '-'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');

/** Each field under `schema`, depth first, as `{ path, schema, required }`. */
function fieldsOf(schema, path) {
  if (schema.items) return fieldsOf(schema.items, `${path}[]`);
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    const own = { path: path ? `${path}.${name}` : name, schema: field, required: schema.required?.includes(name) };
    return [own, ...(own.path === 'status.conditions' ? [] : fieldsOf(field, own.path))];
  });
}

function typeOf(schema) {
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  return schema.additionalProperties ? `map of ${typeOf(schema.additionalProperties)}` : (schema.type ?? 'any');
}

function fieldTable(fields) {
  const rows = fields.map(({ path, schema, required }) => [
    code(path),
    typeOf(schema),
    required ? 'required' : schema.default === undefined ? '' : code(JSON.stringify(schema.default)),
    prose(schema.description),
  ]);
  return table(['Field', 'Type', 'Default', 'Meaning'], rows);
}

function section({ spec: { names, group, scope, versions } }) {
  const root = versions[0].schema.openAPIV3Schema;
  const fields = fieldsOf(root, '').filter(({ path }) => /^(spec|status\.)/.test(path));
  const refusals = fields.flatMap(({ path, schema }) =>
    [schema, schema.items]
      .flatMap((node) => node?.['x-kubernetes-validations'] ?? [])
      .map(({ message }) => [code(path), prose(message)]),
  );
  return [
    `## ${names.kind}`,
    `${prose(root.description)} ${code(`${group}/${versions[0].name}`)}, ${scope === 'Cluster' ? 'cluster-scoped' : 'namespaced'}.`,
    fieldTable(fields),
    ...(refusals.length > 0 ? [table(['Rule on', 'The API server refuses a breach with'], refusals)] : []),
  ];
}

async function reference(crds) {
  const { conditions } = crds[0].spec.versions[0].schema.openAPIV3Schema.properties.status.properties;
  const parts = [
    `<!-- ${NOTICE} -->`,
    '# Resources',
    '`kubectl apply -k infra/crds` installs these kinds, and `kubectl get clusterbus -A` lists their objects. ' +
      '`kubectl apply -k infra/default-propagation` then sends every namespace to every member.',
    ...crds.flatMap(section),
    '## Conditions',
    'Every kind has `status.conditions`.',
    fieldTable(fieldsOf(conditions.items, '')),
  ];
  return format(parts.join('\n\n'), { ...(await resolveConfig(REFERENCE)), filepath: REFERENCE });
}

const [flag, ...rest] = process.argv.slice(2);
if (rest.length > 0 || (flag !== undefined && flag !== '--check')) {
  console.error('usage: npm run generate [-- --check]');
  process.exit(2);
}
process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const wanted = new Map([
  ...Object.entries(BASES).flatMap(base),
  ...chartFiles(functions, NOTICE).map(([path, text]) => [`${CHART}/${path}`, text]),
  [REFERENCE, await reference(allCrds())],
]);
const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8').replaceAll('\r\n', '\n') : undefined);
const leftovers = [...Object.keys(BASES), `${CHART}/templates`]
  .flatMap((folder) => (existsSync(folder) ? readdirSync(folder).map((name) => `${folder}/${name}`) : []))
  .filter((path) => path.endsWith('.yaml') && !wanted.has(path) && read(path).includes(NOTICE));
const stale = [...[...wanted.keys()].filter((path) => read(path) !== wanted.get(path)), ...leftovers];

if (flag && stale.length > 0) {
  console.error(`Stale: ${stale.join(', ')}. Run "npm run generate", and commit the result.`);
  process.exit(1);
}
for (const path of stale) {
  mkdirSync(dirname(path), { recursive: true });
  if (wanted.has(path)) writeFileSync(path, wanted.get(path));
  else rmSync(path);
  console.log(`${wanted.has(path) ? 'wrote' : 'removed'} ${path}`);
}
