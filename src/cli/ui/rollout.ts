// A bundle's waves and revisions, as the page draws them.
import type { FleetBundle } from '../../api/fleet-bundle.js';
import type { BundleMember } from '../../inspect/deliveries/bundle-members.js';
import { isWell } from '../../inspect/deliveries/evidence.js';
import { type BundleStatus, unanswered } from '../../model/rollout-progress.js';
import { clip } from '../../platform/text/text.js';
import { WAVE_PHASES } from '../print/rollout-text.js';
import { span, until } from '../print/wording.js';
import type { Revision, Tone, Wave } from './answers.js';
import { countMembers } from './rows.js';
import { selectorWords } from './selector-words.js';

const OUTCOMES: Record<NonNullable<BundleStatus['phase']> | 'Superseded', [words: string, tone: Tone]> = {
  Progressing: ['under way', 'waiting'],
  AwaitingApproval: ['needs approval', 'waiting'],
  Paused: ['paused', 'plain'],
  Halted: ['halted', 'bad'],
  RolledBack: ['rolled back', 'bad'],
  Complete: ['complete', 'good'],
  Superseded: ['superseded', 'plain'],
};

export function revisionNote({ status: { revision, stableRevision } = {} }: FleetBundle): string | undefined {
  if (revision === undefined) return undefined;
  const stable = stableRevision === undefined ? 'none is stable' : `${stableRevision} is stable`;
  return `revision ${revision}${stableRevision === revision ? '' : `, ${stable}`}`;
}

export function wavesTitle(bundle: FleetBundle): string {
  const { revision, stableRevision, phase } = bundle.status ?? {};
  if (revision === undefined) return 'no revision yet';
  const request = unanswered(bundle);
  if (request) return `revision ${revision}, as it stood before ${request}`;
  const back = stableRevision === undefined ? '' : `: members are counted at revision ${stableRevision}`;
  return phase === 'RolledBack' ? `revision ${revision} is rolled back${back}` : `revision ${revision}`;
}

export function wavesOf({ spec, status }: FleetBundle, members: BundleMember[]): Wave[] {
  return (status?.waves ?? []).map(({ name, phase, soakUntil }, index) => {
    const own = members.filter(({ wave }) => wave === name);
    const { clusterSelector, maxConcurrent, maxFailed, soak, approval } =
      spec.rollout.waves?.find((each) => each.name === name) ?? {};
    const rules = [
      clusterSelector ? selectorWords(clusterSelector) : index > 0 && 'all others',
      maxConcurrent !== undefined && `${maxConcurrent} at a time`,
      maxFailed !== undefined && `${maxFailed} may fail`,
      soak && `soak ${soak}`,
      approval && 'with approval',
      phase === 'Soaking' && soakUntil && `passes ${until(soakUntil)}`,
    ];
    const [state, tone] = WAVE_PHASES[phase];
    // That a wave has passed is history. It is green only while its members are known to be well.
    const isPast = tone === 'good' && !(own.length > 0 && own.every(isWell));
    return {
      name,
      state,
      tone: isPast ? 'plain' : tone,
      rules: rules.filter((rule) => typeof rule === 'string'),
      members: countMembers(own),
    };
  });
}

export function revisionsOf({ status = {} }: FleetBundle): Revision[] {
  return (status.history ?? [])
    .toReversed()
    .map(({ revision, digest, startedAt, endedAt, outcome, undoes, message }) => {
      const [state, tone] =
        OUTCOMES[outcome ?? (revision === status.revision ? status.phase : 'Superseded') ?? 'Progressing'];
      return {
        revision,
        digest: digest.slice(0, 8),
        state,
        // How a rollout once ended says nothing about health now.
        tone: tone === 'good' ? 'plain' : tone,
        isStable: revision === status.stableRevision,
        startedAt,
        took: endedAt && span(Date.parse(endedAt) - Date.parse(startedAt)),
        note: [undoes && `Undo to revision ${undoes}.`, message && clip(message, 400)].filter(Boolean).join(' '),
      };
    });
}
