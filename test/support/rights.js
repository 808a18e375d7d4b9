import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { functionRules } from '../../dist/src/install/manifests/rbac.js';

const RBAC = 'rbac.authorization.k8s.io';
const ACCOUNTS = '/api/v1/namespaces/default/serviceaccounts';

/** The variables for a worker that has only the rights on the hub which an install gives a built-in function. */
export async function rightsOf(stack, name, kubeconfig) {
  const { default: definition, companions = [] } = await import(`../../dist/functions/${name}/index.js`);
  return accountWith(stack, name, [definition, ...companions].flatMap(functionRules), kubeconfig);
}

/** The variables for a role that has only these rights on the hub. */
export async function accountWith({ hub, dir, env }, name, rules, kubeconfig) {
  const metadata = { name };
  await hub.post(ACCOUNTS, { metadata });
  await hub.post(`/apis/${RBAC}/v1/clusterroles`, { metadata, rules });
  await hub.post(`/apis/${RBAC}/v1/clusterrolebindings`, {
    metadata,
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', namespace: 'default', name }],
  });
  const config = parse(kubeconfig ?? (await readFile(env.KUBECONFIG, 'utf8')));
  config.users[0].user = { token: (await hub.post(`${ACCOUNTS}/${name}/token`, { spec: {} })).status.token };
  const KUBECONFIG = join(dir, `${name}.kubeconfig`);
  await writeFile(KUBECONFIG, stringify(config));
  return { KUBECONFIG };
}
