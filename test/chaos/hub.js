// Reads and writes the hub for the changes and the checks, with plain REST and none of the product's code.

const KINDS = {
  namespaces: ['v1', 'Namespace'],
  secrets: ['v1', 'Secret'],
  configmaps: ['v1', 'ConfigMap'],
  events: ['v1', 'Event'],
  gadgets: ['chaos.test/v1', 'Gadget'],
  memberclusters: ['clusterbus.io/v1alpha1', 'MemberCluster'],
  propagations: ['clusterbus.io/v1alpha1', 'Propagation'],
  functionregistrations: ['clusterbus.io/v1alpha1', 'FunctionRegistration'],
  fleetbundles: ['clusterbus.io/v1alpha1', 'FleetBundle'],
  bundlecontents: ['clusterbus.io/v1alpha1', 'BundleContent'],
  bundlerevisions: ['clusterbus.io/v1alpha1', 'BundleRevision'],
  bundlerollouts: ['clusterbus.io/v1alpha1', 'BundleRollout'],
  deployments: ['apps/v1', 'Deployment'],
};

export function pathOf(plural, { namespace, name } = {}) {
  const [apiVersion] = KINDS[plural];
  const root = apiVersion === 'v1' ? '/api' : '/apis';
  return [root, apiVersion, namespace && `namespaces/${namespace}`, plural, name].filter(Boolean).join('/');
}

export function create(api, plural, metadata, fields) {
  const [apiVersion, kind] = KINDS[plural];
  return api.post(pathOf(plural, { namespace: metadata.namespace }), { apiVersion, kind, metadata, ...fields });
}

export const list = async (api, plural, namespace) => (await api.request('GET', pathOf(plural, { namespace }))).items;

/** Every object, by its kind's plural. */
export async function snapshot(api) {
  return Object.fromEntries(await Promise.all(Object.keys(KINDS).map(async (each) => [each, await list(api, each)])));
}

export const keyOf = ({ metadata: { namespace, name } }) => (namespace ? `${namespace}/${name}` : name);

export const find = (objects, metadata) => objects.find((each) => keyOf(each) === keyOf({ metadata }));

export const conditionOf = ({ status }, type) => status?.conditions?.find((each) => each.type === type);

export const isObserved = ({ metadata, status }) => status?.observedGeneration === metadata.generation;

export const isLive = ({ metadata }) => !metadata.deletionTimestamp;

export const valueOf = (secret) => secret && Buffer.from(secret.data.value, 'base64').toString();

export function ignoreConflict(error) {
  if (error.code !== 409) throw error;
}

/** Swallows an error that a random change must expect, and throws any other. */
export function ignoreExpected(error) {
  if (!isExpected(error)) throw error;
}

/** Whether a change failed because its object was in another state, or because the hub was down. */
function isExpected(error) {
  if (error.code === 403) return /being terminated|not yet ready/.test(error.message);
  if (typeof error.code === 'number') return [404, 409, 429].includes(error.code) || error.code >= 500;
  return ['ECONNREFUSED', 'ECONNRESET', 'EPIPE', 'ABORT_ERR'].includes(error.code);
}
