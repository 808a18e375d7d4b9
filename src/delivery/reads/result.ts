// The result of a read is gzip of one JSON array of objects on each line. The courier only passes its bytes on.
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { z } from 'zod';
import { ApiError } from '../../platform/kube/api-error.js';
import { MIB } from '../../platform/kube/limits.js';
import type { KubeObject } from '../../platform/kube/object.js';
import { type Claim, SharedMemory } from '../../platform/kube/shared-memory.js';
import { parseJson, stringifyJson } from '../../platform/text/exact-json.js';

const LARGEST_JSON = 64 * MIB;
export const LARGEST_RESULT = 16 * MIB;

/** For the results of all members together. */
const memory = new SharedMemory(128 * MIB);

const tooLarge = (): ApiError =>
  new ApiError(
    413,
    'TooLarge',
    `the objects take over ${LARGEST_JSON / MIB} MiB, or ${LARGEST_RESULT / MIB} MiB compressed: ` +
      'narrow the list with a namespace, a selector or metadataOnly',
  );

/** Collects a result. Call `clear` when it is no longer needed. */
export class ResultBuffer {
  #chunks: Uint8Array[] = [];
  #jsonBytes = 0;
  #revoked = false;
  readonly #claim: Claim;

  /** When memory runs out, the `owner` that holds most loses its results. */
  constructor(owner: object) {
    const revoked = (): void => {
      this.#chunks = [];
      this.#revoked = true;
    };
    this.#claim = { owner, bytes: 0, revoked };
  }

  get size(): number {
    this.#checkMemory();
    return this.#claim.bytes;
  }

  async addObjects(objects: readonly KubeObject[]): Promise<void> {
    const line = Buffer.from(`${stringifyJson(objects)}\n`);
    this.#jsonBytes += line.length;
    if (this.#jsonBytes > LARGEST_JSON) throw tooLarge();
    this.addBytes(await promisify(gzip)(line));
  }

  addBytes(chunk: Uint8Array): void {
    if (this.size + chunk.length > LARGEST_RESULT) throw tooLarge();
    this.#chunks.push(chunk);
    memory.grow(this.#claim, chunk.length);
    this.#checkMemory();
  }

  /** Up to `length` bytes from `offset` on. */
  part(offset: number, length: number): Buffer {
    this.#checkMemory();
    const [first] = this.#chunks;
    const whole = this.#chunks.length === 1 && Buffer.isBuffer(first) ? first : Buffer.concat(this.#chunks);
    this.#chunks = [whole];
    return whole.subarray(offset, offset + length);
  }

  clear(): void {
    memory.release(this.#claim);
    this.#chunks = [];
    this.#jsonBytes = 0;
  }

  #checkMemory(): void {
    if (this.#revoked) throw new ApiError(429, 'TooManyRequests', 'too much is being read from members at once');
  }
}

const pageSchema = z.array(z.object({ metadata: z.object({ name: z.string() }) }));

/** An agent is not trusted, so this bounds the size, and checks that the result holds objects. */
export async function objectsIn(result: Uint8Array): Promise<KubeObject[]> {
  try {
    const lines = (await promisify(gunzip)(result, { maxOutputLength: LARGEST_JSON })).toString().split('\n');
    return lines.filter(Boolean).flatMap((line) => {
      const page = parseJson(line);
      pageSchema.parse(page);
      return page as KubeObject[];
    });
  } catch (error) {
    if ((error as { code?: unknown }).code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge();
    throw new ApiError(502, 'Unreadable', 'its answer is unreadable');
  }
}
