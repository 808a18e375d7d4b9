import { APPROVE_ANNOTATION, type FleetBundle } from '../../api/fleet-bundle.js';
import { approvalsOf, isApproved, rolloutProgress, type WaveStatus } from '../../model/rollout-progress.js';
import { quoted } from '../../platform/text/phrases.js';
import { confirm } from '../control/confirm.js';
import { printLine, say } from '../print/output.js';
import { waveLine } from '../print/rollout-text.js';
import { annotate, onSameHub, openTarget } from './target.js';

interface ApproveFlags {
  context?: string;
  revision?: number;
  wave?: string;
  yes?: boolean;
}

/** The wave to approve, with its token. Throws if there is none, or if the newest revision is not `revision`. */
export function waveToApprove(bundle: FleetBundle, flags: ApproveFlags): WaveStatus & { approval: string } {
  const { revision, phase, waves = [] } = bundle.status ?? {};
  const { name } = bundle.metadata;
  const refuse = (why: string): Error => new Error(`nothing was approved: ${why}`);
  const { state, message } = rolloutProgress(bundle);
  if (flags.revision !== undefined && flags.revision !== revision) {
    const look = onSameHub(`clusterbus rollout status ${name} --watch=false`, flags);
    throw refuse(`the newest revision of ${name} is ${revision ?? 'none'}, not ${flags.revision}. See "${look}".`);
  }
  if (state === 'failed') throw refuse(`the rollout of ${name} has failed. ${message}`);
  if (phase === 'Complete') throw refuse(`revision ${revision} of ${name} has passed all its waves`);

  const wave = waves.find((each) => (flags.wave ? each.name === flags.wave : each.phase === 'AwaitingApproval'));
  if (wave?.approval !== undefined) return { ...wave, approval: wave.approval };
  if (wave)
    throw refuse(
      `wave ${wave.name} of ${name} ${wave.phase === 'Pending' ? 'needs no approval' : 'has begun already'}`,
    );
  if (flags.wave)
    throw refuse(`${name} has no wave ${quoted(flags.wave)}, only ${waves.map((each) => each.name).join(', ')}`);
  const later = waves.find((each) => each.phase === 'Pending' && each.approval && !isApproved(bundle, each));
  const early =
    later && onSameHub(`clusterbus rollout approve ${name} --revision ${revision} --wave ${later.name}`, flags);
  throw refuse(
    `no wave of ${name} waits for approval now.${early ? ` To approve one before its turn, run "${early}".` : ''}`,
  );
}

export async function approve(words: string[], flags: ApproveFlags): Promise<void> {
  const target = await openTarget(words, flags);
  // The first reading fixes the revision and the wave. If either has moved on by the time of the write, it fails.
  const seen = { ...flags, revision: flags.revision ?? target.bundle.status?.revision };
  let asks = process.stdin.isTTY && !flags.yes && flags.revision === undefined;
  const { what, annotations, bundle } = await annotate(target, async (bundle) => {
    const wave = waveToApprove(bundle, seen);
    const { revision, waves = [] } = bundle.status ?? {};
    Object.assign(seen, { revision, wave: wave.name });
    const what = `${wave.name} of ${target.name}, revision ${revision}`;
    if (isApproved(bundle, wave)) return { what, annotations: undefined };
    if (asks) {
      for (const each of waves) say(waveLine(each));
      if (!(await confirm(`Approve wave ${what}? [y/N] `))) throw new Error('nothing was approved');
      asks = false;
    }
    // Tokens of earlier revisions are of no more use.
    const kept = approvalsOf(bundle).filter((token) => waves.some(({ approval }) => approval === token));
    return { what, annotations: { [APPROVE_ANNOTATION]: [...kept, wave.approval].join(',') } };
  });
  printLine(`Wave ${what}, ${annotations ? 'is approved' : 'was approved already'}.`);
  if (bundle.spec.rollout.paused)
    say(`It is paused, so it waits for "${onSameHub(`clusterbus rollout resume ${target.name}`, flags)}".`);
}
