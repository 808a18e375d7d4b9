import type { Settings } from '../../platform/process/settings.js';

const PROBES_A_SECOND = 10;

/**
 * A probe asks whether the member still has the inventory as it was stored, and the bus its report. A watch would tell
 * sooner, but would take a third of the memory that a member costs. This is the time between two probes of one member,
 * in a process that serves so many `members`.
 */
export const probeIntervalFor = ({ lease }: Pick<Settings, 'lease'>, members: number): number =>
  Math.max(lease / 2, (1000 * members) / PROBES_A_SECOND);
