import { leaseDurationOf } from '../../../bus/lease.js';
import { BATCH } from '../../../model/batch.js';
import { ownerKeyOf } from '../../../model/owner-labels.js';
import { type Dependency, jobKey, type JobName, recordSchema } from '../../../model/record.js';
import { fromNameTokens, token, toNameTokens } from '../../../model/subjects.js';
import type { Stored } from '../../../platform/nats/bus.js';
import { decode } from '../../../platform/text/json.js';
import { Multimap } from '../multimap.js';
import type { Job } from './job.js';
import { dequeued, IDLE } from './work-state.js';

/** A topic names what a job can depend on: one object, a kind's list in one namespace, or a kind's whole list. */
function topicOf({ kind, namespace, name }: Dependency): string {
  if (name !== undefined) return `${kind} ${toNameTokens({ namespace, name })}`;
  return namespace ? `${kind} ${token(namespace)}` : kind;
}

/** The three topics that a change to this object affects. */
export const topicsOf = (kind: string, nameTokens: string): string[] => [
  `${kind} ${nameTokens}`,
  `${kind} ${nameTokens.slice(0, nameTokens.indexOf('.'))}`,
  kind,
];

/** Every job, with indexes that find the jobs that a change affects. */
export class JobTable {
  readonly all = new Map<string, Job>();
  readonly byTopic = new Multimap<Job>();
  readonly byOwnerKey = new Multimap<Job>();
  /** By kind id, the jobs whose last run read an object of that kind. */
  readonly byKindRead = new Multimap<Job>();

  constructor(private readonly leaseTtl: number) {}

  getOrAdd(name: JobName): Job {
    let job = this.all.get(jobKey(name));
    if (!job) {
      const ownerKey = ownerKeyOf(name.fn, fromNameTokens(name.nameTokens));
      job = { ownerKey, revision: 0, recordedAt: 0, recordState: 'current', work: IDLE, ...name };
      this.all.set(jobKey(name), job);
      this.byOwnerKey.add(ownerKey, job);
    }
    return job;
  }

  /** False once the job is removed, even if another of the same name has been added. */
  has(job: Job): boolean {
    return this.all.get(jobKey(job)) === job;
  }

  /**
   * Replaces a job's record, which makes any work for the earlier record obsolete. `age` is how long ago the message
   * was stored. That comes from another machine's clock, so a lease is counted from `storedBy`: a time on this
   * process's clock at which the message was already there.
   */
  setRecord(job: Job, message: Stored | undefined, age = 0, storedBy = performance.now()): void {
    const leaseDuration = message ? leaseDurationOf(message, this.leaseTtl) : 0;
    job.revision = message?.seq ?? 0;
    job.recordedAt = performance.now() - age;
    job.leasedUntil = leaseDuration > 0 ? storedBy + leaseDuration : undefined;
    dequeued(job);
    // A lease repeats the record that its work had, and a batch's is too large to read for nothing.
    if (job.routeKey === BATCH && leaseDuration > 0 && job.record) return;
    this.#index(job, 'delete');
    job.record = message && decode(recordSchema, message.data);
    this.#index(job, 'add');
  }

  remove(job: Job): void {
    clearTimeout(job.timer);
    this.#index(job, 'delete');
    this.byOwnerKey.delete(job.ownerKey, job);
    this.all.delete(jobKey(job));
  }

  #index(job: Job, action: 'add' | 'delete'): void {
    for (const dependency of job.record?.dependencies ?? []) {
      this.byTopic[action](topicOf(dependency), job);
      const read = !dependency.kind.startsWith('@') && (dependency.role === undefined || dependency.role === 'held');
      if (read) this.byKindRead[action](dependency.kind, job);
    }
  }
}
