import { distrusted } from '../../delivery/sender/outbox.js';
import { type Dependency, dependencyKey, type RunRecord, type StepRecord } from '../../model/record.js';
import { formatVersion } from '../../model/version.js';
import { causeOf, type Work } from '../../model/work.js';
import { digest } from '../../platform/text/json.js';
import type { DependencyTracker, Usage } from '../run/dependency-tracker.js';

/** An entry of a step's `touched`. */
const tokenOf = (usage: Usage, key: string): string => `${usage} ${digest(key, 12)}`;

/**
 * The last run's record, without what cannot be relied on. For `clusterbus retry` no step may be skipped. A run that
 * lost its lease may have run the steps with other inputs, and may have sent tasks that no delivery state shows.
 */
export function recordToTrust(work: Work): RunRecord | undefined {
  const { record } = work;
  const cause = causeOf(work);
  if (!record || (cause !== 'lease-lost' && cause !== 'retry-requested')) return record;
  const steps = record.steps && mapValues(record.steps, ({ touched }) => ({ touched }));
  if (cause === 'retry-requested') return { ...record, steps };
  const objects =
    record.objects &&
    mapValues(record.objects, (each) => ({ ...each, deliveries: each.deliveries && distrusted(each.deliveries) }));
  return { ...record, steps, objects, deliveries: record.deliveries && distrusted(record.deliveries) };
}

const mapValues = <T, U>(all: Record<string, T>, map: (value: T) => U): Record<string, U> =>
  Object.fromEntries(Object.entries(all).map(([key, value]) => [key, map(value)]));

/**
 * Knows what each step of a pipeline applied, held and read, and whether the step may be skipped. It is stored in the
 * run record. If that is lost, every step runs, and no child is pruned until all the steps are complete.
 */
export class StepCache {
  readonly #steps: Map<string, { touched: Set<string>; checksum?: string }>;
  /** The new entries of complete steps that have children to prune. They replace the old ones once pruning succeeds. */
  readonly #pruning = new Map<string, { touched: Set<string>; checksum?: string }>();
  #current?: { name: string; touched: Set<string>; skippable: boolean };

  /** `key` contains the code's version, and a secret that never goes on the bus. */
  constructor(
    private readonly tracker: DependencyTracker,
    previous: RunRecord['steps'],
    private readonly key: unknown,
  ) {
    this.#steps = new Map(
      Object.entries(previous ?? {}).map(([name, each]) => [name, { ...each, touched: new Set(each.touched) }]),
    );
  }

  /** Returns whether the step is unchanged. If so, this run takes over its dependencies and claims its children. */
  skip(name: string, inputs: string): boolean {
    const { touched = [], checksum } = this.#steps.get(name) ?? {};
    const resolved = this.#resolve(touched);
    if (checksum !== this.#checksum(inputs, resolved)) return false;
    for (const [usage, dependency] of resolved) {
      if (usage === 'read') this.tracker.carryOver(dependency);
      else this.tracker.claim(dependency, usage);
    }
    return true;
  }

  /** Starts recording a step. Until it completes, it keeps what it touched in earlier runs as well as in this one. */
  begin(name: string): void {
    const all = this.#steps.get(name)?.touched ?? new Set<string>();
    const touched = new Set<string>();
    this.#steps.set(name, { touched: all });
    this.#current = { name, touched, skippable: true };
    this.tracker.followUp.observer = () => this.neverSkip();
    this.tracker.observer = (usage, key) => {
      for (const set of [all, touched]) set.add(tokenOf(usage, key));
    };
  }

  /** Records that the current step did something that every run must do, such as `ctx.send`. */
  neverSkip(): void {
    if (this.#current) this.#current.skippable = false;
  }

  /**
   * Ends the current step. Without `inputs` it is never skipped. `partial` means that an apply of this run has failed.
   */
  complete(inputs: string | undefined, partial: boolean): void {
    if (!this.#current) return;
    const { name, touched, skippable } = this.#current;
    this.#current = undefined;
    this.tracker.observer = undefined;
    if (partial) return;
    const cacheable = skippable && inputs !== undefined;
    const record = cacheable
      ? { touched, checksum: this.#checksum(inputs, this.#resolve(touched)) }
      : { touched: new Set([...touched].filter((token) => token.startsWith('child'))) };
    if (this.#unclaimedOf([name]).length > 0) this.#pruning.set(name, record);
    else this.#steps.set(name, record);
  }

  /** Hands `prune` the children that complete steps no longer apply, and that no other step has taken over. */
  async prune(prune: (unwanted: Dependency[]) => Promise<void>): Promise<void> {
    await prune(this.#unclaimedOf([...this.#pruning.keys()]));
    for (const [name, record] of this.#pruning) this.#steps.set(name, record);
  }

  /** Forgets every step but these, which are the ones in the function's current code. */
  retain(names: readonly string[]): void {
    for (const name of this.#steps.keys()) if (!names.includes(name)) this.#steps.delete(name);
  }

  /** The cache as the run record stores it. */
  records(): Record<string, StepRecord> | undefined {
    if (this.#steps.size === 0) return undefined;
    const known = new Set([...this.tracker.known().keys()].map((key) => digest(key, 12)));
    const records = [...this.#steps].map(([name, { touched, checksum }]) => {
      return [name, { touched: [...touched].filter((token) => known.has(token.slice(-12))), checksum }] as const;
    });
    return Object.fromEntries(records);
  }

  #unclaimedOf(names: string[]): Dependency[] {
    return this.tracker.unclaimed('child').filter((child) => {
      const token = tokenOf('child', dependencyKey(child));
      return names.some((name) => this.#steps.get(name)?.touched.has(token));
    });
  }

  #resolve(touched: Iterable<string>): [Usage, Dependency][] {
    const known = new Map([...this.tracker.known()].map(([key, dependency]) => [digest(key, 12), dependency]));
    return [...touched].sort().flatMap((token): [Usage, Dependency][] => {
      const [usage, hash = ''] = token.split(' ');
      const dependency = known.get(hash);
      return dependency ? [[usage as Usage, dependency]] : [];
    });
  }

  /** A change of status leaves a child's `applied` as it is, so it counts only for a step that read the child. */
  #checksum(inputs: string, resolved: [Usage, Dependency][]): string {
    const states = resolved.map(([usage, each]) => [
      usage,
      dependencyKey(each),
      (usage === 'child' && each.applied) || formatVersion(each.seen),
    ]);
    return digest([this.key, inputs, states]);
  }
}
