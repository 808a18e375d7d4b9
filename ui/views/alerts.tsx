import type { VNode } from 'preact';
import type { Address } from '../address.js';
import type { Hold, Overview } from '../answers.js';
import type { Answer } from '../live/use-answer.js';
import { Command } from '../parts/command.js';
import { Link, viewOf } from '../parts/link.js';
import { counted } from '../wording.js';

function HoldNotice({ hold, address }: { hold: Hold; address: Address }): VNode {
  const { owner, members, example, command } = hold;
  const isInView = !owner || (viewOf(owner).view === address.view && owner.name === address.name);
  return (
    <section class="notice waiting hold" aria-label="Held deletions">
      <p>
        <b>Deletions are held on {counted(members, 'member')}</b>
        {owner && (
          <>
            {' for '}
            <Link to={viewOf(owner)}>{`${owner.kind} ${owner.name}`}</Link>
          </>
        )}
        . This command lists them, and asks before it releases them:
      </p>
      <Command text={command} />
      {isInView && (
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
  return (
    <>
      <div id="problems" class="stack" role="alert">
        {problems.map((problem) => (
          <p key={problem} class="notice bad">
            {problem}
          </p>
        ))}
      </div>
      {data?.holds.map((hold) => (
        <HoldNotice key={`${hold.owner?.kind ?? ''} ${hold.command}`} hold={hold} address={address} />
      ))}
    </>
  );
}
