import { existsSync } from 'node:fs';
import { chooseKinds, type CrdKind, isCrd, kindsOfCrds } from '../dev/kind-types/crd-kinds.js';
import { moduleOf } from '../dev/kind-types/module.js';
import { openHub } from '../inspect/open-hub.js';
import { UsageError } from '../platform/errors.js';
import { readManifests } from '../platform/kube/manifest-files.js';
import type { KubeObject, Manifest } from '../platform/kube/object.js';
import { quoted } from '../platform/text/phrases.js';
import { print, say } from './print/output.js';

export interface TypesFlags {
  crd?: string[];
  context?: string;
}

const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

function fromFiles(paths: string[], { context }: TypesFlags): CrdKind[] {
  if (context !== undefined) throw new UsageError('give either files or --context, which reads the CRDs of a cluster');
  const absent = paths.find((path) => path !== '-' && !/[/\\]|\.(ya?ml|json)$/.test(path) && !existsSync(path));
  if (absent !== undefined)
    throw new UsageError(`there is no file ${quoted(absent)}: to read a CRD from the cluster, name it with --crd`);
  return kindsOfCrds(readManifests(...paths).filter(isCrd));
}

async function fromCluster(flags: TypesFlags): Promise<CrdKind[]> {
  const { hub } = openHub(flags);
  const crds = await hub.list<KubeObject & Manifest>(CRD).finally(() => hub.close());
  const kinds = kindsOfCrds(crds.map((manifest) => ({ manifest, where: hub.transport.server })));
  // The package exports clusterbus's own kinds.
  return flags.crd ? kinds : kinds.filter(({ group }) => group !== 'clusterbus.io');
}

/** Prints a module with the kinds of the CRDs in files, or else in a cluster. It prints nothing if one is wrong. */
export async function types(paths: string[], flags: TypesFlags): Promise<void> {
  const found = paths.length > 0 ? fromFiles(paths, flags) : await fromCluster(flags);
  const source = paths.length > 0 ? `in ${paths.join(' or ')}` : "in the cluster, apart from clusterbus's own";
  if (found.length === 0) throw new UsageError(`there is no CustomResourceDefinition ${source}`);
  const kinds = flags.crd ? chooseKinds(found, flags.crd, paths.length > 0 ? source : 'in the cluster') : found;
  const unserved = kinds.filter(({ versions }) => versions.length === 0);
  if (unserved.length === kinds.length) throw new UsageError(`${unserved[0]?.where ?? ''} serves no version`);
  for (const { where } of unserved) say(`warning: ${where} serves no version, and is left out`);
  print(moduleOf(kinds.filter((kind) => !unserved.includes(kind))));
}
