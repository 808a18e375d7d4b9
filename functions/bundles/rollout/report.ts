// A FleetBundle's status: a report of the record and the members, whose size does not depend on the fleet's.
import type { FleetBundle } from 'clusterbus';
import { byName, type Census, type Member, type WaveCensus } from './census.js';
import { soakEndOf } from './decide.js';
import type { State } from './members.js';
import { approvalToken, isApproved } from './policy.js';
import { isComplete, type RolloutRecord } from './record.js';

type Status = NonNullable<FleetBundle['status']>;
type WaveStatus = NonNullable<Status['waves']>[number];
export type Counts = Record<State | 'members', number>;
export type Report = Omit<Status, 'conditions'> & Counts & Required<Pick<Status, 'waves' | 'failures'>>;

const NAMED = 5;

function countsOf(members: readonly Member[]): Counts {
  const counts = { members: members.length, healthy: 0, progressing: 0, waiting: 0, failed: 0, offline: 0 };
  for (const { state } of members) counts[state]++;
  return counts;
}

function wavePhaseOf(
  bundle: FleetBundle,
  record: RolloutRecord,
  { wave }: WaveCensus,
  index: number,
): WaveStatus['phase'] {
  const reached = record.passed?.length ?? 0;
  if (!record.current || index > reached) return isComplete(record) ? 'Passed' : 'Pending';
  if (isComplete(record) || index < reached) return 'Passed';
  if (record.failure) return 'Failed';
  if (record.wave) return record.wave.soakingSince ? 'Soaking' : 'Progressing';
  return isApproved(bundle, record, wave) ? 'Pending' : 'AwaitingApproval';
}

function phaseOf(bundle: FleetBundle, record: RolloutRecord, census: Census, waves: WaveStatus[]): Status['phase'] {
  if (!record.current) return undefined;
  if (record.failure) return record.failure.rollback ? 'RolledBack' : 'Halted';
  // With no members there is nothing to wait for. The revision is not stable, so the first to come go through the waves.
  if (isComplete(record) || census.members.length === 0) return 'Complete';
  if (bundle.spec.rollout.paused) return 'Paused';
  return waves.some(({ phase }) => phase === 'AwaitingApproval') ? 'AwaitingApproval' : 'Progressing';
}

export function reportOf(bundle: FleetBundle, record: RolloutRecord, census: Census): Report {
  const waves = census.waves.map((each, index): WaveStatus => {
    const { name, approval } = each.wave;
    const phase = wavePhaseOf(bundle, record, each, index);
    const soakEnd = soakEndOf(record, each);
    const needsToken = approval && record.current && !record.failure && ['Pending', 'AwaitingApproval'].includes(phase);
    return {
      name,
      phase,
      ...countsOf(each.members),
      ...(soakEnd !== undefined && { soakUntil: new Date(soakEnd).toISOString() }),
      ...(needsToken && { approval: approvalToken(bundle, record, name) }),
    };
  });
  const failed = census.members.filter(({ state }) => state === 'failed').sort(byName);
  return {
    observedGeneration: bundle.metadata.generation,
    revision: record.current?.revision,
    stableRevision: record.stable?.revision,
    stableDigest: record.stable?.digest,
    phase: phaseOf(bundle, record, census, waves),
    ...countsOf(census.members),
    waves,
    failures: failed.slice(0, NAMED).map(({ name, message = '' }) => ({ cluster: name, message })),
    history: record.history,
  };
}
