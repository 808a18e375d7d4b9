import { ApiError } from '../../../dist/src/platform/kube/api-error.js';
import { describeMissingRule, missingRule } from '../../../dist/src/runtime/hosting/missing-rule.js';

const RBAC = 'rbac.authorization.k8s.io';
const denied = (what) =>
  `things "a" is forbidden: User "system:serviceaccount:b:c" cannot ${what} at the cluster scope`;
const granting = (plural) => `${plural}.${RBAC} "a" is forbidden: user "b" (groups=[]) is attempting to grant RBAC`;
const ruleFor = (code, message, body, method = 'PATCH') => missingRule(new ApiError(code, '', message), method, body);

test.each([
  [403, denied('list resource "nodes" in API group ""'), undefined, ['', 'nodes', 'list']],
  [403, denied('patch resource "jobs/status" in API group "batch"'), {}, ['batch', 'jobs/status', 'patch']],
  [403, granting('roles'), {}, [RBAC, 'roles', 'escalate']],
  [403, granting('clusterroles'), {}, [RBAC, 'clusterroles', 'escalate']],
  [403, granting('rolebindings'), { roleRef: { kind: 'Role' } }, [RBAC, 'roles', 'bind']],
  [403, granting('rolebindings'), { roleRef: { kind: 'ClusterRole' } }, [RBAC, 'clusterroles', 'bind']],
  [404, `roles.${RBAC} "later" not found`, { roleRef: { kind: 'Role' } }, [RBAC, 'roles', 'bind']],
])('a refusal names the rule that is missing: %s %s', (code, message, body, [group, resource, verb]) => {
  expect(ruleFor(code, message, body)).toEqual({ apiGroups: [group], resources: [resource], verbs: [verb] });
});

test.each([
  [403, 'configmaps "a" is forbidden: unable to create new content in namespace b because it is being terminated'],
  [403, 'pods "a" is forbidden: exceeded quota: small'],
  [404, `roles.${RBAC} "a" not found`],
  [422, denied('list resource "nodes" in API group ""')],
])('a refusal with another cause names none: %s %s', (code, message) => {
  expect(ruleFor(code, message, {})).toBeUndefined();
});

test('the rule is printed as code to paste', () => {
  expect(describeMissingRule('f', { apiGroups: ['batch'], resources: ['jobs/status'], verbs: ['patch'] })).toBe(
    `f may not patch jobs.batch/status: add { apiGroups: ['batch'], resources: ['jobs/status'], verbs: ['patch'] } to "permissions" in its definition`,
  );
});
