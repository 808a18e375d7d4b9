import { MemberCluster } from '../../api/member-cluster.js';
import type { Connections } from '../../inspect/connections.js';
import { type HeldMember, isHolding, RELEASE } from '../../inspect/holds.js';
import type { Previewer } from '../../inspect/previewer.js';
import { whySkipped } from '../../inspect/status/wait.js';
import { inParallel } from '../../platform/async/parallel.js';
import { sleep } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';

/** The wait ends once no member has finished for this long. */
const PATIENCE = 20_000;

/** What has become of a release on one member. */
export interface ReleaseResult {
  cluster: MemberCluster;
  state: 'done' | 'waiting' | 'failed';
  message: string;
}

/** Gives each member its token, and waits until the members that can be reached have used or refused it. */
export async function releaseAll(
  { hub, bus }: Connections,
  previewer: Previewer,
  members: readonly HeldMember[],
): Promise<ReleaseResult[]> {
  const results = new Map<HeldMember, Omit<ReleaseResult, 'cluster'>>();
  await inParallel(members, async (member) => {
    const metadata = { uid: member.cluster.metadata.uid, annotations: { [RELEASE]: member.token } };
    await hub.patch(member.cluster, { metadata }, { manager: 'clusterbus' }).catch((error: unknown) => {
      results.set(member, { state: 'failed', message: messageOf(error) });
    });
  });

  const resultOf = async (
    token: string,
    cluster?: MemberCluster,
  ): Promise<Omit<ReleaseResult, 'cluster'> | undefined> => {
    if (!cluster) return { state: 'failed', message: 'its MemberCluster was deleted' };
    // The function takes the annotation off once it has used or refused the token.
    if (cluster.metadata.annotations?.[RELEASE] === token) {
      const message = whySkipped(cluster);
      return message ? { state: 'waiting', message } : undefined;
    }
    const { inventory } = await previewer.reportOf(bus, cluster);
    if (inventory?.released?.token === token) return { state: 'done', message: '' };
    const message = isHolding(cluster)
      ? 'what is held has changed since it was shown, so run this again'
      : 'the deletions are no longer due';
    return { state: 'failed', message };
  };
  for (let deadline = Date.now() + PATIENCE; results.size < members.length && Date.now() < deadline;) {
    await sleep(Math.max(250, 5 * members.length));
    const current = new Map((await hub.list<MemberCluster>(MemberCluster)).map((each) => [each.metadata.uid, each]));
    await inParallel(
      members.filter((member) => !results.has(member)),
      async (member) => {
        const result = await resultOf(member.token, current.get(member.cluster.metadata.uid));
        if (!result) return;
        results.set(member, result);
        deadline = Date.now() + PATIENCE;
      },
    );
  }
  const late = { state: 'waiting', message: 'it has not confirmed the deletions: see "clusterbus status"' } as const;
  return members.map((member) => ({ cluster: member.cluster, ...(results.get(member) ?? late) }));
}
