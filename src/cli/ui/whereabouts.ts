// Which members have one object, as the page lists them.
import { FleetBundle } from '../../api/fleet-bundle.js';
import { Propagation } from '../../api/propagation.js';
import { shellWord } from '../../dev/stack.js';
import type { Explanation } from '../../inspect/explain/explanation.js';
import type { ClusterSummary } from '../../inspect/status/fleet.js';
import { kindId } from '../../platform/kube/kind-name.js';
import { counted, formatName, named } from '../../platform/text/phrases.js';
import { COPY_WORDS } from '../print/whereabouts-text.js';
import { onSameHub } from '../rollout/target.js';
import type { Dated, ObjectAnswer, Story } from './answers.js';
import { type ListQuery, type Member, memberList } from './member-list.js';
import { targetOf } from './object-links.js';

const USUAL_MESSAGES: Partial<Record<keyof typeof COPY_WORDS, string>> = {
  theirs: 'it is left alone, unless its sender has adopt: true',
  healthy: 'it has the latest version, which is healthy',
  delivered: 'it has the latest version',
};

const ownTarget = (object: Explanation): string => targetOf({ ...object, metadata: object });

/** Whether anything sends it, says why it does not, or has left it on a member. */
export function isForMembers({ whereabouts }: Explanation): boolean {
  const { senders = [], notSent = [], members = [] } = whereabouts ?? {};
  return senders.length + notSent.length > 0 || members.some(({ state }) => state !== 'excluded');
}

export function viewOf(object: Explanation): Story['view'] {
  const { name, state, whereabouts } = object;
  if (whereabouts) return { kind: 'Object', name: ownTarget(object) };
  if (state === 'deleted') return undefined;
  if (kindId(object) === kindId(Propagation)) return { kind: 'Propagation', name };
  return kindId(object) === kindId(FleetBundle) ? { kind: 'FleetBundle', name } : undefined;
}

function notesOn(object: Explanation, context: string | undefined): string[] {
  const { kind, state, whereabouts } = object;
  if (!whereabouts) return [`Nothing sends a ${kind} to members, or these credentials may not read what does.`];
  const { senders, notSent, unsearched } = whereabouts;
  const searchAll = onSameHub(`clusterbus explain ${shellWord(ownTarget(object))} --all`, { context });
  return [
    state === 'deleted' && 'It has been deleted from the hub.',
    senders.length === 0 && 'Nothing sends it.',
    ...notSent.map(({ propagation, message }) => `Not by Propagation ${propagation}: ${message}.`),
    unsearched > 0 &&
      `${counted(unsearched, 'member')} not searched for a copy from earlier: "${searchAll}" searches each that has reported.`,
  ].filter((note) => typeof note === 'string');
}

export function whereaboutsAnswer(
  object: Explanation,
  clusters: ClusterSummary[],
  query: ListQuery,
  context?: string,
): Omit<ObjectAnswer, keyof Dated> {
  const { senders = [], members = [] } = object.whereabouts ?? {};
  const labels = new Map(clusters.map((cluster) => [formatName(cluster), cluster.labels]));
  const rows = members.map((member): Member => {
    const [name, [state, tone]] = [formatName(member), COPY_WORDS[member.state]];
    const message = member.message ?? USUAL_MESSAGES[member.state] ?? '';
    return {
      name,
      state,
      tone: member.state === 'unknown' ? 'unknown' : tone,
      labels: labels.get(name),
      message,
      cells: [],
    };
  });
  return {
    title: named(object.kind, object),
    timeline: object.state === 'delivered' ? undefined : ownTarget(object),
    senders,
    notes: notesOn(object, context),
    members: memberList(rows, [], query),
  };
}
