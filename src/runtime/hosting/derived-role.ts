import { Namespace } from '../../api/core.js';
import { MemberCluster } from '../../api/member-cluster.js';
import { ownEndpoint } from '../../platform/auth/own-kubeconfig.js';
import { ApiError } from '../../platform/kube/api-error.js';
import { groupOf, kindId, type KindName } from '../../platform/kube/kind-name.js';
import { Kube } from '../../platform/kube/kube.js';
import type { Call } from '../../platform/kube/transport.js';
import type { Logger } from '../../platform/process/log.js';
import { type FunctionDefinition, kindsOf, type Permission } from '../../sdk/function.js';
import { describeMissingRule, missingRule } from './missing-rule.js';

/**
 * Runs a user's function under the role that an install would give it, as `dev` and `clusterbus/testing` do. The API
 * server judges each request. What it refuses fails if the function is strict, and is otherwise sent again with the
 * worker's own credentials. Either way the rule to add is logged, once.
 */
export class DerivedRole {
  /** The hub, as the function's account sees it. */
  readonly hub: Kube;
  readonly #reported = new Set<string>();
  /** The kinds that an install's watcher may watch for this function. */
  readonly #watchable: Set<string>;

  constructor(
    private readonly definition: FunctionDefinition,
    kubeconfig: string,
    private readonly worker: { hub: Kube; log: Logger },
  ) {
    this.#watchable = new Set([Namespace, MemberCluster, ...kindsOf(definition)].map(kindId));
    this.hub = new Kube(ownEndpoint({ kubeconfig }), { silence: worker.hub.transport.silence });
    this.hub.transport.onRefusal = (refusal, method, path, options) => {
      const rule = missingRule(refusal, method, options.body);
      if (!rule) throw refusal;
      this.#lacks(rule, refusal);
      return worker.hub.transport.open(method, path, options);
    };
  }

  /** For `ctx.watch`. An install's watcher may watch a kind only if the function has the permission to. */
  async checkWatch(kind: KindName, call: Call): Promise<void> {
    if (this.#watchable.has(kindId(kind))) return;
    const served = await this.hub.discovery.find(kind, call);
    if (!served) return;
    const [group, resource] = [groupOf(served.apiVersion), served.plural];
    const { status } = await this.hub.transport.request<{ status: { allowed: boolean } }>(
      'POST',
      '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
      { ...call, body: { spec: { resourceAttributes: { verb: 'watch', group, resource } } } },
    );
    if (!status.allowed) this.#lacks({ apiGroups: [group], resources: [resource], verbs: ['watch'] });
    this.#watchable.add(kindId(kind));
  }

  /** Throws if the function is strict. It is logged then too, because the function may catch the error. */
  #lacks(rule: Permission, refusal?: ApiError): void {
    const { name, strict } = this.definition;
    const message = describeMissingRule(name, rule);
    if (!this.#reported.has(message)) {
      this.#reported.add(message);
      const consequence = strict ? '' : '. The call goes on here, but will fail in an install';
      // `clusterbus/testing` prints the entries with this field.
      this.worker.log.warn({ missingRule: true }, message + consequence);
    }
    if (strict) throw new ApiError(refusal?.code ?? 403, refusal?.reason ?? 'Forbidden', `forbidden: ${message}`);
  }
}
