// The field `copies` of an explanation: a short form of its `whereabouts`, for an object in Propagations' `resources`.
import type { NamespacedName } from '../../platform/kube/object.js';
import type { CopyState, Whereabouts } from '../whereabouts/types.js';

const MAX_MEMBERS = 20;

interface Copy {
  member: NamespacedName;
  state: Exclude<CopyState, 'refused' | 'pending' | 'leftover' | 'excluded'>;
  message?: string;
}

export interface Copies {
  /** The Propagations that send the object. */
  propagations: string[];
  /** The first members, beginning with those on which it is not healthy. */
  members: Copy[];
  /** How many further members get it. */
  more: number;
}

export function copiesOf({ senders, members }: Whereabouts): Copies | undefined {
  const propagations = senders.filter(({ kind }) => kind === 'Propagation').map(({ name }) => name);
  const all = members.flatMap(({ namespace, name, state, message }): Copy[] => {
    if (state === 'excluded' || state === 'leftover') return [];
    return [
      { member: { namespace, name }, state: state === 'refused' || state === 'pending' ? 'unknown' : state, message },
    ];
  });
  if (propagations.length === 0 || all.length === 0) return undefined;
  return { propagations, members: all.slice(0, MAX_MEMBERS), more: Math.max(0, all.length - MAX_MEMBERS) };
}
