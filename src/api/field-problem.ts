// What an API server checks of an object and its kind's zod schema does not: unknown fields, and the metadata.
import { z } from 'zod';
import { labelKey, labelValue, objectName } from './fields.js';
import { structural, type StructuralSchema } from './structural.js';
import type { Manifest } from '../platform/kube/object.js';
import { didYouMean } from '../platform/text/near-matches.js';
import { quoted } from '../platform/text/phrases.js';
import { isMapping } from '../platform/yaml/values.js';

const metadataSchema = z.object({
  name: objectName,
  namespace: z.string().optional(),
  generateName: z.string().optional(),
  labels: z.unknown().optional(),
  annotations: z.unknown().optional(),
  finalizers: z.array(z.string()).optional(),
  ownerReferences: z.array(z.looseObject({})).optional(),
  deletionTimestamp: z.string().optional(),
  deletionGracePeriodSeconds: z.int().optional(),
});

/** Finds an unknown field, even one that is null, or a map with too many keys. */
function strayField(value: unknown, schema: StructuralSchema, path: string): string | undefined {
  const { properties, additionalProperties, items, maxProperties } = schema;
  if (Array.isArray(value) && items)
    return value.map((item, index) => strayField(item, items, `${path}${index}.`)).find(Boolean);
  if (!isMapping(value)) return undefined;
  if (typeof maxProperties === 'number' && Object.values(value).filter((each) => each !== null).length > maxProperties)
    return `${path.slice(0, -1)} may have at most ${maxProperties} keys`;
  for (const [key, field] of Object.entries(value)) {
    const known = properties && Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
    if (!known && properties && !schema['x-kubernetes-preserve-unknown-fields'])
      return `there is no field ${path}${key}${hintFor(key, properties)}`;
    const found = known && strayField(field, known, `${path}${key}.`);
    if (found) return found;
  }
  return undefined;
}

function hintFor(key: string, siblings: Record<string, StructuralSchema>): string {
  const parents = Object.entries(siblings).filter(([, each]) =>
    Object.hasOwn((each.items ?? each).properties ?? {}, key),
  );
  if (parents.length > 0) return `: indent it under ${parents.map(([name]) => name).join(' or ')}`;
  return didYouMean(key, Object.keys(siblings));
}

function metadataProblem(metadata: Manifest['metadata']): string | undefined {
  const issue = metadataSchema.safeParse(metadata).error?.issues[0];
  if (issue?.path[0] === 'name') return 'metadata.name must be at most 253 lower-case letters, digits, dashes and dots';
  if (issue) return `${['metadata', ...issue.path].join('.')}: ${issue.message}`;
  const { labels = {}, annotations = {} } = metadata;
  const keys = [...Object.keys(labels), ...Object.keys(annotations).map((key) => key.toLowerCase())];
  const badKey = keys.find((key) => !labelKey.safeParse(key).success);
  if (badKey !== undefined) return `metadata: ${quoted(badKey)} is not a key, such as team or example.com/team`;
  const badLabel = Object.keys(labels).find((key) => !labelValue.nullable().safeParse(labels[key]).success);
  return badLabel && `metadata.labels.${badLabel} must be at most 63 letters, digits, dashes, dots and underscores`;
}

/** Why the hub would refuse an object's fields under kubectl's strict validation, if it would. */
export function fieldProblem(kind: { spec?: z.ZodType }, manifest: Manifest): string | undefined {
  const metadata = { properties: Object.fromEntries(Object.keys(metadataSchema.shape).map((key) => [key, {}])) };
  const spec = structural(kind.spec ?? z.unknown(), 'spec');
  const properties = { apiVersion: {}, kind: {}, metadata, spec, status: {} };
  return strayField(manifest, { properties }, '') ?? metadataProblem(manifest.metadata);
}
