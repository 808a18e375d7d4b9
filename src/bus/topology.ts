import type { StreamInfo } from 'nats';
import { FatalError } from '../platform/async/retry.js';
import { type Bus, hasBusCode } from '../platform/nats/bus.js';
import { BusCode } from '../platform/nats/error-codes.js';
import { explainRefusal } from '../platform/nats/refusals.js';
import { requireLeader } from '../platform/nats/stream-info.js';
import { updateStream } from './consumer-limits.js';
import { type StreamUsage, usageOf } from './stream-usage.js';
import { STREAMS } from './streams.js';

const HUB = 'clusterbus.io/hub';
const FORMAT = 'clusterbus.io/format';

export interface StreamState extends StreamUsage {
  /** The stream's creation time, which tells it from a later stream of the same name. */
  created: string;
  firstSeq: number;
  lastSeq: number;
  messages: number;
}

/** Says which hub the streams are to belong to, and how many replicas they are to have. */
export interface HubClaim {
  /** The UID of the hub's kube-system namespace. */
  hub: string;
  /** Take over streams that belong to another hub. */
  adopt: boolean;
  replicas?: number;
}

/** Returns each stream's info in the order of `STREAMS`, with `undefined` for a stream that is missing. */
export function findStreams(bus: Bus): Promise<(StreamInfo | undefined)[]> {
  return Promise.all(
    STREAMS.map(({ name }) =>
      bus.jsm.streams.info(name).catch((error: unknown) => {
        if (!hasBusCode(error, BusCode.streamNotFound)) throw error;
        return undefined;
      }),
    ),
  );
}

/**
 * Creates the streams that are missing, and returns the state of all. It changes nothing on a bus that belongs to
 * another hub, unless told to adopt it. It fails while a stream has no leader, since that stream's state is unknown.
 */
export async function ensureStreams(bus: Bus, claim: HubClaim): Promise<Map<string, StreamState>> {
  const found = await findStreams(bus);
  for (const info of found) if (info) requireUsable(info, claim);

  const metadata = { [HUB]: claim.hub, [FORMAT]: '1' };
  const ensured: StreamInfo[] = [];
  for (const [index, config] of STREAMS.entries()) {
    let info =
      found[index] ??
      (await bus.jsm.streams
        .add({ ...config, metadata, num_replicas: claim.replicas ?? 1 })
        .catch(explainRefusal('the stream', config.name)));
    const replicas = claim.replicas ?? info.config.num_replicas;
    const lacksNotices = config.republish && config.republish.dest !== info.config.republish?.dest;
    if (info.config.metadata?.[HUB] !== claim.hub || info.config.num_replicas !== replicas || lacksNotices) {
      // The other hub's tasks must not reach members of the same names.
      if (info.config.metadata?.[HUB] !== claim.hub && config.retention) await bus.jsm.streams.purge(config.name);
      info = await updateStream(bus, config.name, {
        metadata: { ...info.config.metadata, ...metadata },
        num_replicas: replicas,
        ...(lacksNotices && { republish: config.republish }),
        // Each replica counts against the account's storage, so the active watcher must divide the room again.
        ...(replicas > info.config.num_replicas && !usageOf(info).fixed && { max_bytes: -1 }),
      }).catch(explainRefusal('an update of', config.name));
    }
    ensured.push(info);
  }
  const states = new Map<string, StreamState>();
  for (const info of ensured.map(requireLeader)) {
    const { first_seq: firstSeq, last_seq: lastSeq, messages } = info.state;
    states.set(info.config.name, { created: info.created, firstSeq, lastSeq, messages, ...usageOf(info) });
  }
  return states;
}

/** Throws if the stream belongs to a hub other than the one whose UID `identify` returns. */
export async function requireHub(bus: Bus, stream: string, identify: () => Promise<string>): Promise<void> {
  const owner = await hubOf(bus, stream);
  if (owner !== undefined && owner !== (await identify()))
    throw new Error('this bus belongs to another hub: check KUBECONFIG and NATS_URL');
}

/** The UID of the hub that a stream belongs to. */
async function hubOf(bus: Bus, stream: string): Promise<string | undefined> {
  return (await bus.jsm.streams.info(stream)).config.metadata?.[HUB];
}

/** The hub that a stream belongs to, and whether this version can read it. */
export function ownerOf({ config }: StreamInfo): { hub?: string; readable: boolean } {
  return { hub: config.metadata?.[HUB], readable: (config.metadata?.[FORMAT] ?? '1') === '1' };
}

/** Throws if the stream has a later format, or belongs to another hub and is not to be adopted. */
function requireUsable({ config }: StreamInfo, { hub, adopt }: HubClaim): void {
  const { [HUB]: owner = hub, [FORMAT]: format = '1' } = config.metadata ?? {};
  if (format !== '1') {
    throw new FatalError(`the stream ${config.name} has format ${format}, from a later clusterbus: upgrade this one`);
  }
  if (owner !== hub && !adopt) {
    throw new FatalError(
      `this bus belongs to another hub (its kube-system namespace has the UID ${owner}, and this one's ${hub}): ` +
        'check KUBECONFIG and NATS_URL. If this hub replaces that one, start the watcher once with --adopt-bus',
    );
  }
}
