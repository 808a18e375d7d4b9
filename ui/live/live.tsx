import type { ComponentChildren, VNode } from 'preact';
import { Time } from '../parts/time.js';
import { span } from '../wording.js';
import type { Answer } from './use-answer.js';

interface Props<T> {
  answer: Answer<T>;
  children: (data: T) => ComponentChildren;
}

/** Shows an answer. One that is stale stays, without the colour of health, under a note with its age. */
export function Live<T>({ answer: { data, failure, stale, age, loading }, children }: Props<T>): VNode {
  if (!data)
    return (
      <p class={failure ? 'notice bad' : 'empty'} role="status">
        {failure?.message ?? 'Reading…'}
      </p>
    );
  return (
    <div class={stale ? 'stack stale' : 'stack'} aria-busy={loading}>
      {stale && (
        <p class="notice unknown last-known">
          <b>Last known state, {span(age)} old,</b> from <Time time={Date.now() - age} />.{' '}
          {failure?.status !== undefined && failure.message}
        </p>
      )}
      {children(data)}
    </div>
  );
}
