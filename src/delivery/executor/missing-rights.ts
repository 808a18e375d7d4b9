import type { ItemResult } from '../wire/task-encoding.js';
import type { Member } from '../wire/tasks.js';

const LACK =
  /"system:serviceaccount:clusterbus-system:(clusterbus-(?:agent|courier))".* (cannot \w+ resource \S+|is attempting to grant)/;

/**
 * Explains a 403 that comes from the RBAC of `clusterbus join`, which covers only the kinds that were in use at that
 * time. A task that may be of `anyKind` needs the rights for bundles.
 */
export function withFix(item: ItemResult, { namespace, name }: Member, anyKind: boolean): ItemResult {
  const [, account, lacking = ''] = (item.code === 403 && LACK.exec(item.message)) || [];
  if (!account) return item;
  const what = lacking.startsWith('cannot') ? lacking : 'cannot grant these rights';
  const command = `clusterbus join ${namespace}/${name} --rbac-only${anyKind ? ' --bundles' : ''}`;
  return { ...item, message: `the account ${account} ${what}: apply the output of "${command}" to the member` };
}
