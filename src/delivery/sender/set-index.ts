import { z } from 'zod';
import { SENT, SENT_STREAM } from '../../bus/streams.js';
import type { Bus } from '../../platform/nats/bus.js';
import { decode, digest } from '../../platform/text/json.js';
import { chunked, type ObjectSet, type Transition, transition } from './object-set.js';

// The index of an `ObjectSet` lists its objects and their digests, so that a later run can work out what has changed.
// Each index is stored on the bus once, under the set's id, for all the members that have that set.

const partSchema = z.object({ v: z.literal(1), parts: z.int(), lines: z.array(z.string()) });
const partSubject = (id: string, part: number): string => `${SENT}.index.${id}.${part}`;

/** An index in use is stored again this often, in case it has been evicted. */
const STORE_AGAIN = 60_000;
const RECENT_INDEXES = 8;

const recent = new Map<string, { index: readonly string[]; stored: Promise<void>; at: number }>();
const transitions = new WeakMap<ObjectSet, Map<string, Promise<Transition | undefined>>>();

export function storeIndex(bus: Bus, { id, index }: ObjectSet): Promise<void> {
  let entry = recent.get(id);
  if (!entry || performance.now() - entry.at > STORE_AGAIN) {
    entry = { index, stored: write(bus, id, index), at: performance.now() };
    entry.stored.catch(() => recent.delete(id));
  }
  recent.delete(id);
  recent.set(id, entry);
  for (const oldest of [...recent.keys()].slice(0, -RECENT_INDEXES)) recent.delete(oldest);
  return entry.stored;
}

/** `undefined` if the earlier set's index is gone. */
export function transitionFrom(bus: Bus, id: string, set: ObjectSet): Promise<Transition | undefined> {
  const known = transitions.get(set) ?? new Map<string, Promise<Transition | undefined>>();
  let found = known.get(id);
  if (!found) {
    found = readIndex(bus, id).then((index) => index && transition(index, set.index));
    found.catch(() => known.delete(id));
    transitions.set(set, known.set(id, found));
  }
  return found;
}

async function write(bus: Bus, id: string, index: readonly string[]): Promise<void> {
  const size = (line: string): number => Buffer.byteLength(JSON.stringify(line)) + 1;
  const chunks = index.length > 0 ? chunked(index, size, { count: Infinity, bytes: bus.payloadLimit / 4 }) : [[]];
  for (const [part, lines] of chunks.entries()) {
    await bus.publish(partSubject(id, part), JSON.stringify({ v: 1, parts: chunks.length, lines }));
  }
}

/** `undefined` if the bus has dropped it. */
export async function readIndex(bus: Bus, id: string): Promise<readonly string[] | undefined> {
  const known = recent.get(id);
  if (known) return known.index;
  let index: string[] = [];
  for (let part = 0, parts = 1; part < parts; part++) {
    const message = await bus.last(SENT_STREAM, partSubject(id, part));
    const found = message && decode(partSchema, message.data);
    if (!found) return undefined;
    [index, parts] = [index.concat(found.lines), found.parts];
  }
  return digest(index, id.length) === id ? index : undefined;
}
