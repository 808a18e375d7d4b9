import { type Counts, growth, type Tally } from './api-counts.js';
import { mean } from './statistics.js';
import type { Usage } from './usage.js';

export interface Cost {
  /** The side's processes, summed by name: CPU seconds while the meter ran, and peak MiB since the process started. */
  processes: Record<string, { cpu: number; peak: number }>;
  /** CPU seconds of the hub's API server and etcd. */
  hubCpu: number;
  driverCpu: number;
  requests: Tally;
}

export interface Metered {
  name: string;
  readonly usage: Usage;
}

export interface Gauges {
  side: () => Metered[];
  hub: Metered[];
  counts: () => Promise<Counts>;
}

/** The mean of several costs of the same processes, with the last one's peaks. */
export function meanCost(costs: Cost[]): Cost {
  const meanOf = (read: (cost: Cost) => number | undefined): number => mean(costs.map((cost) => read(cost) ?? 0));
  const verbs = new Set(costs.flatMap(({ requests }) => Object.keys(requests)));
  const processes = Object.entries(costs.at(-1)?.processes ?? {}).map(
    ([name, { peak }]) => [name, { peak, cpu: meanOf((cost) => cost.processes[name]?.cpu) }] as const,
  );
  return {
    processes: Object.fromEntries(processes),
    hubCpu: meanOf(({ hubCpu }) => hubCpu),
    driverCpu: meanOf(({ driverCpu }) => driverCpu),
    requests: Object.fromEntries([...verbs].map((verb) => [verb, meanOf(({ requests }) => requests[verb])])),
  };
}

/**
 * Starts to measure costs, and returns the function that stops and reads them. Both are slow, so call them outside the
 * timed part.
 */
export async function startMeter({ side, hub, counts }: Gauges): Promise<() => Promise<Cost>> {
  const hubCpu = (): number => hub.reduce((sum, { usage }) => sum + usage.cpu, 0);
  const { requests } = await counts();
  const [hubBefore, driverBefore] = [hubCpu(), process.cpuUsage()];
  const before = new Map(side().map((each) => [each, each.usage.cpu]));
  return async () => {
    const { user, system } = process.cpuUsage(driverBefore);
    const processes: Cost['processes'] = {};
    for (const each of side()) {
      const { cpu, peak } = each.usage;
      const total = (processes[each.name] ??= { cpu: 0, peak: 0 });
      total.cpu += cpu - (before.get(each) ?? 0);
      total.peak += peak;
    }
    return {
      processes,
      hubCpu: hubCpu() - hubBefore,
      driverCpu: (user + system) / 1e6,
      requests: growth(requests, (await counts()).requests),
    };
  };
}
