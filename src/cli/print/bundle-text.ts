import type { Explanation } from '../../inspect/explain/explanation.js';
import type { BundleSummary } from '../../inspect/status/bundles.js';
import { clip } from '../../platform/text/text.js';
import type { Line } from './explanation-text.js';
import { notesOf, TONES, toneOfWave, waveText } from './rollout-text.js';
import { table } from './table.js';
import type { Tone } from './wording.js';

/** The bundles' part of `status`. */
export function bundleTable(bundles: BundleSummary[]): string {
  if (bundles.length === 0) return '';
  const rows = bundles.map(({ name, health, phase = '-', revision = '-', stableRevision = '-', ...rest }) => {
    const healthy = rest.members === undefined ? '-' : `${rest.healthy}/${rest.members}`;
    return [name, health, phase, revision, stableRevision, healthy, clip(rest.message, 240)];
  });
  const hint = bundles.some(({ health }) => health !== 'ready')
    ? '"clusterbus explain fleetbundle/NAME" shows where a rollout stands.\n'
    : '';
  return table([['BUNDLE', 'HEALTH', 'PHASE', 'REVISION', 'STABLE', 'HEALTHY', 'MESSAGE'], ...rows]) + hint;
}

const line = (label: string, text: string, tone: Tone, details: string[] = []): Line => ({
  label,
  text,
  tone,
  details,
});

/** The section of `explain` that says where a FleetBundle's rollout stands. */
export function rolloutLines({ rollout }: Explanation): Line[] {
  if (!rollout) return [];
  const { state, reason, status, warning } = rollout;
  const { revision, stableRevision, waves = [] } = status ?? {};
  const stable = stableRevision === undefined ? 'none is stable yet' : `${stableRevision} is stable`;
  const counting = reason === 'RolledBack' ? [`the waves count members at revision ${stableRevision}`] : [];
  const notes = notesOf({ progress: rollout }).map(({ text }) => text);
  return [
    ...(revision === undefined
      ? []
      : [line('revision', `${revision} is the newest, and ${stable}`, 'plain', counting)]),
    ...waves.map((wave) => line(`wave ${wave.name}`, waveText(wave), toneOfWave(wave))),
    line('state', reason, TONES[state], notes),
    ...(warning ? [line('warning', warning, 'bad')] : []),
  ].map((each) => (warning && each.tone === 'good' ? { ...each, tone: 'plain' } : each));
}

/** The section of `explain` that lists a FleetBundle's members that are not done, or a MemberCluster's bundles. */
export function installLines({ bundles = [], moreBundles, stale }: Explanation, by: 'cluster' | 'name'): Line[] {
  const lines = bundles.map((entry) => {
    const { phase, revision, message, staysAt, held, heldMessage } = entry;
    const tone =
      phase === 'Healthy' && !held && !stale?.BundlesReady
        ? 'good'
        : ['Failed', 'Conflict'].includes(phase)
          ? 'bad'
          : 'waiting';
    const text = `${stale?.BundlesReady ? 'unknown, and was last ' : ''}${phase}${revision ? ` at revision ${revision}` : ''}${message ? `: ${clip(message, 600)}` : ''}`;
    const details = [
      staysAt && (staysAt.revision ? `it keeps revision ${staysAt.revision}` : 'it has nothing of the bundle yet'),
      held && clip(heldMessage ?? 'deletions are held', 600),
    ];
    return line(
      entry[by],
      text,
      tone,
      details.filter((detail) => typeof detail === 'string'),
    );
  });
  return moreBundles ? [...lines, line('…', `and ${moreBundles} more`, 'plain')] : lines;
}
