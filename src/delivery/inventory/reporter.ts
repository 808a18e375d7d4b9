import { type Bus, isConflict } from '../../platform/nats/bus.js';
import { canonical } from '../../platform/text/json.js';
import type { HealthMonitor } from '../health/monitor.js';
import {
  digestOfPart,
  type InventoryEntry,
  inventorySubject,
  pack,
  type ReportHeader,
} from '../wire/inventory-report.js';
import { EXECUTOR_LEVEL } from '../wire/object-rules.js';
import type { Member } from '../wire/tasks.js';
import type { Inventory } from './inventory.js';

/** Keeps the report of one inventory on the bus up to date. It needs only the permission to publish. */
export class InventoryReporter {
  readonly #parts: ReportHeader['parts'] = [];
  /** The last header that the bus stored. `facts` is its content without the ages, which change all the time. */
  #last?: { seq: number; facts: string };

  constructor(
    private readonly bus: Bus,
    private readonly member: Member,
    private readonly inventory: Inventory,
    private readonly health: HealthMonitor,
  ) {}

  /** Promises another header, and returns the sequence of the last. Returns `undefined` if that is not known. */
  outdate(): number | undefined {
    if (this.#last) this.#last.facts = '';
    return this.#last?.seq;
  }

  /**
   * Publishes what has changed. With `probe` it also checks whether the bus has lost the report, and then publishes all
   * of it.
   */
  async publish(problem: string | undefined, probe: boolean): Promise<void> {
    const { bus, member, inventory } = this;
    const last = this.#last;
    // After a failure, all is published again.
    this.#last = undefined;
    for (const number of last ? inventory.unreported : inventory.parts.keys()) {
      const entries = [...(inventory.parts[number] ?? [])].map((entry) => this.#reported(entry));
      const unhealthy = entries.filter(({ verdict }) => verdict).length || undefined;
      const data = pack(JSON.stringify({ v: 1, entries }));
      const part = {
        digest: digestOfPart(data),
        drift: Math.max(0, ...entries.map(({ drift = 0 }) => drift)),
        ...(entries.some(({ waiting }) => waiting) && { waiting: true }),
        unhealthy,
      };
      if (!last || part.digest !== this.#parts[number]?.digest)
        await bus.publish(inventorySubject(member, number), data);
      this.#parts[number] = part;
    }
    inventory.unreported.clear();

    const facts = canonical([this.#parts, inventory.account, [...inventory.lineages], problem, this.health.applied]);
    const send = (after?: number): Promise<number | undefined> =>
      bus
        .publish(inventorySubject(member, 'head'), pack(JSON.stringify(this.#header(problem))), { after })
        .catch((error: unknown) => {
          if (!isConflict(error)) throw error;
          return undefined;
        });
    if (facts !== last?.facts) {
      const seq = await send(last?.seq);
      if (seq !== undefined) this.#last = { seq, facts };
    } else if (!probe || (await send(0)) === undefined) {
      // The probe is a publish that succeeds only on an empty subject. If it is refused, the bus still has the report.
      this.#last = last;
    }
    // The bus did not have the header that was last published, so the whole report is published again.
    if (!this.#last && last) await this.publish(problem, false);
  }

  #reported(entry: InventoryEntry): InventoryEntry {
    if (!entry.health) return entry;
    return { ...entry, health: undefined, ending: undefined, verdict: this.health.problemOf(entry) };
  }

  #header(problem: string | undefined): ReportHeader {
    const { session, cluster, account } = this.inventory;
    const deleted = account.deleted.map(({ at, count }) => ({ age: Date.now() - at, count }));
    const [{ released }, lineages] = [account, Object.fromEntries(this.inventory.lineages)];
    return {
      v: 1,
      member: this.member.uid,
      session,
      cluster,
      parts: this.#parts,
      applied: this.health.applied?.count,
      deleted,
      released,
      lineages,
      level: EXECUTOR_LEVEL,
      problem,
    };
  }
}
