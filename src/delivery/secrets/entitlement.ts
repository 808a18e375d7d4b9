// Whether a member is meant to have a Secret. The functions that send Secrets work out the same, but a task can be
// forged and an agent can ask for anything, so the courier decides again from the hub's own objects.
import type { BundleRevision } from '../../api/bundle-revision.js';
import type { BundleRollout } from '../../api/bundle-rollout.js';
import type { FleetBundle } from '../../api/fleet-bundle.js';
import { type MemberCluster, SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import type { Propagation } from '../../api/propagation.js';
import type { KubeObject } from '../../platform/kube/object.js';
import { selects } from '../../platform/kube/selector.js';
import { isSecret } from '../executor/special-kinds.js';
import { DELIVERABLE_LABEL, type SecretRequest } from './source.js';

/** What a revision's template says about Secrets. */
export type SecretsTemplate = Pick<BundleRevision['spec']['template'], 'secrets' | 'rules'>;

export const isDeliverable = ({ metadata }: KubeObject): boolean => metadata.labels?.[DELIVERABLE_LABEL] === 'true';

/** An empty `clusterNamespaces` allows no Secret: whoever declares a member also sets its labels. */
export function selectsMember({ metadata, spec }: FleetBundle | Propagation, cluster: MemberCluster): boolean {
  return (
    !metadata.deletionTimestamp &&
    spec.clusterNamespaces.includes(cluster.metadata.namespace ?? '') &&
    selects(spec.clusterSelector, cluster.metadata.labels)
  );
}

/** The digests of the bundle's revisions that the member can have: the newest, the stable one, and its own. */
export function digestsFor(bundle: FleetBundle, rollout: BundleRollout | undefined, cluster: MemberCluster): string[] {
  const { name } = bundle.metadata;
  const own = cluster.status?.bundles?.find((each) => each.name === name);
  return [rollout?.spec.current, rollout?.spec.stable, own, own?.staysAt].flatMap((each) => each?.digest ?? []);
}

/** Whether the template gives the member this Secret at this place, and no rule omits it. */
export function templateGives(template: SecretsTemplate, cluster: MemberCluster, { from, to }: SecretRequest): boolean {
  if (from.namespace !== SYSTEM_NAMESPACE || to.namespace === SYSTEM_NAMESPACE) return false;
  const isNamed = template.secrets.some(
    (each) => each.from === from.name && each.namespace === to.namespace && each.name === to.name,
  );
  // Rules are matched before any patch, when the Secret has no labels.
  const last = template.rules.findLast(
    ({ target, omit, clusterSelector }) =>
      omit !== undefined &&
      target.kind === 'Secret' &&
      !target.group &&
      (target.namespace ?? to.namespace) === to.namespace &&
      (target.name ?? to.name) === to.name &&
      selects(target.selector, {}) &&
      selects(clusterSelector, cluster.metadata.labels),
  );
  return isNamed && !last?.omit;
}

/** A Propagation keeps a Secret's name and namespace, and sends nothing from the hub's own namespaces. */
export function mayBePropagated({ from, to }: SecretRequest): boolean {
  const { namespace, name } = from;
  const isHubsOwn = namespace === 'default' || namespace === SYSTEM_NAMESPACE || namespace.startsWith('kube-');
  return !isHubsOwn && to.namespace === namespace && to.name === name;
}

export const namesSecrets = ({ spec }: Propagation): boolean => spec.resources.some(isSecret);

export function propagationSelects({ spec }: Propagation, namespace: KubeObject, secret: KubeObject): boolean {
  return (
    selects(spec.namespaceSelector, namespace.metadata.labels) &&
    spec.resources.some((resource) => isSecret(resource) && selects(resource.selector, secret.metadata.labels))
  );
}
