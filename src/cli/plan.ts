import { readPropagations } from '../inspect/plan/input.js';
import { type Plan, planPropagations } from '../inspect/plan/plan.js';
import { readSettings } from '../platform/process/settings.js';
import { formatName } from '../platform/text/phrases.js';
import { printable } from '../platform/text/text.js';
import { jsonText } from './print/output.js';

/** Shows what would happen on each member if the files' Propagations were applied. */
export async function plan(flags: { filename: string[]; context?: string; output?: string }): Promise<void> {
  const input = readPropagations(flags.filename);
  const result = await planPropagations(input, { ...readSettings(), context: flags.context });
  process.stdout.write(flags.output ? `${jsonText(result, 2)}\n` : planText(result));
}

const VERBS = [
  ['create', '+ create'],
  ['change', '~ change'],
  ['adopt', '~ adopt '],
  ['delete', '- delete'],
  ['leftAlone', '= leave '],
] as const;

const BASES = { member: '', report: ' (by its last report)', hub: ' (by the hub alone)' };

function planText({ clusters, warnings, notes }: Plan): string {
  const lines = clusters.flatMap((each) => [
    `${formatName(each)}: ${each.create.length} to create, ${each.change.length + each.adopt.length} to change, ` +
      `${each.delete.length} to delete, ${each.unchanged} unchanged${BASES[each.basis]}`,
    ...VERBS.flatMap(([field, verb]) => each[field].map((object) => `  ${verb} ${object.kind} ${formatName(object)}`)),
    ...each.blocked.map((object) => `  ! keep   ${object.kind} ${formatName(object)}: ${object.cause}`),
    ...(each.held ? [`  The deletions would be held, because ${each.held}.`] : []),
    ...each.notes.map((note) => `  ${note}`),
    '',
  ]);
  if (clusters.length === 0) lines.push('No member is selected.');
  return [...lines, ...warnings.map((warning) => `Warning: ${warning}`), ...notes, 'Nothing was written.']
    .map((line) => `${printable(line)}\n`)
    .join('');
}
