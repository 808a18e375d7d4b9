import type { Manifest } from '../../platform/kube/object.js';
import { builtInsThat } from '../../runtime/loading/built-ins.js';
import { disruptionBudget, spreading } from './availability.js';
import { bundledBus } from './bus.js';
import { scaledObject, scalerAccess } from './keda.js';
import { knativeService } from './knative.js';
import { BUS, labelsOf, metadataOf } from './names.js';
import { type PodOptions, podSpec, PROBE_PORT, PROBE_TIMING } from './pod.js';
import { grant, LIST_AND_WATCH, watchingRules } from './rbac.js';
import { COURIER, DISPATCHER, functionName, type FunctionWorkload, WATCHER, type Workload } from './workloads.js';

export interface InstallOptions extends PodOptions {
  /** Whether the install has the bus and the roles, besides the functions. */
  whole: boolean;
  knative?: boolean;
  keda?: boolean;
  /** The default is true. */
  disruptionBudgets?: boolean;
  /** The resources that Propagations may name. */
  propagate?: { group: string; plural: string }[];
}

/** An install's objects, by the part that they belong to. None is a Secret, and deleting them deletes no data. */
export function installOf(functions: FunctionWorkload[], options: InstallOptions): Map<string, Manifest[]> {
  const { whole, knative, keda, busUrl, disruptionBudgets = true, propagate = [] } = options;
  const budget = (name: string): Manifest[] => (disruptionBudgets ? [disruptionBudget(name)] : []);
  const parts = new Map<string, Manifest[]>();
  if (whole && busUrl === undefined) parts.set(BUS, [...bundledBus(options), ...budget(BUS)]);
  for (const role of whole ? [WATCHER, COURIER, ...(knative ? [DISPATCHER] : [])] : [])
    parts.set(role.name, [...account(role), deployment(role, [role.user.name], options, 2), ...budget(role.name)]);
  for (const fn of functions) {
    parts.set(fn.name, [
      ...account(fn),
      ...grant(`${fn.name}:watcher`, fn.name, fn.definitions.flatMap(watchingRules), [WATCHER.name]),
      ...(knative
        ? [knativeService(fn, options)]
        : [deployment(fn, ['worker', ...fn.sources], options), ...budget(fn.name)]),
    ]);
  }
  if (keda) parts.set('clusterbus-keda', [...(whole ? scalerAccess() : []), ...functions.map(scaledObject)]);
  const propagators = [WATCHER.name, ...builtInsThat('deliversPropagations').map(functionName)];
  for (const { group, plural } of propagate) {
    const name = `clusterbus-propagate:${[plural, group].filter(Boolean).join('.')}`;
    const rules = [{ apiGroups: [group], resources: [plural], verbs: LIST_AND_WATCH }];
    parts.set(name, grant(name, 'clusterbus-propagate', rules, propagators));
  }
  return parts;
}

function account({ name, rules }: Workload): Manifest[] {
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: metadataOf(name) },
    ...grant(name, name, rules, [name]),
  ];
}

/** Without `replicas`, an upgrade leaves the number as a person or an autoscaler has set it. */
function deployment(workload: Workload, args: string[], options: PodOptions, replicas?: number): Manifest {
  const labels = labelsOf(workload.name);
  const pod = podSpec(workload, options, {
    args,
    port: { name: 'metrics', containerPort: PROBE_PORT },
    env: { CLUSTERBUS_METRICS_PORT: String(PROBE_PORT) },
    timing: PROBE_TIMING,
  });
  const template = { metadata: { labels }, spec: { ...pod, ...spreading(workload.name) } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: metadataOf(workload.name),
    spec: { replicas, selector: { matchLabels: labels }, template },
  };
}
