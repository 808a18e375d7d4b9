// When a new revision begins: after an edit of the template, or a request to undo.
import type { FleetBundle } from 'clusterbus';
import { entryOf } from '../member/entries.js';
import { digestOf, type HistoryEntry, type RolloutRecord, type Situation } from './record.js';

export const UNDO = 'clusterbus.io/undo';

const HISTORY = 10;

/** What the bundle asks for: a revision with this template, or why its undo annotation cannot be followed. */
export type Request = { digest: string; undoes?: number } | { refused: string };

export function requestOf({ bundle, record, stored, templateLoads }: Situation): Request | undefined {
  const digest = digestOf(bundle.spec.template);
  if (digest !== record.specDigest && templateLoads) return { digest };

  const undo = bundle.metadata.annotations?.[UNDO];
  if (undo === undefined) return undefined;
  const [to, from] = /^\s*(\d+)\s*\/\s*(\d+)\s*$/.exec(undo)?.slice(1).map(Number) ?? [];
  const { current, stable, history = [] } = record;
  if (to === undefined) return { refused: `${UNDO} must be TO/FROM, such as 3/4 to go from revision 4 back to 3` };
  if (from !== current?.revision) {
    // The undo has been carried out, and its annotation is yet to be removed.
    if (history.at(-1)?.undoes === to && history.at(-2)?.revision === from) return undefined;
    return { refused: `it is for revision ${from}, but the newest is ${current?.revision ?? 'yet to be made'}` };
  }
  const wanted = [...history, stable].find((each) => each?.revision === to);
  if (!wanted) return { refused: `revision ${to} is not in the history` };
  if (!stored.has(wanted.digest)) return { refused: `the BundleRevision of revision ${to} has been deleted` };
  return { digest: wanted.digest, undoes: to };
}

/** Replaces fields of the newest revision's entry in the history. */
export function withNewest(record: RolloutRecord, fields: Partial<HistoryEntry>): RolloutRecord {
  const { history = [] } = record;
  return { ...record, history: history.map((entry) => (entry === history.at(-1) ? { ...entry, ...fields } : entry)) };
}

/** The record of a new revision, which supersedes the one before at once. */
export function beginRevision(
  { bundle, record, clusters, now }: Situation,
  { digest, undoes }: { digest: string; undoes?: number },
): RolloutRecord {
  const specDigest = digestOf(bundle.spec.template);
  // The template has been edited to what an undo had brought back already.
  if (undoes === undefined && digest === record.current?.digest) return { ...record, specDigest };

  // After a restore, members may have later numbers than the hub. Going past them is what lets this rollout admit them.
  const last = clusters.reduce(
    (most, cluster) => Math.max(most, entryOf(cluster, bundle)?.revision ?? 0),
    record.current?.revision ?? 0,
  );
  const current = { revision: last + 1, digest };
  const startedAt = new Date(now).toISOString();
  const ended = record.history?.at(-1)?.outcome
    ? record
    : withNewest(record, { outcome: 'Superseded', endedAt: startedAt });
  const history = [...(ended.history ?? []), { ...current, startedAt, undoes }].slice(-HISTORY);
  return { format: 1, current, stable: record.stable, specDigest, history };
}

/** What can be rebuilt of a lost record from the bundle's status. A rollout that was under way begins at its first wave. */
export function recordFromStatus(bundle: FleetBundle, policy: string): RolloutRecord {
  const { history = [], stableRevision, stableDigest } = bundle.status ?? {};
  const newest = history.at(-1);
  if (!newest) return { format: 1 };
  const { revision, digest, outcome, undoes } = newest;
  const edited = bundle.status?.observedGeneration !== bundle.metadata.generation;
  return {
    format: 1,
    current: { revision, digest },
    stable: stableRevision && stableDigest ? { revision: stableRevision, digest: stableDigest } : undefined,
    specDigest: undoes === undefined || edited ? digest : digestOf(bundle.spec.template),
    failure:
      outcome === 'Halted' || outcome === 'RolledBack' ? { rollback: outcome === 'RolledBack', policy } : undefined,
    history,
  };
}
