// Gives each state that src/inspect finds its tone, and puts members and deliveries into rows.
import type { MemberState, Summary } from '../../inspect/deliveries/evidence.js';
import { causeOfHold } from '../../inspect/deliveries/fleet-holds.js';
import type { ClusterSummary } from '../../inspect/status/fleet.js';
import { formatName } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import type { DeliveryRow, State, StateCount, Tone } from './answers.js';
import { countStates, type Member } from './member-list.js';

const TONES: Record<Summary['health'] | MemberState['state'], Tone> = {
  failing: 'bad',
  failed: 'bad',
  unhealthy: 'bad',
  unknown: 'unknown',
  offline: 'unknown',
  held: 'waiting',
  pending: 'waiting',
  progressing: 'waiting',
  removing: 'waiting',
  waiting: 'plain',
  paused: 'plain',
  ready: 'good',
  synced: 'good',
  healthy: 'good',
};

const toned = (state: keyof typeof TONES): State => ({ state, tone: TONES[state] });

export const CLUSTER_COLUMNS = ['Driver', 'Version'];

export function clusterRow(cluster: ClusterSummary): Member {
  const { health, labels, held = [], driver = '', version = '' } = cluster;
  // The notice above each view says how to release a hold.
  const message = held.some((hold) => hold.message === cluster.message)
    ? causeOfHold(cluster.message)
    : cluster.message;
  return { name: formatName(cluster), ...toned(health), labels, message, cells: [driver, version] };
}

export function memberRow({ cluster: { metadata }, state, message }: MemberState, cells: string[] = []): Member {
  return { name: formatName(metadata), ...toned(state), labels: metadata.labels, message, cells };
}

export const countMembers = (members: MemberState[]): StateCount[] =>
  countStates(members.map(({ state }) => toned(state)));

export function deliveryRow(name: string, { health, message }: Summary, members: MemberState[]): DeliveryRow {
  return { name, ...toned(health), message: clip(message, 1000), members: countMembers(members) };
}
