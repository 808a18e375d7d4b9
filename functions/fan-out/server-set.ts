// Leaves out of a copy what the hub's servers filled in. `splitByAuthor` finds most of that. This file has the cases in
// which `managedFields` is silent or misleading.
import { type DeliveryRules, type KubeObject, type Manifest, splitByAuthor } from 'clusterbus';

type Json = Record<string, unknown>;
type Filled = NonNullable<DeliveryRules['filled']>;

/** `written` is sent. The rest of the hub's object is in `filled`, unless it could be right only on the hub. */
export interface Split {
  written: Manifest;
  filled: Filled;
  keep?: string[];
}

interface Manager {
  manager?: string;
  operation?: string;
  subresource?: string;
  fieldsV1?: Json;
}

const valueAt = (root: unknown, ...path: string[]): unknown =>
  path.reduce((value, key) => (value as Json | null | undefined)?.[key], root);

/** The object at a path, or an empty one. */
function at(root: unknown, ...path: string[]): Json {
  const found = valueAt(root, ...path);
  return typeof found === 'object' && found !== null ? (found as Json) : {};
}

const itemsAt = (root: unknown, ...path: string[]): Json[] => Object.values(at(root, ...path)) as Json[];

function drop(from: Json, ...keys: string[]): void {
  for (const key of keys) Reflect.deleteProperty(from, key);
}

function filter(parent: Json, key: string, keep: (item: Json) => boolean): void {
  const items = itemsAt(parent, key).filter(keep);
  if (items.length > 0) parent[key] = items;
  else drop(parent, key);
}

/** Those that own the field at a path of `managedFields` keys. */
const ownersOf = ({ metadata }: KubeObject, ...path: string[]): Manager[] =>
  (itemsAt(metadata, 'managedFields') as Manager[]).filter(({ fieldsV1 }) => valueAt(fieldsV1, ...path));

