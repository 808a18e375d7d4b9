// Builds the Helm chart from the objects that `clusterbus manifests` prints. Read this file first.
//
// The install is built once for each combination of the chart's switches. slots.js puts template actions where values
// go, and merge.js joins the combinations into one text with conditions.
import { readFileSync } from 'node:fs';
import { allCrds } from '../../dist/src/api/crds.js';
import { installOf } from '../../dist/src/install/manifests/install.js';
import { BUS } from '../../dist/src/install/manifests/names.js';
import { COURIER, DISPATCHER, WATCHER } from '../../dist/src/install/manifests/workloads.js';
import { action, templateOf, when } from './actions.js';
import { credentialsHook } from './credentials-hook.js';
import { combinations, merge } from './merge.js';
import { CHECKS, NOTES } from './messages.js';
import { IMAGE, withSlots } from './slots.js';
import { valuesFiles } from './values.js';

/** The options of `installOf` that decide which objects and fields there are, each with its condition in a template. */
const SWITCHES = {
  knative: '$.Values.knative',
  keda: '$.Values.keda',
  busUrl: '$.Values.bus.url',
  busTls: '$.Values.bus.tls',
  disruptionBudgets: '$.Values.disruptionBudgets',
};

const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8').replaceAll('\r\n', '\n');

const documents = (objects) => objects.map((object) => `---\n${templateOf(object)}`).join('');

/** The chart's files, as `[path, text]`. Each one has `notice` in a comment. */
export function chartFiles(functions, notice) {
  const install = (options) => installOf(functions, { whole: true, image: IMAGE, ...options });
  const workloads = [
    ...[WATCHER, COURIER, DISPATCHER].map(({ name, user }) => ({ name, key: user.name })),
    ...functions.map(({ name, sources: [key] }) => ({ name, key, isFunction: true })),
  ];
  const { name, version, description } = JSON.parse(read('../../package.json'));
  const chart = { apiVersion: 'v2', name, description, version, appVersion: version };
  const { values, schema } = valuesFiles(
    workloads,
    [...install().values(), ...install({ knative: true }).values()].flat(),
  );
  const templates = [
    ...workloadTemplates(install, workloads),
    ['propagate.yaml', propagateTemplate(install)],
    ['crds.yaml', when('$.Values.crds.install', documents(allCrds().map(kept)))],
    ['credentials.yaml', when('and $.Values.credentials.install (not $.Values.bus.url)', documents(credentialsHook()))],
    ['checks.yaml', CHECKS],
    ['NOTES.txt', NOTES],
    ['_helpers.tpl', read('_helpers.tpl')],
  ];
  return [
    ['Chart.yaml', `# ${notice}\n${templateOf(chart)}`],
    ['values.yaml', `# ${notice}\n${values}`],
    ['values.schema.json', `${JSON.stringify({ $comment: notice, ...schema }, null, 2)}\n`],
    ...templates.map(([file, text]) => [`templates/${file}`, `{{- /* ${notice} */}}\n${text}`]),
  ];
}

/** One template for the bus, for each role and for each function, with all the objects that belong to it. */
function workloadTemplates(install, workloads) {
  const variants = combinations(Object.keys(SWITCHES)).map((switches) => {
    const parts = install({ ...switches, busUrl: switches.busUrl ? action('quote $.Values.bus.url') : undefined });
    return { switches, objects: [...parts.values()].flat() };
  });
  const appOf = ({ metadata }) => metadata.labels['app.kubernetes.io/name'];
  const apps = new Set(variants.flatMap(({ objects }) => objects.map(appOf)));
  return [...apps].map((app) => {
    const workload = workloads.find(({ name }) => name === app);
    const own = app === BUS ? '$.Values.bus' : `index $.Values.workloads "${workload.key}"`;
    const textOf = (objects) => documents(objects.filter((object) => appOf(object) === app).map(withSlots));
    const body = merge(
      variants.map(({ switches, objects }) => ({ switches, text: textOf(objects) })),
      SWITCHES,
    );
    const text = `{{- $own := ${own} }}\n${body}`;
    return [`${app}.yaml`, workload?.isFunction ? when(`has "${workload.key}" $.Values.functions`, text) : text];
  });
}

function propagateTemplate(install) {
  const [role, binding] = [...install({ propagate: [{ plural: action('$resource'), group: '' }] }).values()].at(-1);
  const target = { apiGroups: [action('$parts._1 | default "" | quote')], resources: [action('quote $parts._0')] };
  return [
    '{{- range $resource := uniq $.Values.propagate }}\n{{- $parts := splitn "." 2 $resource }}\n',
    documents([{ ...role, rules: [{ ...role.rules[0], ...target }] }, binding]),
    '{{- end }}\n',
  ].join('');
}

/** Helm never upgrades what is in a chart's crds/, so the CRDs are templates. This keeps Helm from deleting them. */
function kept({ metadata, ...crd }) {
  const annotations = { ...metadata.annotations, 'helm.sh/resource-policy': 'keep' };
  return { apiVersion: crd.apiVersion, kind: crd.kind, metadata: { ...metadata, annotations }, ...crd };
}
