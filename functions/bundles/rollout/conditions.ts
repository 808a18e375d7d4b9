// A FleetBundle's conditions. As kstatus, Flux and Argo CD expect, exactly one of Ready, Reconciling and Stalled is True.
import type { Condition, FleetBundle, MemberCluster } from 'clusterbus';
import { entryOf } from '../member/entries.js';
import type { Census, Member } from './census.js';
import { awaitsRollback } from './members.js';
import { isComplete, type RolloutRecord } from './record.js';
import type { Report } from './report.js';
import { hasEvidence, isShaken } from './waves.js';

export type ConditionReport = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;

export interface Verdict {
  type: 'Ready' | 'Reconciling' | 'Stalled';
  reason: string;
  message: string;
}

interface Facts {
  bundle: FleetBundle;
  record: RolloutRecord;
  census: Census;
  report: Report;
}

export const counted = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

const quote = (member: Member | undefined): string => (member?.message ? ` ${member.name}: ${member.message}` : '');

const countsText = ({ healthy, members, progressing, waiting, failed, offline }: Report): string =>
  `${healthy} of ${counted(members, 'member')} healthy, ${progressing} progressing, ${waiting} waiting, ${failed} failed, ${offline} offline.`;

export function verdictOf(facts: Facts): Verdict {
  const { bundle, record, census, report } = facts;
  const { revision, stableRevision } = report;
  const again = `"clusterbus rollout undo ${bundle.metadata.name} --to ${revision}"`;
  const cause = record.history?.at(-1)?.message;
  const ahead = census.members.filter((member) => member.ahead);
  if (ahead[0]) {
    const message = `A revision that the hub does not know is on ${counted(ahead.length, 'member')}, such as ${ahead[0].name}. The hub may have been restored, so they are left as they are. Apply a new template, or roll revision ${revision} out to them with ${again}.`;
    return { type: 'Stalled', reason: 'UnknownRevision', message };
  }
  if (record.failure?.rollback) {
    const stranded = census.members.filter(({ state, entry }) => state === 'offline' && awaitsRollback(record, entry));
    const left = stranded[0]
      ? ` The rollback has not reached ${counted(stranded.length, 'offline member')}, such as ${stranded[0].name}.`
      : '';
    const message = `Revision ${revision} is rolled back to ${stableRevision}: ${countsText(report)}${left} Cause: ${cause}`;
    return { type: 'Stalled', reason: 'RolledBack', message };
  }
  if (record.failure) {
    const message = `Revision ${revision} is halted. Apply a new template, or try again with ${again}. Cause: ${cause}`;
    return { type: 'Stalled', reason: 'Halted', message };
  }
  if (report.members === 0) {
    const message = 'Nothing is sent, because clusterNamespaces and clusterSelector select no member.';
    return { type: 'Ready', reason: 'NoMembers', message };
  }
  return isComplete(record) ? afterRollout(facts) : duringRollout(facts);
}

/** The member that says most about what a bundle waits for. */
function exampleOf({ members }: Census): { reason: string; text: string } {
  const conflict = members.find(({ entry, state }) => entry?.phase === 'Conflict' && state !== 'offline');
  if (conflict) return { reason: 'Conflict', text: quote(conflict) };
  const first = (state: string): Member | undefined => members.find((each) => each.state === state && each.message);
  return { reason: 'Progressing', text: quote(first('failed') ?? first('progressing') ?? first('waiting')) };
}

function afterRollout({ bundle, census, report }: Facts): Verdict {
  const { reason, text } = exampleOf(census);
  const message = `Revision ${report.revision}: ${countsText(report)}${text}`;
  const tooMany = census.waves.some(({ maxFailed }, index) => (report.waves[index]?.failed ?? 0) > maxFailed);
  if (tooMany) return { type: 'Stalled', reason: reason === 'Conflict' ? reason : 'Unhealthy', message };
  if (report.waiting > 0 && bundle.spec.rollout.paused) return { type: 'Reconciling', reason: 'Paused', message };
  if (report.progressing + report.waiting > 0) return { type: 'Reconciling', reason, message };
  if (report.healthy > 0)
    return { type: 'Ready', reason: report.failed > 0 ? 'FailuresTolerated' : 'Complete', message };
  return report.failed > 0
    ? { type: 'Stalled', reason: 'Unhealthy', message }
    : { type: 'Reconciling', reason: 'Offline', message };
}

function duringRollout({ bundle, record, census, report }: Facts): Verdict {
  const index = record.passed?.length ?? 0;
  const [wave, status] = [census.waves[index], report.waves[index]];
  const waits = (reason: string, why: string): Verdict => ({
    type: 'Reconciling',
    reason,
    message: `Revision ${report.revision}, wave ${status?.name}: ${why}`,
  });
  const { name } = bundle.metadata;
  if (report.phase === 'Paused') return waits('Paused', `paused. To go on, run "clusterbus rollout resume ${name}".`);
  if (report.phase === 'AwaitingApproval')
    return waits(
      'AwaitingApproval',
      `it waits for "clusterbus rollout approve ${name} --revision ${report.revision} --wave ${status?.name}".`,
    );
  const { reason, text } = exampleOf(census);
  const shaken = census.waves.slice(0, index).find(isShaken);
  if (shaken) return waits('EarlierWaveUnhealthy', `it waits until wave ${shaken.wave.name} is healthy again.${text}`);
  if (status?.soakUntil) return waits('Soaking', `it soaks until ${status.soakUntil}.`);
  if (wave?.members.every(({ state }) => state === 'offline') && !hasEvidence(census, wave)) {
    return wave.members.length === 0
      ? waits(
          'EmptyWave',
          'it selects no member, and the revision is healthy nowhere yet. Label a member for it, or remove the wave.',
        )
      : waits('Offline', 'it needs one healthy member, and all of its members are paused or not Ready.');
  }
  return waits(reason, `${countsText(report)}${text}`);
}

export const conditionsOf = ({ type: holds, reason, message }: Verdict): ConditionReport[] =>
  ['Ready', 'Reconciling', 'Stalled'].map((type) => ({
    type,
    status: type === holds ? 'True' : 'False',
    reason,
    message: type === holds || type === 'Ready' ? message : '',
  }));

/** It looks at all MemberClusters, because deletions are also held on those that the bundle no longer selects. */
export function heldOf(
  bundle: FleetBundle,
  clusters: readonly MemberCluster[],
): { held: number; condition: ConditionReport } {
  const type = 'DeletionsHeld';
  const holding = clusters.filter((cluster) => entryOf(cluster, bundle)?.held);
  const [first] = holding;
  if (!first)
    return { held: 0, condition: { type, status: 'False', reason: 'NothingHeld', message: 'No deletion is held.' } };
  const { namespace, name } = first.metadata;
  const { heldReason = 'Held', heldMessage = '' } = entryOf(first, bundle) ?? {};
  const message = `On ${counted(holding.length, 'member')}, such as ${namespace}/${name}. ${heldMessage}`;
  return { held: holding.length, condition: { type, status: 'True', reason: heldReason, message } };
}
