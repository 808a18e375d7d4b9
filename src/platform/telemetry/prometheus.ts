import type { IncomingMessage, ServerResponse } from 'node:http';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { messageOf } from '../errors.js';
import type { Health } from '../process/health.js';
import { answer, pathOf } from '../process/http-server.js';
import { VERSION } from '../process/version.js';
import { type CounterName, COUNTERS, GAUGES, type HistogramName, HISTOGRAMS } from './catalog.js';
import type { Meter } from './hooks.js';

const PREFIX = 'clusterbus_';

/** In seconds. They range from one quick run to the creation of a cloud cluster. */
const BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600];

/** Node's own metrics that break Prometheus's rules for names. Each has an equivalent without `_total`. */
const MISNAMED = ['handles', 'requests', 'resources'].map((what) => `nodejs_active_${what}_total`);

type Source = Parameters<Meter['gauges']>[0];

export class PrometheusMeter implements Meter {
  readonly #registry = new Registry();
  readonly #counters = this.#declare(COUNTERS, (config) => new Counter(config));
  readonly #histograms = this.#declare(HISTOGRAMS, (config) => new Histogram({ ...config, buckets: BUCKETS }));
  readonly #gauges = this.#declare(GAUGES, (config) => new Gauge(config));
  readonly #sources = new Set<Source>();
  #scraping?: Promise<string>;

  constructor(role: string, health: Health) {
    collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 100 });
    for (const name of MISNAMED) this.#registry.removeSingleMetric(name);
    this.gauges(async () => [
      ['info', { role, version: VERSION }, 1],
      ['ready', { role }, Number((await health.problems()).length === 0)],
    ]);
  }

  count(name: CounterName, labels: Record<string, string>, by = 1): void {
    this.#counters(name).inc(labels, by);
  }

  observe(name: HistogramName, labels: Record<string, string>, seconds: number): void {
    this.#histograms(name).observe(labels, seconds);
  }

  gauges(read: Source, signal?: AbortSignal): void {
    if (signal?.aborted) return;
    this.#sources.add(read);
    signal?.addEventListener('abort', () => this.#sources.delete(read));
  }

  /** Answers `/metrics`. False for any other request. */
  handle(request: IncomingMessage, response: ServerResponse): boolean {
    if ((request.method !== 'GET' && request.method !== 'HEAD') || pathOf(request) !== '/metrics') return false;
    // Scrapes that overlap share one reading, since each begins by emptying the gauges.
    (this.#scraping ??= this.#scrape().finally(() => (this.#scraping = undefined))).then(
      (text) => response.setHeader('content-type', this.#registry.contentType).end(text),
      (error: unknown) => answer(response, 500, messageOf(error)),
    );
    return true;
  }

  async #scrape(): Promise<string> {
    const readings = (await Promise.all([...this.#sources].map(async (read) => [...(await read())]))).flat();
    for (const gauge of this.#registry.getMetricsAsArray()) {
      if (!(gauge instanceof Gauge) || !gauge.name.startsWith(PREFIX)) continue;
      gauge.reset();
      // For a gauge without labels, `reset` leaves a zero that nobody measured.
      gauge.remove({});
    }
    for (const [name, labels, value] of readings) this.#gauges(name, labels).inc(labels, value);
    return this.#registry.metrics();
  }

  /**
   * Each metric is registered at its first use, so that a role does not show the metrics of other roles.
   * That use may add labels to those in the catalog, such as the members' labels that the operator has chosen.
   */
  #declare<Name extends string, Metric>(
    catalog: Record<Name, { help: string; labels: string[] }>,
    make: (config: { name: string; help: string; labelNames: string[]; registers: Registry[] }) => Metric,
  ): (name: Name, first?: object) => Metric {
    const made: Partial<Record<Name, Metric>> = {};
    return (name, first = {}) =>
      (made[name] ??= make({
        name: PREFIX + name,
        help: catalog[name].help,
        labelNames: [...new Set([...catalog[name].labels, ...Object.keys(first)])],
        registers: [this.#registry],
      }));
  }
}
