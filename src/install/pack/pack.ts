// Turns the `file`, `kustomize` and `helm` entries of FleetBundles into BundleContents, for `pack`, `plan` and `dev`.
import { BundleContent } from '../../api/bundle-content.js';
import { emptyValuesIn } from '../../api/empty-values.js';
import { FleetBundle } from '../../api/fleet-bundle.js';
import { messageOf } from '../../platform/errors.js';
import { groupOf } from '../../platform/kube/kind-name.js';
import { fileOf, type Located } from '../../platform/kube/manifest-files.js';
import type { Manifest } from '../../platform/kube/object.js';
import { didYouMean } from '../../platform/text/near-matches.js';
import type { BundlePreview } from '../../runtime/loading/bundle-preview.js';
import { loadPreview } from '../../runtime/loading/load.js';
import { type Entry, parseBundle, parseUnpacked, refusal, type UnpackedSpec } from './bundle-spec.js';
import { inReleaseNamespace, refuseDifference } from './chart-objects.js';
import { contentsOf } from './contents.js';
import { readFiles, runKustomize } from './files.js';
import { renderTwice } from './helm.js';
import { resolveHooks } from './hooks.js';
import { resolveSecrets } from './secrets.js';

export interface PackOptions {
  warn: (text: string) => void;
  /** Finds a content that a bundle names, and that is not among the objects. Without it, that bundle is not checked. */
  contentOf?: (name: string) => Promise<BundleContent | undefined>;
}

/** `kubectl apply` keeps a copy of an object in an annotation. */
const LARGEST_APPLY = 250_000;

/** The objects of an entry: once, or for a chart twice. None for an entry that needs no packing. */
async function renderingsOf(entry: Entry, bundle: Located, warn: PackOptions['warn']): Promise<Located[][]> {
  if (entry.file !== undefined) return [readFiles(fileOf(bundle), entry.file, warn)];
  if (entry.kustomize !== undefined) return [await runKustomize(fileOf(bundle), entry.kustomize)];
  return entry.helm ? renderTwice(entry.helm, bundle.manifest.metadata.name, fileOf(bundle)) : [];
}

/** The contents of each entry, or `undefined` for one that stays as it is. */
async function packEntries(
  bundle: Located,
  { manifests, secrets }: UnpackedSpec['template'],
  preview: BundlePreview,
  options: PackOptions,
): Promise<(Manifest[] | undefined)[]> {
  const forEach = async <T>(work: (entry: Entry, index: number, warn: PackOptions['warn']) => Promise<T>) => {
    const results: T[] = [];
    for (const [index, entry] of manifests.entries()) {
      const refuse = (text: string): Error => refusal(bundle, `manifests[${index}]: ${text}`);
      const warn = (text: string): void => options.warn(refuse(text).message);
      results.push(await work(entry, index, warn).catch((error: unknown) => Promise.reject(refuse(messageOf(error)))));
    }
    return results;
  };
  const clean = ({ manifest, where }: Located): Manifest => {
    try {
      return preview.cleanManifest(manifest);
    } catch (cause) {
      throw new Error(`${where}: ${messageOf(cause)}`, { cause });
    }
  };

  const renderings = await forEach((entry, _, warn) => renderingsOf(entry, bundle, warn));
  // One entry may have the CRD of another's objects.
  const scopeOf = preview.scopesAmong([
    ...renderings.flat(2).map(({ manifest }) => manifest),
    ...manifests.flatMap(({ object }) => (object ? [object as Manifest] : [])),
  ]);
  return forEach(async (entry, index, warn) => {
    const [first, second] = (renderings[index] ?? []).map((rendering) => {
      if (rendering.length === 0) throw new Error('it gives no objects');
      const plain = resolveHooks(rendering, entry.hooks, warn);
      const placed = entry.helm ? inReleaseNamespace(plain, entry.helm, scopeOf, warn) : plain;
      return resolveSecrets(placed, secrets).map(clean);
    });
    if (first && second) refuseDifference(first, second);
    return first && contentsOf(first);
  });
}

