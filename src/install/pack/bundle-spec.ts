// A FleetBundle as a user writes it for `pack`, checked as the hub would check it.
import { z } from 'zod';
import { bundleManifest, bundleTemplate, MOST_MANIFESTS } from '../../api/bundle-template.js';
import { fieldProblem } from '../../api/field-problem.js';
import { dnsLabel, rules } from '../../api/fields.js';
import { FleetBundle } from '../../api/fleet-bundle.js';
import { ruleProblem } from '../../api/rule-problem.js';
import { structural, type StructuralSchema } from '../../api/structural.js';
import { UsageError } from '../../platform/errors.js';
import type { Located } from '../../platform/kube/manifest-files.js';
import { isObject } from '../../platform/text/json-pointer.js';

const word = z
  .string({ error: ({ input }) => (input == null ? 'is missing' : 'must be text: put it in quotes') })
  .min(1);

const helm = z.object({
  chart: word,
  version: word.optional(),
  repo: word.optional(),
  namespace: dnsLabel.default('default'),
  /** A map, the path of a file, or a list of those. */
  values: z.unknown().optional(),
  releaseName: word.optional(),
  kubeVersion: word.optional(),
  apiVersions: z.array(word).default([]),
  scopes: z.record(z.string(), z.enum(['Cluster', 'Namespaced'])).default({}),
});

const SOURCES = ['object', 'content', 'file', 'kustomize', 'helm'];

const entry = bundleManifest
  .extend({
    file: word.optional(),
    kustomize: word.optional(),
    helm: helm.optional(),
    hooks: z.enum(['Omit', 'Deliver']).optional(),
  })
  .meta(
    rules(
      {
        rule: `[${SOURCES.map((name) => `has(self.${name})`).join()}].exists_one(given, given)`,
        message: `give exactly one of ${SOURCES.join(', ')}`,
      },
      {
        rule: '!has(self.hooks) || !has(self.object) && !has(self.content)',
        message: 'hooks is only for file, kustomize and helm',
      },
    ),
  );

export type Entry = z.output<typeof entry>;
export type Chart = z.output<typeof helm>;

type Spec = FleetBundle['spec'];
export type UnpackedSpec = Omit<Spec, 'template'> & {
  template: Omit<Spec['template'], 'manifests'> & { manifests: Entry[] };
};

const packedSpec = FleetBundle.spec as unknown as z.ZodObject;
const unpackedSpec = packedSpec
  .extend({ template: bundleTemplate.extend({ manifests: z.array(entry).max(MOST_MANIFESTS).default([]) }) })
  .meta(packedSpec.meta() ?? {});

export const refusal = ({ manifest, where }: Located, problem: string): UsageError =>
  new UsageError(`${where}: ${manifest.kind} ${manifest.metadata.name}: ${problem}`);

/** The API server drops a null, as in a key with nothing after it, wherever its schema knows the field. */
function withoutNulls(value: unknown, { items, properties, additionalProperties }: StructuralSchema): unknown {
  if (Array.isArray(value)) return items ? value.map((item) => withoutNulls(item, items)) : value;
  if (!isObject(value)) return value;
  const fields = Object.entries(value).flatMap(([key, field]): [string, unknown][] => {
    const schema = properties && Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
    if (!schema) return [[key, field]];
    return field === null ? [] : [[key, withoutNulls(field, schema)]];
  });
  return Object.fromEntries(fields);
}

const pathText = (path: readonly PropertyKey[]): string =>
  path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');

async function parse(bundle: Located, schema: z.ZodType): Promise<unknown> {
  const { manifest } = bundle;
  if (manifest.apiVersion !== FleetBundle.apiVersion)
    throw refusal(bundle, `apiVersion must be ${FleetBundle.apiVersion}`);
  const wrongField = fieldProblem({ spec: schema }, manifest);
  if (wrongField) throw refusal(bundle, wrongField);
  const structure = structural(schema, 'spec');
  const { data, error } = schema.safeParse(withoutNulls(manifest.spec ?? undefined, structure), {
    error: ({ input }) => (input === undefined ? 'is missing' : undefined),
  });
  const [issue] = error?.issues ?? [];
  const problem = issue ? `spec${pathText(issue.path)}: ${issue.message}` : await ruleProblem(data, structure, 'spec');
  if (problem) throw refusal(bundle, problem);
  return data;
}

/** The spec of a packed FleetBundle, with its defaults. Throws a `UsageError` if the hub would refuse it. */
export const parseBundle = (bundle: Located): Promise<Spec> => parse(bundle, packedSpec) as Promise<Spec>;

export const parseUnpacked = (bundle: Located): Promise<UnpackedSpec> =>
  parse(bundle, unpackedSpec) as Promise<UnpackedSpec>;
