import { z } from 'zod';
import { ApiError } from '../../platform/kube/api-error.js';
import type { Manifest } from '../../platform/kube/object.js';
import { decode } from '../../platform/text/json.js';
import { quoted } from '../../platform/text/phrases.js';
import type { DeliveryRules } from '../../sdk/delivery.js';
import { rulesSchema } from '../wire/object-rules.js';
import { Destination, type Task } from '../wire/task-encoding.js';
import { hasSecretData, isSecret } from './special-kinds.js';

// Validates a task, which is untrusted input. No part of it is passed on unchecked, and the paths of requests are built
// from the member's own discovery.

/** The results of more items would not fit in one answer. */
export const MOST_ITEMS = 5000;

const COLLECTION =
  /^\/(?:api\/(v1)|apis\/([a-z0-9][a-z0-9.-]*\/[a-z0-9]+))(?:\/namespaces\/([a-z0-9][a-z0-9-]*))?\/([a-z][a-z0-9-]*)$/;

/** What a task's URI names. */
export interface Collection {
  apiVersion: string;
  plural: string;
  namespace?: string;
  /** See `Destination`. */
  extended: boolean;
}

export const badRequest = (message: string): ApiError => new ApiError(400, 'BadRequest', message);
const noSecrets = (): ApiError => new ApiError(403, 'Forbidden', 'Secrets never travel on the bus');

/** Throws an `ApiError` unless the task is well formed, and for this member. */
export function admitTask(task: Task, member: string): Collection {
  if (task.cluster !== member) {
    throw new ApiError(403, 'WrongCluster', `ClusterSelector is ${quoted(task.cluster)}: it must be exactly ${member}`);
  }
  const extended = task.destination === Destination.extended;
  if (task.destination !== Destination.plain && !extended)
    throw badRequest(`Destination is ${quoted(task.destination)}: it must be api`);
  if (task.method !== 'POST' && task.method !== 'DELETE' && !(extended && task.method === 'UNLINK')) {
    throw new ApiError(405, 'MethodNotAllowed', `Method is ${quoted(task.method)}: it must be POST or DELETE`);
  }
  const [, core, group, namespace, plural] = COLLECTION.exec(task.uri) ?? [];
  const apiVersion = core ?? group;
  if (!apiVersion || !plural) {
    throw badRequest(`URI is ${quoted(task.uri)}: it must be the path of a collection, such as /api/v1/namespaces`);
  }
  if (core && plural === 'secrets' && !extended) throw noSecrets();
  if (task.bodies.length > MOST_ITEMS) {
    throw new ApiError(413, 'TooManyItems', `it has ${task.bodies.length} items: send at most ${MOST_ITEMS} in a task`);
  }
  return { apiVersion, plural, namespace, extended };
}

const segment = z.string().regex(/^(?!\.\.?$)[^/%]{1,253}$/, 'cannot be the name of a Kubernetes object');
const strings = z.record(z.string(), z.string()).nullish();

/** Other metadata, such as owners and finalizers, belongs to the cluster that the object came from, and is dropped. */
const manifestSchema = z.looseObject({
  apiVersion: z.string().max(317),
  kind: z.string().regex(/^[A-Za-z][A-Za-z0-9-]{0,62}$/, 'must be a kind such as Namespace'),
  metadata: z.object({
    name: segment,
    namespace: segment.or(z.literal('')).nullish(),
    labels: strings,
    annotations: strings,
  }),
});

/** One entry of a task's `Rules`, or the error that refuses its item. */
export function admitRules(data: Uint8Array): DeliveryRules | ApiError | undefined {
  return data.length === 0 ? undefined : (decode(rulesSchema, data) ?? badRequest('its rules cannot be read'));
}

/** One entry of a task's `Body`, without status and server-set fields. Throws an `ApiError`. */
export function admitItem(json: object, collection: Collection): Manifest {
  const { data, error } = manifestSchema.safeParse(json);
  if (!data)
    throw badRequest(
      error.issues
        .slice(0, 3)
        .map(({ path, message }) => `${path.join('.')}: ${message}`)
        .join('; '),
    );
  const { status, metadata, ...content } = data;
  if (collection.extended ? hasSecretData(data as Manifest) : isSecret(content)) throw noSecrets();
  if (content.apiVersion !== collection.apiVersion) {
    throw badRequest(`its apiVersion is ${quoted(content.apiVersion)}, and the URI's is ${collection.apiVersion}`);
  }
  const namespace = metadata.namespace || collection.namespace;
  if (collection.namespace && namespace !== collection.namespace) {
    throw badRequest(`its namespace is ${quoted(namespace ?? '')}, and the URI's is ${collection.namespace}`);
  }
  const { name, labels, annotations } = metadata;
  return {
    ...content,
    metadata: { name, ...(namespace && { namespace }), ...(labels && { labels }), ...(annotations && { annotations }) },
  };
}
