import { constants, inflateRawSync } from 'node:zlib';

/** The start of a gzip header without optional fields, which has 10 bytes. In base64 it begins with `H4sI`. */
const GZIP = Buffer.from([0x1f, 0x8b, 0x08, 0x00]);
const HEADER_BYTES = 10;

/** Yields the content of each gzip stream in some bytes or text, wherever it begins, and also if it is in base64. */
export function* inflatedIn(content) {
  const bytes = typeof content === 'string' ? Buffer.from(content, 'latin1') : content;
  for (let at = bytes.indexOf(GZIP); at >= 0; at = bytes.indexOf(GZIP, at + 1)) {
    try {
      yield inflateRawSync(bytes.subarray(at + HEADER_BYTES), { finishFlush: constants.Z_SYNC_FLUSH });
    } catch (error) {
      // Other data can have those four bytes by chance.
      if (error.code !== 'Z_DATA_ERROR') throw error;
    }
  }
  if (!bytes.includes('H4sI')) return;
  for (const [text] of bytes.toString('latin1').matchAll(/H4sI[\w+/-]+/g))
    yield* inflatedIn(Buffer.from(text, 'base64'));
}
