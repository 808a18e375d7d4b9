import { finalizerOf, holderOf } from '../../model/owner-labels.js';
import type { Metadata } from '../../platform/kube/object.js';

export interface Finalizer {
  name: string;
  /** The function that removes it, if it is one of clusterbus's. */
  function?: string;
  /**
   * `cleanup`: until the function has finalized this object. `hold`: while another object of that function needs it.
   */
  purpose?: 'cleanup' | 'hold';
  /** Whether that function has a registration. */
  registered?: boolean;
}

/** Says which function holds each finalizer, and why. `functions` are the names of those that are registered. */
export function finalizersOf({ finalizers = [] }: Metadata, functions: string[]): Finalizer[] {
  return finalizers.map((name) => {
    const own = name.startsWith(finalizerOf('')) ? name.slice(finalizerOf('').length) : undefined;
    const fn = own ?? holderOf(name);
    if (fn === undefined) return { name };
    return { name, function: fn, purpose: own ? 'cleanup' : 'hold', registered: functions.includes(fn) };
  });
}
