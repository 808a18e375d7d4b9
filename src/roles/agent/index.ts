// The agent role. It runs inside one member, connects out to the bus and applies that member's tasks, so the hub needs
// no access to the member. Read this file first, then heartbeat.ts, which renews the agent lease.
import { TASKS_STREAM } from '../../bus/streams.js';
import { serveTasks } from '../../delivery/executor/serve-tasks.js';
import { serveReads } from '../../delivery/reads/serve-reads.js';
import { SealedSecrets, SecretNews } from '../../delivery/secrets/sealed-secrets.js';
import { type AgentCall, callCourier, type Reply } from '../../delivery/wire/agent-calls.js';
import { inboxPrefix } from '../../delivery/wire/agent-subjects.js';
import type { PartReader } from '../../delivery/wire/bodies.js';
import { partsFromCourier } from '../../delivery/wire/body-calls.js';
import { TaskQueue } from '../../delivery/wire/task-queue.js';
import { retryForever } from '../../platform/async/retry.js';
import { abortable } from '../../platform/async/signals.js';
import { ownEndpoint } from '../../platform/auth/own-kubeconfig.js';
import { messageOf } from '../../platform/errors.js';
import { Kube } from '../../platform/kube/kube.js';
import { MEMBER_LIMITS } from '../../platform/kube/limits.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import { pingKube } from '../../platform/kube/ping.js';
import { Bus } from '../../platform/nats/bus.js';
import { pingBus } from '../../platform/nats/ping.js';
import { BusRefusal } from '../../platform/nats/refusals.js';
import type { RoleContext } from '../../platform/process/role.js';
import { type AgentLease, Heartbeat, type Identity } from './heartbeat.js';

const CALL_TIMEOUT = 2000;

/** Applies one member's tasks from inside it, whenever a courier grants this process the agent lease. */
export async function runAgent(role: RoleContext, identity: Identity): Promise<void> {
  const { settings, log, signal, health } = role;
  const endpoint = ownEndpoint(settings);
  const kube = new Kube(endpoint, { silence: settings.silence, limits: MEMBER_LIMITS });
  health.needs('member', (timeout) => pingKube(kube, timeout));
  const bus = await Bus.await(settings, 'agent', log, signal, inboxPrefix(identity));
  health.needs('bus', () => pingBus(bus));
  health.started();

  const news = new SecretNews();
  const serve = async ({ uid, hubUid, duration, checkLease, signal: leaseSignal }: AgentLease): Promise<void> => {
    const member = { ...identity, uid };
    const ask = (call: AgentCall): Promise<Reply> =>
      abortable(callCourier(bus, member, call, CALL_TIMEOUT), leaseSignal);
    const trackRefusal = bus.refusals.tracker(leaseSignal);
    // An agent has no right to create its consumer, so it asks the courier to.
    const askForQueue = async (): Promise<void> => {
      const { refusal } = await ask({ type: 'queue' });
      if (refusal !== undefined) throw new BusRefusal(TASKS_STREAM, refusal);
    };
    const openQueue = async (): Promise<TaskQueue> => {
      await trackRefusal(askForQueue());
      return new TaskQueue(bus, uid);
    };
    const allowedUntil = new Map<string, number>();
    const allows = async (kind: string): Promise<boolean> => {
      if (performance.now() < (allowedUntil.get(kind) ?? 0)) return true;
      const what = `learn whether tasks may touch ${kind}`;
      const { answer, lease } = await retryForever(() => ask({ type: 'kind', kind }), {
        what,
        log,
        signal: leaseSignal,
      });
      if (answer === 'yes') allowedUntil.set(kind, performance.now() + lease);
      return answer === 'yes';
    };
    // The courier ignores a call that comes too soon after another, so this asks twice.
    const has = ({ namespace = '', name }: NamespacedName): Promise<boolean> =>
      ask({ type: 'owner', namespace, name })
        .catch(() => ask({ type: 'owner', namespace, name }))
        .then(
          ({ answer }) => answer === 'yes',
          () => true,
        );
    const hub = { uid: hubUid, has };
    const partsFor = ({ seq }: { seq: number }): PartReader => partsFromCourier(bus, member, seq);
    const secrets = new SealedSecrets({ bus, member, news }, leaseSignal);
    void serveReads({ bus, member, endpoint, settings, lease: duration }, leaseSignal);
    await serveTasks(
      { member, kube, hub, secrets, allows, partsFor, bus, settings, checkLease, openQueue, log },
      leaseSignal,
    ).catch((error: unknown) => {
      if (!leaseSignal.aborted) log.error(messageOf(error));
    });
  };

  try {
    await new Heartbeat({ ...role, bus, kube, identity, news, serve }).run();
  } finally {
    kube.close();
    await bus.close();
  }
}
