import { randomUUID } from 'node:crypto';
import { pluralOf } from '../../api/crds.js';
import { basePath } from '../../platform/kube/discovery.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Manifest } from '../../platform/kube/object.js';
import { traceHeaders } from '../../platform/telemetry/hooks.js';
import { stringifyJson } from '../../platform/text/exact-json.js';
import { digest } from '../../platform/text/json.js';
import { isBlankAccount } from '../executor/special-kinds.js';
import { Destination, encodeTask } from '../wire/task-encoding.js';
import { TaskHeader, taskSubject } from '../wire/tasks.js';
import { ascending, type DeliveryState, lengthsOf, recordFailure, recordTask } from './delivery-state.js';
import { chunked, type Entry, type ObjectSet } from './object-set.js';
import type { Recipient, SendScope } from './scope.js';

const MOST_ITEMS = 250;
const MOST_BYTES = 2 ** 18;
/** Room for a task's head, URI and history. */
const HEAD_BYTES = 4096;
/** Room for the tags and the lengths of an item and its rules. */
const ITEM_BYTES = 10;
/** The bytes of one sender's unanswered tasks for a member, so that no member's backlog can fill the bus. */
const BACKLOG = { available: 2 ** 22, away: MOST_BYTES };

/** The content of one task, for any member. */
interface Chunk {
  positions: number[];
  entries: Entry[];
  bodies: Uint8Array[];
  rules?: Uint8Array[];
  group: string;
  bytes: number;
  /** The most bytes that a task may have, if this has more. It then has one object. */
  exceeds?: number;
  small: boolean;
}

/** The chunks of each step to a set, by `lengthsOf` its positions. Most members take the same step. */
const steps = new WeakMap<ObjectSet, Map<string, Chunk[]>>();
const MOST_STEPS = 16;

const encoded = (entry: Entry): NonNullable<Entry['encoded']> =>
  (entry.encoded ??= {
    body: Buffer.from(stringifyJson(entry.object)),
    rules: Buffer.from(entry.rules ? stringifyJson(entry.rules) : ''),
  });

/** Takes out of `unsent` what an executor of level 0 would get wrong. Its next session tries those objects again. */
function holdBack(state: DeliveryState, { entries }: ObjectSet): void {
  for (const position of state.unsent) {
    const { refusal, object } = entries[position] as Entry;
    if (refusal) recordFailure(state, position, { code: 501, reason: 'TooOld', message: refusal }, '');
    if (refusal) state.stuck.add(position);
    if (refusal ?? isBlankAccount(object)) state.unsent.delete(position);
  }
}

function chunksOf(set: ObjectSet, positions: ReadonlySet<number>, largest: number): Chunk[] {
  const known = steps.get(set) ?? new Map<string, Chunk[]>();
  const step = lengthsOf(positions).join();
  const found = known.get(step);
  if (found) return found;

  // A task has one URI, and one method and set of headers for all of its items.
  const groups = new Map<string, number[]>();
  for (const position of ascending(positions)) {
    const { method, object, headers, stage = '' } = set.entries[position] as Entry;
    const key = `${method} ${object.apiVersion} ${object.kind} ${JSON.stringify(headers)}${stage}`;
    if (!groups.get(key)?.push(position)) groups.set(key, [position]);
  }
  const entryAt = (position: number): Entry => set.entries[position] as Entry;
  const size = (position: number): number => {
    const { body, rules } = encoded(entryAt(position));
    return body.length + rules.length + ITEM_BYTES;
  };
  const most = { count: MOST_ITEMS, bytes: Math.min(MOST_BYTES, largest / 2) };
  const chunks = [...groups].flatMap(([key, group]) =>
    chunked(group, size, most).map((each): Chunk => {
      const bytes = each.reduce((sum, position) => sum + size(position), key.length);
      const small = each.length < most.count / 2 && bytes < most.bytes / 2;
      const exceeds = bytes > largest ? largest : undefined;
      const entries = each.map(entryAt);
      const bodies = entries.map((entry) => encoded(entry).body);
      const rules = entries.some((entry) => entry.rules) ? entries.map((entry) => encoded(entry).rules) : undefined;
      return { positions: each, entries, bodies, rules, group: digest(key, 6), bytes, small, exceeds };
    }),
  );
  if (known.size < MOST_STEPS) steps.set(set, known.set(step, chunks));
  return chunks;
}

/** Publishes what is `unsent` as tasks, in order, as far as the member's backlog has room. */
export async function publishTasks(
  scope: SendScope,
  { member, sender, source, anyKind, away }: Recipient,
  state: DeliveryState,
  set: ObjectSet,
  historyHeaders: Record<string, string>,
): Promise<void> {
  const { bus, call, definition } = scope;
  if (state.level === 0) holdBack(state, set);
  let backlog = state.tasks.reduce((sum, { bytes }) => sum + bytes, 0);
  for (const chunk of chunksOf(set, state.unsent, bus.payloadLimit - HEAD_BYTES)) {
    const { positions, entries, bodies, rules, group, bytes, small, exceeds } = chunk;
    if (exceeds) {
      const message = `it has ${bytes} bytes, and a task holds ${exceeds}: shrink it, or raise max_payload in NATS`;
      for (const position of positions)
        recordFailure(state, position, { code: 413, reason: 'TooLarge', message }, group);
    } else {
      if (backlog > 0 && backlog + bytes > BACKLOG[away ? 'away' : 'available']) return;
      backlog += bytes;
      const { object, method, headers: own } = entries[0] as Entry;
      const id = randomUUID();
      const extended = entries.some((entry) => entry.extended);
      const uri = await collectionOf(scope, object, extended);
      const destination = extended ? Destination.extended : Destination.plain;
      const data = encodeTask({ id, cluster: member.name, destination, method, uri, bodies, rules });
      const headers = {
        [TaskHeader.member]: member.uid,
        [TaskHeader.fn]: definition.name,
        [TaskHeader.sender]: sender,
        ...historyHeaders,
        ...(source && { [TaskHeader.source]: source }),
        ...(anyKind && { [TaskHeader.anyKind]: 'true' }),
        ...traceHeaders(scope.traceparent),
        ...own,
      };
      call.checkLease();
      const seq = await bus.publish(taskSubject(member), data, { id, headers });
      const first = entries.slice(0, 4).map((entry) => entry.object.metadata.name);
      const task = { id, method, count: entries.length, first };
      call.wrote?.({ verb: 'send', kind: object.kind, namespace: member.namespace, name: member.name, task });
      const since = state.unsentSince ?? Date.now();
      recordTask(state, { id, seq, items: new Set(positions), superseded: new Set(), small, bytes, since, group });
    }
    for (const position of positions) state.unsent.delete(position);
  }
}

/** The path of a kind's objects in all namespaces. The hub need not serve the kind, and is not asked if a guess will do. */
async function collectionOf(
  { definition, hub, call }: SendScope,
  object: Manifest,
  mayGuess: boolean,
): Promise<string> {
  const declared = definition.sends?.find((kind) => kindId(kind) === kindId(object));
  const served = declared?.plural || mayGuess ? undefined : await hub.discovery.find(object, call);
  const plural = declared?.plural ?? served?.plural ?? pluralOf(object.kind);
  return `${basePath(object.apiVersion)}/${plural}`;
}
