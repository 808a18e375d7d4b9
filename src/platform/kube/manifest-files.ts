import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, UsageError } from '../errors.js';
import { readYaml, type YamlDocument } from '../yaml/read-yaml.js';
import { isMapping, type ValueOptions } from '../yaml/values.js';
import { YamlError } from '../yaml/yaml-error.js';
import type { Manifest } from './object.js';

/** A manifest, and where it was read from. */
export interface Located {
  manifest: Manifest;
  /** `file:line` */
  where: string;
}

export const fileOf = ({ where }: Located): string => where.slice(0, where.lastIndexOf(':'));

/** `kubectl get -o yaml` saves these fields. They belong to the object that was saved, so they are dropped. */
const SERVER_SET = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields', 'selfLink'];

const missing = {
  error: ({ input }: { input: unknown }) => (input == null ? 'is missing' : 'must be text: put it in quotes'),
};
const word = z.string(missing).min(1, 'is empty');
const strings = z.record(z.string(), z.string('must be text: put it in quotes').nullable(), 'must be a map').nullish();
const manifestSchema = z.looseObject(
  {
    apiVersion: word,
    kind: word,
    metadata: z.looseObject(
      { name: word, namespace: z.string(missing).nullish(), labels: strings, annotations: strings },
      'must be a map with a name',
    ),
  },
  'is not a Kubernetes object, which has apiVersion, kind and metadata',
);
const listSchema = z.object({
  apiVersion: z.unknown().optional(),
  kind: z.string().endsWith('List'),
  items: z.array(z.unknown()).nullable(),
});

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const absent = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new UsageError(`cannot read ${path}: ${absent ? 'there is no such file' : messageOf(error)}`);
  }
}

const isFolder = (path: string): boolean => path !== '-' && reading(path, () => statSync(path)).isDirectory();

/** A folder stands for the YAML and JSON files in it, and not for those in its folders. */
function filesAt(path: string): string[] {
  if (!isFolder(path)) return [path];
  const names = reading(path, () => readdirSync(path)).filter((name) => /\.(json|ya?ml)$/.test(name));
  const paths = names.sort().map((name) => join(path, name));
  return paths.filter((each) => !isFolder(each));
}

function objectsOf(file: string, { value: root, lineOf }: YamlDocument): Located[] {
  const at = (path: PropertyKey[]): string => `${file}:${lineOf(path)}`;
  const collect = (value: unknown, path: PropertyKey[]): Located[] => {
    if (value === null) return [];
    if (Array.isArray(value)) return value.flatMap((item, index) => collect(item, [...path, index]));
    const list = listSchema.safeParse(value).data;
    if (list) {
      // The items of a list such as a ConfigMapList, as an API server sends it, have no kind of their own.
      const type = list.kind === 'List' ? {} : { apiVersion: list.apiVersion, kind: list.kind.replace(/List$/, '') };
      const items = list.items?.map((item) => (isMapping(item) ? { ...type, ...item } : item));
      return collect(items ?? null, [...path, 'items']);
    }
    const { data, error } = manifestSchema.safeParse(value);
    if (!data) {
      const { path: field = [], message = '' } = error.issues[0] ?? {};
      throw new UsageError(`${at([...path, ...field])}: ${field.join('.') || 'this'} ${message}`);
    }
    const kept = Object.entries(data.metadata).filter(([key, item]) => item !== null && !SERVER_SET.includes(key));
    return [{ manifest: { ...data, metadata: Object.fromEntries(kept) as Manifest['metadata'] }, where: at(path) }];
  };
  return collect(root, []);
}

/** The objects in YAML or JSON. `file` names it in messages. */
export function manifestsIn(file: string, source: string | Uint8Array, options?: ValueOptions): Located[] {
  try {
    return [...readYaml(source, options)].flatMap((document) => objectsOf(file, document));
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    throw new UsageError(`${file}:${error.line}: not valid YAML or JSON: ${error.message}`);
  }
}

function readFile(file: string): Located[] {
  const bytes = reading(file, () => readFileSync(file === '-' ? 0 : file));
  return manifestsIn(file, bytes);
}

/**
 * The objects in YAML or JSON files, in folders of them, or for `-` on standard input. A `UsageError` names a line,
 * and quotes no value.
 */
export function readManifests(...paths: string[]): Located[] {
  const objects = paths.flatMap(filesAt).flatMap(readFile);
  if (objects.length > 0) return objects;
  const hint = paths.some(isFolder) ? ': only the .yaml, .yml and .json files directly in a folder are read' : '';
  throw new UsageError(`${paths.join(' and ')} ${paths.length > 1 ? 'hold' : 'holds'} no objects${hint}`);
}
