// Divides the objects that a member lacks into the contents of tasks. The result is the same for every member.
import type { Manifest } from '../../platform/kube/object.js';
import { stringifyJson } from '../../platform/text/exact-json.js';
import { digest } from '../../platform/text/json.js';
import { type BodyReference, formatReference, LARGEST_BODY, referenceTo } from '../wire/bodies.js';
import { ascending, lengthsOf } from './positions.js';
import { chunked, type Entry, type ObjectSet } from './object-set.js';

const MOST_ITEMS = 250;
export const MOST_BYTES = 2 ** 18;
/** Room for the tags and the lengths of an item, its rules and its reference. */
const ITEM_BYTES = 14;
/** With `anyKind`, a larger object goes by reference. A smaller one takes little more room than its stub. */
const LARGEST_INLINE = 1024;
/** A body that goes by reference counts for this part of its bytes, which bounds what one task makes a member load. */
const REFERENCED_WEIGHT = 1 / 8;

export interface StoredBody {
  reference: BodyReference;
  body: Uint8Array;
}

/** One object as a task carries it. */
interface Item {
  position: number;
  entry: Entry;
  /** The object as JSON, or its stub. */
  body: Uint8Array;
  rules: Uint8Array;
  /** What the stub stands for. */
  stored?: StoredBody;
  reference: string;
  bytes: number;
}

/** The content of one task. */
export interface Chunk {
  items: Item[];
  /** These are as in a `Task`. */
  bodies: Uint8Array[];
  rules?: Uint8Array[];
  references?: string[];
  /** It needs `Destination.extended`. */
  extended: boolean;
  group: string;
  bytes: number;
  small: boolean;
  /** Why it cannot be sent. It then has one object. */
  tooLarge?: string;
}

/** The chunks of each step to a set, by `lengthsOf` its positions. Most members take the same step. */
const steps = new WeakMap<ObjectSet, Map<string, Chunk[]>>();
const MOST_STEPS = 16;

/** By the object if that is frozen, so that sets share it, and otherwise by its entry. */
const encodings = new WeakMap<object, { body: Uint8Array; reference?: BodyReference }>();

const encode = (value: unknown): Uint8Array => Buffer.from(stringifyJson(value));
const NO_RULES = Buffer.alloc(0);

const stubOf = ({ apiVersion, kind, metadata: { name, namespace } }: Manifest): Manifest => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
});

/** `room` is what a task of this object alone has left for it. */
function itemOf(set: ObjectSet, position: number, room: number, largestPart: number): Item {
  const entry = set.entries[position] as Entry;
  const owner = Object.isFrozen(entry.object) ? entry.object : entry;
  const encoding = encodings.get(owner) ?? { body: encode(entry.object) };
  encodings.set(owner, encoding);
  const rules = entry.rules ? encode(entry.rules) : NO_RULES;
  const { length } = encoding.body;
  const bytes = length + rules.length + ITEM_BYTES;
  if (bytes <= room && length <= (set.anyKind ? LARGEST_INLINE : LARGEST_BODY))
    return { position, entry, body: encoding.body, rules, reference: '', bytes };

  const stored = { body: encoding.body, reference: (encoding.reference ??= referenceTo(encoding.body, largestPart)) };
  const [body, reference] = [encode(stubOf(entry.object)), formatReference(stored.reference)];
  return { position, entry, body, rules, stored, reference, bytes: bytes - length + body.length + reference.length };
}

/** `largest` is the most bytes that a task may have. */
export function chunksOf(set: ObjectSet, positions: ReadonlySet<number>, largest: number): Chunk[] {
  const known = steps.get(set) ?? new Map<string, Chunk[]>();
  const step = lengthsOf(positions).join();
  const found = known.get(step);
  if (found) return found;

  const most = { count: MOST_ITEMS, bytes: Math.min(MOST_BYTES, largest / 2) };
  // A task has one URI, and one method, destination and set of headers for all of its items.
  const groups = new Map<string, Item[]>();
  for (const position of ascending(positions)) {
    const { method, object, headers, stage = '', extended } = set.entries[position] as Entry;
    const common = `${method} ${object.apiVersion} ${object.kind} ${JSON.stringify(headers)}${stage}`;
    const item = itemOf(set, position, largest - common.length, most.bytes);
    const key = item.stored || extended ? `${common}+` : common;
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  const weightOf = ({ bytes, stored }: Item): number => bytes + (stored?.body.length ?? 0) * REFERENCED_WEIGHT;
  const chunks = [...groups].flatMap(([key, group]) =>
    chunked(group, weightOf, most).map((items): Chunk => {
      const bytes = items.reduce((sum, item) => sum + item.bytes, key.length);
      const isByReference = items.some(({ stored }) => stored);
      return {
        items,
        bodies: items.map(({ body }) => body),
        rules: items.some(({ entry }) => entry.rules) ? items.map(({ rules }) => rules) : undefined,
        references: isByReference ? items.map(({ reference }) => reference) : undefined,
        extended: isByReference || items.some(({ entry }) => entry.extended),
        group: digest(key, 6),
        bytes,
        small: items.length < most.count / 2 && bytes < most.bytes / 2,
        tooLarge: excessOf(items[0]?.stored?.body.length ?? 0, bytes, largest),
      };
    }),
  );
  if (known.size < MOST_STEPS) steps.set(set, known.set(step, chunks));
  return chunks;
}

function excessOf(bodyBytes: number, taskBytes: number, largest: number): string | undefined {
  if (bodyBytes > LARGEST_BODY) return `it has ${bodyBytes} bytes, and an object may have ${LARGEST_BODY}: shrink it`;
  if (taskBytes <= largest) return undefined;
  return `its rules and note need ${taskBytes} bytes, and a task holds ${largest}: shrink them, or raise max_payload in NATS`;
}
