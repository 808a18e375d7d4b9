import type { MemberCluster } from '../../../api/member-cluster.js';
import { AgentRelay } from '../../../delivery/reads/agent-relay.js';
import { MemberReads, type ReadSource } from '../../../delivery/reads/member-reads.js';
import { answerSecretCalls } from '../../../delivery/secrets/answer-agent.js';
import { MemberSecrets } from '../../../delivery/secrets/member-secrets.js';
import { type AgentCall, answerAgents, type Beat, type Reply } from '../../../delivery/wire/agent-calls.js';
import { hearAboutReads } from '../../../delivery/wire/agent-reads.js';
import { serveBodies } from '../../../delivery/wire/body-calls.js';
import type { Member } from '../../../delivery/wire/tasks.js';
import { LatestJob } from '../../../platform/async/latest-job.js';
import { retryForever } from '../../../platform/async/retry.js';
import { abortable, childOf } from '../../../platform/async/signals.js';
import { sleep } from '../../../platform/async/time.js';
import { messageOf } from '../../../platform/errors.js';
import { BusRefusal } from '../../../platform/nats/refusals.js';
import type { Logger } from '../../../platform/process/log.js';
import type { LinkContext } from '../context.js';
import { AgentLeases } from './agent-leases.js';
import { type AgentEvent, type AgentHealth, type AgentState, nextAgentState } from './agent-state.js';
import { MemberConsumer } from './member-consumer.js';
import { agentRefusal } from './read-refusals.js';
import { logHealth, readinessOf, readyCondition, writeReady } from './ready-condition.js';

/** The least time between two calls of an agent that cost a request to the hub or to JetStream. */
const COSTLY_CALL_INTERVAL = 500;

/**
 * The courier's side of one member that has an agent. The agent applies the tasks. The link answers its heartbeats,
 * grants it the agent lease, creates its consumer and writes `Ready`. It trusts nothing that the agent says.
 * A MemberCluster that is created again under the same name gets a new link.
 */
export class AgentLink {
  readonly member: Member;
  readonly #lifetime: AbortController;
  readonly #log: Logger;
  readonly #leases: AgentLeases;
  readonly #secrets: MemberSecrets;
  readonly #jobs: Record<'consumer' | 'ready', LatestJob>;
  readonly #silenceTimer: NodeJS.Timeout;
  #cluster: MemberCluster;
  #state: AgentState = { phase: 'waiting' };
  /** The `EXECUTOR_LEVEL` of the agent that last had the lease. */
  #level?: number;
  /** Set while the member is healthy and not paused. */
  #consumer?: MemberConsumer;
  /** These two limit the load that an agent can cause. They are times of `performance.now()`. */
  #nextWriteAt = 0;
  #nextCostlyCallAt = 0;

