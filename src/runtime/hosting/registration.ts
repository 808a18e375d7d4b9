import { FunctionRegistration } from '../../api/registration.js';
import { idleAnswer, rollCall } from '../../bus/replicas.js';
import { LONGEST_TIMER, toMillis } from '../../platform/async/time.js';
import type { KindName } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Bus } from '../../platform/nats/bus.js';
import type { Logger } from '../../platform/process/log.js';
import { asWatch, type FunctionDefinition } from '../../sdk/function.js';
import type { LoadedFunction } from './host.js';

type Spec = Omit<FunctionRegistration['spec'], 'paused' | 'url'>;

/** These take about 3 s. If a replica that had only stalled were taken for gone, every object would be rerun. */
const ROLL_CALLS = 7;

export const timeoutOf = ({ timeout = '2m' }: FunctionDefinition): number => toMillis(timeout);

/** What a function declares in its FunctionRegistration. */
export function specOf({ definition, version }: LoadedFunction): Spec {
  const { on, statusChanges = false, owns = [], watches = [], sends = [] } = definition;
  const name = ({ apiVersion, kind }: KindName): KindName => ({ apiVersion, kind });
  return {
    version,
    on: name(on),
    statusChanges: statusChanges === true,
    conditionChanges: typeof statusChanges === 'boolean' ? [] : [...statusChanges],
    owns: owns.map(name),
    watches: watches
      .map(asWatch)
      .map((watch) => ({ ...name(watch.kind), mapped: typeof watch.map === 'function', whole: watch.whole ?? false })),
    sends: sends.map(name),
    timeoutSeconds: Math.ceil(Math.min(timeoutOf(definition), LONGEST_TIMER) / 1000),
    ...(definition.filter && { filter: structuredClone(definition.filter) as Spec['filter'] }),
    ...(definition.reads?.length && {
      reads: definition.reads.map((kind) => ({ ...name(kind), plural: kind.plural })),
    }),
    ...(definition.batch && { batch: true }),
    ...(definition.expires && { expires: definition.expires }),
  };
}

/** Writes a function's FunctionRegistration on the hub, and tells whether this replica's code is the registered one. */
export class Registration {
  readonly spec: Spec;
  /** The registration's UID. */
  uid = '';
  /** The registered URL, as it was last seen. */
  url?: string;
  /** The `performance.now()` at which this replica last made its version the registered one. */
  writtenAt = -Infinity;
  readonly #name: string;
  #check?: { at: number; offered?: string; current: Promise<boolean> };

  constructor(
    loaded: LoadedFunction,
    private readonly connections: { hub: Kube; bus: Bus; log: Logger; signal: AbortSignal },
  ) {
    this.spec = specOf(loaded);
    this.#name = loaded.definition.name;
  }

  /** The replica that started last decides the version. It writes nothing if the version is the same. */
  async register(): Promise<void> {
    if ((await this.#read())?.spec.version !== this.spec.version) await this.#write();
  }

  /**
   * Whether this replica's code is the registered one. While a replica of another version answers, that one is to
   * do the work. If none does, the rollout was undone or the hub restored, and this one registers again.
   *
   * `offered` is the version of the work at hand. The result is cached for a second, unless `offered` changes.
   */
  isCurrent(offered?: string): Promise<boolean> {
    if (!this.#check || this.#check.offered !== offered || performance.now() > this.#check.at + 1000)
      this.#check = { at: performance.now(), offered, current: this.#reclaim() };
    return this.#check.current;
  }

  async exists(): Promise<boolean> {
    return (await this.#read()) !== undefined;
  }

  /** The URL is written by a separate field manager, so that it stays whichever replica or worker registers next. */
  async setUrl(url: string): Promise<void> {
    const { hub, signal } = this.connections;
    const target = { ...FunctionRegistration, metadata: { name: this.#name } };
    await hub.patch(target, { spec: { url } }, { manager: 'clusterbus-serve', signal });
    this.url = url;
  }

  async #reclaim(callsLeft = ROLL_CALLS): Promise<boolean> {
    const registered = (await this.#read())?.spec.version;
    if (registered === this.spec.version) return true;
    if (registered !== undefined && callsLeft > 0) {
      const answers = await rollCall(this.connections.bus, this.#name);
      if (answers.includes(registered)) return false;
      if (!answers.includes(idleAnswer(registered))) return this.#reclaim(callsLeft - 1);
    }
    await this.#write();
    return true;
  }

  async #read(): Promise<FunctionRegistration | undefined> {
    const { hub, signal } = this.connections;
    const found = await hub.get<FunctionRegistration>(
      { ...FunctionRegistration, metadata: { name: this.#name } },
      { signal },
    );
    this.uid = found?.metadata.uid ?? this.uid;
    this.url = found?.spec.url;
    return found;
  }

  /** `paused` is the operator's field, and is left alone. */
  async #write(): Promise<void> {
    const { hub, signal, log } = this.connections;
    const { apiVersion, kind } = FunctionRegistration;
    const manifest = { apiVersion, kind, metadata: { name: this.#name }, spec: this.spec };
    this.uid = (await hub.apply(manifest, { manager: 'clusterbus-worker', signal })).metadata.uid;
    this.writtenAt = performance.now();
    log.info({ version: this.spec.version }, 'registered');
  }
}
