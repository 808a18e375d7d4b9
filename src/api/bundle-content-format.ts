// Format 1 of a BundleContent: a JSON array of objects, gzipped, in base64. The name has the SHA-256 of the gzip.
import { hash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { MIB } from '../platform/kube/limits.js';
import { parseJson } from '../platform/text/exact-json.js';
import { sizeOfJson } from '../platform/text/json-size.js';
import { canonical } from '../platform/text/json.js';

/** `data` leaves room for the copy that `kubectl apply` keeps in an annotation, which may have 256 KiB. */
export const CONTENT_LIMITS = { data: 240_000, inflated: 4 * MIB, values: 250_000, depth: 128 };

export interface ContentManifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string };
  spec: { format: 1; data: string };
}

const nameOf = (gzip: Uint8Array): string => `sha256-${hash('sha256', gzip)}`;

function isWithinLimits(json: Uint8Array): boolean {
  const { values, depth } = sizeOfJson(json);
  return json.length <= CONTENT_LIMITS.inflated && values <= CONTENT_LIMITS.values && depth <= CONTENT_LIMITS.depth;
}

/** The BundleContent that holds these objects, or `undefined` if they do not fit in one. */
export async function writeBundleContent(objects: readonly object[]): Promise<ContentManifest | undefined> {
  // Node's zlib gives other bytes on other processors and in other releases.
  const { gzipSync } = await import('fflate');
  const json = Buffer.from(canonical(objects));
  if (!isWithinLimits(json)) return undefined;
  const gzip = gzipSync(json, { level: 9, mem: 8, mtime: 0 });
  const data = Buffer.from(gzip).toString('base64');
  if (data.length > CONTENT_LIMITS.data) return undefined;
  const metadata = { name: nameOf(gzip) };
  return { apiVersion: 'clusterbus.io/v1alpha1', kind: 'BundleContent', metadata, spec: { format: 1, data } };
}

function inflate(gzip: Uint8Array): Buffer {
  try {
    return gunzipSync(gzip, { maxOutputLength: CONTENT_LIMITS.inflated });
  } catch (cause) {
    const tooLarge = (cause as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
    const problem = tooLarge ? `inflates to more than ${CONTENT_LIMITS.inflated / MIB} MiB` : 'is not gzip in base64';
    throw new Error(`its data ${problem}`, { cause });
  }
}

/** The items of a BundleContent. Throws if its name is not its digest, or if it is damaged or too large. */
export function readBundleContent(content: {
  metadata: { name: string };
  spec: { format?: number; data: string };
}): unknown[] {
  const { format = 1, data } = content.spec;
  if (format !== 1) throw new Error(`it has format ${format}, which needs a newer clusterbus`);
  const gzip = Buffer.from(data, 'base64');
  if (nameOf(gzip) !== content.metadata.name) throw new Error('its name is not the digest of its data');
  const json = inflate(gzip);
  if (!isWithinLimits(json)) throw new Error('its data has too many values, or is nested too deeply');
  try {
    const items = parseJson(new TextDecoder('utf-8', { fatal: true }).decode(json));
    if (Array.isArray(items)) return items;
  } catch {
    // The parser's message would quote the data.
  }
  throw new Error('its data is not a JSON array');
}
