// Turns a CRD's schema into a TypeScript type, for objects as an API server returns them.
import { z } from 'zod';
import { UsageError } from '../../platform/errors.js';
import { isMapping } from '../../platform/yaml/values.js';
import { comment, literal, propertyName } from './code-text.js';

/** One level of a schema. `anyOf` and the like are left out: in a CRD they only validate, and declare no field. */
const nodeSchema = z.object({
  type: z.enum(['', 'string', 'integer', 'number', 'boolean', 'array', 'object']).nullish(),
  description: z.string().nullish(),
  enum: z.array(z.unknown()).nullish(),
  default: z.unknown().optional(),
  nullable: z.boolean().nullish(),
  items: z.unknown().optional(),
  properties: z.custom<Record<string, unknown>>(isMapping, 'must be a map').nullish(),
  additionalProperties: z.unknown().optional(),
  required: z.array(z.string()).nullish(),
  'x-kubernetes-int-or-string': z.boolean().nullish(),
  'x-kubernetes-preserve-unknown-fields': z.boolean().nullish(),
  'x-kubernetes-embedded-resource': z.boolean().nullish(),
});

/** `path` is the place of the field that it describes, for messages. */
type Node = z.output<typeof nodeSchema> & { path: string };

/** Fields whose type is not the schema's to say, as lines of code by their names. */
type FixedFields = Record<string, string>;

const EMBEDDED: FixedFields = {
  apiVersion: 'apiVersion: string;',
  kind: 'kind: string;',
  metadata: 'metadata?: Partial<KubeObject["metadata"]> & { [field: string]: unknown };',
};

/** The names that the types refer to. No kind may be exported under one of them. */
export const USED_NAMES = ['KubeObject', 'Partial'];

function parse(schema: unknown, path: string): Node {
  const { data, error } = nodeSchema.safeParse(schema ?? {});
  if (data) return { ...data, path };
  const { path: keyword = [], message = '' } = error.issues[0] ?? {};
  throw new UsageError(`${path}: ${keyword.join('.') || 'the schema'} is wrong (${message})`);
}

const isScalar = (value: unknown): value is string | number | boolean | null =>
  value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);

/** The members of the union that is the node's type. */
function choicesOf(node: Node, indent: string): string[] {
  if (node.enum?.length && node.enum.every(isScalar)) return node.enum.map(literal);
  if (node['x-kubernetes-int-or-string']) return ['number', 'string'];
  switch (node.type) {
    case 'string':
    case 'boolean':
      return [node.type];
    case 'integer':
    case 'number':
      return ['number'];
    case 'array': {
      const items = unionOf(parse(node.items, `${node.path}[]`), indent);
      return [items.length > 1 ? `(${items.join(' | ')})[]` : `${items.join('')}[]`];
    }
    default:
      if (node.type !== 'object' && !node.properties) return ['unknown'];
      return [objectType(node, indent, node['x-kubernetes-embedded-resource'] ? EMBEDDED : {})];
  }
}

const unionOf = (node: Node, indent: string): string[] => [
  ...new Set([...choicesOf(node, indent), ...(node.nullable ? ['null'] : [])]),
];

/** The type of the fields that the schema does not name, if an API server keeps any. */
function otherFields(node: Node, hasNamed: boolean, indent: string): string | undefined {
  const { additionalProperties: others } = node;
  if (isMapping(others) && !hasNamed) return unionOf(parse(others, `${node.path}.*`), indent).join(' | ');
  if (others || node['x-kubernetes-preserve-unknown-fields']) return 'unknown';
  // `{}` would accept any field.
  return hasNamed ? undefined : 'never';
}

function objectType(node: Node, indent: string, fixed: FixedFields): string {
  const inner = `${indent}  `;
  const fields = Object.entries(node.properties ?? {})
    .filter(([name]) => !Object.hasOwn(fixed, name))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([name, schema]) => {
      const field = parse(schema, `${node.path}.${name}`);
      const isAlwaysThere = node.required?.includes(name) || (field.default ?? undefined) !== undefined;
      const type = unionOf(field, inner).join(' | ');
      return [...comment(field.description), `${propertyName(name)}${isAlwaysThere ? '' : '?'}: ${type};`];
    });
  const named = [...Object.values(fixed), ...fields];
  const others = otherFields(node, named.length > 0, inner);
  const lines = [...named, ...(others ? [`[field: string]: ${others};`] : [])];
  return `{\n${lines.map((line) => `${inner}${line}\n`).join('')}${indent}}`;
}

/** The type of a kind's objects, and its description. `where` names the schema in messages. */
export function rootType(
  schema: unknown,
  { apiVersion, kind, where }: { apiVersion: string; kind: string; where: string },
): { type: string; description?: string | null } {
  const root = parse(schema ?? { 'x-kubernetes-preserve-unknown-fields': true }, where);
  const fixed = {
    apiVersion: `apiVersion: ${literal(apiVersion)};`,
    kind: `kind: ${literal(kind)};`,
    metadata: 'metadata: KubeObject["metadata"];',
  };
  return { type: objectType(root, '', fixed), description: root.description };
}
