import { SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import type { FunctionRegistration } from '../../api/registration.js';
import { functionRules, type Rule, watchingRules } from '../../install/manifests/rbac.js';
import { COURIER, DISPATCHER, functionName, functionWorkloads, WATCHER } from '../../install/manifests/workloads.js';
import type { KindName } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import { some } from '../../platform/text/phrases.js';
import type { FunctionDefinition } from '../../sdk/function.js';
import type { Kind } from '../../sdk/kind.js';
import { failed, type Finding, ok, orElse, warning } from './finding.js';

const CONCURRENCY = 16;

/** The roles of the first release lack these, and functions work without them. */
const COUNTING_EVENTS = ['get events', 'patch events'];

interface Access {
  verb: string;
  group: string;
  resource: string;
  name?: string;
}

/**
 * Asks the hub whether each ServiceAccount of the install has the rights that `manifests` gives it. If there is no
 * install, the roles run with a kubeconfig, so this checks the caller's own rights instead.
 */
export async function checkPermissions(hub: Kube, registrations: FunctionRegistration[]): Promise<Finding[]> {
  const accounts = await hub.list(
    { apiVersion: 'v1', kind: 'ServiceAccount' },
    { namespace: SYSTEM_NAMESPACE, metadataOnly: true },
  );
  const exists = (account: string): boolean => accounts.some(({ metadata }) => metadata.name === account);
  const { needs, withoutAccount } = await neededRules(hub, registrations, exists);
  const installed = [...needs].filter(([account]) => exists(account));
  if (installed.length === 0) {
    const lacking = await deniedAccesses(hub, [...needs.values()].flat());
    const fix =
      'to run roles with this kubeconfig, grant it that; "clusterbus manifests" gives each an account of its own';
    if (lacking.length > 0) return [warning(`this kubeconfig may not ${some(lacking)}`, fix)];
    return [ok('no role has an account of its own, and this kubeconfig has all that they need')];
  }
  const findings: Finding[] = [];
  for (const [account, rules] of installed) {
    const lacking = await deniedAccesses(hub, rules, account);
    let fix = 'apply the output of "clusterbus manifests" again, as you last called it';
    // The watcher follows a function's kinds for as long as the function is registered.
    if (account === WATCHER.name && withoutAccount.length > 0)
      fix += `; if you took ${some(withoutAccount)} out of the install, finish that with "clusterbus remove FUNCTION"`;
    if (lacking.length === 0) continue;
    const problem = `the account ${account} may not ${some(lacking, 6)}`;
    if (lacking.every((access) => COUNTING_EVENTS.includes(access)))
      findings.push(warning(`${problem}, so its repeated Events are not counted`, fix));
    else findings.push(failed(problem, fix));
  }
  return orElse(findings, `all ${installed.length} accounts in ${SYSTEM_NAMESPACE} have the rights that they need`);
}

/**
 * The rules that each account needs. It covers the roles, and each function that is registered or has an account.
 * `withoutAccount` names the functions that are only registered.
 */
async function neededRules(
  hub: Kube,
  registrations: FunctionRegistration[],
  exists: (account: string) => boolean,
): Promise<{ needs: Map<string, readonly Rule[]>; withoutAccount: string[] }> {
  const builtIn = await functionWorkloads([]);
  const unknown = new Map(registrations.map((each) => [each.metadata.name, each]));
  const functions = builtIn
    .filter(
      ({ name, definitions }) => definitions.filter((each) => unknown.delete(each.name)).length > 0 || exists(name),
    )
    .map(({ name, definitions }) => ({ name, definitions }));
  for (const [name, registration] of unknown)
    functions.push({ name: functionName(name), definitions: [await definitionFrom(hub, registration)] });
  const watching = functions.flatMap(({ definitions }) => definitions.flatMap(watchingRules));
  const needs = new Map([
    [WATCHER.name, [...WATCHER.rules, ...watching]],
    [COURIER.name, COURIER.rules],
    [DISPATCHER.name, DISPATCHER.rules],
    ...functions.map(({ name, definitions }) => [name, definitions.flatMap(functionRules)] as const),
  ]);
  const withoutAccount = functions.flatMap(({ name, definitions }) =>
    exists(name) ? [] : (definitions[0]?.name ?? []),
  );
  return { needs, withoutAccount };
}

/** Rebuilds as much of a user's definition as its registration holds. */
async function definitionFrom(hub: Kube, { metadata, spec }: FunctionRegistration): Promise<FunctionDefinition> {
  const served = async ({ apiVersion, kind }: KindName): Promise<Kind> => ({
    apiVersion,
    kind,
    plural: (await hub.discovery.find({ apiVersion, kind }))?.plural,
  });
  const [owns, watches] = await Promise.all([spec.owns, spec.watches].map((kinds) => Promise.all(kinds.map(served))));
  return { name: metadata.name, on: await served(spec.on), owns, watches };
}

/** The accesses in these rules that the hub denies to the account, or to the caller if no account is given. */
async function deniedAccesses(hub: Kube, rules: readonly Rule[], account?: string): Promise<string[]> {
  const all = new Map(rules.flatMap(accessesOf).map((access) => [describe(access), access]));
  const who = account && {
    user: `system:serviceaccount:${SYSTEM_NAMESPACE}:${account}`,
    groups: ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${SYSTEM_NAMESPACE}`],
  };
  const path = `/apis/authorization.k8s.io/v1/${who ? '' : 'self'}subjectaccessreviews`;
  const waiting = all.entries();
  const lacking: string[] = [];
  const ask = async (): Promise<void> => {
    for (const [text, access] of waiting) {
      const [resource, subresource] = access.resource.split('/');
      const body = { spec: { ...who, resourceAttributes: { ...access, resource, subresource } } };
      const { status } = await hub.transport.request<{ status: { allowed: boolean } }>('POST', path, { body });
      if (!status.allowed) lacking.push(text);
    }
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, ask));
  return lacking.sort();
}

function accessesOf({ apiGroups, resources, verbs, resourceNames }: Rule): Access[] {
  return apiGroups.flatMap((group) =>
    resources.flatMap((resource) =>
      verbs.flatMap((verb) => (resourceNames ?? [undefined]).map((name) => ({ verb, group, resource, name }))),
    ),
  );
}

const describe = ({ verb, group, resource, name }: Access): string =>
  `${verb} ${group ? resource.replace(/^[^/]*/, `$&.${group}`) : resource}${name ? ` ${name}` : ''}`;
