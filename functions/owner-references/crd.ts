import { isDeepStrictEqual } from 'node:util';
import { defineKind, type KubeObject } from 'clusterbus';

interface Schema {
  properties?: Record<string, Schema>;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
}

export interface Crd extends KubeObject {
  spec: {
    group: string;
    conversion?: { strategy: 'None' | 'Webhook' };
    versions: { name: string; served: boolean; storage: boolean; schema?: { openAPIV3Schema?: Schema } }[];
  };
  status?: { storedVersions?: string[] };
}

export const CustomResourceDefinition = defineKind<Crd>({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  scope: 'Cluster',
});

export const hasConversionWebhook = (crd: Crd): boolean => crd.spec.conversion?.strategy === 'Webhook';

const versionOf = (apiVersion: string): string => apiVersion.slice(apiVersion.indexOf('/') + 1);

/**
 * The served version through which a write loses no field, if there is one. With a conversion webhook every version is
 * safe, so the result is `preferred`, which may be any served version.
 */
export function losslessVersion(crd: Crd, preferred: string): string | undefined {
  if (hasConversionWebhook(crd)) return preferred;
  const { group, versions } = crd.spec;
  const storage = versions.find((version) => version.storage);
  const sameSchema = [storage, ...versions].find(
    (version) => version?.served && isDeepStrictEqual(version.schema, storage?.schema),
  );
  return sameSchema && `${group}/${sameSchema.name}`;
}

/** Served versions in which objects were stored before the storage version changed. */
export function formerVersions(crd: Crd): string[] {
  return crd.spec.versions
    .filter(({ name, served, storage }) => served && !storage && crd.status?.storedVersions?.includes(name))
    .map(({ name }) => `${crd.spec.group}/${name}`);
}

/** Whether the API server keeps a field that is written through this version. */
export function hasField(crd: Crd, apiVersion: string, path: string[]): boolean {
  let schema = crd.spec.versions.find(({ name }) => name === versionOf(apiVersion))?.schema?.openAPIV3Schema;
  for (const key of path) {
    if (!schema?.properties?.[key]) return schema?.['x-kubernetes-preserve-unknown-fields'] === true;
    schema = schema.properties[key];
  }
  return true;
}

/** The newest served version that the CRD's label lists for the Cluster API contract of `clusterApiVersion`. */
export function contractVersion(crd: Crd, clusterApiVersion: string): string | undefined {
  const listed = crd.metadata.labels?.[clusterApiVersion]?.split('_') ?? [];
  const [newest] = crd.spec.versions
    .filter(({ name, served }) => served && listed.includes(name))
    .map(({ name }) => name)
    .sort((a, b) => rank(b) - rank(a));
  return newest && `${crd.spec.group}/${newest}`;
}

/** Orders versions as Kubernetes does: stable above beta above alpha, and then by their numbers. */
function rank(version: string): number {
  const [, major, stage = 'stable', minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
  if (major === undefined) return 0;
  const maturity = ['alpha', 'beta', 'stable'].indexOf(stage) + 1;
  return maturity * 1e8 + Number(major) * 1e4 + Number(minor);
}
