import type { VNode } from 'preact';
import type { Address } from '../address.js';
import type { Hold, Overview } from '../answers.js';
import type { Answer } from '../live/use-answer.js';
import { Command } from '../parts/command.js';
import { SenderLink, viewOf } from '../parts/link.js';
import { counted } from '../wording.js';

/** After a restore of the hub, every Propagation and bundle may have a hold. */
const MAX_HOLDS = 3;

/** A hold whose owner has no view belongs to the clusters' view. */
function isInView({ owner }: Hold, { view, name }: Address): boolean {
  if (!owner || owner.kind === 'Function') return view === undefined;
  return viewOf({ kind: owner.kind }).view === view && owner.name === name;
}

function HoldNotice({ hold, address }: { hold: Hold; address: Address }): VNode {
  const { owner, members, example, command } = hold;
  return (
    <section class="notice waiting hold" aria-label="Held deletions">
      <p>
        <b>Deletions are held on {counted(members, 'member')}</b>
        {owner && (
          <>
            {' for '}
            <SenderLink {...owner} />
          </>
        )}
        . This command lists them, and asks before it releases them:
      </p>
      <Command text={command} />
      {isInView(hold, address) && (
        <p class="example">
          {example.member}: {example.message}
        </p>
      )}
    </section>
  );
}

/** What needs a person, above every view. */
export function Alerts({
  address,
  overview: { data, failure },
}: {
  address: Address;
  overview: Answer<Overview>;
}): VNode {
  const problems = failure ? [failure.message] : (data?.problems ?? []);
  const holds = (data?.holds ?? []).filter((hold, index) => index < MAX_HOLDS || isInView(hold, address));
  const otherHolds = (data?.holds.length ?? 0) - holds.length;
  return (
    <>
      <div id="problems" class="notice bad" role="alert">
        {problems.map((problem) => (
          <p key={problem}>{problem}</p>
        ))}
      </div>
      {holds.map((hold) => (
        <HoldNotice key={`${hold.owner?.kind ?? ''} ${hold.command}`} hold={hold} address={address} />
      ))}
      {otherHolds > 0 && (
        <p class="notice waiting">
          And {counted(otherHolds, 'other hold')}: <code>{data?.releaseCommand}</code> lists them all.
        </p>
      )}
    </>
  );
}
