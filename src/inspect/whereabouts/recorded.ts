// What the senders' run records say about one object. A record has a member's set of objects, and the positions in it
// that are not confirmed or not healthy. So a hundred members cost one record, and members with one set share its index.
import { READ_RECORDS_TIMEOUT } from '../../bus/backlog.js';
import { byObject, readRecords } from '../../bus/records.js';
import { type DeliveryState, positionsIn } from '../../delivery/sender/delivery-state.js';
import { findInIndex } from '../../delivery/sender/object-set.js';
import { currentDeliveries } from '../../delivery/sender/recorded-deliveries.js';
import { readIndex } from '../../delivery/sender/set-index.js';
import { inParallel } from '../../platform/async/parallel.js';
import type { Bus } from '../../platform/nats/bus.js';
import { unlessMissing } from '../stored-history.js';
import { type Finding, THEIRS } from './types.js';

/** A set never changes, so a caller that asks again need not read its index again. */
const MOST_REMEMBERED = 50_000;

type Place = ReturnType<typeof findInIndex>;

/** By the set's id and the object's key. */
const places = new Map<string, Place>();

/** One sender's word on the object on one member. */
export interface Recorded {
  /** The MemberCluster's UID. */
  uid: string;
  /** Unset if the set lacks the object. */
  finding?: Finding;
  /** The digest of what was sent. */
  content?: string;
  /** The bus has dropped the set's index, so this says nothing. */
  unreadable?: true;
}

/** `isJudged`: objects of the kind have a health whether or not their sender asks for one. */
export function findingAt(state: DeliveryState, { position, request }: NonNullable<Place>, isJudged: boolean): Finding {
  const { health, level } = state;
  const messageIn = (all: { at: number; message: string }[] = []): string | undefined =>
    all.find(({ at }) => at === position)?.message;
  const isRefused = state.failed.has(position);
  if (request === 'unlink') return { state: 'leftover', message: 'it is being handed over to another sender' };
  if (request === 'delete') {
    const refusal = `its deletion is refused: ${messageIn(state.failures) ?? 'no cause was kept'}`;
    return { state: 'leftover', message: isRefused ? refusal : 'its deletion is under way' };
  }
  if (isRefused) return { state: 'refused', message: messageIn(state.failures) };
  if (state.unsent.has(position) || positionsIn(state.tasks).includes(position))
    return { state: 'pending', message: 'it has not confirmed the latest change' };
  if (state.skipped.has(position)) return THEIRS;
  if (health?.failed.has(position)) return { state: 'failed', message: messageIn(health.messages) };
  if (health?.progressing.has(position)) return { state: 'progressing', message: messageIn(health.messages) };
  if (!health?.unjudged.has(position)) return { state: isJudged && health ? 'healthy' : 'delivered' };
  const why = level === 0 ? 'its agent is too old to judge health' : 'it has not reported its health yet';
  return { state: 'unknown', message: `it has the object, but ${why}` };
}

/** What one function has sent to each member of the object with this `objectKey`, by the member's name tokens. */
export async function readRecorded(
  bus: Bus,
  fn: string,
  key: string,
  isJudged: boolean,
): Promise<Map<string, Recorded[]>> {
  const signal = AbortSignal.timeout(READ_RECORDS_TIMEOUT);
  const records = byObject(await unlessMissing(readRecords(bus, { fn, signal }), []));
  const states = [...records.values()].flatMap(({ record }) => [...currentDeliveries(record)]);

  if (places.size > MOST_REMEMBERED) places.clear();
  const found = new Map<string, Place>();
  await inParallel([...new Set(states.map(([, { set }]) => set))], async (set) => {
    const id = `${set} ${key}`;
    const index = set === '' || places.has(id) ? undefined : await unlessMissing(readIndex(bus, set), undefined);
    if (index) places.set(id, findInIndex(index, key));
    if (places.has(id)) found.set(set, places.get(id));
  });

  const byMember = new Map<string, Recorded[]>();
  for (const [member, state] of states) {
    const place = found.get(state.set);
    const recorded: Recorded = {
      uid: state.uid,
      ...(place && { finding: findingAt(state, place, isJudged), content: place.request }),
      ...(!found.has(state.set) && { unreadable: true }),
    };
    if (!byMember.get(member)?.push(recorded)) byMember.set(member, [recorded]);
  }
  return byMember;
}
