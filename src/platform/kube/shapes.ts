// What a member's answers must look like, as far as clusterbus reads or keeps them. These checks stop at the first
// fault. zod goes on, and for an array of a million nulls it would build a million issues.
import type { Limits } from './limits.js';

export type Shape = (value: unknown, limits: Limits) => boolean;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const text =
  (longest: number): Shape =>
  (value) =>
    typeof value === 'string' && value.length <= longest;

const optional =
  (shape: Shape): Shape =>
  (value, limits) =>
    value === undefined || value === null || shape(value, limits);

const arrayOf =
  (shape: Shape): Shape =>
  (value, limits) =>
    Array.isArray(value) && value.every((item) => shape(item, limits));

function record(fields: Record<string, Shape>): Shape {
  const entries = Object.entries(fields);
  return (value, limits) => isRecord(value) && entries.every(([name, shape]) => shape(value[name], limits));
}

/** Most kinds allow 253 characters in a name, but those of RBAC have no limit. */
const name = text(4096);
const id = optional(text(64));
const fields = record({ 'f:metadata': optional(record({ 'f:labels': optional(isRecord) })) });

const metadata = {
  namespace: optional(name),
  uid: id,
  resourceVersion: id,
  labels: optional(isRecord),
  annotations: optional(isRecord),
  ownerReferences: optional(arrayOf(record({ kind: name, name }))),
  managedFields: optional(arrayOf(record({ manager: optional(name), fieldsV1: optional(fields) }))),
};
const object = record({ metadata: record({ ...metadata, name }) });
const change = record({ type: (type) => type === 'ADDED' || type === 'MODIFIED' || type === 'DELETED', object });
const bookmark = record({ type: (type) => type === 'BOOKMARK', object: record({ metadata: record(metadata) }) });
const failure = record({
  type: (type) => type === 'ERROR',
  object: record({ code: Number.isInteger, reason: optional(name), message: optional(text(65_536)) }),
});
const groupVersion: Shape = (value) => typeof value === 'string' && /^[\w.-]{1,253}\/[\w-]{1,63}$/.test(value);

/** By the words that name each in an error. */
export const SHAPES = {
  'an object': object,
  'a list': record({
    items: optional(arrayOf(object)),
    metadata: record({ resourceVersion: id, continue: optional(text(16_384)) }),
  }),
  'a watch event': (value, limits) => change(value, limits) || bookmark(value, limits) || failure(value, limits),
  'a list of resources': record({ resources: optional(arrayOf(record({ name: text(512), kind: text(512) }))) }),
  'an API group': record({
    versions: (value, limits) =>
      arrayOf(record({ groupVersion }))(value, limits) && (value as unknown[]).length <= limits.versions,
  }),
} satisfies Record<string, Shape>;
