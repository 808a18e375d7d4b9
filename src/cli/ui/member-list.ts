// Searches, counts and pages members here, so that an answer is as small for 5,000 members as for 20.
import { messageOf } from '../../platform/errors.js';
import { clip } from '../../platform/text/text.js';
import type { MemberList, State, StateCount, Tone } from './answers.js';
import { parseSearch, type Searchable } from './search.js';

const PAGE_SIZE = 20;
const WORST_FIRST: Tone[] = ['bad', 'unknown', 'waiting', 'plain', 'good'];

export type Member = Searchable & State;

/** The parameters of the page's address. */
export interface ListQuery {
  q?: string;
  state?: string;
  wave?: string;
  page?: string;
}

export const worstFirst = (a: State, b: State): number =>
  WORST_FIRST.indexOf(a.tone) - WORST_FIRST.indexOf(b.tone) || Number(a.state > b.state) - Number(a.state < b.state);

export const labelTexts = (labels: Record<string, string> = {}): string[] =>
  Object.entries(labels).map(([key, value]) => `${key}=${value}`);

export function countStates(members: readonly State[]): StateCount[] {
  const counts = new Map<string, StateCount>();
  for (const { state, tone } of members) counts.set(state, { state, tone, count: (counts.get(state)?.count ?? 0) + 1 });
  return [...counts.values()].sort(worstFirst);
}

function searched(members: readonly Member[], text: string): { found: Member[]; search: MemberList['search'] } {
  try {
    const search = parseSearch(text);
    return { found: members.filter(search.matches), search: { valid: true, text: search.text } };
  } catch (error) {
    return { found: [], search: { valid: false, text: messageOf(error) } };
  }
}

/** Members in the same state keep their order. */
export function memberList(members: readonly Member[], columns: string[], query: ListQuery): MemberList {
  const { found, search } = searched(members, query.q ?? '');
  const chosen = found.filter(({ state }) => !query.state || state === query.state).sort(worstFirst);
  const last = Math.max(1, Math.ceil(chosen.length / PAGE_SIZE));
  const number = Math.min(last, Math.max(1, Math.floor(Number(query.page)) || 1));
  const skipped = (number - 1) * PAGE_SIZE;
  const rows = chosen.slice(skipped, skipped + PAGE_SIZE).map(({ name, state, tone, labels, cells, message }) => ({
    name,
    state,
    tone,
    labels: labelTexts(labels),
    cells,
    message: clip(message, 1000),
  }));
  const page = { number, last, from: skipped + 1, to: skipped + rows.length, of: chosen.length };
  return { total: members.length, search, states: countStates(found), columns, rows, page };
}
