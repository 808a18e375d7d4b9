import { EventEmitter, on } from 'node:events';
import { FleetBundle } from '../../api/fleet-bundle.js';
import { isRollingBack, rolloutProgress, type RolloutProgress } from '../../model/rollout-progress.js';
import { childOf } from '../../platform/async/signals.js';
import { sleep } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import { runReflector } from '../../platform/kube/reflector.js';
import type { OpenHub } from '../open-hub.js';
import { type Probe, probeBundleFunctions } from './functions.js';

/** While a bundle does not change, the functions are checked after this long, and then ever less often. */
const FIRST_PROBE = 2000;
const MAX_PROBE_INTERVAL = 30_000;
/** An API server that is starting may refuse for a moment. With backoff, this many tries take about 15 s. */
const MOST_REFUSALS = 8;
/** A member may never come back to the stable revision, so a rollback is followed for this long after it began. */
const LONGEST_ROLLBACK = 300_000;

export const NO_DECISION = 'Nothing has decided yet. Perhaps no function runs: "clusterbus doctor" checks that.';

/** A rollout at one moment. */
export interface RolloutView {
  /** As it was last seen. */
  bundle: FleetBundle;
  progress: Omit<RolloutProgress, 'reason'> & { reason: RolloutProgress['reason'] | 'Deleted' | 'Superseded' };
  /** Why it does not move, or why this may be out of date. */
  warning?: string;
}

export const viewOf = (bundle: FleetBundle): RolloutView => ({ bundle, progress: rolloutProgress(bundle) });

export const hasEnded = ({ progress }: Pick<RolloutView, 'progress'>): boolean =>
  progress.state !== 'waiting' && !isRollingBack(progress);

/** Why a rollout that waits is not going to move by itself, or why one that has succeeded says nothing about now. */
export function warningOf(
  { progress }: Pick<RolloutView, 'progress'>,
  { why, unserved, seen }: Probe,
): string | undefined {
  // A decision needs no courier, and neither does a bundle without members.
  if (progress.reason === 'Undecided') return why ?? (seen ? undefined : NO_DECISION);
  const cause = why ?? (progress.status?.members === 0 ? undefined : unserved);
  return cause && progress.state === 'succeeded' ? `The members' health is unknown now. ${cause}` : cause;
}

/** Looks at the roles, and gives `warningOf` the view. */
export async function probeWarning(
  { hub, settings }: Pick<OpenHub, 'hub' | 'settings'>,
  view: RolloutView,
): Promise<string | undefined> {
  return warningOf(view, await probeBundleFunctions(hub, settings));
}

/**
 * Yields a view of `first`, and another after each change, until the signal aborts, the bundle is gone or a rollback is overdue. A lost
 * connection is only a warning, but a lasting refusal by the hub is thrown.
 */
export async function* followRollout(
  connection: Pick<OpenHub, 'hub' | 'settings'>,
  first: FleetBundle,
  stop: AbortSignal,
): AsyncGenerator<RolloutView> {
  const lifetime = childOf(stop);
  const { signal } = lifetime;
  const events = new EventEmitter();
  const views = on(events, 'view', { signal }) as AsyncIterable<[RolloutView]>;
  let view = viewOf(first);
  let hubProblem: string | undefined;
  let standstill: string | undefined;
  const emit = (): unknown => events.emit('view', { ...view, warning: hubProblem ?? standstill });

  const see = (bundle: FleetBundle | undefined): void => {
    // A new bundle of the same name is not the one that was asked about.
    if (bundle?.metadata.uid !== first.metadata.uid)
      view = { ...view, progress: { state: 'failed', reason: 'Deleted', message: 'It has been deleted.' } };
    else {
      // Only the function writes the status, so a new one shows that it runs.
      if (JSON.stringify(bundle.status) !== JSON.stringify(view.bundle.status)) standstill = undefined;
      view = viewOf(bundle);
    }
    hubProblem = undefined;
    emit();
  };
  let listed: FleetBundle | undefined;
  let [isWatching, refusals] = [false, 0];
  const watch = (): Promise<void> =>
    runReflector<FleetBundle>(
      connection.hub,
      FleetBundle,
      { fieldSelector: `metadata.name=${first.metadata.name}`, signal },
      {
        listing: () => void ([listed, isWatching] = [undefined, false]),
        page: (items) => void (listed ??= items[0]),
        listed: () => {
          [isWatching, refusals] = [true, 0];
          see(listed);
        },
        changed: (changes) => {
          for (const { type, object } of changes) if (type !== 'BOOKMARK') see(type === 'DELETED' ? undefined : object);
        },
        failed: (error) => {
          // A watch that breaks is no news, if the list that follows makes up for it.
          if (isWatching) return;
          refusals = hasCode(error, 401, 403, 404) ? refusals + 1 : 0;
          if (refusals > MOST_REFUSALS) {
            if (!signal.aborted) events.emit('error', error);
            return;
          }
          hubProblem ??= `The hub cannot be read, so this may be out of date: ${messageOf(error)}`;
          emit();
        },
      },
    );
  const probe = async (): Promise<void> => {
    for (let pause = FIRST_PROBE; !signal.aborted;) {
      const before = view.bundle.metadata.resourceVersion;
      await sleep(pause, signal);
      const isStill = (): boolean => !signal.aborted && view.bundle.metadata.resourceVersion === before;
      pause = isStill() ? Math.min(2 * pause, MAX_PROBE_INTERVAL) : FIRST_PROBE;
      if (!isStill()) continue;
      const why = await probeWarning(connection, view);
      if (!isStill() || why === standstill) continue;
      standstill = why;
      emit();
    }
  };

  const endOverdueRollback = (): void => {
    const { reason, status } = view.progress;
    const began = Date.parse(status?.history?.at(-1)?.endedAt ?? '');
    if (reason === 'RolledBack' && Date.now() > began + LONGEST_ROLLBACK) lifetime.abort();
  };
  const timer = setInterval(endOverdueRollback, 1000);

  try {
    yield view;
    void Promise.all([watch(), probe()]);
    for await (const [next] of views) {
      yield next;
      if (next.progress.reason === 'Deleted') return;
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    clearInterval(timer);
    lifetime.abort();
  }
}
