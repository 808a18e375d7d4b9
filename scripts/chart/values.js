// The chart's values. One zod schema gives values.schema.json, and values.yaml with its defaults and comments.
import { Document } from 'yaml';
import { z } from 'zod';
import { OLDEST_KEDA } from '../../dist/src/install/manifests/keda.js';
import { BUS, labelsOf, TLS_SECRET } from '../../dist/src/install/manifests/names.js';
import { DEFAULT_IMAGE, PROBE_PORT, RESERVED_VARIABLES } from '../../dist/src/install/manifests/pod.js';

const matching = (pattern) => z.string().regex(pattern);
const strings = z.record(z.string(), z.string());
const quantity = matching(/^\d+(\.\d+)?([mkMGTPE]|[KMGTPE]i)?$/);
const amounts = z.record(z.string(), z.union([quantity, z.number().min(0)]));
const toleration = z.strictObject({
  key: z.string().optional(),
  operator: z.enum(['Exists', 'Equal']).optional(),
  value: z.string().optional(),
  effect: z.enum(['', 'NoSchedule', 'PreferNoSchedule', 'NoExecute']).optional(),
  tolerationSeconds: z.int().optional(),
});

/** A field with a default that a user may remove by setting it to null. */
const removable = (schema, value) => schema.optional().meta({ default: value });
/** A field that the templates cannot do without. Its default comes from values.yaml. */
const needed = (schema, value) => schema.meta({ default: value });

const PLACEMENT = { nodeSelector: strings, tolerations: z.array(toleration), priorityClassName: z.string() };

/** What the bus, each role and each function take. `workload` is its Deployment or StatefulSet. */
const podValues = ({ spec: { template } }) => ({
  resources: removable(
    z.strictObject({ requests: amounts.optional(), limits: amounts.optional() }),
    template.spec.containers[0].resources,
  ),
  ...z.object(PLACEMENT).partial().shape,
  // The selectors use these labels.
  podLabels: strings.meta({ propertyNames: { not: { enum: Object.keys(labelsOf('')) } } }).optional(),
  podAnnotations: strings.optional(),
  serviceAccountAnnotations: strings.optional(),
});

function busValues(statefulSet) {
  const [{ image, env }] = statefulSet.spec.template.spec.containers;
  const [{ spec: claim }] = statefulSet.spec.volumeClaimTemplates;
  return z.strictObject({
    url: removable(matching(/^((nats|tls):\/\/[\w.:[\]-]+(,(nats|tls):\/\/[\w.:[\]-]+)*)?$/), '').describe(
      'A NATS of your own, such as tls://nats.example.com:4222, without credentials. If empty, the chart installs one.',
    ),
    tls: needed(z.boolean(), false).describe(`Use TLS, with the Secret ${TLS_SECRET}, which you create.`),
    image: needed(matching(/^\w[\w.:/@-]*$/), image),
    storage: needed(quantity, claim.resources.requests.storage).describe(
      "The size of each node's volume. Kubernetes refuses to change this or the class after the install.",
    ),
    storageClassName: removable(z.string(), ''),
    goMemLimit: needed(matching(/^\d+[KMGT]iB$/), env.find(({ name }) => name === 'GOMEMLIMIT').value).describe(
      'Keep this at about 80% of the memory limit.',
    ),
    ...podValues(statefulSet),
  });
}

