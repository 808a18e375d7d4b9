// The steps between two records, as Kubernetes Events.
import type { FleetBundle } from 'clusterbus';
import type { Census } from './census.js';
import { counted } from './conditions.js';
import { isApproved } from './policy.js';
import { isComplete, type RolloutRecord, sameRevision } from './record.js';

export interface Step {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/** One decision may take many steps, such as passing a wave and beginning the next. Each is listed, in order. */
export function stepsBetween(
  bundle: FleetBundle,
  earlier: RolloutRecord,
  after: RolloutRecord,
  census: Census,
): Step[] {
  const newest = after.history?.at(-1);
  if (!newest) return [];
  const steps: Step[] = [];
  const add = (reason: string, text: string, type: Step['type'] = 'Normal'): void =>
    void steps.push({ type, reason, message: `Revision ${newest.revision}${text}` });
  const isNew = !sameRevision(earlier.current, after.current);
  const before: RolloutRecord = isNew ? { format: 1 } : earlier;
  if (isComplete(before)) return [];

  if (isNew)
    add('RevisionStarted', newest.undoes ? ` begins, with the template of revision ${newest.undoes}.` : ' begins.');
  if (before.failure && !after.failure) add('Continued', ' is no longer halted.');
  const passed = isComplete(after) ? census.waves.length : (after.passed?.length ?? 0);
  const from = Math.min(before.passed?.length ?? 0, passed);
  for (const [offset, { wave, members }] of census.waves.slice(from, passed + 1).entries()) {
    const [was, is] = [before, after].map((record) => (record.wave?.name === wave.name ? record.wave : undefined));
    const hasPassed = from + offset < passed;
    const prefix = `, wave ${wave.name}`;
    if (hasPassed && members.length === 0) {
      add('WaveSkipped', `${prefix} selects no member, and is skipped.`);
      continue;
    }
    if (!was && (is || hasPassed)) add('WaveStarted', `${prefix} begins, with ${counted(members.length, 'member')}.`);
    if ((is?.relapses ?? 0) > (was?.relapses ?? 0))
      add('SoakInterrupted', `${prefix} has lost its health during its soak.`, 'Warning');
    if (wave.soak && is?.soakingSince && is.soakingSince !== was?.soakingSince)
      add('SoakStarted', `${prefix} is healthy, and soaks for ${wave.soak}.`);
    if (hasPassed) add('WavePassed', `${prefix} has passed.`);
    else if (!is && !after.failure && (isNew || offset > 0) && !isApproved(bundle, after, wave))
      add(
        'AwaitingApproval',
        `${prefix} waits for "clusterbus rollout approve ${bundle.metadata.name} --revision ${newest.revision} --wave ${wave.name}".`,
      );
  }
  if (isComplete(after)) add('Complete', ' has passed all waves, and is now the stable revision.');
  if (after.failure && after.failure.rollback !== before.failure?.rollback) {
    if (after.failure.rollback)
      add('RolledBack', ` is rolled back to ${after.stable?.revision}: ${newest.message}`, 'Warning');
    else add('Halted', ` is halted: ${newest.message}`, 'Warning');
  }
  return steps;
}
