import { concurrencyLimit } from '../../platform/async/parallel.js';
import type { ConditionUpdate, KubeObject } from '../../platform/kube/object.js';
import { mergeStatus, type StatusFields, writeStatus } from '../../platform/kube/status.js';
import type { RunScope } from '../run/scope.js';
import { explainStatusRefusal } from './status-refusal.js';
import { type EventText, recordEvent } from './events.js';

/** Each write in flight needs its own connection to the hub, and batches may have a thousand to make at once. */
const limitWrites = concurrencyLimit(64);

/** The object that a run reconciles. This collects and writes its status, and records Events on it. */
export class ReconciledObject {
  /** The object as the hub last returned it. */
  latest: KubeObject;
  /** The object as the run read it, plus the run's own writes and nobody else's. Any other state causes another run. */
  seen: KubeObject;
  /** The updates that the hub has not confirmed, oldest first. */
  readonly #pending: StatusFields[] = [];
  #flushing: Promise<void> = Promise.resolve();
  #recording?: Promise<void>;
  /** Set after a failed write, which may have reached the hub all the same. `latest` may then be outdated. */
  #maybeOutdated = false;
  readonly #conditionsSet = new Map<string, ConditionUpdate>();

  constructor(private readonly scope: RunScope) {
    this.latest = this.seen = scope.object;
  }

  status({ conditions = [], ...fields }: StatusFields): void {
    for (const condition of conditions) this.#conditionsSet.set(condition.type, condition);
    this.#pending.push({ ...fields, conditions: [...conditions] });
  }

  /** What this run last set the condition to. */
  lastSet(type: string): ConditionUpdate | undefined {
    return this.#conditionsSet.get(type);
  }

  /** Writes at once that work on a condition has begun. That does not count as having set it. */
  async announce(type: string): Promise<void> {
    this.status({ conditions: [{ type, status: 'Unknown', reason: 'Started' }] });
    this.#conditionsSet.delete(type);
    await this.flush();
  }

  /** A copy of the object, with the status that the run has set so far. */
  draft(): KubeObject & { status: ReturnType<typeof mergeStatus> } {
    const status = mergeStatus(this.seen, this.#update(), this.scope.object.metadata.generation);
    return structuredClone({ ...this.seen, status });
  }

  /** Writes what has been set, after any flush that is under way. If it fails, the next one writes that too. */
  flush(call = this.scope.call): Promise<void> {
    const flushed = this.#flushing.then(() => this.#write(call));
    this.#flushing = flushed.catch(() => undefined);
    return flushed;
  }

  /** Drops the pending updates, for when the hub refuses them. Do not call it during a flush. */
  discard(): void {
    this.#pending.length = 0;
  }

  /** Merges the pending updates into one, in which the last value of each field and condition wins. */
  #update(): StatusFields {
    const conditions = new Map<string, ConditionUpdate>();
    for (const { message, ...condition } of this.#pending.flatMap((each) => each.conditions ?? [])) {
      conditions.delete(condition.type);
      conditions.set(condition.type, { ...condition, message: message && this.scope.redactor.redact(message) });
    }
    const fields = this.#pending.reduce((all, each) => ({ ...all, ...each }), {});
    return { ...fields, conditions: [...conditions.values()] };
  }

  async #write(call: RunScope['call']): Promise<void> {
    const { hub, object } = this.scope;
    const { generation, uid } = object.metadata;
    const { hasStatus } = await hub.discovery.require(this.latest, call);
    // A write that failed may have landed all the same, and its conditions must not be added twice.
    const before = this.latest;
    const current = this.#maybeOutdated ? await hub.get(before, call) : before;
    if (current?.metadata.uid !== uid) return;
    const update = this.#update();
    const count = this.#pending.length;
    this.#maybeOutdated = true;
    const write = (): Promise<KubeObject | undefined> => writeStatus(hub, current, update, { generation, ...call });
    const written = await limitWrites(write, call.signal).catch((error: unknown) => {
      throw explainStatusRefusal(error, this.scope.definition, update, { hasStatus });
    });
    this.#maybeOutdated = false;
    this.#pending.splice(0, count);
    if (!written || written === before) return;
    this.latest = written;
    // What the run wrote counts as the hub stored it: with defaults, without nulls, and with its time of transition.
    const { conditions: stored, ...fields } = (written as { status?: ReturnType<typeof mergeStatus> }).status ?? {};
    const asStored = Object.fromEntries(Object.keys(update).map((field) => [field, fields[field]]));
    const status = mergeStatus(this.seen, { ...asStored, conditions: update.conditions }, generation);
    const ours = new Set(update.conditions?.map(({ type }) => type));
    status.conditions &&= status.conditions.map(
      (each) => (ours.has(each.type) && stored?.find(({ type }) => type === each.type)) || each,
    );
    // Without a status subresource, our write raised the generation. Someone else's change still shows in the spec.
    const metadata = { ...this.seen.metadata, ...(!hasStatus && { generation: written.metadata.generation }) };
    this.seen = Object.assign({}, this.seen, { metadata, status });
  }

  /** Records an Event, after any that are under way, so that repeats do not race for the count. */
  event(type: EventText['type'], reason: string, message: string, call = this.scope.call): Promise<void> {
    const record = (): Promise<void> => recordEvent(this.scope, call, { type, reason, message });
    return (this.#recording = this.#recording?.then(record, record) ?? record());
  }
}
