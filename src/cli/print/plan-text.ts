import type { BundlePlan, MemberGroup } from '../../inspect/plan/bundles.js';
import type { ObjectDiff } from '../../inspect/plan/diff.js';
import type { ObjectName } from '../../inspect/plan/object-name.js';
import type { Plan } from '../../inspect/plan/plan.js';
import type { ClusterPlan } from '../../inspect/plan/propagations.js';
import { counted, formatName, some } from '../../platform/text/phrases.js';
import { printable } from '../../platform/text/text.js';
import { paint } from './paint.js';

/** A group with more members than this names only the first. `-o json` has them all. */
const NAMED_MEMBERS = 8;

const VERBS = {
  create: '+ create',
  change: '~ change',
  adopt: '~ adopt ',
  delete: '- delete',
  leftAlone: '= leave ',
  orphan: '= orphan',
};

const BASES = { member: '', report: ' (by its last report)', hub: ' (by the hub alone)' };

type Changes = Partial<Record<keyof typeof VERBS, ObjectName[]>> & Pick<ClusterPlan, 'basis' | 'unchanged' | 'diffs'>;

// Each function below returns lines that are safe for a terminal.
const indented = (lines: string[]): string[] => lines.map((line) => line && `  ${line}`);

function summaryOf({ create = [], change = [], adopt = [], delete: deleted = [], unchanged, basis }: Changes): string {
  return `${create.length} to create, ${change.length + adopt.length} to change, ${deleted.length} to delete, ${unchanged} unchanged${BASES[basis]}`;
}

const DIFF_STYLES: Record<string, 'good' | 'bad' | 'faint'> = { '+': 'good', '-': 'bad', '@': 'faint' };

function diffLines({ against, diff, note }: ObjectDiff, from: number | undefined): string[] {
  const side = { live: 'the live object', revision: `revision ${from}, which the member has`, nothing: undefined }[
    against
  ];
  const heading = side && `${diff ? 'Against' : 'No difference from'} ${side}${diff ? ':' : '.'}`;
  return [
    ...[note, heading].flatMap((text) => (text ? paint('faint', text) : [])),
    ...(diff ? diff.split('\n') : []).map((line) => paint(DIFF_STYLES[line.charAt(0)] ?? 'plain', line)),
  ];
}

function changeLines(changes: Changes & { from?: number }): string[] {
  const keyOf = (object: ObjectName): string => `${object.apiVersion} ${object.kind} ${formatName(object)}`;
  const diffs = new Map(changes.diffs?.map((diff) => [keyOf(diff), diff]));
  return Object.entries(VERBS).flatMap(([field, verb]) =>
    (changes[field as keyof typeof VERBS] ?? []).flatMap((object) => {
      const diff = diffs.get(keyOf(object));
      // An object that is recreated is listed twice, and has one diff.
      diffs.delete(keyOf(object));
      const line = printable(`${verb} ${object.kind} ${formatName(object)}`);
      return [line, ...indented(indented(diff ? diffLines(diff, changes.from) : []))];
    }),
  );
}

const heldLines = (held: string | undefined): string[] =>
  held ? [`The deletions would be held, because ${held}.`] : [];

function clusterLines(each: ClusterPlan): string[] {
  const blocked = each.blocked.map((object) => `! keep   ${object.kind} ${formatName(object)}: ${object.cause}`);
  const remarks = [...blocked, ...heldLines(each.held), ...each.notes].map(printable);
  return [printable(`${formatName(each)}: ${summaryOf(each)}`), ...indented([...changeLines(each), ...remarks]), ''];
}

function groupLines(group: MemberGroup): string[] {
  const { clusters, from, failure, conflicts, held, waits, notes } = group;
  const who = `${some(clusters, NAMED_MEMBERS)}${from === undefined ? '' : `, at revision ${from}`}`;
  return [
    printable(`${who}: ${failure === undefined ? summaryOf(group) : 'would fail, and nothing would change'}`),
    ...indented([
      ...(failure === undefined ? [] : [paint('bad', `! It cannot be rendered: ${failure}`)]),
      ...changeLines(group),
      ...conflicts.map((conflict) => paint('bad', `! conflict: ${conflict}`)),
      ...[...heldLines(held), ...(waits ? [waits] : [])].map((line) => paint('waiting', line)),
      ...notes.map(printable),
    ]),
  ];
}

function waveTitle({ name, members, maxConcurrent, maxFailed, soak, approval }: BundlePlan['waves'][number]): string {
  const terms = [
    counted(members, 'member'),
    approval && 'after an approval',
    maxConcurrent < members && `${maxConcurrent} at a time`,
    maxFailed > 0 && `${maxFailed} may fail`,
    soak && `then a soak of ${soak}`,
  ];
  return `Wave ${name}: ${terms.filter(Boolean).join(', ')}`;
}

function bundleLines({ name, revision, isNew, waves, leaving, notes }: BundlePlan): string[] {
  const groups = waves.flatMap((wave) => wave.groups);
  const countOf = (test: (group: MemberGroup) => unknown): number =>
    [...groups, ...leaving].filter(test).reduce((sum, { clusters }) => sum + clusters.length, 0);
  const troubles = [
    [countOf(({ failure }) => failure), 'It cannot be rendered for'],
    [countOf(({ conflicts }) => conflicts.length), 'It would be in conflict on'],
    [countOf(({ held }) => held), 'Its deletions would be held on'],
  ] as const;
  const section = (title: string, own: MemberGroup[]): string[] => [
    paint('strong', title),
    ...indented(own.flatMap(groupLines)),
  ];
  return [
    paint(
      'strong',
      `FleetBundle ${name}: ${isNew ? `a new revision, ${revision}` : `no new revision, it stays at ${revision}`}`,
    ),
    ...indented([
      ...notes.map(printable),
      ...waves.flatMap((wave) => section(waveTitle(wave), wave.groups)),
      ...(leaving.length > 0 ? section('No longer selected:', leaving) : []),
      ...troubles.flatMap(([count, words]) => (count > 0 ? paint('bad', `${words} ${counted(count, 'member')}.`) : [])),
    ]),
    '',
  ];
}

/** `hasPropagations`: some were planned, even if they concern no member. */
export function planText({ clusters, bundles = [], warnings, notes }: Plan, hasPropagations: boolean): string {
  const lines = [
    ...clusters.flatMap(clusterLines),
    ...(hasPropagations && clusters.length === 0
      ? [bundles.length > 0 ? 'The Propagations select no member.' : 'No member is selected.']
      : []),
    ...bundles.flatMap(bundleLines),
    ...[...warnings.map((warning) => `Warning: ${warning}`), ...notes, 'Nothing was written.'].map(printable),
  ];
  return lines.map((line) => `${line}\n`).join('');
}
