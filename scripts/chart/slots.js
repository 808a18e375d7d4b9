// Puts the chart's values into an install's objects. In a template, `$own` holds the values of the object's workload.
import { BUS } from '../../dist/src/install/manifests/names.js';
import { RESERVED_VARIABLES } from '../../dist/src/install/manifests/pod.js';
import { action, fields, items } from './actions.js';

export const IMAGE = action('include "clusterbus.image" $ | quote');

/** A field that is left out while its value is empty. */
const optional = (name, value) => fields(`include "clusterbus.field" (list "${name}" ${value})`);

export const PULL_POLICY = optional('imagePullPolicy', '$.Values.image.pullPolicy');

/** A pod's pull secrets, and where it may run. */
export const placement = (own) => fields(`include "clusterbus.placement" (list $ ${own})`);

export function withSlots(object) {
  const { kind, metadata, spec } = object;
  if (kind === 'ServiceAccount')
    return { ...object, metadata: { ...metadata, ...optional('annotations', '$own.serviceAccountAnnotations') } };
  if (!spec?.template) return object;
  const template = podTemplate(spec.template, metadata.name === BUS ? busContainer : ownContainer);
  if (kind === 'Deployment')
    return { ...object, spec: { ...optional('replicas', '$own.replicas'), ...spec, replicas: undefined, template } };
  return { ...object, spec: { ...spec, template, volumeClaimTemplates: spec.volumeClaimTemplates?.map(busClaim) } };
}

function podTemplate({ metadata: { labels, annotations = {}, ...metadata }, spec }, container) {
  const defaults = Object.entries(annotations).flat();
  const dict = ['dict', ...defaults.map((text) => JSON.stringify(text))].join(' ');
  return {
    metadata: {
      ...metadata,
      labels: { ...labels, ...fields('include "clusterbus.fields" $own.podLabels') },
      ...optional('annotations', `(mergeOverwrite (${dict}) ($own.podAnnotations | default dict))`),
    },
    spec: {
      ...spec,
      containers: spec.containers.map((each) => ({
        ...container(each),
        resources: undefined,
        ...optional('resources', '$own.resources'),
      })),
      ...placement('$own'),
    },
  };
}

function ownContainer(container) {
  const overridable = ({ name, value }) =>
    items(`include "clusterbus.default" (list $ "${name}" ${JSON.stringify(value)})`);
  const env = container.env.map((each) => (RESERVED_VARIABLES.test(each.name) ? each : overridable(each)));
  return { ...container, env: [...env, items('include "clusterbus.env" $')], ...PULL_POLICY };
}

const busContainer = (container) => ({
  ...container,
  image: action('quote $own.image'),
  env: container.env.map((each) =>
    each.name === 'GOMEMLIMIT' ? { ...each, value: action('quote $own.goMemLimit') } : each,
  ),
});

const busClaim = (claim) => ({
  ...claim,
  spec: {
    ...claim.spec,
    resources: { requests: { storage: action('quote $own.storage') } },
    ...optional('storageClassName', '$own.storageClassName'),
  },
});
