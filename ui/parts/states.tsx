// The ways to show a state. Each has words as well as a colour.
import type { VNode } from 'preact';
import type { State, StateCount } from '../answers.js';
import { number } from '../wording.js';

export const totalOf = (counts: StateCount[]): number => counts.reduce((sum, { count }) => sum + count, 0);

export const countsText = (counts: StateCount[]): string =>
  counts.map(({ state, count }) => `${number(count)} ${state}`).join(', ');

export const Badge = ({ state, tone }: State): VNode => <span class={`badge ${tone}`}>{state}</span>;

/** Each state's share. Even one member in thousands is wide enough to see. */
export function ShareBar({ counts }: { counts: StateCount[] }): VNode {
  return (
    <div class="shares" role="img" aria-label={countsText(counts) || 'no members'}>
      {counts.map(({ state, tone, count }) => (
        <span key={state} class={tone} style={{ flexGrow: count }} title={`${number(count)} ${state}`} />
      ))}
    </div>
  );
}

export function Counts({ counts }: { counts: StateCount[] }): VNode {
  return (
    <p class="counts">
      {counts.map(({ state, tone, count }) => (
        <span key={state} class={tone}>
          <b>{number(count)}</b> {state}{' '}
        </span>
      ))}
      {counts.length === 0 && 'no members'}
    </p>
  );
}