/** The file that was last applied, unless that was saved from the hub: it then has all that the hub filled in. */
function lastApplied({ metadata }: KubeObject): unknown {
  try {
    const file: unknown = JSON.parse(metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'] ?? '0');
    return valueAt(file, 'metadata', 'uid') ? null : file;
  } catch {
    return null;
  }
}

const JOB_LABELS = ['controller-uid', 'job-name', 'batch.kubernetes.io/controller-uid', 'batch.kubernetes.io/job-name'];

/** By kind: drops what each cluster allocates for itself. This never applies to a field known to be written. */
const DROP_ALLOCATED: Record<string, (copy: Json, original: KubeObject) => void> = {
  Service(copy) {
    const spec = at(copy, 'spec');
    if (spec.clusterIP !== 'None') drop(spec, 'clusterIP', 'clusterIPs');
    drop(spec, 'ipFamilies', 'ipFamilyPolicy', 'healthCheckNodePort');
    for (const port of itemsAt(spec, 'ports')) drop(port, 'nodePort');
  },
  PersistentVolumeClaim(copy, original) {
    drop(at(copy, 'spec'), 'volumeName');
    // Admission fills in the hub's default class.
    if (ownersOf(original, 'f:spec', 'f:storageClassName').length === 0) drop(at(copy, 'spec'), 'storageClassName');
  },
  Pod(copy) {
    const spec = at(copy, 'spec');
    const own = ({ name }: Json): boolean => !String(name).startsWith('kube-api-access-');
    drop(spec, 'nodeName', 'priority', 'preemptionPolicy', 'ephemeralContainers');
    filter(spec, 'volumes', own);
    for (const container of [...itemsAt(spec, 'containers'), ...itemsAt(spec, 'initContainers')])
      filter(container, 'volumeMounts', own);
  },
  'Job.batch'(copy) {
    if (at(copy, 'spec').manualSelector === true) return;
    drop(at(copy, 'spec'), 'selector');
    drop(at(copy, 'metadata', 'labels'), ...JOB_LABELS);
    drop(at(copy, 'spec', 'template', 'metadata', 'labels'), ...JOB_LABELS);
  },
};

function withoutAllocated(kind: string, original: KubeObject): Manifest {
  const { metadata, status, ...content } = original as KubeObject & { status?: unknown };
  const { name, namespace, labels, annotations } = metadata;
  const copy = structuredClone({ ...content, metadata: { name, namespace, labels, annotations } });
  if (Object.hasOwn(DROP_ALLOCATED, kind)) DROP_ALLOCATED[kind]?.(copy, original);
  return copy;
}

/** `autoscaled`: an autoscaler of the object is sent too. */
export function withoutServerSet(kind: string, original: KubeObject, autoscaled: boolean): Split {
  const found = splitByAuthor(original);
  // The claim that a StatefulSet's controller has made has no other author.
  const isTold = found && (kind !== 'PersistentVolumeClaim' || valueAt(found.written, 'spec', 'accessModes'));
  const split: Split = isTold ? found : { written: withoutAllocated(kind, original), filled: [] };
  const { written } = split;
  if (kind === 'Namespace') {
    drop(written, 'spec');
    return { written, filled: split.filled.filter(({ path }) => path.startsWith('/metadata/')) };
  }
  if (split.filled.length > 0 && Object.hasOwn(DROP_ALLOCATED, kind)) {
    const portable = withoutAllocated(kind, original);
    const keysOf = (path: string): string[] => path.split('/').map((key) => key.replaceAll('~1', '/'));
    split.filled = split.filled
      .map(({ path }) => ({ path, value: valueAt(portable, ...keysOf(path).slice(1)) }))
      .filter(({ value }) => value !== undefined);
  }
  if (kind === 'Service') {
    followAppliedNodePorts(written, original);
    keepHeadless(split, original);
  }
  if (kind === 'ServiceAccount') return withoutGeneratedSecrets(split, original);
  restoreAccountAlias(split);
  return leavingReplicas(split, original, autoscaled);
}

function followAppliedNodePorts(written: Manifest, original: KubeObject): void {
  const file = lastApplied(original);
  for (const port of itemsAt(written, 'spec', 'ports')) {
    const [applied, live] = [file, original].map((service) =>
      itemsAt(service, 'spec', 'ports').find(({ name }) => (name ?? '') === (port.name ?? '')),
    );
    // To renumber a port is to replace it, so the editor comes to own the node port that the hub had allocated.
    if (applied && applied.port !== port.port && !applied.nodePort) drop(port, 'nodePort');
    // To pin the allocated one changes nothing, so nobody comes to own it.
    if (applied?.nodePort && applied.nodePort === live?.nodePort) port.nodePort = applied.nodePort;
  }
}

/** No server chooses `None`, and it stays when it is taken out of the file. */
function keepHeadless(split: Split, original: KubeObject): void {
  if (valueAt(original, 'spec', 'clusterIP') !== 'None') return;
  split.written.spec = { ...at(split.written, 'spec'), clusterIP: 'None' };
  split.filled = split.filled.filter(({ path }) => path !== '/spec/clusterIP');
}

/** A controller that generates a pull Secret lists it in `secrets` too, or names it in an annotation. */
function withoutGeneratedSecrets({ written, filled }: Split, original: KubeObject): Split {
  const names = (account: unknown): unknown[] => itemsAt(account, 'secrets').map(({ name }) => name);
  const generated = names(original).filter((name) => !names(written).includes(name));
  generated.push(original.metadata.annotations?.['openshift.io/internal-registry-pull-secret-ref']);
  for (const field of ['secrets', 'imagePullSecrets']) filter(written, field, ({ name }) => !generated.includes(name));
  return { written, filled: filled.filter(({ path }) => !/^\/(secrets|imagePullSecrets)\b/.test(path)) };
}

/** A server copies `serviceAccountName` to an older field and back, so it can be removed only together with that. */
function restoreAccountAlias(split: Split): void {
  const alias = split.filled.find(({ path }) => path.endsWith('/spec/serviceAccount'));
  const pod = at(split.written, ...(alias?.path.split('/').slice(1, -1) ?? []));
  if (!alias || pod.serviceAccountName !== alias.value) return;
  pod.serviceAccount = alias.value;
  split.filled = split.filled.filter((each) => each !== alias);
}

const REPLICAS = '/spec/replicas';

/** A count of replicas that no person chose is the member's. Resetting it would scale a running workload down. */
function leavingReplicas(split: Split, original: KubeObject, autoscaled: boolean): Split {
  const value = valueAt(original, 'spec', 'replicas');
  if (value === undefined) return split;
  // `kubectl create` owns the default too. Beside an autoscaler, a count of 1 from the creator is taken for that.
  const isCreator = ({ operation, fieldsV1 }: Manager): boolean =>
    operation === 'Update' && valueAt(fieldsV1, 'f:spec', 'f:selector') !== undefined;
  const mayBeDefault = value === 1 && valueAt(lastApplied(original), 'spec', 'replicas') !== 1;
  const isChosenBy = (owner: Manager): boolean =>
    owner.subresource === 'scale' ? owner.manager === 'kubectl' : !(mayBeDefault && isCreator(owner));
  const owners = ownersOf(original, 'f:spec', 'f:replicas');
  const isWritten = valueAt(split.written, 'spec', 'replicas') !== undefined;
  if (isWritten && (!autoscaled || (owners.length > 0 ? owners.some(isChosenBy) : value !== 1))) return split;
  const written = { ...split.written, spec: { ...at(split.written, 'spec') } };
  drop(written.spec, 'replicas');
  const filled = split.filled.filter(({ path }) => path !== REPLICAS);
  return { written, filled: value === 1 ? filled : [...filled, { path: REPLICAS, value }], keep: [REPLICAS] };
}
