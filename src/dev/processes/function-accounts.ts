// Gives the worker of a user's function an account on the local hub, with the role that an install would give it.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import { labelsOf, metadataOf } from '../../install/manifests/names.js';
import { grant, type Rule } from '../../install/manifests/rbac.js';
import { sleep } from '../../platform/async/time.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Manifest } from '../../platform/kube/object.js';
import { digest } from '../../platform/text/json.js';
import { layoutOf } from '../folder/layout.js';
import { writePrivate } from '../folder/records.js';
import type { Stack } from '../stack.js';
import type { WorkerPlan } from './launch-plan.js';

const APP = 'clusterbus-dev';
/** Nothing renews the token. It ends with its account. */
const TOKEN_SECONDS = 10 * 365 * 86_400;
const BINDING_TIMEOUT = 30_000;

/**
 * Other rules make another account. During a reload the old worker then keeps its rights, and the new one never has
 * any of the old ones, not even until the API server's cache has caught up.
 */
const accountOf = ({ name, rights }: WorkerPlan): string => `${APP}-${name}-${digest(rights?.rules ?? [], 8)}`;

const objectsOf = (name: string, rules: readonly Rule[]): Manifest[] => [
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: metadataOf(name, APP) },
  ...grant(name, APP, rules, [name]),
];

export class FunctionAccounts {
  constructor(
    private readonly stack: Stack,
    private readonly hub: Kube,
    private readonly signal: AbortSignal,
  ) {}

  /** Makes the worker's account, and returns the variables with which the worker uses it. */
  async open(plan: WorkerPlan): Promise<Record<string, string>> {
    if (!plan.rights) return {};
    const { hub, signal } = this;
    const name = accountOf(plan);
    for (const manifest of objectsOf(name, plan.rights.rules)) await hub.apply(manifest, { manager: APP, signal });
    await this.#untilBound(name);
    const { status } = await hub.transport.request<{ status: { token: string } }>(
      'POST',
      `/api/v1/namespaces/${SYSTEM_NAMESPACE}/serviceaccounts/${name}/token`,
      { body: { spec: { expirationSeconds: TOKEN_SECONDS } }, signal },
    );
    const config = parse(this.stack.hub.kubeconfig) as { users: object[] };
    const users = config.users.map((entry) => ({ ...entry, user: { token: status.token } }));
    const path = this.#kubeconfigOf(name);
    await writePrivate(path, stringify({ ...config, users }, { lineWidth: 0 }));
    // With KUBECONFIG, a strict function's own clients are confined too.
    return { CLUSTERBUS_FUNCTION_KUBECONFIG: path, ...(plan.rights.strict && { KUBECONFIG: path }) };
  }

  /** Deletes the accounts of all other workers, those of earlier starts too. */
  async keepOnly(plans: readonly WorkerPlan[]): Promise<void> {
    const { hub, signal } = this;
    const scope = { namespace: SYSTEM_NAMESPACE, selector: { matchLabels: labelsOf(APP) }, signal };
    for (const { metadata } of await hub.list({ apiVersion: 'v1', kind: 'ServiceAccount' }, scope)) {
      if (plans.some((plan) => accountOf(plan) === metadata.name)) continue;
      await rm(this.#kubeconfigOf(metadata.name), { force: true });
      for (const manifest of objectsOf(metadata.name, []).toReversed()) await hub.delete(manifest, { signal });
    }
  }

  #kubeconfigOf(account: string): string {
    return join(layoutOf(this.stack.dir).hub, 'accounts', `${account}.kubeconfig`);
  }

  /** RBAC reads from a cache. A worker that started before that has the role would be told of rights it has. */
  async #untilBound(account: string): Promise<void> {
    const { hub, signal } = this;
    const spec = {
      user: `system:serviceaccount:${SYSTEM_NAMESPACE}:${account}`,
      // Every function has this right.
      resourceAttributes: { verb: 'get', resource: 'namespaces', name: 'kube-system' },
    };
    for (const deadline = Date.now() + BINDING_TIMEOUT; Date.now() < deadline; await sleep(20, signal)) {
      const { status } = await hub.transport.request<{ status: { allowed: boolean } }>(
        'POST',
        '/apis/authorization.k8s.io/v1/subjectaccessreviews',
        { body: { spec }, signal },
      );
      if (status.allowed) return;
    }
    throw new Error(`the hub did not give ${account} its role within ${BINDING_TIMEOUT / 1000} s: start again`);
  }
}
