// The objects of `file` and of `kustomize`.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { fileOf, type Located, manifestsIn, readManifests } from '../../platform/kube/manifest-files.js';
import { some } from '../../platform/text/phrases.js';
import { MissingProgram, outputOf } from './programs.js';

const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export const isUrl = (text: string): boolean => /^[a-z][a-z0-9+.-]*:\/\//i.test(text);

/** A path that a bundle's file gives, as seen from the working directory. It must exist. */
export function pathFrom(bundleFile: string, written: string): string {
  if (isUrl(written)) throw new Error('give a path, not a URL: download it first, and keep it beside the bundle');
  const path = isAbsolute(written) ? written : join(bundleFile, '..', written);
  // A lone dash would be standard input.
  if (existsSync(path)) return path === '-' ? './-' : path;
  const hint = written.includes('\\') ? ', with / between its parts' : '';
  throw new Error(`there is no ${path}. A path starts from the folder of the bundle's file${hint}`);
}

export function readFiles(bundleFile: string, written: string, warn: (text: string) => void): Located[] {
  const path = pathFrom(bundleFile, written);
  const entries = statSync(path).isDirectory() ? readdirSync(path, { withFileTypes: true }) : [];
  for (const { name } of entries) {
    if (KUSTOMIZATIONS.includes(name)) throw new Error(`${path} has a ${name}: write kustomize in place of file`);
    if (name === 'Chart.yaml')
      throw new Error(`${path} is a chart: write helm: { chart: ${written} } in place of file`);
  }
  const folders = entries.filter((each) => each.isDirectory() && !each.name.startsWith('.')).map(({ name }) => name);
  if (folders.length > 0) warn(`the folders in ${path} are not read: ${some(folders.sort())}`);
  return readManifests(path).filter((each) => resolve(fileOf(each)) !== resolve(bundleFile));
}

export async function runKustomize(bundleFile: string, written: string): Promise<Located[]> {
  const folder = resolve(pathFrom(bundleFile, written));
  if (!KUSTOMIZATIONS.some((name) => existsSync(join(folder, name))))
    throw new Error(`${written} is not a folder with a kustomization.yaml`);
  const ifMissing = (next: () => Promise<Buffer>) => (error: unknown) => {
    if (error instanceof MissingProgram) return next();
    throw error;
  };
  const output = await outputOf('kustomize', ['build', folder])
    .catch(ifMissing(() => outputOf('kubectl', ['kustomize', folder])))
    .catch(ifMissing(() => Promise.reject(new Error('neither kustomize nor kubectl is on PATH: install one of them'))));
  return manifestsIn("kustomize's output", output);
}
