// Reads from an API server's refusal which RBAC rule would have allowed the request.
import type { ApiError } from '../../platform/kube/api-error.js';
import type { Permission } from '../../sdk/function.js';

const RBAC = 'rbac.authorization.k8s.io';
const DENIED = /User "[^"]*" cannot (\S+) resource "([^"]+)" in API group "([^"]*)"/;
/** Kubernetes lets nobody hand out rights that they lack, unless they may `escalate` or `bind`. */
const ESCALATION = /^((?:cluster)?role)(binding)?s\.rbac\.authorization\.k8s\.io .* is attempting to grant RBAC/s;
const AGGREGATION = 'must have cluster-admin privileges to use the aggregationRule';
/** Without `bind`, a binding's role is read to compare its rules, so it must exist. */
const NO_SUCH_ROLE = /\.rbac\.authorization\.k8s\.io "[^"]*" not found$/;

const rule = (group: string, resource: string, verb: string): Permission => ({
  apiGroups: [group],
  resources: [resource],
  verbs: [verb],
});

/** `body` is what the request sent. Returns `undefined` if the refusal has another cause than RBAC. */
export function missingRule({ code, message }: ApiError, method: string, body: unknown): Permission | undefined {
  const { roleRef } = (body ?? {}) as { roleRef?: { kind?: string } };
  const bind = (): Permission =>
    roleRef
      ? rule(RBAC, roleRef.kind === 'Role' ? 'roles' : 'clusterroles', 'bind')
      : { apiGroups: [RBAC], resources: ['clusterroles', 'roles'], verbs: ['bind'] };
  if (code === 404) return method !== 'GET' && roleRef && NO_SUCH_ROLE.test(message) ? bind() : undefined;
  if (code !== 403) return undefined;

  const [, verb, resource, group = ''] = DENIED.exec(message) ?? [];
  if (verb && resource) return rule(group, resource, verb);
  const [, role, binding] = ESCALATION.exec(message) ?? [];
  if (role) return binding ? bind() : rule(RBAC, `${role}s`, 'escalate');
  return message.includes(AGGREGATION) ? rule(RBAC, 'clusterroles', 'escalate') : undefined;
}

/** Such as: `restart may not patch deployments.apps: add { apiGroups: … } to "permissions" in its definition`. */
export function describeMissingRule(name: string, { apiGroups, resources, verbs }: Permission): string {
  const list = (words: string[]): string => `[${words.map((word) => `'${word}'`).join(', ')}]`;
  const targets = resources.map((resource) => resource.replace(/^[^/]+/, apiGroups[0] ? `$&.${apiGroups[0]}` : '$&'));
  const code = `{ apiGroups: ${list(apiGroups)}, resources: ${list(resources)}, verbs: ${list(verbs)} }`;
  return `${name} may not ${verbs.join(' and ')} ${targets.join(' or ')}: add ${code} to "permissions" in its definition`;
}
