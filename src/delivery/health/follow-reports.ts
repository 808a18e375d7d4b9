import type { Bus } from '../../platform/nats/bus.js';
import { type DeliveryState, positionsIn } from '../sender/delivery-state.js';
import { limitReads } from '../sender/inventory.js';
import type { ObjectSet } from '../sender/object-set.js';
import type { Recipient } from '../sender/scope.js';
import { readEntries, type Report } from '../wire/inventory-report.js';
import type { Applied } from '../wire/verdicts.js';
import { countVerdicts, covers, dropVerdict, judgedIn, newTally, type Tally } from './tally.js';

/** What one round of sending has learned. */
export interface News {
  report?: Report;
  /** For a state that is being rebuilt: what the member's last answer says, whichever task that was for. */
  lastAnswer?: Applied;
  /** The executor was of level 0 until this round. */
  upgraded: boolean;
}

/**
 * Brings a state's tally up to date. Call it after the report has been compared with the set, and before anything is
 * published: it may make objects `unsent`.
 */
export async function followHealth(
  bus: Bus,
  recipient: Recipient,
  state: DeliveryState,
  set: ObjectSet,
  { report, lastAnswer, upgraded }: News,
): Promise<void> {
  const judged = judgedIn(set);
  if (judged.size === 0) return void (state.health = undefined);
  const tally = (state.health ??= newTally(set));
  // A task that nobody remembers may have landed after the report was made.
  if (lastAnswer && lastAnswer.session === report?.header?.session) tally.answered = lastAnswer;
  // The tasks for the earlier executor had no rules.
  if (upgraded) for (const position of judged) state.unsent.add(position);

  const unconfirmed = new Set([...positionsIn(state.tasks), ...state.unsent, ...state.failed]);
  const confirmed: number[] = [];
  for (const position of judged) {
    // What the member had already is left alone, and is not ours to judge.
    if (!unconfirmed.has(position) && state.skipped.has(position)) dropVerdict(tally, position, false);
    else if (unconfirmed.has(position) || state.level === 0) dropVerdict(tally, position, true);
    else confirmed.push(position);
  }
  if (report) await countReport(bus, recipient, state, set, { tally, confirmed, report });
  const isWaiting = confirmed.some((position) => tally.unjudged.has(position));
  tally.since = isWaiting ? (tally.since ?? Date.now()) : undefined;
}

async function countReport(
  bus: Bus,
  { member, sender, groups }: Recipient,
  state: DeliveryState,
  set: ObjectSet,
  { tally, confirmed, report: { seq, header } }: { tally: Tally; confirmed: number[]; report: Report },
): Promise<void> {
  // Only the comparison shows that a new session's entries are of the content that was sent.
  if (!header || header.session !== state.compared?.session) return;
  const unjudged = confirmed.filter((position) => tally.unjudged.has(position));
  const isCovering = covers(header, tally.answered);
  if (unjudged.length > 0 && !isCovering && tally.answered?.session !== header.session && tally.askedAgain !== seq) {
    // Nothing tells which of two sessions is the later. The answer to another task will name the present one.
    tally.askedAgain = seq;
    for (const position of unjudged) state.unsent.add(position);
  }
  const counted = isCovering ? confirmed : confirmed.filter((position) => !tally.unjudged.has(position));
  if (counted.length === 0) return;
  const entries = await limitReads(() => readEntries(bus, member, header, ({ unhealthy = 0 }) => unhealthy > 0));
  if (!entries) return;
  const problems = entries.filter((entry) => entry.sender === sender && entry.verdict);
  countVerdicts(tally, set, counted, problems, groups);
  if (isCovering) [tally.answered, tally.askedAgain] = [undefined, undefined];
}
