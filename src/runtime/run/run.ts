import { memberReader } from '../../delivery/reads/member-reader.js';
import { Outbox } from '../../delivery/sender/outbox.js';
import type { RunRecord } from '../../model/record.js';
import type { Work } from '../../model/work.js';
import { toDelay, toTime } from '../../platform/async/time.js';
import { parseTenantKubeconfig } from '../../platform/auth/tenant-kubeconfig.js';
import { PermanentError } from '../../platform/errors.js';
import type { KindName } from '../../platform/kube/kind-name.js';
import { MEMBER_LIMITS } from '../../platform/kube/limits.js';
import type { Manifest, Reference } from '../../platform/kube/object.js';
import { Transport } from '../../platform/kube/transport.js';
import { parseJson, stringifyJson } from '../../platform/text/exact-json.js';
import { digest } from '../../platform/text/json.js';
import type { Connection, Context } from '../../sdk/context.js';
import type { Result } from '../../sdk/function.js';
import type { Outcome } from '../../sdk/outcome.js';
import { Children } from '../context/children.js';
import { functionTime } from '../context/clock.js';
import { createChild, listChildren } from '../context/created-children.js';
import { hold } from '../context/holds.js';
import { kindFirst } from '../context/kind-first.js';
import { PendingCalls } from '../context/pending-calls.js';
import { Reader, type Tracking } from '../context/reader.js';
import { ReconciledObject } from '../context/reconciled-object.js';
import { Writer } from '../context/writer.js';
import type { Host } from '../hosting/host.js';
import { findDriver } from '../loading/drivers.js';
import { StepCache } from '../steps/step-cache.js';
import type { RunScope } from './scope.js';
import type { RunSecrets } from './secrets.js';

const MAX_MEMORY = 16 * 1024;

/** What a run starts from. */
export interface RunInputs extends Omit<Tracking, 'lists'> {
  secrets: RunSecrets;
  previous?: Pick<RunRecord, 'deliveries' | 'steps' | 'memory'>;
  work: Pick<Work, 'changes' | 'batch'>;
}

/** One run on an object that exists. It builds the `ctx` that the function gets, and holds the state behind it. */
export class Run {
  readonly reconciled: ReconciledObject;
  readonly children: Children;
  readonly outbox: Outbox;
  readonly context: Context;
  readonly calls = new PendingCalls();
  readonly steps: StepCache;
  /** The step that is under way. If the run fails, this step's condition shows the failure. */
  step?: string;
  /** The step that returned `requeue` or `skip`. A failure after that is not this step's. */
  waitingStep?: string;
  memory: unknown;

  /** The soonest that `ctx.runAgainIn` asked for, and the soonest that `ctx.runAgainAt` did. */
  #againIn?: number;
  #againAt?: number;
  readonly #secrets: RunSecrets;

