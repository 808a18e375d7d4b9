import { hash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { z } from 'zod';
import { INVENTORY_PARTS, INVENTORY_STREAM } from '../../bus/streams.js';
import { INTERNAL, toNameTokens } from '../../model/subjects.js';
import { kindId } from '../../platform/kube/kind-name.js';
import { MEMBER_LIMITS, VALUE_COST } from '../../platform/kube/limits.js';
import type { NamespacedName, Reference } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import { sizeOfJson } from '../../platform/text/json-size.js';
import { decode, digest } from '../../platform/text/json.js';
import { lineageSchema } from './history.js';
import { healthRuleSchema } from './object-rules.js';
import { verdictSchema } from './verdicts.js';

// A member's executor reports its inventory in parts, followed by a header message that lists them. A member is not
// trusted, so a report is validated and limited in size here, and can affect only that member's own tasks.

export const inventorySubject = (member: NamespacedName, part: number | 'head' | '*'): string =>
  `${INTERNAL}.member.${toNameTokens(member)}.inventory.${part}`;

export const PART_ENTRIES = 500;
const MOST_UNPACKED = 2 ** 23;
/** A full part has fewer. Each wrong value costs the validation far more memory than its text. */
const MOST_VALUES = 100_000;
/** The most that a member can make anyone keep of its inventory, as a cost (see limits.ts). */
export const MOST_INVENTORY_BYTES = MEMBER_LIMITS.inventory.cost;

/** Deletions count against a limit for this long. */
export const DELETION_WINDOW = 3_600_000;

/** A short string, such as a name, a UID or a digest. */
const word = z.string().max(64);

export const entrySchema = z.object({
  sender: word,
  fn: word,
  apiVersion: z.string().max(317),
  kind: word,
  namespace: word.optional(),
  name: z.string().max(253),
  /** Unset until a task is known to have reached the object. */
  uid: word.optional(),
  /** Unset for an object that is the member's own. */
  origin: z.enum(['created', 'adopted']).optional(),
  /** The last task left the object alone, as it does with one that is the member's own. */
  left: z.boolean().optional(),
  /** A digest of which fields the function owned after the last task. */
  fields: word.optional(),
  /** What others add to the object counts as drift. */
  exact: z.boolean().optional(),
  /** If the function owns items of lists: the `revisionOf` the object, and a digest of the function's values in it. */
  revision: word.optional(),
  values: word.optional(),
  /** The UID of the object that it is a copy of. */
  sourceUid: word.optional(),
  /** The hub's Secret that the last task read for it. Its `version` says nothing about the data. */
  secret: z.object({ namespace: word, name: z.string().max(253), version: z.string().max(128) }).optional(),
  /** The last task could be carried out only by deleting the object. See `InventoryItem.obsolete`. */
  obsolete: z.enum(['replaced', 'recreate']).optional(),
  /** The `requestDigest` of the last task that succeeded. `stamp` is its stored name. */
  stamp: word.optional(),
  /** A digest of that task's object alone. */
  content: word.optional(),
  /** The sender's own text about the object (`SendOptions.note`). */
  note: z.string().optional(),
  labels: z.record(z.string(), z.string()).optional(),
  /** It was last sent for an earlier MemberCluster of the same name. */
  inherited: z.boolean().optional(),
  /** Its deletion was begun, and has been counted against the limit. */
  counted: z.boolean().optional(),
  /** It was last sent with the rule `exclusive`. */
  exclusive: z.boolean().optional(),
  /** Its sender was refused, because another holds the object. Such an entry is `gone`. */
  waiting: z.boolean().optional(),
  /** Its sender has let go of the object, so another may take it over. */
  letGo: z.boolean().optional(),
  /** The function that has handed the object over, and whose fields are still in it. */
  formerFn: word.optional(),
  /** It differs from what the last task left. Each finding has a higher number than those before it in a session. */
  drift: z.int().optional(),
  /** It is not on the member. Such an entry is reported, but stored only for a Job that has run. */
  gone: z.boolean().optional(),
  /** The health rule of the last task, if the object needs a verdict. It is stored, and not reported. */
  health: healthRuleSchema.optional(),
  /** The verdict on a Job that has ended. It is stored, and not reported. */
  ending: verdictSchema.optional(),
  /** Set unless the object is healthy. It is reported, and not stored. */
  verdict: verdictSchema.optional(),
});
export type InventoryEntry = z.output<typeof entrySchema>;

/** Whether the entry's sender manages the object. */
export const holds = ({ origin, gone, left, letGo }: InventoryEntry): boolean =>
  origin !== undefined && !gone && !left && !letGo;

/** By the name of the sending function. */
export const lineagesSchema = z.record(word, lineageSchema);

export const partSchema = z.object({
  v: z.literal(1),
  entries: z.array(z.unknown()).max(PART_ENTRIES).pipe(z.array(entrySchema)),
});

export const releasedSchema = z.object({ token: word, ids: z.array(word) });

const headerSchema = z.object({
  v: z.literal(1),
  /** The MemberCluster's UID. */
  member: word,
  /**
   * Changes whenever the executor loads the inventory from the member. The inventory may then have lost entries, or be
   * another cluster's, so senders compare all their objects with it again.
   */
  session: word,
  /** The UID of the member's kube-system namespace. */
  cluster: word,
  /**
   * `drift` is the highest number of a drift finding in the part. `waiting` is set if it is in any of its entries, and
   * `unhealthy` counts those with a `verdict`.
   */
  parts: z
    .array(z.object({ digest: word, drift: z.int(), waiting: z.boolean().optional(), unhealthy: z.int().optional() }))
    .max(INVENTORY_PARTS),
  /** See `Applied`. */
  applied: z.int().optional(),
  /** `age` is in milliseconds, so that the member's clock does not matter. */
  deleted: z.array(z.object({ age: z.number(), count: z.int().min(0) })).max(100),
  released: releasedSchema.optional(),
  lineages: lineagesSchema.optional(),
  /** See `EXECUTOR_LEVEL`. */
  level: z.int().optional(),
  /** Why the inventory is not stored on the member. */
  problem: z.string().max(400).optional(),
});
export type ReportHeader = z.output<typeof headerSchema>;

/** With its defaults, zlib spends more time on setting up 256 kB of tables than on a small part. */
export const pack = (json: string): Buffer =>
  gzipSync(json, json.length < 2 ** 14 ? { windowBits: 12, memLevel: 4, chunkSize: 2048 } : {});
export const digestOfPart = (data: Uint8Array): string => hash('sha256', data).slice(0, 16);

/** Returns `undefined` for garbage, and for more than `budget` has left. What it reads comes off the budget. */
export function unpack<T>(schema: z.ZodType<T>, data: Uint8Array, budget = { bytes: Infinity }): T | undefined {
  try {
    const json = gunzipSync(data, { maxOutputLength: MOST_UNPACKED });
    const { values } = sizeOfJson(json);
    budget.bytes -= json.length + values * VALUE_COST;
    return budget.bytes < 0 || values > MOST_VALUES ? undefined : decode(schema, json);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') budget.bytes -= MOST_UNPACKED;
    return undefined;
  }
}

export function referenceOf({ apiVersion, kind, namespace, name, uid }: InventoryEntry): Reference {
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }), ...(uid && { uid }) } };
}

