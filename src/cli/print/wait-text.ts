import { byCause } from '../../inspect/status/fleet.js';
import type { MemberNote, WaitResult } from '../../inspect/status/wait.js';
import { counted, formatName } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import { table } from './table.js';

/** Of more members than this, those with the same cause share a row. */
const MAX_MEMBERS = 30;

function memberTable(heading: string, members: MemberNote[], all: boolean): string {
  if (members.length === 0) return '';
  const groups = all || members.length <= MAX_MEMBERS ? members.map((each) => [each] as const) : byCause(members);
  const rows = groups.map(([first, ...others]) => [
    formatName(first) + (others.length > 0 ? ` +${others.length.toLocaleString('en')}` : ''),
    clip(first.message, 500),
  ]);
  return `\n${table([[heading, 'CAUSE'], ...rows])}`;
}

/** What `--wait` adds below the status. */
export function waitText({ confirmed, skipped, unconfirmed }: WaitResult, all = false): string {
  const tables = memberTable('SKIPPED', skipped, all) + memberTable('UNCONFIRMED', unconfirmed, all);
  return `${tables}\n${counted(confirmed, 'member')} confirmed, ${skipped.length} skipped, ${unconfirmed.length} unconfirmed.\n`;
}

/** The error of a wait that has failed, or `undefined`. */
export function waitFailure({ unconfirmed: [first, ...others], timedOut }: WaitResult): string | undefined {
  if (!first) return undefined;
  const who =
    others.length > 0 ? `${formatName(first)} and ${counted(others.length, 'other member')}` : formatName(first);
  return `${who} did not confirm${timedOut ? ' in time' : ''}: ${clip(first.message, 500)}`;
}