  constructor(
    readonly scope: RunScope,
    host: Host,
    { tracker, secrets, previous, work, listed, fresh }: RunInputs,
  ) {
    this.#secrets = secrets;
    const reader = new Reader(scope, secrets, { tracker, lists: host.lists, listed, fresh });
    const reconciled = new ReconciledObject(scope);
    const children = new Children(scope, reader, tracker, host.registration.uid);
    const sendScope = { hubHistory: host.hubHistory, fleetSize: work.batch?.total, ...scope };
    const outbox = new Outbox(sendScope, previous?.deliveries, work.changes);
    const writer = new Writer(scope, reader, tracker, reconciled);
    const steps = new StepCache(tracker, previous?.steps, [host.registration.uid, host.version]);
    this.reconciled = reconciled;
    this.children = children;
    this.outbox = outbox;
    this.steps = steps;
    this.memory = previous?.memory;

    this.context = {
      apply: kindFirst((manifest: Manifest, options?: { owned?: boolean }) =>
        this.calls.track(() => {
          secrets.collect(manifest);
          return children.apply(manifest, options);
        }),
      ),
      create: kindFirst((manifest: Manifest) =>
        this.calls.track(async () => {
          secrets.collect(manifest);
          const child = await createChild(scope, children, tracker, manifest);
          secrets.collect(child);
          return child;
        }),
      ),
      children: async <O>(kind: KindName) => {
        steps.neverSkip();
        const found = await listChildren(scope, children, tracker, kind);
        for (const child of found) secrets.collect(child);
        return found as O[];
      },
      keep: (kind, name, options) => void this.calls.track(() => children.keep(kind, name, options?.namespace)),
      status: (fields) => reconciled.status(fields),
      flush: () => this.calls.track(() => reconciled.flush()),
      event: (type, reason, message) => this.calls.track(() => reconciled.event(type, reason, message)),
      get: (kind, name, options) => reader.get(kind, name, options),
      list: (kind, options) => reader.list(kind, options),
      patch: kindFirst((target: Reference, patch: object) =>
        this.calls.track(async () => {
          secrets.collect(target, patch);
          const patched = await writer.patch(target, patch);
          secrets.collect(patched);
          return patched;
        }),
      ),
      patchStatus: kindFirst((target: Reference, fields: object) =>
        this.calls.track(() => writer.patchStatus(target, fields)),
      ),
      delete: (target) => this.calls.track(() => writer.delete(target)),
      adopt: (target, options) => this.calls.track(() => writer.adopt(target, options)),
      hold: (kind, name, options) => this.calls.track(() => hold(scope, reader, tracker, kind, name, options)),
      discover: (kind) => reader.discover(kind),
      watch: (kind) => {
        reader.watch(kind);
        outbox.allow(kind);
        const { derivedRole } = host;
        if (derivedRole) void this.calls.track(() => derivedRole.checkWatch(kind, scope.call));
      },
      send: (member, objects, options) => {
        steps.neverSkip();
        return this.calls.track(() => outbox.send(member, objects, options));
      },
      inventory: (member) => {
        steps.neverSkip();
        return outbox.inventory(member);
      },
      member: (cluster) => {
        steps.neverSkip();
        return memberReader(scope, cluster);
      },
      connect: (kubeconfig) => this.#connect(kubeconfig),
      driver: (name) => findDriver(host, name, scope.call.signal),
      runAgainIn: (duration) => {
        this.#againIn = Math.min(toDelay(duration), this.#againIn ?? Infinity);
      },
      runAgainAt: (time) => {
        steps.neverSkip();
        this.#againAt = Math.min(toTime(time), this.#againAt ?? Infinity);
      },
      now: () => new Date(functionTime(scope.settings)),
      memory: structuredClone(this.memory),
      remember: (value) => {
        this.memory = storable(value);
      },
      fingerprint: (value) => digest([host.registration.uid, value], 24),
      log: scope.log,
      signal: scope.call.signal,
    };
  }

  /** The milliseconds from now to the next run that the function asked for. */
  get againIn(): number | undefined {
    if (this.#againAt === undefined) return this.#againIn;
    return Math.min(toDelay(this.#againAt - functionTime(this.scope.settings)), this.#againIn ?? Infinity);
  }

  /** Calls the author's code, and waits for the writes that it began. */
  async call<T>(handler: () => T | Promise<T>): Promise<T> {
    const result = await (async () => handler())().finally(() => this.calls.drain());
    this.scope.call.checkLease();
    this.calls.throwIgnoredFailure();
    return result;
  }

  /** Like `call`, but ignores a result that is not an outcome, such as that of `(object, ctx) => ctx.apply(…)`. */
  async invoke(handler: () => Result | Promise<Result>): Promise<Outcome | undefined> {
    const result: unknown = await this.call(handler);
    const { outcome } = (result ?? {}) as { outcome?: unknown };
    return outcome === 'requeue' || outcome === 'skip' ? (result as Outcome) : undefined;
  }

  #connect(kubeconfig: string): Connection {
    const { call, settings } = this.scope;
    call.checkLease();
    const endpoint = parseTenantKubeconfig(kubeconfig);
    this.#secrets.add([kubeconfig, ...(endpoint.secrets ?? [])]);
    const transport = new Transport(endpoint, settings.silence, MEMBER_LIMITS);
    call.signal.addEventListener('abort', () => transport.close());
    return {
      server: transport.server,
      async request<T>(method: string, path: string, options: { body?: unknown; contentType?: string } = {}) {
        const { body, contentType = method === 'PATCH' ? 'application/merge-patch+json' : undefined } = options;
        const answer = await transport.request<T>(method, path, { ...call, body, contentType });
        if (method !== 'GET') call.wrote?.({ verb: method, name: transport.server + path.replace(/\?.*/s, '') });
        return answer;
      },
    };
  }
}

function storable(value: unknown): unknown {
  const text = stringifyJson(value) as string | undefined;
  if (text === undefined) return undefined;
  if (Buffer.byteLength(text) > MAX_MEMORY)
    throw new PermanentError('ctx.remember takes 16 kB at most: keep the rest in a child');
  return parseJson(text);
}
