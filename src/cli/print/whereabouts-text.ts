import { byCause } from '../../inspect/status/fleet.js';
import { COPY_STATES, type CopyState, type MemberCopy, type Whereabouts } from '../../inspect/whereabouts/types.js';
import { counted, formatName, some } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import type { Line } from './explanation-text.js';
import type { Tone } from './wording.js';

/** Of more members than this, those with the same cause share a line. */
const MAX_MEMBERS = 20;
const MAX_CAUSES = 5;

export const COPY_WORDS: Record<CopyState, [words: string, tone: Tone]> = {
  refused: ['refused', 'bad'],
  failed: ['failed', 'bad'],
  unknown: ['unknown', 'waiting'],
  pending: ['pending', 'waiting'],
  progressing: ['not healthy', 'waiting'],
  leftover: ['left over', 'waiting'],
  theirs: ['left alone', 'plain'],
  healthy: ['healthy', 'good'],
  delivered: ['delivered', 'good'],
  excluded: ['not sent', 'plain'],
};

const line = (label: string, text: string, tone: Tone = 'plain', details: string[] = []): Line => ({
  label,
  text,
  tone,
  details,
});

/** What sends the object, and how many members are in each state. */
export function deliveryLines({ senders, notSent, counts, unsearched }: Whereabouts): Line[] {
  const tally = COPY_STATES.flatMap((state) =>
    counts[state] ? `${counts[state].toLocaleString('en')} ${COPY_WORDS[state][0]}` : [],
  );
  const caveat = `${counted(unsearched, 'member')} not searched for a copy from earlier: --all searches each that has reported`;
  return [
    line('sent by', senders.map(({ kind, name }) => `${kind} ${name}`).join(', ') || 'nothing'),
    ...notSent.map(({ propagation, message }) => line('not by', `Propagation ${propagation}: ${message}`)),
    line('members', tally.join(', ') || 'there are none', 'plain', unsearched > 0 ? [caveat] : []),
  ];
}

function groupLine([first, ...others]: [MemberCopy, ...MemberCopy[]]): Line {
  const [words, tone] = COPY_WORDS[first.state];
  const { message } = first;
  const text = message ? `${words}: ${clip(message, 600)}` : words;
  if (others.length === 0) return line(formatName(first), text, tone);
  return line(counted(others.length + 1, 'member'), text, tone, [some([first, ...others].map(formatName), 5)]);
}

/** A line for each member, or in a large fleet for each state's most common causes. */
export function memberLines({ members }: Whereabouts, all = false): Line[] {
  if (all || members.length <= MAX_MEMBERS) return members.map((each) => groupLine([each]));
  return COPY_STATES.flatMap((state) => {
    const groups = byCause(
      members.filter((each) => each.state === state).map((each) => ({ ...each, message: each.message ?? '' })),
    );
    const rest = groups.slice(MAX_CAUSES).flat().length;
    const [words, tone] = COPY_WORDS[state];
    const others =
      rest > 0 ? [line(counted(rest, 'member'), `${words}, for other causes: --all lists each`, tone)] : [];
    return [...groups.slice(0, MAX_CAUSES).map(groupLine), ...others];
  });
}
