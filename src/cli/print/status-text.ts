import type { MemberCluster } from '../../api/member-cluster.js';
import { byCause, type ClusterSummary, conditionOf, HEALTHS, summarize } from '../../inspect/status/fleet.js';
import { type FunctionStatus, noteOf } from '../../inspect/status/functions.js';
import type { FleetState } from '../../inspect/status/fleet-state.js';
import { counted, formatName } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import { bundleTable } from './bundle-text.js';
import { paint } from './paint.js';
import { table } from './table.js';
import { until } from './wording.js';

/** A fleet with more clusters than this is shown as a summary. */
const MAX_CLUSTERS = 30;
const MAX_CAUSES = 10;

/** The flags of `status` that change its text. */
export interface View {
  namespace?: string;
  selector?: string;
  failing?: boolean;
  all?: boolean;
}

export function statusText({ clusters, bundles, functions, problems }: FleetState, flags: View): string {
  let noClusters = 'There are no MemberClusters.';
  if (flags.failing) noClusters = 'No cluster is failing.';
  else if (flags.selector ?? flags.namespace) noClusters = 'No MemberCluster matches.';
  const noFunctions = flags.failing
    ? 'No function is failing.'
    : 'No function is registered: start "clusterbus worker".';
  return [
    ...problems.map((problem) => `${paint('bad', problem)}\n`),
    clusters.length === 0
      ? `${noClusters}\n`
      : `${flags.failing ? paint('bad', counted(clusters.length, 'failing cluster')) : headline(clusters, 'cluster')}\n\n${clusterTable(clusters, flags.all)}`,
    bundles.length > 0 && `${headline(bundles, 'bundle')}\n\n${bundleTable(bundles)}`,
    functions.length === 0 ? `${noFunctions}\n` : functionTable(functions),
    failureTable(functions, flags.all),
    refusalTable(functions, flags.all),
  ]
    .filter(Boolean)
    .join('\n');
}

function headline(items: Pick<ClusterSummary, 'health'>[], noun: string): string {
  const tones = { failing: 'bad', unknown: 'waiting', pending: 'waiting', paused: 'plain', ready: 'good' } as const;
  const parts = HEALTHS.flatMap((health) => {
    const { length } = items.filter((item) => item.health === health);
    return length === 0 ? [] : paint(tones[health], `${length.toLocaleString('en')} ${health}`);
  });
  return `${counted(items.length, noun)}: ${parts.join(', ')}`;
}

const andOthers = (first: string, { length }: unknown[]): string =>
  length > 1 ? `${first} +${(length - 1).toLocaleString('en')}` : first;

function clusterTable(clusters: ClusterSummary[], all = false): string {
  const listsAll = all || clusters.length <= MAX_CLUSTERS;
  const groups = listsAll
    ? clusters.map((cluster): [ClusterSummary] => [cluster])
    : HEALTHS.flatMap((health) =>
        byCause(clusters.filter((each) => each.health === health)).slice(0, health === 'ready' ? 0 : MAX_CAUSES),
      );
  const rows = groups.map((group) => {
    const [cluster] = group;
    const { health, driver = '', phase = '-', version = '-', message } = cluster;
    const conditions = ['Ready', 'Synced'].map((type) =>
      cluster.stale?.[type] ? 'Unknown' : (conditionOf(cluster, type)?.status ?? '-'),
    );
    return [andOthers(formatName(cluster), group), health, driver, phase, ...conditions, version, clip(message, 160)];
  });
  const text =
    rows.length === 0
      ? ''
      : table([['CLUSTER', 'HEALTH', 'DRIVER', 'PHASE', 'READY', 'SYNCED', 'VERSION', 'MESSAGE'], ...rows]);
  const hidden = clusters.length - groups.flat().length;
  const notes = [
    groups.length < groups.flat().length && '+N: others with the same cause.',
    hidden > 0 && `${hidden.toLocaleString('en')} not shown.`,
  ];
  return listsAll ? text : `${text}${[...notes.filter(Boolean), '--all lists each cluster.'].join(' ')}\n`;
}

export function fleetTable(clusters: MemberCluster[]): string {
  return clusters.length === 0 ? 'There are no MemberClusters.\n' : clusterTable(summarize(clusters));
}

function functionTable(functions: FunctionStatus[]): string {
  const rows = functions.map((each) => {
    const { name, replicas, queued, running, failing } = each;
    const note = noteOf(each)?.text ?? '';
    return [name, replicas, queued, running, failing.length, clip(note, 160)];
  });
  return table([['FUNCTION', 'REPLICAS', 'QUEUED', 'RUNNING', 'FAILING', 'NOTE'], ...rows]);
}

function failureTable(functions: FunctionStatus[], all = false): string {
  let hidden = 0;
  const rows = functions.flatMap(({ name, failing }) => {
    const groups =
      all || failing.length <= MAX_CAUSES
        ? failing.map((each) => [each] as const)
        : byCause(failing).slice(0, MAX_CAUSES);
    hidden += failing.length - groups.flat().length;
    return groups.map((group) => {
      const [{ failures, nextRun, message }] = group;
      return [
        name,
        andOthers(formatName(group[0]), [...group]),
        failures,
        nextRun ? until(nextRun) : 'on a change',
        clip(message, 200),
      ];
    });
  });
  if (rows.length === 0) return '';
  const hiddenNote = hidden > 0 ? `${hidden.toLocaleString('en')} not shown: --all lists each. ` : '';
  return `${table([['FUNCTION', 'OBJECT', 'FAILURES', 'NEXT RUN', 'CAUSE'], ...rows])}${hiddenNote}"clusterbus explain KIND/NAMESPACE/NAME" shows an object's timeline.\n`;
}

function refusalTable(functions: FunctionStatus[], all = false): string {
  const rows = functions.flatMap(({ name, refused }) =>
    (all ? refused : refused.slice(0, MAX_CAUSES)).map((each) => [name, formatName(each), clip(each.message, 240)]),
  );
  if (rows.length === 0) return '';
  const hidden = functions.reduce((sum, { refused }) => sum + refused.length, 0) - rows.length;
  const note = hidden > 0 ? `${hidden.toLocaleString('en')} not shown: --all lists each.\n` : '';
  return table([['FUNCTION', 'OBJECT', 'REFUSED SEND'], ...rows]) + note;
}
