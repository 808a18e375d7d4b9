import { MemberCluster } from '../../api/member-cluster.js';
import { RELEASE_BUNDLES } from '../../inspect/bundle-holds.js';
import type { Connections } from '../../inspect/connections.js';
import { type HeldMember, isHolding, RELEASE } from '../../inspect/holds.js';
import type { Previewer } from '../../inspect/previewer.js';
import { whySkipped } from '../../inspect/status/wait.js';
import { inParallel } from '../../platform/async/parallel.js';
import { sleep } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';

/** The wait ends once no member has finished for this long. */
export const PATIENCE = 20_000;

export const HAS_CHANGED_SINCE = 'what is held has changed since it was shown, so run this again';
export const NOT_DUE = 'the deletions are no longer due';
export const NOT_CONFIRMED = {
  state: 'waiting',
  message: 'it has not confirmed the deletions: see "clusterbus status"',
} as const;

/** What has become of a release on one member. */
export interface ReleaseResult {
  cluster: MemberCluster;
  state: 'done' | 'waiting' | 'failed';
  message: string;
}

const annotationFor = ({ bundle }: HeldMember): string => (bundle ? RELEASE_BUNDLES : RELEASE);

const tokensIn = ({ metadata }: MemberCluster, annotation: string): string[] =>
  metadata.annotations?.[annotation]?.split(',') ?? [];

/**
 * Gives each member its tokens, and waits until the members that can be reached have used or refused them. A member
 * keeps the progress of one release, so the Propagations' are finished before the bundles' begin.
 */
export async function releaseAll(
  connections: Connections,
  previewer: Previewer,
  members: readonly HeldMember[],
): Promise<ReleaseResult[]> {
  const results: ReleaseResult[] = [];
  for (const annotation of [RELEASE, RELEASE_BUNDLES]) {
    const those = members.filter((member) => annotationFor(member) === annotation);
    results.push(...(await releaseBy(annotation, connections, previewer, those)));
  }
  return results;
}

async function releaseBy(
  annotation: string,
  { hub, bus }: Connections,
  previewer: Previewer,
  members: readonly HeldMember[],
): Promise<ReleaseResult[]> {
  const results = new Map<HeldMember, Omit<ReleaseResult, 'cluster'>>();
  await inParallel([...new Set(members.map(({ cluster }) => cluster))], async (cluster) => {
    const holds = members.filter((member) => member.cluster === cluster);
    // A member that is away may not have used another bundle's token yet.
    const earlier = annotation === RELEASE_BUNDLES ? tokensIn(cluster, annotation) : [];
    const tokens = new Set([...earlier, ...holds.map(({ token }) => token)]);
    const metadata = { uid: cluster.metadata.uid, annotations: { [annotation]: [...tokens].join() } };
    await hub.patch(cluster, { metadata }, { manager: 'clusterbus' }).catch((error: unknown) => {
      for (const member of holds) results.set(member, { state: 'failed', message: messageOf(error) });
    });
  });

  const resultOf = async (
    { token, bundle }: HeldMember,
    cluster?: MemberCluster,
  ): Promise<Omit<ReleaseResult, 'cluster'> | undefined> => {
    if (!cluster) return { state: 'failed', message: 'its MemberCluster was deleted' };
    // The function takes a token off once it has used or refused it.
    if (tokensIn(cluster, annotation).includes(token)) {
      const message = whySkipped(cluster);
      return message ? { state: 'waiting', message } : undefined;
    }
    const { inventory } = await previewer.reportOf(bus, cluster);
    // The member names only its last release, and another bundle's may have followed.
    const isDeleted = bundle && inventory?.objects.every(({ id }) => !bundle.ids.includes(id));
    if (isDeleted || inventory?.released?.token === token) return { state: 'done', message: '' };
    const isHeld = bundle
      ? cluster.status?.bundles?.some(({ name, held }) => held && name === bundle.name)
      : isHolding(cluster);
    return { state: 'failed', message: isHeld ? HAS_CHANGED_SINCE : NOT_DUE };
  };
  for (let deadline = Date.now() + PATIENCE; results.size < members.length && Date.now() < deadline;) {
    await sleep(Math.max(250, 5 * members.length));
    const current = new Map((await hub.list<MemberCluster>(MemberCluster)).map((each) => [each.metadata.uid, each]));
    await inParallel(
      members.filter((member) => !results.has(member)),
      async (member) => {
        const result = await resultOf(member, current.get(member.cluster.metadata.uid));
        if (!result) return;
        results.set(member, result);
        deadline = Date.now() + PATIENCE;
      },
    );
  }
  return members.map((member) => ({ cluster: member.cluster, ...(results.get(member) ?? NOT_CONFIRMED) }));
}