  /**
   * `predecessorCleared` resolves once the tasks of an earlier member of this name are gone. The consumer waits for it.
   */
  constructor(
    private readonly context: LinkContext,
    cluster: MemberCluster,
    private readonly predecessorCleared?: Promise<void>,
  ) {
    const { namespace = '', name, uid } = cluster.metadata;
    const { lease } = context.settings;
    const wasReady = readyOf(cluster)?.status === 'True';
    this.member = { namespace, name, uid };
    this.#cluster = cluster;
    this.#lifetime = childOf(context.signal);
    this.#log = context.log.child({ member: `${namespace}/${name}` });
    const job = (): LatestJob => new LatestJob(this.#lifetime.signal, (error) => this.#log.error(messageOf(error)));
    this.#jobs = { consumer: job(), ready: job() };
    // The previous courier may have granted an agent lease a moment ago, so new agents wait until that has expired.
    this.#leases = new AgentLeases(lease, wasReady ? performance.now() + lease : -Infinity);
    const noHeartbeat = (): void => this.#transition({ type: 'no-heartbeat', cluster: this.#cluster });
    // A courier that has lost the bus loses its shard within one lease. Waiting for two keeps it from blaming the
    // agent.
    this.#silenceTimer = setTimeout(noHeartbeat, 2 * lease);
    this.#secrets = new MemberSecrets(context, () => this.#cluster, this.#lifetime.signal);
    answerSecretCalls({ ...context, member: this.member, source: this.#secrets }, this.#lifetime.signal);
    answerAgents(context.bus, this.member, this.#lifetime.signal, (call) => this.#answer(call));
    serveBodies(context.bus, this.member, this.#lifetime.signal);
    this.#serveReads();
    if (!readyOf(cluster)) noHeartbeat();
  }

  update(cluster: MemberCluster): void {
    this.#cluster = cluster;
    this.#reconcile();
  }

  async stop(): Promise<void> {
    clearTimeout(this.#silenceTimer);
    this.#lifetime.abort(new Error('the member is no longer served'));
    await Promise.all(Object.values(this.#jobs).map(({ ended }) => ended));
  }

  #serveReads(): void {
    const { bus, kinds, settings } = this.context;
    const [{ member }, { signal }] = [this, this.#lifetime];
    const relay = new AgentRelay(member.uid, settings.lease / 2);
    hearAboutReads(bus, member, signal, (call, reply) => relay.handle(call, reply));
    // The agent then polls the next courier at once.
    signal.addEventListener('abort', () => relay.answerPoll());
    const source: ReadSource = {
      refusal: () => agentRefusal(this.#cluster, this.#state, this.#level),
      read: (query, result, until) => relay.read(query, result, until),
    };
    new MemberReads({ bus, member, mayRead: kinds.mayRead, source }, signal).serve();
  }

  /** `undefined` sends no reply, and the agent asks again later. */
  async #answer(call: AgentCall): Promise<Reply | undefined> {
    const { settings, checkLease, kinds, owner } = this.context;
    const reply = (answer: Reply['answer']): Reply => ({
      answer,
      uid: this.member.uid,
      lease: settings.lease,
      hub: owner.uid,
      secrets: this.#secrets.token,
    });
    checkLease();
    if (call.type === 'beat') return reply(this.#onHeartbeat(call));
    if (call.type === 'kind' && kinds.knows(call.kind)) return reply('yes');
    if (performance.now() < this.#nextCostlyCallAt) return undefined;
    this.#nextCostlyCallAt = performance.now() + COSTLY_CALL_INTERVAL;
    if (call.type === 'kind') return reply((await kinds.allows(call.kind)) ? 'yes' : 'no');
    if (call.type === 'owner') return reply((await owner.has(call)) ? 'yes' : 'no');
    await this.predecessorCleared;
    this.#lifetime.signal.throwIfAborted();
    if (!this.#consumer) return undefined;
    try {
      await this.#consumer.open();
      return reply('yes');
    } catch (error) {
      if (error instanceof BusRefusal) return { ...reply('no'), refusal: error.message };
      this.#log.warn(`cannot create the agent's consumer yet: ${messageOf(error)}`);
      throw error;
    }
  }

  #onHeartbeat(beat: Beat): Reply['answer'] {
    if ((beat.uid ?? this.member.uid) !== this.member.uid) return 'replaced';
    const now = performance.now();
    const granted = this.#leases.request(beat, now);
    if (granted) this.#level = beat.level ?? 0;
    this.#silenceTimer.refresh();
    const standby = this.#leases.isLeasedToAnother(beat.agent, now);
    this.#transition({ type: 'heartbeat', beat, at: new Date(), standby });
    if (!granted) return 'standby';
    return this.#cluster.spec.paused ? 'paused' : 'yes';
  }

  #transition(event: AgentEvent): void {
    const before = this.#state.health;
    this.#state = nextAgentState(this.#state, event);
    if (this.#state.health !== before) this.#reconcile();
  }

  /** Starts or stops the `consumer` and `ready` jobs to match the state and the MemberCluster. */
  #reconcile(): void {
    const { health } = this.#state;
    const cluster = this.#cluster;
    const { paused } = cluster.spec;
    const { consumer, ready } = this.#jobs;
    // An agent reports a member that is on trial as unhealthy, and takes its tasks.
    const mayTakeTasks = health?.ready || health?.reason === 'Unhealthy';
    if (mayTakeTasks && !paused) consumer.set(this.member.uid, (signal) => this.#createConsumer(signal));
    else consumer.stop();

    const readiness = readinessOf(health, { paused, consumer: this.#consumer?.state });
    if (!readiness) return ready.stop();
    // The key includes the object's version, so a decision made on an outdated copy is made again on the new one.
    const key = JSON.stringify([cluster.metadata.resourceVersion, readiness]);
    ready.set(key, (signal) => this.#writeReady(cluster, readiness, signal));
  }

  /**
   * `Ready` waits for the consumer. The link creates it without being asked, because an agent that got its consumer
   * from an earlier courier does not ask again.
   */
  async #createConsumer(signal: AbortSignal): Promise<void> {
    const consumer = new MemberConsumer(this.context, this.member, signal, () => this.#reconcile());
    this.#consumer = consumer;
    signal.addEventListener('abort', () => (this.#consumer = undefined));
    await this.predecessorCleared;
    await retryForever(() => abortable(consumer.open(), signal), {
      what: "create the agent's consumer",
      log: this.#log,
      signal,
    });
  }

  async #writeReady(cluster: MemberCluster, readiness: AgentHealth, signal: AbortSignal): Promise<void> {
    const { reason, version } = readiness;
    const reasonChanged = readyOf(cluster)?.reason !== reason;
    const versionChanged = version && version !== cluster.status?.version;
    // However often an agent changes its report, it causes at most two writes in a lease.
    if (this.#state.lastContact && (reasonChanged || versionChanged)) {
      await sleep(this.#nextWriteAt - performance.now(), signal);
      signal.throwIfAborted();
      this.#nextWriteAt = performance.now() + this.context.settings.lease / 2;
    }
    if (reasonChanged) logHealth(this.#log, readiness);
    const lastContactTime = reasonChanged && this.#state.lastContact?.toISOString().replace(/\.\d+Z$/, 'Z');
    const status = {
      ...(version && { version }),
      ...(lastContactTime && { lastContactTime }),
      conditions: [readyCondition(readiness)],
    };
    await writeReady(this.context, cluster, status, { linkSignal: this.#lifetime.signal, signal, log: this.#log });
  }
}

const readyOf = ({ status }: MemberCluster) => status?.conditions?.find(({ type }) => type === 'Ready');
