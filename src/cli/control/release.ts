import type { MemberCluster } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { FunctionRegistration } from '../../api/registration.js';
import { bundleNames, findBundleHolds } from '../../inspect/bundle-holds.js';
import { connected, type Connections } from '../../inspect/connections.js';
import { findHolds, type HoldGroup, type Holds } from '../../inspect/holds.js';
import { openPreviewer, type Previewer } from '../../inspect/previewer.js';
import { findSentHolds } from '../../inspect/sent-holds.js';
import { UsageError } from '../../platform/errors.js';
import { counted, formatName, quoted, some } from '../../platform/text/phrases.js';
import { builtInDeliverers } from '../../runtime/loading/built-ins.js';
import { printLine } from '../print/output.js';
import { confirm } from './confirm.js';
import { releaseSent } from './release-sent.js';
import { releaseAll } from './release-tokens.js';

const NAMES_IN_A_LINE = 5;

/** Each name once: a member may have holds of several bundles. */
const namesOf = (members: readonly { cluster: MemberCluster }[]): string[] => [
  ...new Set(members.map(({ cluster }) => formatName(cluster.metadata))),
];

const countMembers = (members: readonly { cluster: MemberCluster }[]): string =>
  counted(namesOf(members).length, 'member');

/** Shows the deletions that are held across the fleet, asks, and releases exactly those. */
export function release(
  name: string | undefined,
  flags: { context?: string; yes?: boolean; dryRun?: boolean },
): Promise<void> {
  return connected('release', flags, async (connections) => {
    const previewer = await openPreviewer(connections.hub);
    const { groups, releasing, unknown } = await holdsOf(connections, previewer, name);
    for (const line of groups.flatMap(groupLines)) printLine(line);
    const busy = releasing.map((cluster) => ({ cluster, message: 'any further deletions stay held until it is done' }));
    printNotes('An earlier release is under way on', busy);
    printNotes('Held deletions cannot be shown or released on', unknown);

    const members = groups.flatMap((group) => group.members);
    const deletions = groups.reduce((sum, group) => sum + group.objects.length * group.members.length, 0);
    const all = `${counted(deletions, 'deletion')} on ${countMembers(members)}`;
    const stillHeld: { cluster: MemberCluster }[] = [...unknown];
    if (members.length === 0) {
      if (stillHeld.length + busy.length === 0)
        printLine(name ? `No deletion of ${name} is held.` : 'No deletion is held.');
    } else if (flags.dryRun) {
      printLine(`This would release ${all}. Nothing was changed.`);
    } else {
      if (!flags.yes && !process.stdin.isTTY)
        throw new UsageError(
          `nothing was released, because there is no terminal to ask on: add --yes to release ${all}`,
        );
      if (!flags.yes && !(await confirm(`Release ${all}? [y/N] `))) throw new Error('nothing was released');
      const [sent, others] = [members.filter((each) => each.sent), members.filter((each) => !each.sent)];
      const results = [
        ...(await releaseAll(connections, previewer, others)),
        ...(await releaseSent(connections, sent)),
      ];
      const those = (state: string): typeof results => results.filter((each) => each.state === state);
      const unfinished = new Set(namesOf(results.filter(({ state }) => state !== 'done')));
      const done = those('done').filter(({ cluster }) => !unfinished.has(formatName(cluster.metadata)));
      if (done.length > 0) printLine(`Released and deleted on ${countMembers(done)}.`);
      printNotes('Released, and yet to be deleted on', those('waiting'));
      printNotes('Not released on', those('failed'));
      stillHeld.push(...those('failed'));
    }
    if (stillHeld.length > 0) throw new Error(`the deletions on ${countMembers(stillHeld)} were not released`);
  });
}

/** With `name`, the holds of the Propagation, the FleetBundle and the function of that name. Throws if there is none. */
async function holdsOf(connections: Connections, previewer: Previewer, name: string | undefined): Promise<Holds> {
  if (name !== undefined) {
    const propagations = (await connections.hub.list(Propagation)).map(({ metadata }) => metadata.name);
    const known = [...new Set([...propagations, ...(await bundleNames(connections.hub))])];
    if (!known.includes(name) && !(await isSender(connections, name)))
      throw new Error(
        `there is no Propagation named ${quoted(name)}, and no FleetBundle (the hub has ${some(known, 10) || 'none'}), nor a function of yours that sends`,
      );
  }
  const all = await Promise.all([
    findHolds(connections, previewer, name),
    findBundleHolds(connections, name),
    findSentHolds(connections, name),
  ]);
  return {
    groups: all.flatMap(({ groups }) => groups),
    releasing: all.flatMap(({ releasing }) => releasing),
    unknown: all.flatMap(({ unknown }) => unknown),
  };
}

/** A built-in deliverer does not count: its holds are those of Propagations and bundles, which its name does not find. */
async function isSender({ hub }: Connections, name: string): Promise<boolean> {
  if (builtInDeliverers().includes(name)) return false;
  const functions = await hub.list<FunctionRegistration>(FunctionRegistration);
  return functions.some(({ metadata, spec }) => metadata.name === name && spec.sends.length > 0);
}

/** Every member and every object is named, because the release covers all of them. */
export function groupLines({ bundle, fn, cause, objects, members }: HoldGroup): string[] {
  const names = namesOf(members);
  const rows = Array.from({ length: Math.ceil(names.length / NAMES_IN_A_LINE) }, (_, row) =>
    names.slice(row * NAMES_IN_A_LINE, (row + 1) * NAMES_IN_A_LINE).join(', '),
  );
  const owner = bundle ? ` of the FleetBundle ${bundle}` : fn ? ` of the function ${fn}` : '';
  const where = `${members.length > 1 ? 'each of ' : ''}${counted(members.length, 'member')}`;
  return [
    `${counted(objects.length, 'deletion')}${owner} held on ${where}, because ${cause}:`,
    ...rows.map((row, index) => `  ${index === 0 ? 'on' : '  '} ${row}`),
    ...objects.map((object) => `  - delete ${object}`),
    '',
  ];
}

/** One line for the members of each message. */
function printNotes(heading: string, notes: readonly { cluster: MemberCluster; message: string }[]): void {
  for (const message of new Set(notes.map((each) => each.message)))
    printLine(`${heading} ${some(namesOf(notes.filter((each) => each.message === message)), 10)}: ${message}.`);
}
