import { type FleetBundle, UNDO_ANNOTATION } from '../../api/fleet-bundle.js';
import { rolloutProgress } from '../../model/rollout-progress.js';
import { printLine, say } from '../print/output.js';
import { annotate, decided, onSameHub, openTarget } from './target.js';

interface UndoFlags {
  context?: string;
  toRevision?: number;
}

/**
 * The revision whose template an undo brings back. It is `undefined` if the newest revision has that template, unless that
 * has failed: an undo to it is how to try it again.
 */
export function revisionToRestore(bundle: FleetBundle, flags: UndoFlags): number | undefined {
  const { name } = bundle.metadata;
  const { history = [], revision, stableRevision, stableDigest } = bundle.status ?? {};
  const newest = history.find((entry) => entry.revision === revision);
  // The stable revision may be older than all of the history.
  const known = [{ revision: stableRevision, digest: stableDigest, outcome: 'Complete' }, ...history].filter(
    (entry) => entry.revision !== undefined,
  );
  const list = onSameHub(`clusterbus rollout history ${name}`, flags);
  if (flags.toRevision !== undefined) {
    const wanted = known.find((entry) => entry.revision === flags.toRevision);
    if (!wanted) throw new Error(`${name} has no revision ${flags.toRevision} in its history: see "${list}"`);
    return wanted.digest === newest?.digest && rolloutProgress(bundle).state !== 'failed' ? undefined : wanted.revision;
  }
  // As in kubectl, this is the one before. But a revision that never passed all waves is not one to go back to.
  const earlier = known.findLast(({ digest, outcome }) => digest !== newest?.digest && outcome === 'Complete');
  if (earlier) return earlier.revision;
  throw new Error(`no other revision of ${name} has passed all waves: choose one with --to, from "${list}"`);
}

export async function undo(words: string[], flags: UndoFlags): Promise<void> {
  const target = await openTarget(words, flags);
  const { name } = target;
  let from: number | undefined;
  const { to, bundle } = await annotate(target, (read) => {
    from ??= read.status?.revision;
    if (from !== read.status?.revision)
      throw new Error(`nothing was undone, because ${name} got revision ${read.status?.revision} meanwhile`);
    const to = revisionToRestore(read, flags);
    return { to, annotations: to === undefined ? undefined : { [UNDO_ANNOTATION]: `${to}/${from}` } };
  });
  if (to === undefined) return printLine(`${name} has the template of revision ${flags.toRevision} already.`);

  const { spec, status } = await decided(target, bundle, `the undo of ${name} is requested, and has not begun`);
  const made = status?.history?.find(({ revision, undoes }) => revision > (from ?? 0) && undoes === to);
  if (!made) throw new Error(`the undo of ${name} was refused: "kubectl describe fleetbundle ${name}" says why`);
  printLine(
    `Revision ${made.revision} of ${name} has the template of revision ${to}, until the template is next edited.`,
  );
  if (spec.rollout.paused)
    say(`It is paused, so it waits for "${onSameHub(`clusterbus rollout resume ${name}`, flags)}".`);
  else say(`It goes through the waves. Follow it with "${onSameHub(`clusterbus rollout status ${name}`, flags)}".`);
}
