// The members that a bundle selects, sorted into its waves. Both the decision and the status begin with this.
import type { FleetBundle, MemberCluster } from 'clusterbus';
import { type Entry, entryOf } from '../member/entries.js';
import { type Admission, admissionsOf, idOf } from './admissions.js';
import { hasJoined, type Standing, standingOf } from './members.js';
import { limitsOf, type Wave, waveOf, wavesOf } from './policy.js';
import type { RolloutRecord } from './record.js';
import { selectsMember } from './target.js';

export interface Member extends Standing {
  cluster: MemberCluster;
  /** NAMESPACE/NAME */
  name: string;
  id: string;
  entry?: Entry;
  admission?: Admission;
  /** It came during this rollout, and is not admitted. */
  joiner: boolean;
}

export interface WaveCensus {
  wave: Wave;
  members: Member[];
  maxConcurrent: number;
  maxFailed: number;
}

export interface Census {
  waves: WaveCensus[];
  members: Member[];
  /** Admitted members that the list lacks, so soon after their admission that the list may be at fault. */
  unlisted: { id: string; admission: Admission; until: number }[];
}

/** An admitted member that a list lacks for this many milliseconds has been deleted. */
export const LONGEST_LAG = 30_000;

const LONGEST_MESSAGE = 400;

/** The buffer mends a character that the cut has split, which the hub would store as another. */
const shortened = (text: string): string => Buffer.from(text.slice(0, LONGEST_MESSAGE)).toString();

export const isLive = ({ metadata }: MemberCluster): boolean => !metadata.deletionTimestamp;

export function censusOf(
  situation: { bundle: FleetBundle; record: RolloutRecord; now: number },
  clusters: readonly MemberCluster[],
): Census {
  const { bundle, record, now } = situation;
  // A rollback returns all members at once, whenever they were admitted.
  const admissions = admissionsOf(record.failure?.rollback ? { format: 1 } : record);
  const byWave = new Map(wavesOf(bundle).map(({ name }) => [name, [] as Member[]]));
  const reached = [...byWave.keys()].slice(0, (record.passed?.length ?? 0) + 1);
  const missing = new Map(admissions);
  // A tool that restores a hub object by object makes all members anew. As joiners, they would be under no limit.
  const isRestored =
    Date.parse(bundle.metadata.creationTimestamp ?? '') > Date.parse(record.history?.at(-1)?.startedAt ?? '');

  for (const cluster of clusters) {
    const id = idOf(cluster);
    missing.delete(id);
    if (!isLive(cluster) || !selectsMember(bundle, cluster)) continue;
    const admission = admissions.get(id);
    const entry = entryOf(cluster, bundle);
    // A member stays in the wave that admitted it, so a new label frees no place and hides no failure.
    const wave = admission && reached.includes(admission.wave) ? admission.wave : waveOf(bundle, cluster).name;
    const name = `${cluster.metadata.namespace ?? ''}/${cluster.metadata.name}`;
    const joiner = !admission && !isRestored && hasJoined(record, cluster, entry);
    const standing = standingOf(situation, cluster, admission);
    const message = standing.message && shortened(standing.message);
    byWave.get(wave)?.push({ cluster, name, id, entry, admission, joiner, ...standing, message });
  }

  const waves = wavesOf(bundle).map((wave) => {
    const members = (byWave.get(wave.name) ?? []).sort(byName);
    return { wave, members, ...limitsOf(wave, members.length) };
  });
  const unlisted = [...missing]
    .map(([id, admission]) => ({ id, admission, until: admission.at + LONGEST_LAG }))
    .filter(({ admission, until }) => !admission.proven && now < until);
  return { waves, members: waves.flatMap(({ members }) => members), unlisted };
}

export const byName = (a: Member, b: Member): number => (a.name < b.name ? -1 : 1);
