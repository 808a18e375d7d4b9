import { BundleRevision } from '../../api/bundle-revision.js';
import { BundleRollout } from '../../api/bundle-rollout.js';
import { Namespace, Secret } from '../../api/core.js';
import { FleetBundle } from '../../api/fleet-bundle.js';
import { MemberCluster, SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { FreshReads } from '../../platform/async/fresh-reads.js';
import { concurrencyLimit } from '../../platform/async/parallel.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { KubeObject, NamespacedName } from '../../platform/kube/object.js';
import { formatName } from '../../platform/text/phrases.js';
import type { Kind } from '../../sdk/kind.js';
import {
  digestsFor,
  isDeliverable,
  mayBePropagated,
  namesSecrets,
  propagationSelects,
  type SecretsTemplate,
  selectsMember,
  templateGives,
} from './entitlement.js';
import { DELIVERABLE_LABEL, type SecretAnswer, type SecretRequest } from './source.js';

const ACCOUNT_TOKEN = 'kubernetes.io/service-account-token';
/** Each request in flight needs its own connection to the hub. */
const READS_AT_ONCE = 16;

/** `resourceVersion` is that of the hub's Secret, if the member is meant to have it and it exists. */
export type Finding = SecretAnswer & { resourceVersion?: string };

type Revision = Pick<BundleRevision['spec'], 'bundle' | 'digest'> & SecretsTemplate;

/**
 * The one place where a Secret leaves the hub. It asks the hub itself for each decision, and no watch, so a revoked
 * right ends at once. Requests that come together share their reads, so a rotation costs a large fleet few of them.
 */
export class HubSecrets {
  readonly #reads = new FreshReads();
  readonly #limit = concurrencyLimit(READS_AT_ONCE);
  /** By UID. A revision never changes and may be large, so each is read once. */
  #revisions = new Map<string, Revision>();

  constructor(
    private readonly hub: Kube,
    private readonly signal: AbortSignal,
  ) {}

  /** `cluster` is from a watch. Rejects if the hub cannot be read. */
  async find(cluster: MemberCluster, request: SecretRequest): Promise<Finding> {
    const found = await this.#findFor(cluster, request);
    if (found) return found;
    // A task can arrive before the watch shows the label that caused it.
    const stored = await this.#get(MemberCluster, cluster.metadata);
    const { uid, resourceVersion } = cluster.metadata;
    const isNewer = stored?.metadata.uid === uid && stored.metadata.resourceVersion !== resourceVersion;
    return (isNewer ? await this.#findFor(stored, request) : undefined) ?? notMeant(request);
  }

  /** `undefined` if the member is not meant to have it. */
  async #findFor(cluster: MemberCluster, request: SecretRequest): Promise<Finding | undefined> {
    const { from } = request;
    if (from.namespace === SYSTEM_NAMESPACE)
      return (await this.#bundleGives(cluster, request)) ? findingOf(from, await this.#get(Secret, from)) : undefined;
    if (!mayBePropagated(request)) return undefined;
    const all = await this.#list(Propagation);
    const propagations = all.filter((each) => namesSecrets(each) && selectsMember(each, cluster));
    if (propagations.length === 0) return undefined;
    const [namespace, secret] = await Promise.all([
      this.#get(Namespace, { name: from.namespace }),
      this.#get(Secret, from),
    ]);
    if (!namespace || !secret || !isDeliverable(secret)) return undefined;
    const isSelected = propagations.some((each) => propagationSelects(each, namespace, secret));
    return isSelected ? findingOf(from, secret) : undefined;
  }

  async #bundleGives(cluster: MemberCluster, request: SecretRequest): Promise<boolean> {
    const [bundles, rollouts, revisions] = await Promise.all([
      this.#list(FleetBundle),
      this.#list(BundleRollout),
      this.#reads.get('revisions', () => this.#readRevisions()),
    ]);
    const giving = revisions.filter((revision) => templateGives(revision, cluster, request));
    return giving.some(({ bundle: name, digest }) => {
      const bundle = bundles.find(({ metadata }) => metadata.name === name);
      const rollout = rollouts.find(({ metadata }) => metadata.name === name);
      return bundle && selectsMember(bundle, cluster) && digestsFor(bundle, rollout, cluster).includes(digest);
    });
  }

  async #readRevisions(): Promise<Revision[]> {
    const { hub, signal } = this;
    const revisions = new Map<string, Revision>();
    for (const { metadata } of await this.#limit(() => hub.list(BundleRevision, { signal, metadataOnly: true }))) {
      const revision = this.#revisions.get(metadata.uid) ?? revisionOf(await this.#get(BundleRevision, metadata));
      if (revision) revisions.set(metadata.uid, revision);
    }
    this.#revisions = revisions;
    return [...revisions.values()];
  }

  #get<T extends KubeObject>(
    { apiVersion, kind }: Kind<T>,
    { namespace, name }: NamespacedName,
  ): Promise<T | undefined> {
    const { hub, signal } = this;
    const read = (): Promise<T | undefined> => hub.get({ apiVersion, kind, metadata: { namespace, name } }, { signal });
    return this.#reads.get(`${kind} ${namespace ?? ''}/${name}`, () => this.#limit(read));
  }

  #list<T extends KubeObject>(kind: Kind<T>): Promise<T[]> {
    const { hub, signal } = this;
    return this.#reads.get(kind.kind, () => this.#limit(() => hub.list<T>(kind, { signal })));
  }
}

function revisionOf(revision: BundleRevision | undefined): Revision | undefined {
  if (!revision) return undefined;
  const { bundle, digest, template } = revision.spec;
  return { bundle, digest, secrets: template.secrets, rules: template.rules.filter(({ omit }) => omit !== undefined) };
}

/** It is the same whether or not the Secret exists, so that a member learns nothing about others' Secrets. */
function notMeant({ from, to }: SecretRequest): Finding {
  const message = `no bundle and no Propagation gives this member the hub's Secret ${formatName(from)} as ${formatName(to)}`;
  return { refusal: { code: 403, reason: 'SecretNotMeant', message } };
}

/** For a Secret that the member is meant to have. */
function findingOf(from: NamespacedName, secret: Secret | undefined): Finding {
  const named = `Secret ${formatName(from)}`;
  const label = `the label ${DELIVERABLE_LABEL}=true`;
  if (!secret) {
    const message = `the hub has no ${named}: create it, with ${label}`;
    return { version: 'missing', refusal: { code: 404, reason: 'SecretMissing', message } };
  }
  const { metadata, type = 'Opaque', data = {} } = secret;
  const seen = { version: `${metadata.uid}/${metadata.resourceVersion}`, resourceVersion: metadata.resourceVersion };
  const refused = (message: string): Finding => ({
    ...seen,
    refusal: { code: 403, reason: 'SecretNotDeliverable', message },
  });
  if (!isDeliverable(secret)) return refused(`the hub's ${named} may not leave the hub: give it ${label}`);
  if (type === ACCOUNT_TOKEN)
    return refused(`the hub's ${named} is a ServiceAccount's token, which never leaves the hub`);
  return { ...seen, content: { type, data } };
}
