import { historySubject, publishRun, type Write } from '../../bus/run-history.js';
import { type JobName, OWN_KIND, type RunRecord } from '../../model/record.js';
import { kindToken } from '../../model/subjects.js';
import { blockedNote, blockedStopwatch } from '../../platform/async/event-loop.js';
import { messageOf } from '../../platform/errors.js';
import type { KubeObject } from '../../platform/kube/object.js';
import type { Redactor } from '../../platform/text/redact.js';
import { clip } from '../../platform/text/text.js';
import type { Host } from '../hosting/host.js';

const MAX_WRITES = 40;

/** Records what one run did, for `clusterbus explain`. It stores names only, never a field's value. */
export class HistoryRecorder {
  readonly #started = performance.now();
  readonly #blocked = blockedStopwatch();
  readonly #writes: Write[] = [];
  #count = 0;
  #read?: KubeObject['metadata'];

  constructor(
    private readonly host: Host,
    private readonly job: JobName,
    private readonly redactor: Redactor,
  ) {}

  read(object: KubeObject | undefined): void {
    this.#read = object?.metadata;
  }

  readonly wrote = (write: Write): void => {
    if (++this.#count <= MAX_WRITES) this.#writes.push(write);
  };

  /** Publishes the entry in the run history. `lease` is aborted if the lease was lost. */
  close(
    record: Pick<RunRecord, 'version' | 'trigger' | 'outcome' | 'message' | 'failures' | 'wait' | 'targets'>,
    step: string | undefined,
    lease: AbortSignal,
  ): void {
    const { bus, definition } = this.host;
    const { fn, routeKey, nameTokens } = this.job;
    const { version, trigger, outcome, message, failures, wait, targets } = record;
    const safe = (text: string): string => clip(this.redactor.redact(text), 320);
    const whyAborted = (): string => [messageOf(lease.reason), blockedNote(this.#blocked())].filter(Boolean).join(': ');
    publishRun(bus, historySubject(fn, routeKey === OWN_KIND ? kindToken(definition.on) : routeKey, nameTokens), {
      v: 1,
      version,
      uid: this.#read?.uid,
      resourceVersion: this.#read?.resourceVersion,
      mapped: routeKey === OWN_KIND ? undefined : (targets?.length ?? 0),
      trigger: clip(trigger, 1000),
      step,
      ms: Math.round(performance.now() - this.#started),
      ...(lease.aborted
        ? { outcome: 'aborted', message: safe(whyAborted()), failures: 0 }
        : { outcome, message, failures, wait }),
      writes: this.#writes.map(({ name, fields, task, ...rest }) => ({
        ...rest,
        name: safe(name),
        fields: fields?.slice(0, 8).map(safe),
        task: task && { ...task, first: task.first.map(safe) },
      })),
      moreWrites: this.#count > MAX_WRITES ? this.#count - MAX_WRITES : undefined,
    });
  }
}
