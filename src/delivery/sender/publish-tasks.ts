import { randomUUID } from 'node:crypto';
import { pluralOf } from '../../api/crds.js';
import { inParallel } from '../../platform/async/parallel.js';
import { basePath } from '../../platform/kube/discovery.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Manifest } from '../../platform/kube/object.js';
import { traceHeaders } from '../../platform/telemetry/hooks.js';
import { isBlankAccount } from '../executor/special-kinds.js';
import { Destination, encodeTask, type ItemResult } from '../wire/task-encoding.js';
import { TaskHeader, taskSubject } from '../wire/tasks.js';
import { storeBody } from './body-store.js';
import { type Chunk, chunksOf, MOST_BYTES } from './chunks.js';
import { type DeliveryState, recordFailure, recordTask } from './delivery-state.js';
import { type Entry, type ObjectSet, tooOld } from './object-set.js';
import type { Recipient, SendScope } from './scope.js';

/** Room for a task's head, URI and history. */
const HEAD_BYTES = 4096;

/**
 * The bytes of one sender's unanswered tasks for a member, so that no member's backlog can fill the bus. There is always
 * room for one task, whose answer causes the run that sends the rest.
 */
const backlogFor = ({ away, anyKind }: Recipient): number => (away ? (anyKind ? 0 : MOST_BYTES) : 2 ** 22);

/** Takes out of `unsent` what an executor of level 0 would get wrong. Its next session tries those objects again. */
function holdBack(state: DeliveryState, { entries }: ObjectSet): void {
  for (const position of state.unsent) {
    const { refusal, object } = entries[position] as Entry;
    if (refusal) recordFailure(state, position, { code: 501, reason: 'TooOld', message: refusal }, '');
    if (refusal) state.stuck.add(position);
    if (refusal ?? isBlankAccount(object)) state.unsent.delete(position);
  }
}

/** Why the member cannot be sent this chunk. */
function refusalOf({ tooLarge, references }: Chunk, level?: number): Omit<ItemResult, 'index'> | undefined {
  if (tooLarge) return { code: 413, reason: 'TooLarge', message: tooLarge };
  if (references && level === 0)
    return { code: 501, reason: 'TooOld', message: tooOld('take an object that is larger than a message') };
  return undefined;
}

/** Publishes what is `unsent` as tasks, in order, as far as the member's backlog has room. */
export async function publishTasks(
  scope: SendScope,
  recipient: Recipient,
  state: DeliveryState,
  set: ObjectSet,
  historyHeaders: Record<string, string>,
): Promise<void> {
  const { bus, call, definition, settings } = scope;
  const { member, sender, source, anyKind } = recipient;
  if (state.level === 0) holdBack(state, set);
  let backlog = state.tasks.reduce((sum, { bytes }) => sum + bytes, 0);
  for (const chunk of chunksOf(set, state.unsent, bus.payloadLimit - HEAD_BYTES)) {
    const { items, bodies, rules, references, extended, group, bytes, small } = chunk;
    const positions = items.map(({ position }) => position);
    const refusal = refusalOf(chunk, state.level);
    if (refusal) {
      for (const position of positions) recordFailure(state, position, refusal, group);
      for (const position of positions) state.stuck.add(position);
    } else {
      if (backlog > 0 && backlog + bytes > backlogFor(recipient)) return;
      backlog += bytes;
      call.checkLease();
      await inParallel(references ? items : [], async ({ position, stored }) => {
        // The member may have refused it because the bus had lost it.
        if (stored) await storeBody(bus, stored, state.failed.has(position) ? settings.backoff.first / 2 : undefined);
      });
      const { object, method, headers: own } = items[0]?.entry as Entry;
      const id = randomUUID();
      const uri = await collectionOf(scope, object, items[0]?.entry.extended === true);
      const destination = extended ? Destination.extended : Destination.plain;
      const data = encodeTask({ id, cluster: member.name, destination, method, uri, bodies, rules, references });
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
      const first = items.slice(0, 4).map(({ entry }) => entry.object.metadata.name);
      const task = { id, method, count: items.length, first };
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
