import { MemberCluster } from '../../api/member-cluster.js';
import type { Unfinished } from '../../bus/backlog.js';
import { BATCH, isBatchOf } from '../../model/batch.js';
import { toNameTokens } from '../../model/subjects.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Condition } from '../../platform/kube/object.js';
import { formatName } from '../../platform/text/phrases.js';
import { bundleTroubleOf } from './bundles.js';
import type { FunctionStatus } from './functions.js';

/** In the order in which they are shown. */
export const HEALTHS = ['failing', 'pending', 'paused', 'ready'] as const;
type Health = (typeof HEALTHS)[number];

export interface ClusterSummary {
  namespace?: string;
  name: string;
  health: Health;
  /** The one sentence that says most about its health. */
  message: string;
  driver?: string;
  phase?: string;
  version?: string;
  endpoint?: string;
  labels?: Record<string, string>;
  conditions: Condition[];
}

export const conditionOf = ({ conditions }: Pick<ClusterSummary, 'conditions'>, type: string): Condition | undefined =>
  conditions.find((condition) => condition.type === type);

function healthOf(cluster: MemberCluster, failure: string | undefined): [Health, string] {
  const { metadata, spec, status = {} } = cluster;
  const { phase, conditions = [] } = status;
  const all = ['Provisioned', 'Ready', 'Synced'].map((type) => conditionOf({ conditions }, type));
  const [provisioned, ready, synced] = all;
  if (spec.paused) return ['paused', 'spec.paused is true.'];
  if (phase === 'Failed') return ['failing', provisioned?.message ?? ''];
  if (failure) return ['failing', failure];
  if (metadata.deletionTimestamp)
    return ['pending', phase === 'Deleting' ? (provisioned?.message ?? '') : 'It is being deleted.'];
  // An agent that has yet to join has not failed.
  if (provisioned?.status === 'True' && ready?.status === 'False' && ready.reason !== 'NoAgent')
    return ['failing', ready.message];
  if (synced?.status === 'False' && ['Failed', 'Conflict'].includes(synced.reason)) return ['failing', synced.message];
  const bundles = bundleTroubleOf(cluster);
  if (bundles?.[0] === 'failing') return bundles;
  const workloads = conditionOf({ conditions }, 'WorkloadsHealthy');
  if (workloads?.reason === 'Failed') return ['failing', workloads.message];
  const held = conditionOf({ conditions }, 'DeletionsHeld');
  const unmet =
    [...all, workloads].find((condition) => condition && condition.status !== 'True') ??
    (held?.status === 'True' ? held : undefined);
  if (unmet) return ['pending', unmet.message];
  if (bundles) return bundles;
  if (!provisioned) return ['pending', 'No driver has taken it on yet.'];
  if (!ready) return ['pending', 'No courier has reported on it yet.'];
  if ((provisioned.observedGeneration ?? Infinity) < (metadata.generation ?? 0))
    return ['pending', 'Its last change is not carried out yet.'];
  return ['ready', (synced ?? ready).message];
}

const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Summarizes each cluster, with the failing ones first. A cluster also counts as failing if a function fails on it. */
export function summarize(clusters: Iterable<MemberCluster>, functions: FunctionStatus[] = []): ClusterSummary[] {
  const isCluster = (on: string, { mapped }: Unfinished): boolean => on === kindId(MemberCluster) && !mapped;
  const failures = new Map(
    functions.flatMap(({ name, on, failing }) =>
      failing
        .filter((each) => isCluster(on, each))
        .map((each) => [formatName(each), `${name}: ${each.message}`] as const),
    ),
  );
  const batches = functions.flatMap(({ name: fn, failing }) =>
    failing.flatMap(({ batch, message }) => (batch ? { fn, routeKey: BATCH, nameTokens: batch, message } : [])),
  );
  const failureOf = ({ metadata }: MemberCluster): string | undefined => {
    const batch = batches.find((each) => isBatchOf(each, toNameTokens(metadata)));
    return failures.get(formatName(metadata)) ?? (batch && `${batch.fn}: ${batch.message}`);
  };
  return [...clusters]
    .map((cluster): ClusterSummary => {
      const { namespace, name, labels } = cluster.metadata;
      const [health, message] = healthOf(cluster, failureOf(cluster));
      const driver = Object.entries(cluster.spec).find(([, value]) => typeof value === 'object')?.[0];
      const { phase, version, endpoint, conditions = [] } = cluster.status ?? {};
      return { namespace, name, health, message, driver, phase, version, endpoint, labels, conditions };
    })
    .sort((a, b) => HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health) || byName(formatName(a), formatName(b)));
}

/** Groups items whose messages differ only in the item's own name and in numbers. The largest group is first. */
export function byCause<T extends { namespace?: string; name: string; message: string }>(items: T[]): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const isOwn = (word: string): boolean => word === item.namespace || `${word}-`.startsWith(`${item.name}-`);
    const words = item.message.split(/[\s"'/:,]+|\.$/).filter((word) => !isOwn(word));
    const cause = words.join(' ').replace(/\d+/g, '0');
    if (!groups.get(cause)?.push(item)) groups.set(cause, [item]);
  }
  return [...groups.values()].sort((a, b) => b.length - a.length);
}
