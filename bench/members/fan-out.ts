import { Secret } from '../../src/api/core.js';
import { MemberCluster } from '../../src/api/member-cluster.js';
import { Propagation } from '../../src/api/propagation.js';
import type { Manifest } from '../../src/platform/kube/object.js';
import type { LabelSelector } from '../../src/platform/kube/selector.js';
import type { Child } from '../child.js';
import type { Rig } from '../rig.js';

export const MEMBERS_NAMESPACE = 'default';

/** Milliseconds after a member's answer in which all that follows is done, such as the write of its inventory. */
export const AFTERMATH = 7000;

export type Roles = Record<'watcher' | 'worker' | 'courier', Child>;

/** Trials may share a hub, so each has namespaces of its own, with its tag as their label and in their names. */
export const namespaceOf = (tag: string, index: number): Manifest => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name: `${tag}-${index}`, labels: { trial: tag } },
});

export const selectorOf = (tag: string): LabelSelector => ({ matchLabels: { trial: tag } });

/** Starts the roles, with every built-in function, and has them send the tag's namespaces to every member. */
export async function startFanOut(rig: Rig, tag: string): Promise<Roles> {
  const { apiVersion, kind } = Propagation;
  const manifest = { apiVersion, kind, metadata: { name: tag }, spec: { namespaceSelector: selectorOf(tag) } };
  const propagation = await rig.hub.create(manifest);
  rig.defer(() => rig.hub.delete(propagation).catch(() => undefined));
  const [watcher, worker, courier] = [rig.role(['watcher']), rig.role(['worker']), rig.role(['courier'])];
  await worker.says(/taking work/);
  return { watcher, worker, courier };
}

/** Imports a cluster as a user does. */
export async function addMember(
  { hub, signal }: Rig,
  name: string,
  kubeconfig: string,
  labels?: Record<string, string>,
): Promise<void> {
  const metadata = { name, namespace: MEMBERS_NAMESPACE };
  const secret = { ...metadata, name: `${name}-kubeconfig` };
  const manifest = { apiVersion: 'v1', kind: Secret.kind, metadata: secret, data: { value: btoa(kubeconfig) } };
  await hub.apply(manifest, { manager: 'bench', signal });
  const cluster = {
    apiVersion: MemberCluster.apiVersion,
    kind: MemberCluster.kind,
    metadata: { ...metadata, labels },
    spec: { imported: {} },
  };
  await hub.create(cluster, { signal });
}

export const hasCondition = ({ status }: MemberCluster, type: string, value = 'True'): boolean =>
  status?.conditions?.some((each) => each.type === type && each.status === value) ?? false;

/** Whether a Propagation selects the member, and the hub says that the member has what it was sent. */
export const isSynced = ({ status }: MemberCluster): boolean =>
  status?.conditions?.some((each) => each.type === 'Synced' && each.status === 'True' && each.reason === 'Synced') ??
  false;
