// docs/guides/bundles.md states these limits. Sizes are of JSON.
const MIB = 2 ** 20;

export const LIMITS = {
  /** What etcd stores by default. */
  objectBytes: 1.5 * MIB,
  /** Both of a template, and of what it gives one member. */
  totalBytes: 16 * MIB,
  objects: 2000,
  /** A member watches each kind that it is sent. */
  kinds: 100,
  expressions: 128,
  /** Each operation of a patch counts once for each object that its rule targets. */
  operations: 20_000,
};

/** What one process keeps, in bytes of JSON. */
export const CACHE_BYTES = { templates: 64 * MIB, objects: 32 * MIB, results: 64 * MIB };

export const inMib = (bytes: number): string => `${bytes / MIB} MiB`;
