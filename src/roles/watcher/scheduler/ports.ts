// All that the scheduler needs from the rest of the watcher, so that it can be tested without a hub or a bus.
import { STATE_STREAM } from '../../../bus/streams.js';
import { dropWork, publishWork } from '../../../bus/work-queue.js';
import { type JobName, recordSubject } from '../../../model/record.js';
import { STATE } from '../../../model/subjects.js';
import type { Lane, Work } from '../../../model/work.js';
import type { KindName } from '../../../platform/kube/kind-name.js';
import type { Stored } from '../../../platform/nats/bus.js';
import { follow } from '../../../platform/nats/follow.js';
import type { LeaderContext } from '../leader-context.js';
import type { HubView } from '../watches/hub-view.js';
import type { KindWatch } from '../watches/kind-watch.js';

export type SchedulerContext = Pick<LeaderContext, 'settings' | 'log' | 'signal' | 'check' | 'storedBy'>;

type Watch = Pick<KindWatch, 'objects' | 'live' | 'everListed' | 'problem' | 'watchedVersion' | 'apiVersion'>;

/** The part of `HubView` that the scheduler uses. */
export interface SchedulerView extends Pick<
  HubView,
  'followMembers' | 'watchOnly' | 'observe' | 'ownedBy' | 'ownerKeys' | 'traceOf'
> {
  readonly watches: Iterable<Watch>;
  watchOf(kind: KindName): Watch | undefined;
}

export interface SchedulerBus {
  /** Delivers every record and run request, and keeps doing so. Resolves once the stored ones are delivered. */
  followState(onMessage: (message: Stored) => void): Promise<void>;
  readRecord(job: JobName): Promise<Stored | undefined>;
  /** Removes a record or a run request by its sequence. */
  removeState(seq: number): Promise<void>;
  /** Resolves with the work's sequence once it is stored. */
  publishWork(job: JobName, lane: Lane, work: Work): Promise<number>;
  dropWork(fn: string): Promise<void>;
}

export function schedulerBus({ bus, signal, log }: LeaderContext): SchedulerBus {
  return {
    followState: (onMessage) => follow(bus, { stream: STATE_STREAM, filter: `${STATE}.>`, signal, log, onMessage }),
    readRecord: (job) => bus.last(STATE_STREAM, recordSubject(job)),
    removeState: (seq) => bus.remove(STATE_STREAM, seq),
    publishWork: (job, lane, work) => publishWork(bus, job, lane, work),
    dropWork: (fn) => dropWork(bus, fn),
  };
}
