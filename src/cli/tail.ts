import { pluralOf } from '../api/crds.js';
import { listen, readStored, topicOf, type Traffic, type TrafficType } from '../inspect/traffic.js';
import { aborted } from '../platform/async/signals.js';
import { messageOf, UsageError } from '../platform/errors.js';
import { Bus } from '../platform/nats/bus.js';
import { readSettings } from '../platform/process/settings.js';
import { quoted } from '../platform/text/phrases.js';
import { printable } from '../platform/text/text.js';
import { parseSince, parseTarget } from './arguments.js';
import { jsonText } from './print/output.js';
import { describe, trafficLine } from './print/traffic-text.js';
import { untilStopped } from './roles/role.js';

export interface TailFlags {
  namespace?: string;
  allNamespaces?: boolean;
  type: string;
  since?: string;
  follow: boolean;
  output?: string;
}

const TRAFFIC_TYPES = new Map<string, TrafficType>([
  ...(['event', 'added', 'updated', 'deleted'] as const).map((type) => [type, 'event'] as const),
  ...(['task', 'answer', 'run'] as const).map((type) => [type, type] as const),
]);

/** The short names that `tail` knows. It does not connect to the hub, so it cannot discover others. */
const ALIASES = new Map(
  Object.entries({ cluster: 'membercluster', clusters: 'membercluster', ns: 'namespace', cm: 'configmap' }),
);

function filterOf(
  words: string[],
  flags: TailFlags,
): { trafficTypes: TrafficType[]; wanted: (traffic: Traffic) => boolean } {
  const types = flags.type.split(',');
  const trafficTypes = types.map((type) => {
    const trafficType = TRAFFIC_TYPES.get(type);
    if (trafficType) return trafficType;
    throw new UsageError(`--type: ${quoted(type)} is none of ${[...TRAFFIC_TYPES.keys()].join(', ')}`);
  });
  const within = flags.allNamespaces ? undefined : flags.namespace;
  const { kind = '', namespace = within, name } = words.length > 0 ? parseTarget(words, within) : {};
  const [word = '', ...groupLabels] = (ALIASES.get(kind.toLowerCase()) ?? kind.toLowerCase()).split('.');
  const group = groupLabels.join('.').replace(/^clusterbus\.io$/, '');
  const wanted = (traffic: Traffic): boolean => {
    const topic = topicOf(traffic);
    return (
      (!('event' in traffic) || types.includes('event') || types.includes(describe(traffic).label)) &&
      (word === '' || word === topic.kind || word === pluralOf(topic.kind)) &&
      (group === '' || group === topic.group) &&
      (namespace === undefined || namespace === topic.namespace) &&
      (name === undefined || name === topic.name)
    );
  };
  return { trafficTypes: [...new Set(trafficTypes)], wanted };
}

export async function tail(words: string[], flags: TailFlags): Promise<void> {
  const { trafficTypes, wanted } = filterOf(words, flags);
  const since = flags.since === undefined ? undefined : parseSince(flags.since);
  const signal = untilStopped();
  const bus = await Bus.connect(readSettings(), 'tail');
  const lineOf = (traffic: Traffic): string => `${flags.output ? jsonText(traffic) : trafficLine(traffic)}\n`;

  // `tail` subscribes before it reads stored messages, so that it misses none. A message that arrives both ways is
  // printed once.
  const backlog = new Map<string, { time: string; line: string }>();
  let readingStored = since !== undefined;
  const onTraffic = (traffic: Traffic, identity: () => string): void => {
    if (!wanted(traffic)) return;
    if (readingStored) backlog.set(identity(), { time: traffic.time, line: lineOf(traffic) });
    else process.stdout.write(lineOf(traffic));
  };
  try {
    if (flags.follow) await listen(bus, signal, onTraffic, trafficTypes);
    if (since) {
      const results = await Promise.allSettled(
        trafficTypes.map((trafficType) => readStored(bus, trafficType, since, signal, onTraffic)),
      );
      const failures = results.flatMap((result, index) =>
        result.status === 'rejected' ? [[trafficTypes[index], result.reason] as const] : [],
      );
      if (signal.aborted) return;
      if (failures.length === trafficTypes.length) throw failures[0]?.[1];
      for (const [trafficType = '', error] of failures)
        process.stderr.write(`warning: no past ${trafficType}s: ${printable(messageOf(error))}\n`);
      await bus.nats.flush();
    }
    readingStored = false;
    for (const { line } of [...backlog.values()].sort((a, b) => Date.parse(a.time) - Date.parse(b.time)))
      process.stdout.write(line);
    backlog.clear();
    if (!flags.follow) return;
    process.stderr.write('Listening. Press Ctrl-C to stop.\n');
    await aborted(signal);
  } finally {
    await bus.close();
  }
}
