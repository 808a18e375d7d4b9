import { MemberCluster } from '../../api/member-cluster.js';
import { RELEASE_SENT } from '../../delivery/sender/pruning-state.js';
import type { Connections } from '../../inspect/connections.js';
import type { HeldMember } from '../../inspect/holds.js';
import { objectsOn, readSentHolds } from '../../inspect/sent-holds.js';
import { whySkipped } from '../../inspect/status/wait.js';
import { runRequestSubject } from '../../model/record.js';
import { runRequestHeaders } from '../../model/run-request.js';
import { fromNameTokens, toNameTokens } from '../../model/subjects.js';
import { inParallel } from '../../platform/async/parallel.js';
import { sleep } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import { guardedPatch } from '../../platform/kube/guarded-patch.js';
import type { Kube } from '../../platform/kube/kube.js';
import { HAS_CHANGED_SINCE, NOT_CONFIRMED, NOT_DUE, PATIENCE, type ReleaseResult } from './release-tokens.js';

/**
 * Releases the holds of `ctx.send`. A function may lack the right to change a MemberCluster, and may not be watching
 * it. So this asks for its run, and takes the token off again.
 */
export async function releaseSent({ hub, bus }: Connections, members: readonly HeldMember[]): Promise<ReleaseResult[]> {
  const results = new Map<HeldMember, Omit<ReleaseResult, 'cluster'>>();
  const open = (): HeldMember[] => members.filter((member) => !results.has(member));
  const clusters = [...new Set(members.map(({ cluster }) => cluster))];
  const holdsOn = (cluster: MemberCluster): HeldMember[] => members.filter((member) => member.cluster === cluster);

  await inParallel(clusters, async (cluster) => {
    try {
      await editTokens(hub, cluster, (tokens) => [...tokens, ...holdsOn(cluster).map(({ token }) => token)]);
    } catch (error) {
      for (const member of holdsOn(cluster)) results.set(member, { state: 'failed', message: messageOf(error) });
    }
  });
  const jobs = open().flatMap(({ sent }) => sent?.job ?? []);
  for (const subject of new Set(jobs.map(({ fn, nameTokens }) => runRequestSubject(fn, fromNameTokens(nameTokens)))))
    await bus.publish(subject, 'clusterbus release', { headers: runRequestHeaders('requested') });

  for (let deadline = Date.now() + PATIENCE; open().length > 0 && Date.now() < deadline;) {
    await sleep(Math.max(250, 5 * members.length));
    const current = new Map((await hub.list<MemberCluster>(MemberCluster)).map((each) => [each.metadata.uid, each]));
    // The holds are read first: one that has ended with its deletions must not be taken for a cancelled one.
    const holds = await readSentHolds(bus);
    const resultOf = async ({ token, sent, cluster }: HeldMember): Promise<ReturnType<typeof results.get>> => {
      const stored = current.get(cluster.metadata.uid);
      if (!stored) return { state: 'failed', message: 'its MemberCluster was deleted' };
      const ids = new Set(sent?.ids);
      if ((await objectsOn(bus, stored))?.every(({ id }) => !ids.has(id))) return { state: 'done', message: '' };
      const hold = holds.find(
        ({ job, member }) =>
          job.fn === sent?.job.fn &&
          job.nameTokens === sent.job.nameTokens &&
          member === toNameTokens(cluster.metadata),
      );
      if (hold?.token !== token) return { state: 'failed', message: hold ? HAS_CHANGED_SINCE : NOT_DUE };
      const message = whySkipped(stored);
      return message ? { state: 'waiting', message } : undefined;
    };
    await inParallel(open(), async (member) => {
      const result = await resultOf(member);
      if (!result) return;
      results.set(member, result);
      deadline = Date.now() + PATIENCE;
    });
  }

  const resultFor = (member: HeldMember): ReleaseResult => ({
    cluster: member.cluster,
    ...(results.get(member) ?? NOT_CONFIRMED),
  });
  await inParallel(clusters, async (cluster) => {
    const ended = holdsOn(cluster).flatMap((member) => (resultFor(member).state === 'waiting' ? [] : member.token));
    // A token that stays does no harm, since it releases only its own hold.
    await editTokens(hub, cluster, (tokens) => tokens.filter((token) => !ended.includes(token))).catch(() => undefined);
  });
  return members.map(resultFor);
}

async function editTokens(hub: Kube, cluster: MemberCluster, edit: (tokens: string[]) => string[]): Promise<void> {
  const plan = ({ metadata: { annotations, resourceVersion } }: MemberCluster): object => {
    const tokens = [...new Set(edit(annotations?.[RELEASE_SENT]?.split(',') ?? []))];
    return { metadata: { resourceVersion, annotations: { [RELEASE_SENT]: tokens.join() || null } } };
  };
  await guardedPatch(hub, cluster, plan, { manager: 'clusterbus' });
}