function schemaOf(workloads, objects) {
  const find = (kind, name) => objects.find((each) => each.kind === kind && each.metadata.name === name);
  const functions = workloads.filter(({ isFunction }) => isFunction).map(({ key }) => key);
  const workloadValues = ({ name, key }) => {
    const deployment = find('Deployment', name);
    const replicas = removable(z.int().min(1), deployment.spec.replicas);
    return [key, z.strictObject({ replicas, ...podValues(deployment) })];
  };
  return z.strictObject({
    image: z.strictObject({
      repository: needed(matching(/^\w[\w.-]*((:\d+)?(\/[\w.-]+)+)?$/), DEFAULT_IMAGE.split(':')[0]).describe(
        'An image whose entry point is clusterbus, without its tag.',
      ),
      tag: removable(matching(/^(\w[\w.-]*)?$/), '').describe("If empty, the chart's appVersion."),
      digest: removable(matching(/^(sha256:[0-9a-f]{64})?$/), ''),
      pullPolicy: removable(z.enum(['', 'Always', 'IfNotPresent', 'Never']), ''),
    }),
    imagePullSecrets: removable(z.array(z.strictObject({ name: z.string().min(1) })), []).describe(
      'For every pod, such as [{ name: registry }].',
    ),
    functions: needed(z.array(z.enum(functions)), functions).describe('The built-in functions to install.'),
    knative: needed(z.boolean(), false).describe('Run the functions as Knative Services, behind the dispatcher.'),
    keda: needed(z.boolean(), false).describe(
      `Scale the functions by their backlog. It needs KEDA ${OLDEST_KEDA} or later, in the namespace keda.`,
    ),
    propagate: needed(
      z.array(matching(/^[a-z][a-z0-9-]{0,62}(\.[a-z0-9][a-z0-9.-]{0,150})?$/).meta({ not: { const: 'secrets' } })),
      [],
    ).describe('What Propagations may name besides namespaces, such as [configmaps, deployments.apps].'),
    env: removable(
      z
        .object({ CLUSTERBUS_METRICS_PORT: z.literal([PROBE_PORT, String(PROBE_PORT)]).optional() })
        .catchall(z.union([z.string(), z.number(), z.boolean()]))
        .meta({ propertyNames: { pattern: '^[A-Za-z_]\\w*$', not: { pattern: RESERVED_VARIABLES.source } } }),
      {},
    ).describe('Settings for every role and function, such as { LOG_LEVEL: debug }.'),
    disruptionBudgets: needed(z.boolean(), true).describe('Turn this off on a hub with one node.'),
    nodeSelector: removable(PLACEMENT.nodeSelector, {}).describe(
      'This and the next two apply to every pod. With knative, each needs its feature flag in Knative.',
    ),
    tolerations: removable(PLACEMENT.tolerations, []),
    priorityClassName: removable(PLACEMENT.priorityClassName, ''),
    crds: z.strictObject({
      install: needed(z.boolean(), true).describe('Install and upgrade the CRDs. Helm never deletes them.'),
    }),
    credentials: z.strictObject({
      install: needed(z.boolean(), true).describe(
        'Run "clusterbus credentials install" as a Job before each install, upgrade and rollback, unless bus.url is set.',
      ),
    }),
    bus: busValues(find('StatefulSet', BUS)),
    workloads: z
      .strictObject(Object.fromEntries(workloads.map(workloadValues)))
      .describe(
        'Each of these, and the bus, also takes nodeSelector, tolerations, priorityClassName, podLabels, podAnnotations\n' +
          'and serviceAccountAnnotations. A function without replicas keeps the number that you scale it to.',
      ),
    // Helm gives this to a chart that another one includes.
    global: z.looseObject({}).optional(),
  });
}

function defaultsOf(schema) {
  if ('default' in schema) return schema.default;
  const entries = Object.entries(schema.properties ?? {}).map(([name, field]) => [name, defaultsOf(field)]);
  return entries.some(([, value]) => value !== undefined) ? Object.fromEntries(entries) : undefined;
}

function addComments(map, schema) {
  for (const { key, value } of map.items) {
    const field = schema.properties[key.value];
    key.commentBefore = field.description?.replace(/^/gm, ' ');
    if (!('default' in field)) addComments(value, field);
  }
}

/** The text of values.yaml, and the JSON schema. The defaults are read from `objects`, those of a default install. */
export function valuesFiles(workloads, objects) {
  const schema = JSON.parse(JSON.stringify(z.toJSONSchema(schemaOf(workloads, objects), { target: 'draft-7' })));
  const values = new Document(defaultsOf(schema), { aliasDuplicateObjects: false });
  addComments(values.contents, schema);
  return { values: values.toString(), schema };
}
