// Reads a FleetBundle's status as the commands must: a status counts only if it answers what was last asked for.
import { APPROVE_ANNOTATION, type FleetBundle, UNDO_ANNOTATION } from '../api/fleet-bundle.js';
import type { Condition } from '../platform/kube/object.js';

export type BundleStatus = NonNullable<FleetBundle['status']>;
export type WaveStatus = NonNullable<BundleStatus['waves']>[number];

export interface RolloutProgress {
  state: 'waiting' | 'succeeded' | 'failed';
  /**
   * `Undecided`: the function has yet to act on an edit, an undo or an approval. `Stalled`: it has failed in another way
   * than a rollout does, for example with a template that cannot be read.
   */
  reason: NonNullable<BundleStatus['phase']> | 'Undecided' | 'Soaking' | 'Stalled' | 'Deleting';
  message: string;
  /** The command that lets it go on, if it needs a person. */
  command?: string;
  /** Unset while the status is for an earlier generation, or from before an undo. */
  status?: BundleStatus;
}

export const bundleCondition = ({ status }: FleetBundle, type: string): Condition | undefined =>
  status?.conditions?.find((condition) => condition.type === type);

/** The tokens in the bundle's approval annotation. */
export const approvalsOf = ({ metadata }: FleetBundle): string[] =>
  (metadata.annotations?.[APPROVE_ANNOTATION] ?? '').split(/[\s,]+/).filter(Boolean);

export const isApproved = (bundle: FleetBundle, { approval }: WaveStatus): boolean =>
  approval !== undefined && approvalsOf(bundle).includes(approval);

/** What the status does not answer yet. An undo changes no generation, so it shows only in its annotation. */
export function unanswered({ metadata, status }: FleetBundle): string | undefined {
  if (status?.observedGeneration !== metadata.generation) return `generation ${metadata.generation}`;
  const [, to, from] = /^\s*(\d+)\s*\/\s*(\d+)\s*$/.exec(metadata.annotations?.[UNDO_ANNOTATION] ?? '') ?? [];
  return Number(from) === status?.revision ? `the undo to revision ${to}` : undefined;
}

/** Whether members are still on their way back to the stable revision. One that counts as waiting has no timeout. */
export const isRollingBack = ({ reason, status }: { reason: string; status?: BundleStatus }): boolean =>
  reason === 'RolledBack' && (status?.waves ?? []).some(({ progressing }) => progressing > 0);

export function rolloutProgress(bundle: FleetBundle): RolloutProgress {
  const { metadata, status = {} } = bundle;
  const ready = bundleCondition(bundle, 'Ready');
  if (metadata.deletionTimestamp) return { state: 'failed', reason: 'Deleting', message: 'It is being deleted.' };
  const request = unanswered(bundle);
  if (request) return { state: 'waiting', reason: 'Undecided', message: `Waiting for a decision on ${request}.` };

  const { phase, revision, waves = [] } = status;
  const message = ready?.message ?? 'Ready is not reported yet.';
  if (phase === 'Complete' && ready?.status === 'True') return { state: 'succeeded', reason: phase, message, status };
  const stalled = bundleCondition(bundle, 'Stalled');
  if (stalled?.status === 'True' && stalled.reason !== phase)
    return { state: 'failed', reason: 'Stalled', message: stalled.message, status };
  if (phase === 'Halted' || phase === 'RolledBack') return { state: 'failed', reason: phase, message, status };

  const waiting = (reason: RolloutProgress['reason'], message: string, command?: string): RolloutProgress => ({
    state: 'waiting',
    reason,
    message,
    command,
    status,
  });
  if (phase === 'Paused' || ready?.reason === 'Paused')
    return waiting('Paused', `Revision ${revision} is paused.`, `clusterbus rollout resume ${metadata.name}`);
  const gate = waves.find((wave) => wave.phase === 'AwaitingApproval');
  if (gate && isApproved(bundle, gate))
    return waiting('Undecided', `Wave ${gate.name} of revision ${revision} is approved, and has yet to begin.`);
  if (gate) {
    const command = `clusterbus rollout approve ${metadata.name} --revision ${revision} --wave ${gate.name}`;
    return waiting('AwaitingApproval', `Wave ${gate.name} of revision ${revision} waits for approval.`, command);
  }
  const soaking = waves.find((wave) => wave.phase === 'Soaking' && ready?.reason !== 'EarlierWaveUnhealthy');
  if (soaking) return waiting('Soaking', `Wave ${soaking.name} is healthy, and soaks until ${soaking.soakUntil}.`);
  return waiting('Progressing', message);
}
