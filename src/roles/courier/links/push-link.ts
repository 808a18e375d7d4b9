import { Secret } from '../../../api/core.js';
import type { MemberCluster } from '../../../api/member-cluster.js';
import { watchHealth } from '../../../delivery/executor/member-health.js';
import { OVER_LIMIT } from '../../../delivery/executor/probation.js';
import { serveTasks } from '../../../delivery/executor/serve-tasks.js';
import { MemberReads, type ReadSource } from '../../../delivery/reads/member-reads.js';
import { readMember } from '../../../delivery/reads/read-member.js';
import { MemberSecrets } from '../../../delivery/secrets/member-secrets.js';
import { type PartReader, partsOn } from '../../../delivery/wire/bodies.js';
import type { TaskSource } from '../../../delivery/wire/task-queue.js';
import type { Member } from '../../../delivery/wire/tasks.js';
import { LatestJob } from '../../../platform/async/latest-job.js';
import { rateLimit } from '../../../platform/async/rate-limiter.js';
import { retryForever } from '../../../platform/async/retry.js';
import { aborted, childOf } from '../../../platform/async/signals.js';
import { sleep } from '../../../platform/async/time.js';
import { parseTenantKubeconfig } from '../../../platform/auth/tenant-kubeconfig.js';
import { messageOf } from '../../../platform/errors.js';
import type { Endpoint } from '../../../platform/kube/endpoint.js';
import { Kube } from '../../../platform/kube/kube.js';
import { MEMBER_LIMITS } from '../../../platform/kube/limits.js';
import type { Logger } from '../../../platform/process/log.js';
import { redactedLog } from '../../../platform/process/redacted-log.js';
import { digest } from '../../../platform/text/json.js';
import type { ObjectOf } from '../../../sdk/kind.js';
import { limitHubCalls, type LinkContext } from '../context.js';
import { nextPushState, type PushEvent, type PushState } from './push-state.js';
import { pushRefusal } from './read-refusals.js';
import { logHealth, readyCondition, writeReady } from './ready-condition.js';

/**
 * Serves one member that has no agent: the courier connects to it with its kubeconfig, and applies its tasks.
 * A MemberCluster that is created again under the same name gets a new link.
 *
 * Four jobs run side by side, and each restarts when its input changes. `secret` follows the kubeconfig Secret.
 * `connection` probes the member with that kubeconfig, which sets the state (see push-state.ts). From the state,
 * `tasks` applies tasks and `ready` writes the `Ready` condition.
 */
export class PushLink {
  readonly member: Member;
  readonly #lifetime: AbortController;
  readonly #log: Logger;
  readonly #jobs: Record<'secret' | 'connection' | 'tasks' | 'ready', LatestJob>;
  #cluster: MemberCluster;
  #state: PushState = { phase: 'unknown' };
  /** That of the newest connection. */
  #endpoint?: Endpoint;