/** Loads the template as the hub will. `origins` has, for each packed entry, the index of the entry that was written. */
async function checkTemplate(
  bundle: Located,
  origins: readonly number[],
  contents: ReadonlyMap<string, Manifest>,
  preview: BundlePreview,
  { warn, contentOf }: PackOptions,
): Promise<void> {
  const { template } = await parseBundle(bundle);
  const absent = template.manifests.find(({ content }) => content !== undefined && !contents.has(content));
  if (absent && !contentOf) {
    warn(refusal(bundle, `its template is not checked, because BundleContent ${absent.content} is not here`).message);
    return;
  }
  const find = async (name: string) => (contents.get(name) as BundleContent | undefined) ?? (await contentOf?.(name));
  await preview.loadTemplate(template, find).catch((error: unknown) => {
    if (!(error instanceof Error) || error.name !== 'TemplateError') throw error;
    const asWritten = (_: string, index: string): string => `manifests[${origins[Number(index)]}]`;
    throw refusal(bundle, error.message.replace(/manifests\[(\d+)\]/g, asWritten));
  });
}

/** `contents` has those that are known, and gets the new ones. These are returned, and then the bundle. */
async function packBundle(bundle: Located, contents: Map<string, Manifest>, options: PackOptions): Promise<Located[]> {
  const { template } = await parseUnpacked(bundle);
  emptyValuesIn(bundle).forEach((warning) => options.warn(warning));
  const { preview } = await loadPreview('deliversBundles');
  const packed = await packEntries(bundle, template, preview, options);

  const { status, ...written } = bundle.manifest;
  const spec = written.spec as UnpackedSpec;
  const entries = packed.map((own, index): object[] => {
    const { file, kustomize, helm, hooks, ...rest } = spec.template.manifests[index] ?? {};
    return own?.map(({ metadata }) => ({ content: metadata.name, ...rest })) ?? [rest];
  });
  const manifest = { ...written, spec: { ...spec, template: { ...spec.template, manifests: entries.flat() } } };
  const added = packed.flatMap((own) => own ?? []).filter((each) => !contents.has(each.metadata.name));
  for (const content of added) contents.set(content.metadata.name, content);

  const result = { manifest, where: bundle.where };
  const origins = entries.flatMap((own, index) => own.map(() => index));
  await checkTemplate(result, origins, contents, preview, options);
  if (Buffer.byteLength(JSON.stringify(manifest)) > LARGEST_APPLY)
    options.warn(refusal(bundle, 'it needs kubectl apply --server-side, or its large objects in a file').message);
  const distinct = new Map(added.map((content) => [content.metadata.name, content]));
  return [...[...distinct.values()].map((content) => ({ manifest: content, where: bundle.where })), result];
}

const isOurs = ({ manifest }: Located): boolean => groupOf(manifest.apiVersion) === groupOf(FleetBundle.apiVersion);

/**
 * Replaces each FleetBundle by its BundleContents and then its packed form, and leaves other objects as they are.
 * Throws a `UsageError` for a bundle that cannot be packed, or that the hub would refuse or could not load.
 */
export async function packBundles(objects: readonly Located[], options: PackOptions): Promise<Located[]> {
  const given = objects.filter((each) => isOurs(each) && each.manifest.kind === BundleContent.kind);
  const contents = new Map(given.map(({ manifest }) => [manifest.metadata.name, manifest]));
  const warned = new Set<string>();
  const warn = (text: string): void => {
    if (!warned.has(text)) options.warn(text);
    warned.add(text);
  };
  const result: Located[] = [];
  for (const each of objects) {
    const isBundle = each.manifest.kind === FleetBundle.kind;
    const hint = !isBundle && isOurs(each) && didYouMean(each.manifest.kind, [FleetBundle.kind]);
    if (hint) throw refusal(each, `there is no such kind${hint}`);
    result.push(...(isBundle ? await packBundle(each, contents, { ...options, warn }) : [each]));
  }
  return result;
}
