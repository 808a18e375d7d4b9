import type { JetStreamUsageAccountLimits } from 'nats';
import { fromNameTokens, STATE, TASKS } from '../model/subjects.js';
import type { NamespacedName } from '../platform/kube/object.js';
import type { Bus } from '../platform/nats/bus.js';
import type { BusFull } from '../platform/nats/fullness.js';
import { isFromLeader } from '../platform/nats/stream-info.js';
import { subscriberLimit } from './consumer-limits.js';
import { longestQueues, type StreamUsage, usageOf } from './stream-usage.js';
import { EVENTS_STREAM, STREAMS, TASKS_STREAM } from './streams.js';
import { findStreams, ownerOf } from './topology.js';

/** The bus's streams, limits and usage. A limit of 0 or less means that there is no limit. */
export interface Survey {
  address: string;
  version: string;
  clustered: boolean;
  streams: (StreamUsage & {
    replicas: number;
    hub?: string;
    readable: boolean;
    hasLeader: boolean;
    consumers: number;
    consumerLimit: number;
  })[];
  missing: string[];
  /** Unset if these credentials may not read the account. Its limit on consumers applies to each stream separately. */
  account?: { streams: number; streamLimit: number; consumerLimit: number };
  /** How many consumers the events stream has, and the number at which subscribers are refused another. */
  subscribers?: { consumers: number; limit: number };
  /** The fraction of the account's storage that is in use. 0 if there is no limit, or the account cannot be read. */
  fullness: number;
  /** Set if the server or the account is full. */
  refusal?: BusFull;
  /** The members that have waiting tasks, with the longest queue first, and how many tasks may wait for each. */
  queues: { member: NamespacedName; tasks: number }[];
  queueLimit: number;
}

/** Reads what `doctor` checks about the bus. It changes nothing. */
export async function surveyBus(bus: Bus): Promise<Survey> {
  const [found, account] = await Promise.all([findStreams(bus), bus.jsm.getAccountInfo().catch(() => undefined)]);
  const { version = '', cluster } = bus.nats.info ?? {};
  const events = found.find((info) => info?.config.name === EVENTS_STREAM);
  const tasks = found.find((info) => info?.config.name === TASKS_STREAM);
  const queues = tasks ? await longestQueues(bus) : [];
  // An account has either one set of limits, or one for each count of replicas.
  const tiers: Partial<Record<string, JetStreamUsageAccountLimits>> = account?.tiers ?? {};
  const tier = tiers[`R${events?.config.num_replicas ?? 1}`] ?? account;
  return {
    address: bus.nats.getServer(),
    version,
    clustered: cluster !== undefined,
    streams: found.flatMap((info) =>
      info
        ? [
            {
              ...usageOf(info),
              replicas: info.config.num_replicas,
              ...ownerOf(info),
              hasLeader: isFromLeader(info),
              consumers: info.state.consumer_count,
              consumerLimit: info.config.max_consumers,
            },
          ]
        : [],
    ),
    missing: STREAMS.filter((_, index) => !found[index]).map(({ name }) => name),
    account: tier && {
      streams: tier.streams,
      streamLimit: tier.limits.max_streams,
      consumerLimit: tier.limits.max_consumers,
    },
    subscribers: events && { consumers: events.state.consumer_count, limit: subscriberLimit(events) },
    fullness: account && account.limits.max_storage > 0 ? account.storage / account.limits.max_storage : 0,
    refusal: await probeForRoom(bus),
    queues: queues.map(({ subject, tasks }) => ({ member: fromNameTokens(subject.slice(TASKS.length + 1)), tasks })),
    queueLimit: tasks && tasks.config.max_msgs_per_subject > 0 ? tasks.config.max_msgs_per_subject : Infinity,
  };
}

/**
 * A server shows that it is full only by refusing a message. It checks its room before it reads a message's TTL, so
 * one with an invalid TTL asks without being stored. Servers before 2.11 know no TTL, and keep one such empty message.
 */
async function probeForRoom(bus: Bus): Promise<BusFull | undefined> {
  await bus.publish(`${STATE}.probe`, '', { headers: { 'Nats-TTL': 'invalid' } }).catch(() => undefined);
  return bus.fullness.refusal;
}