/** Names an object whatever its version. */
export const objectKey = (object: Reference): string =>
  `${kindId(object)} ${object.metadata.namespace ?? ''}/${object.metadata.name}`;

/** Identifies one object. A later object of the same name has another id. */
export const entryId = (entry: InventoryEntry): string => digest([objectKey(referenceOf(entry)), entry.uid], 12);

/**
 * A digest of what a task requests for one object. The sender and the executor both compute it, so that they can be
 * compared. `content` is the object's `digest`, and `rules` its `rulesDigest`.
 */
export const requestDigest = (content: string, adopt: boolean, note = '', rules = ''): string =>
  `${content}${adopt ? ' adopt' : ''}${note && ` ${hash('sha256', note).slice(0, 12)}`}${rules && ` ${rules}`}`;

export interface Report {
  /** The stream sequence of the last header, or 0. */
  seq: number;
  time: number;
  /** Unset if there is none, or it is garbage, or an earlier member's. */
  header?: ReportHeader;
}

export async function readReport(bus: Bus, member: NamespacedName & { uid: string }): Promise<Report> {
  const message = await bus.last(INVENTORY_STREAM, inventorySubject(member, 'head'));
  const header = message && unpack(headerSchema, message.data);
  return {
    seq: message?.seq ?? 0,
    time: message?.time ?? 0,
    header: header?.member === member.uid ? header : undefined,
  };
}

/**
 * The entries of the parts that `wanted` picks. Returns `undefined` if a part does not match the header, which means
 * that a newer header is on its way.
 */
export async function readEntries(
  bus: Bus,
  member: NamespacedName,
  header: ReportHeader,
  wanted: (part: ReportHeader['parts'][number]) => boolean = () => true,
): Promise<InventoryEntry[] | undefined> {
  const entries: InventoryEntry[] = [];
  const budget = { bytes: MOST_INVENTORY_BYTES };
  for (const [number, part] of header.parts.entries()) {
    if (!wanted(part)) continue;
    const message = await bus.last(INVENTORY_STREAM, inventorySubject(member, number));
    const found =
      message && digestOfPart(message.data) === part.digest ? unpack(partSchema, message.data, budget) : undefined;
    if (!found) return undefined;
    entries.push(...found.entries);
  }
  return entries;
}
