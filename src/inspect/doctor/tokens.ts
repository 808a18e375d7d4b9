import type { MemberCluster } from '../../api/member-cluster.js';
import { tokenProblem } from '../../model/member-token.js';
import { counted, formatName } from '../../platform/text/phrases.js';
import { failed, type Finding, warning } from './finding.js';

/** One finding for each reason why tokens are not renewed. A paused member counts, because its token runs out too. */
export function checkTokens(members: MemberCluster[]): Finding[] {
  const problems = members
    .flatMap((cluster) => {
      const problem = tokenProblem(cluster, Date.now());
      const expiry = cluster.status?.token?.expirationTime ?? '';
      return problem ? { ...problem, expiry, name: formatName(cluster.metadata) } : [];
    })
    .sort((a, b) => a.expiry.localeCompare(b.expiry));
  return problems
    .filter((first) => first === problems.find(({ reason }) => reason === first.reason))
    .map(({ reason, name, message }) => {
      const count = problems.filter((each) => each.reason === reason).length;
      const [cause = '', ...fix] = message.split('. ');
      const finding = ['Expired', 'Revoked'].includes(reason) ? failed : warning;
      return finding(
        `trouble with the token of ${counted(count, 'member')}, such as ${name}: ${cause}`,
        fix.join('. '),
      );
    });
}
