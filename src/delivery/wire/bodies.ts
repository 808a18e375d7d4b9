// A large object is stored on the bus once, under its digest, for all the members that get it. A task then carries a
// stub in its place, with a reference. The stored body is a cache: if it is lost, its sender stores it again.
import { hash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { SENT, SENT_STREAM } from '../../bus/streams.js';
import { concurrencyLimit } from '../../platform/async/parallel.js';
import { MIB } from '../../platform/kube/limits.js';
import type { Bus } from '../../platform/nats/bus.js';

/** An API server refuses a larger request. */
export const LARGEST_BODY = 3 * MIB;
/** The bodies that one task refers to have at most this many bytes together. */
export const MOST_REFERENCED = 4 * MIB;

/** `digest` is the SHA-256 of the body's JSON, and `bytes` its length. Each part is gzipped by itself. */
export interface BodyReference {
  digest: string;
  bytes: number;
  parts: number;
}

/** Gives one stored part of a body, or `undefined` if the bus does not have it. */
export type PartReader = (digest: string, part: number) => Promise<Uint8Array | undefined>;

const partSubject = (digest: string, part: number): string => `${SENT}.body.${digest}.${part}`;

export const referenceTo = (body: Uint8Array, largestPart: number): BodyReference => ({
  digest: hash('sha256', body),
  bytes: body.length,
  parts: Math.ceil(body.length / largestPart),
});

export const formatReference = ({ digest, bytes, parts }: BodyReference): string =>
  `sha256:${digest}:${bytes}:${parts}`;

export function parseReference(text: string): BodyReference | undefined {
  const [, digest, bytes, parts] = /^sha256:([0-9a-f]{64}):([1-9]\d{0,6}):([1-9]\d{0,2})$/.exec(text) ?? [];
  return digest && Number(bytes) <= LARGEST_BODY ? { digest, bytes: Number(bytes), parts: Number(parts) } : undefined;
}

export async function writeBody(bus: Bus, { digest, bytes, parts }: BodyReference, body: Uint8Array): Promise<void> {
  const size = Math.ceil(bytes / parts);
  for (let part = 0; part < parts; part++)
    await bus.publish(partSubject(digest, part), await promisify(gzip)(body.subarray(part * size, (part + 1) * size)));
}

/** Many large replies at once would make the bus drop the connection as a slow consumer. */
const limitReads = concurrencyLimit(16);

export const partsOn =
  (bus: Bus): PartReader =>
  async (digest, part) =>
    (await limitReads(() => bus.last(SENT_STREAM, partSubject(digest, part))))?.data;

/** `undefined` if a part is missing, or if what is stored is not the body that the reference names. */
export async function readBody(readPart: PartReader, reference: BodyReference): Promise<Buffer | undefined> {
  const { digest, bytes, parts } = reference;
  const maxOutputLength = Math.ceil(bytes / parts);
  const pieces: Buffer[] = [];
  for (let part = 0; part < parts; part++) {
    const packed = await readPart(digest, part);
    const piece = packed && (await promisify(gunzip)(packed, { maxOutputLength }).catch(() => undefined));
    if (!piece) return undefined;
    pieces.push(piece);
  }
  const body = Buffer.concat(pieces);
  return body.length === bytes && hash('sha256', body) === digest ? body : undefined;
}
