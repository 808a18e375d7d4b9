import type { Readable } from 'node:stream';
import type { Guard } from './guard.js';

const NEWLINE = 0x0a;
/** The memory that it takes to keep even the smallest chunk. */
export const CHUNK_COST = 512;

/** Yields, for each chunk of a watch, the lines that it completes. There may be none. */
export async function* linesOf(response: Readable, guard?: Guard): AsyncGenerator<Buffer[]> {
  let begun: Buffer[] = [];
  let begunAt = 0;
  const hold = guard?.hold('a watch event', guard.limits.answer.bytes, (error) => response.destroy(error));
  try {
    for await (const chunk of response as AsyncIterable<Buffer>) {
      const lines: Buffer[] = [];
      let start = 0;
      for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
        const last = chunk.subarray(start, end);
        lines.push(begun.length > 0 ? Buffer.concat([...begun, last]) : last);
        begun = [];
      }
      guard?.charge((lines.length + 1) * CHUNK_COST);
      if (lines.length > 0) hold?.release();
      if (start < chunk.length) {
        if (begun.length === 0) begunAt = performance.now();
        else if (guard && performance.now() - begunAt > guard.answerTime) throw guard.tooSlow('a watch event');
        begun.push(chunk.subarray(start));
        hold?.grow(Math.max(chunk.length - start, CHUNK_COST));
      }
      yield lines.filter(({ length }) => length > 0);
    }
  } finally {
    hold?.release();
  }
}
