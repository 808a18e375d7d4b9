// A FleetBundle's `spec.rollout`, with its defaults, percentages and durations worked out.
import { type FleetBundle, type MemberCluster, selects } from 'clusterbus';
import { digestOf, type RolloutRecord } from './record.js';

export type Wave = NonNullable<FleetBundle['spec']['rollout']['waves']>[number];

export const APPROVE = 'clusterbus.io/approve';

const ALL_AT_ONCE: readonly Wave[] = [{ name: 'all' }];

export const wavesOf = ({ spec }: FleetBundle): readonly Wave[] => spec.rollout.waves ?? ALL_AT_ONCE;

/** The first wave that selects the member. The last has no selector, so there always is one. */
export function waveOf(bundle: FleetBundle, { metadata }: MemberCluster): Wave {
  const wave = wavesOf(bundle).find(({ clusterSelector }) => selects(clusterSelector, metadata.labels));
  if (!wave) throw new Error('the last wave takes all other members: remove its clusterSelector');
  return wave;
}

const shareOf = (limit: number | string, size: number): number =>
  typeof limit === 'number' ? limit : Math.floor((Number.parseInt(limit, 10) * size) / 100);

/** Percentages round down, but one member at a time is always allowed. */
export const limitsOf = (wave: Wave, size: number): { maxConcurrent: number; maxFailed: number } => ({
  maxConcurrent: Math.max(1, shareOf(wave.maxConcurrent ?? '100%', size)),
  maxFailed: shareOf(wave.maxFailed ?? 0, size),
});

const DAY = 86_400_000;
const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY };
/** The CRD takes 30 digits, which no date can hold. */
const CENTURY = 36_500 * DAY;

export function millisOf(duration = '0s'): number {
  const parts = [...duration.matchAll(/(\d+)([a-z]+)/g)];
  const millis = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
  return Math.min(millis, CENTURY);
}

/** Changes with all that decides whether a rollout has failed, and what happens then. */
export function policyDigest(bundle: FleetBundle): string {
  const { timeout, onFailure } = bundle.spec.rollout;
  return digestOf([wavesOf(bundle), timeout, onFailure]);
}

/** The token has the revision's starting time in it, because a restored hub may use a number and a template again. */
export function approvalToken({ metadata }: FleetBundle, { history = [] }: RolloutRecord, wave: string): string {
  const { revision, digest, startedAt } = history.at(-1) ?? {};
  return `${wave}.${revision}.${digestOf([metadata.uid, digest, startedAt]).slice(0, 10)}`;
}

export function isApproved(bundle: FleetBundle, record: RolloutRecord, wave: Wave): boolean {
  const tokens = bundle.metadata.annotations?.[APPROVE]?.split(/[\s,]+/) ?? [];
  return !wave.approval || tokens.includes(approvalToken(bundle, record, wave.name));
}