  /** `predecessorCleared` resolves once the tasks of an earlier member of this name are gone. Tasks wait for that. */
  constructor(
    private readonly context: LinkContext,
    cluster: MemberCluster,
    private readonly predecessorCleared?: Promise<void>,
  ) {
    const { namespace = '', name, uid } = cluster.metadata;
    this.member = { namespace, name, uid };
    this.#lifetime = childOf(context.signal);
    this.#log = context.log.child({ member: `${namespace}/${name}` });
    const job = (): LatestJob => new LatestJob(this.#lifetime.signal, (error) => this.#log.error(messageOf(error)));
    this.#jobs = { secret: job(), connection: job(), tasks: job(), ready: job() };
    this.#cluster = cluster;
    this.update(cluster);
    this.#serveReads();
  }

  update(cluster: MemberCluster): void {
    this.#cluster = cluster;
    const name = cluster.status?.kubeconfigSecretName;
    const key = cluster.spec.imported?.kubeconfigSecretRef?.key ?? 'value';
    if (name) this.#jobs.secret.set(`${name}/${key}`, (signal) => this.#followSecret(name, key, signal));
    else this.#jobs.secret.set(undefined, () => this.#disconnect({ type: 'no-secret-named' }));
    this.#reconcile();
  }

  /** Resolves once the task in progress is back in its queue, and the connections to the member are closed. */
  async stop(): Promise<void> {
    this.#lifetime.abort(new Error('the member is no longer served'));
    await Promise.all(Object.values(this.#jobs).map(({ ended }) => ended));
  }

  #serveReads(): void {
    const { bus, kinds, settings } = this.context;
    const source: ReadSource = {
      refusal: () => pushRefusal(this.#cluster, this.#state),
      read: async (query, result, signal) => {
        if (!this.#endpoint) throw new Error('it has no kubeconfig');
        await readMember({ endpoint: this.#endpoint, silence: settings.silence }, query, result, signal);
      },
    };
    new MemberReads({ bus, member: this.member, mayRead: kinds.mayRead, source }, this.#lifetime.signal).serve();
  }

  /** Reads the Secret, and reads it again after each change, until the signal aborts. */
  async #followSecret(name: string, key: string, signal: AbortSignal): Promise<void> {
    const { hub, secrets } = this.context;
    const metadata = { namespace: this.member.namespace, name };
    let version: string | undefined;
    let stale = childOf(signal);
    const onChange = (current?: string): void => {
      if (version === undefined || current !== version) stale.abort();
    };
    secrets.listen(metadata, onChange, signal);
    for (; !signal.aborted; stale = childOf(signal)) {
      version = undefined;
      const read = (): Promise<ObjectOf<typeof Secret> | undefined> =>
        limitHubCalls(() => hub.get({ ...Secret, metadata }, { signal }), signal);
      const secret = await retryForever(read, { what: `read the Secret ${name}`, log: this.#log, signal });
      version = secret?.metadata.resourceVersion;
      const encoded = secret?.data && Object.hasOwn(secret.data, key) ? secret.data[key] : undefined;
      if (encoded) {
        this.#jobs.connection.set(digest(encoded), (connection) => this.#connect(encoded, connection));
      } else {
        const message = secret ? `the Secret ${name} has no key ${key}` : `the Secret ${name} does not exist`;
        // Some tools replace a Secret by deleting and creating it. A connection that works outlasts the moment between.
        if (this.#state.phase === 'connected') await sleep(this.context.settings.lease / 2, stale.signal);
        if (!stale.signal.aborted) this.#disconnect({ type: 'kubeconfig-missing', message });
      }
      await aborted(stale.signal);
    }
  }

  /** Closes the connection, if there is one, and then applies the event. */
  #disconnect(event: PushEvent): void {
    this.#jobs.connection.set(digest(event), () => this.#transition(event));
  }

  /** Probes the member until the signal aborts. `encoded` is its kubeconfig in base64. */
  async #connect(encoded: string, signal: AbortSignal): Promise<void> {
    await rateLimit();
    if (signal.aborted) return;
    let kube: Kube;
    try {
      const endpoint = parseTenantKubeconfig(Buffer.from(encoded, 'base64'));
      this.#endpoint = endpoint;
      kube = new Kube(endpoint, { silence: this.context.settings.silence, limits: MEMBER_LIMITS });
    } catch (error) {
      this.#transition({ type: 'kubeconfig-invalid', message: messageOf(error) });
      return;
    }
    // A new courier or kubeconfig must not make `Ready` flap for a member that is still over a limit.
    const breach = this.#cluster.status?.conditions?.find(
      ({ type, reason }) => type === 'Ready' && reason === OVER_LIMIT,
    );
    try {
      for await (const health of watchHealth(kube, signal, breach?.message)) {
        const message = kube.redactor.redact(health.message);
        this.#transition({ type: 'probed', health: { ...health, message }, kube });
        // The pooled connections may be as dead as the probe's was. The client opens new ones when it needs them.
        if (this.#state.phase !== 'connected') kube.close();
      }
    } finally {
      this.#transition({ type: 'connection-closed' });
      await this.#jobs.tasks.ended;
      kube.close();
    }
  }

  #transition(event: PushEvent): void {
    const before = this.#state.health;
    this.#state = nextPushState(this.#state, event);
    const { health } = this.#state;
    if (health && health.reason !== before?.reason) logHealth(this.#log, health);
    this.#reconcile();
  }

  /** Starts or stops the `tasks` and `ready` jobs to match the state and the MemberCluster. */
  #reconcile(): void {
    const state = this.#state;
    const cluster = this.#cluster;
    const { paused } = cluster.spec;
    const { tasks, ready } = this.#jobs;
    if (state.phase === 'connected' && !paused) tasks.set(state.kube, (signal) => this.#serve(state.kube, signal));
    else tasks.stop();

    const readiness = state.health;
    if (!readiness) return ready.stop();
    // The key includes the object's version, so a decision made on an outdated copy is made again on the new one.
    ready.set(JSON.stringify([cluster.metadata.resourceVersion, readiness]), (signal) => {
      const status = { conditions: [readyCondition(readiness)] };
      return writeReady(this.context, cluster, status, { linkSignal: this.#lifetime.signal, signal, log: this.#log });
    });
  }

  async #serve(kube: Kube, signal: AbortSignal): Promise<void> {
    const { bus, settings, checkLease, owner: hub } = this.context;
    const { allows } = this.context.kinds;
    const { member } = this;
    await this.predecessorCleared;
    await rateLimit();
    const queue = this.context.tasks.queueOf(
      member,
      Date.parse(this.#cluster.metadata.creationTimestamp ?? ''),
      signal,
    );
    const openQueue = (): Promise<TaskSource> => Promise.resolve(queue);
    const partsFor = (): PartReader => partsOn(bus);
    const log = redactedLog(this.#log, {}, kube.redactor);
    const secrets = new MemberSecrets(this.context, () => this.#cluster, signal);
    try {
      await serveTasks(
        { member, kube, hub, secrets, allows, partsFor, bus, settings, checkLease, openQueue, log },
        signal,
      );
    } catch (error) {
      if (!signal.aborted) log.error(messageOf(error));
    }
  }
}
