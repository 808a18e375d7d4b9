import { connected } from '../inspect/connections.js';
import { explainObject } from '../inspect/explain/explanation.js';
import { namespacesWith } from '../inspect/stored-history.js';
import { bundledNamespaces, findAnyKind } from '../inspect/whereabouts/delivered-kinds.js';
import { kindToken, token } from '../model/subjects.js';
import { UsageError } from '../platform/errors.js';
import { formatName, some } from '../platform/text/phrases.js';
import { parseSince, parseTarget } from './arguments.js';
import { type ExplanationText, explanationText, type Line } from './print/explanation-text.js';
import { jsonText } from './print/output.js';
import { paint } from './print/paint.js';
import { clock, day } from './print/wording.js';

interface ExplainFlags {
  context?: string;
  namespace?: string;
  allNamespaces?: boolean;
  since?: string;
  all?: boolean;
  output?: string;
}

export async function explain(words: string[], flags: ExplainFlags): Promise<void> {
  const { name, ...target } = parseTarget(words, flags.allNamespaces ? undefined : flags.namespace);
  if (name === undefined)
    throw new UsageError(`give the object's name too, as in "clusterbus explain ${target.kind}/NAME"`);
  const since = flags.since === undefined ? '' : parseSince(flags.since).toISOString();
  const explanation = await connected('explain', flags, async (given) => {
    const kind = await findAnyKind(given.hub, target.kind, given.registrations);
    const elsewhere = async (): Promise<string[]> => [
      ...new Set([
        ...(await namespacesWith(given.bus, kindToken(kind), token(name))),
        ...(await bundledNamespaces(given.hub, kind, name)),
      ]),
    ];
    const candidates = flags.allNamespaces && target.namespace === undefined ? await elsewhere() : [];
    if (candidates.length > 1)
      throw new UsageError(
        `${kind.kind} ${name} is in several namespaces (${some(candidates, 4)}): choose one with -n`,
      );
    const namespacedName = kind.namespaced
      ? { namespace: target.namespace ?? candidates[0] ?? given.defaultNamespace, name }
      : { name };
    const found = await explainObject(
      { ...given, inventories: flags.all ? Infinity : undefined },
      kind,
      namespacedName,
    );
    if (found) return found;
    const [other] = await elsewhere();
    throw new Error(
      `there is no ${kind.kind} ${formatName(namespacedName)}, and no history of one: ${other ? `try -n ${other}` : 'check the name'}`,
    );
  });
  explanation.timeline = explanation.timeline.filter(({ time }) => time >= since);
  process.stdout.write(
    `${flags.output ? jsonText(explanation, 2) : terminalText(explanationText(explanation, flags.all))}\n`,
  );
}

function lineText({ label, text, tone, details }: Line, width: number, prefix = ''): string[] {
  const indent = ' '.repeat(prefix.length + width + 4);
  // A message may have several lines, as a compiler's error has.
  const [first = '', ...rest] = text.split('\n');
  return [
    `${paint('faint', prefix)}${paint('strong', label.padEnd(width))}  ${paint(tone, first)}`.trimEnd(),
    ...rest.map((line) => `${indent}${paint(tone, `| ${line}`)}`),
    ...details.map((detail) => `${indent}${paint('plain', detail)}`),
  ];
}

/** The current state comes after the timeline, so that it stays in view on a terminal. */
function terminalText({ title, summary, timeline, sections }: ExplanationText): string {
  const past = timeline.flatMap((line, index) => {
    const before = timeline[index - 1]?.time;
    const heading = before && day(before) === day(line.time) ? [] : ['', paint('strong', day(line.time))];
    return [...heading, ...lineText(line, 'updated'.length, `  ${clock(line.time)}  `)];
  });
  const present = sections.flatMap(({ title, lines }) => {
    const width = Math.min(40, Math.max(...lines.map(({ label }) => label.length)));
    return ['', paint('strong', title), ...lines.flatMap((line) => lineText(line, width, '  '))];
  });
  return [
    `${paint('strong', title)}: ${paint('plain', summary)}`,
    ...(past.length > 0 ? past : ['', 'No event and no run is on record.']),
    ...present,
  ].join('\n');
}
