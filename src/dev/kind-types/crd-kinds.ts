import { z } from 'zod';
import { UsageError } from '../../platform/errors.js';
import { groupOf } from '../../platform/kube/kind-name.js';
import type { Located } from '../../platform/kube/manifest-files.js';
import { canonical } from '../../platform/text/json.js';
import { didYouMean } from '../../platform/text/near-matches.js';
import { quoted } from '../../platform/text/phrases.js';

/** What a CRD says of its kind. */
export interface CrdKind {
  /** Where the CRD came from, and its name, for messages. */
  where: string;
  name: string;
  group: string;
  kind: string;
  plural: string;
  scope: 'Namespaced' | 'Cluster';
  /** The served versions. The stored one is first, if it is served. */
  versions: { name: string; schema: unknown }[];
}

const label = z.string().regex(/^[a-z][a-z0-9-]*$/, 'must be lower-case letters, digits and hyphens');
const validation = z.object({ openAPIV3Schema: z.unknown().optional() }).nullish();
const version = z.object({ name: label, served: z.boolean(), storage: z.boolean().optional(), schema: validation });

/** `version` and `validation` are those of apiextensions.k8s.io/v1beta1, which older projects still ship. */
const crdSchema = z.object({
  spec: z.object({
    group: z.string().regex(/^[a-z0-9][a-z0-9.-]*$/, 'must be a domain, such as example.com'),
    names: z.object({
      kind: z.string().regex(/^[A-Za-z][A-Za-z0-9-]*$/, 'must be a kind, such as Team'),
      plural: label,
    }),
    scope: z.enum(['Namespaced', 'Cluster']).default('Namespaced'),
    versions: z.array(version).nullish(),
    version: label.optional(),
    validation,
  }),
});

export const isCrd = ({ manifest }: Located): boolean =>
  manifest.kind === 'CustomResourceDefinition' && groupOf(manifest.apiVersion) === 'apiextensions.k8s.io';

function kindOf({ manifest, where: place }: Located): CrdKind {
  const { name } = manifest.metadata;
  const where = `${place}: ${name}`;
  const { data, error } = crdSchema.safeParse(manifest);
  if (!data)
    throw new UsageError(`${where}: ${error.issues[0]?.path.join('.') ?? ''}: ${error.issues[0]?.message ?? ''}`);
  const { group, names, scope, version: only, validation: common } = data.spec;
  const all: z.output<typeof version>[] = data.spec.versions ?? (only ? [{ name: only, served: true }] : []);
  if (all.length === 0) throw new UsageError(`${where}: spec.versions is missing or empty`);
  const versions = all
    .filter(({ served }) => served)
    .sort((a, b) => Number(b.storage ?? false) - Number(a.storage ?? false))
    .map((each) => ({ name: each.name, schema: (each.schema ?? common)?.openAPIV3Schema }));
  return { where, name, group, ...names, scope, versions };
}

/** The kinds of some CRDs, sorted by name. A CRD may be given twice, if both times it is the same. */
export function kindsOfCrds(crds: Located[]): CrdKind[] {
  const kinds = new Map<string, CrdKind>();
  for (const kind of crds.map(kindOf)) {
    const earlier = kinds.get(kind.name);
    if (earlier && canonical({ ...earlier, where: '' }) !== canonical({ ...kind, where: '' }))
      throw new UsageError(`${kind.where} differs from ${earlier.where}: give only one of them`);
    kinds.set(kind.name, kind);
  }
  return [...kinds.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** The kinds that each of `wanted` names: by its CRD's name, its kind, `Kind.group`, its plural or its group. */
export function chooseKinds(kinds: CrdKind[], wanted: string[], source: string): CrdKind[] {
  const namesOf = ({ name, kind, plural, group }: CrdKind): string[] => [name, kind, `${kind}.${group}`, plural, group];
  const isNamed = (kind: CrdKind, text: string): boolean =>
    namesOf(kind).some((name) => name.toLowerCase() === text.toLowerCase());
  const missing = wanted.find((text) => !kinds.some((kind) => isNamed(kind, text)));
  if (missing !== undefined) {
    const hint = didYouMean(missing, kinds.flatMap(namesOf)) || ": Kubernetes' common kinds are exports of clusterbus";
    throw new UsageError(`there is no CRD ${quoted(missing)} ${source}${hint}`);
  }
  return kinds.filter((kind) => wanted.some((text) => isNamed(kind, text)));
}
