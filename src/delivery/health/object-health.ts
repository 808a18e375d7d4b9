import { backoff } from '../../platform/async/time.js';
import { managersOf } from '../../platform/kube/managed-fields.js';
import { type KubeObject, withoutManagedFields } from '../../platform/kube/object.js';
import type { PodProblem } from '../../sdk/pod-problems.js';
import { isClusterbus } from '../executor/ownership.js';
import { isSecret } from '../executor/special-kinds.js';
import type { Verdict } from '../wire/verdicts.js';
import { canDiagnose, type Diagnosis, isClaim } from './diagnose.js';
import { type CompiledRule, judge } from './judge.js';
import type { Live } from './verdict.js';

/** Most objects become healthy before their first diagnosis, and then cost no request. */
const DIAGNOSIS = { first: 2000, most: 30_000 };

/** Between two of the kubelet's attempts a pod may show no fault, so a cause is dropped only after so many misses. */
const MISSES = 2;

/** Whether an object comes from a watch or a read, or is the answer to our own write. */
export type Source = 'read' | 'applied' | 'created';

/**
 * The health of one object over time: what was last seen of it, and what diagnoses have found. It does no I/O. Times
 * are those of `performance.now()`.
 */
export class ObjectHealth {
  /** The object as it was last seen. It is let go once it is healthy, since only a change can then end that. */
  object?: Live;
  version?: { uid: string; resourceVersion: string; generation?: number };
  /** When to diagnose it. */
  diagnoseAt = Infinity;
  #change?: { until: number; status: Live['status'] };
  #cause?: PodProblem & { pod?: string; misses: number };
  #bindsOnFirstUse?: boolean;
  #diagnoses = 0;
  /** When a workload that was in a crash loop will have been healthy for long enough. */
  #recoveredAt?: number;
  /** It was there before this executor began, and the last one may have reported a cause. */
  #inherited = false;

  /** `settle` is how long a status that proves nothing must last. */
  constructor(private readonly settle: number) {}

  /** When the verdict may change although the object does not. */
  nextChange(after: number): number {
    const times = this.object ? [this.#change?.until ?? 0, this.#recoveredAt ?? 0] : [];
    return Math.min(...times.filter((time) => time > after));
  }

  see(object: KubeObject, now: number, source: Source): void {
    const { uid, resourceVersion, generation } = object.metadata;
    const before = this.version;
    this.#inherited = source === 'read' && (this.#inherited || !before);
    this.version = { uid, resourceVersion, generation };
    // No expression and no message gets a Secret's data, which kubectl also leaves in an annotation.
    const { apiVersion, kind, metadata } = (this.object = withoutManagedFields(object));
    if (isSecret(object)) this.object = { apiVersion, kind, metadata: { ...metadata, annotations: undefined } };
    if (before?.uid === uid && before.generation === generation) return;
    const age = before || source === 'created' ? 0 : Math.max(0, Date.now() - lastWriteOf(object) - 1000);
    this.#change = { until: now + this.settle - age, status: this.object.status };
    this.#forgetDiagnoses();
  }

  /** Call it only while `object` is set. */
  verdict(rule: CompiledRule, hasStatus: boolean, now: number): Verdict {
    const object = this.object as Live;
    if (now >= (this.#change?.until ?? 0)) this.#change = undefined;
    const verdict = judge(object, rule, {
      hasStatus,
      recentChange: this.#change,
      bindsOnFirstUse: this.#bindsOnFirstUse,
    });
    if (verdict.state === 'healthy') return this.#onceRecovered(verdict, now);
    this.#recoveredAt = undefined;
    if (!canDiagnose(object)) {
      this.diagnoseAt = Infinity;
      this.#inherited = false;
      return verdict;
    }
    const isUrgent = this.#diagnoses === 0 && (this.#inherited || isClaim(object));
    if (this.diagnoseAt === Infinity)
      this.diagnoseAt = now + (isUrgent ? 0 : backoff(this.#diagnoses + 1, DIAGNOSIS.first, DIAGNOSIS.most));
    // A verdict without its cause would replace the last executor's, only to be replaced again.
    if (this.#inherited) return { state: 'unknown' };
    if (!this.#cause) return verdict;
    const { message } = this.#cause;
    return { ...verdict, message: verdict.state === 'failed' ? `${verdict.message ?? ''}: ${message}` : message };
  }

  /** Takes in a diagnosis, or `undefined` for one that could not be made. */
  diagnosed(diagnosis: Diagnosis | undefined): void {
    this.#diagnoses++;
    this.diagnoseAt = Infinity;
    this.#inherited = false;
    if (!diagnosis) return;
    const [{ cause, pods = [], bindsOnFirstUse }, known] = [diagnosis, this.#cause];
    this.#bindsOnFirstUse = bindsOnFirstUse;
    // The words stay while the fault is of the same kind, whichever pod shows it now and however it exits.
    const isAboutLivePod = known?.pod === undefined || pods.includes(known.pod);
    if (known && isAboutLivePod && cause?.reason === known.reason) known.misses = 0;
    else if (cause) this.#cause = { ...cause, pod: pods.find((name) => cause.message.includes(name)), misses: 0 };
    else if (known && ++known.misses >= MISSES) this.#cause = undefined;
  }

  /** A pod without a readiness probe is available for a moment at each restart, which is no recovery. */
  #onceRecovered(healthy: Verdict, now: number): Verdict {
    if (this.#cause?.reason === 'CrashLoop' && now < (this.#recoveredAt ??= now + this.settle)) {
      this.diagnoseAt = Infinity;
      return { state: 'progressing', message: this.#cause.message };
    }
    this.object = undefined;
    this.#inherited = false;
    this.#forgetDiagnoses();
    return healthy;
  }

  #forgetDiagnoses(): void {
    [this.#cause, this.#recoveredAt, this.#diagnoses, this.diagnoseAt] = [undefined, undefined, 0, Infinity];
  }
}

/** When clusterbus last changed the object, by the member's clock, cut to whole seconds. */
function lastWriteOf(object: KubeObject): number {
  const times = managersOf(object).map((each) => (isClusterbus(each) && Date.parse(each.time ?? '')) || 0);
  return times.reduce((a, b) => Math.max(a, b), 0);
}
