import type { VNode } from 'preact';
import type { Address } from '../address.js';
import type { ObjectAnswer } from '../answers.js';
import { Live } from '../live/live.js';
import { useAnswer } from '../live/use-answer.js';
import { Link, SenderLink, timelineOf } from '../parts/link.js';
import { listParameters, Members } from '../parts/members.js';

/** The first answer reads each member's inventory. */
const PATIENCE = 30_000;

/** Which members have one object, which do not, and why. */
export function ObjectView({ address }: { address: Address }): VNode {
  const answer = useAnswer<ObjectAnswer>('object', { name: address.name, ...listParameters(address) }, PATIENCE);
  return (
    <Live answer={answer}>
      {({ title, timeline, senders, notes, members }) => (
        <>
          <div class="heading">
            <h1>{title}</h1>
            {timeline && (
              <Link to={timelineOf(timeline)} class="button">
                Timeline
              </Link>
            )}
            {senders.length > 0 && (
              <p>
                Sent by{' '}
                {senders.map(({ kind, name }, index) => (
                  <span key={`${kind} ${name}`}>
                    {index > 0 && ', '}
                    <SenderLink kind={kind} name={name} />
                  </span>
                ))}
                .
              </p>
            )}
            {notes.map((note) => (
              <p key={note}>{note}</p>
            ))}
          </div>
          <Members title="On members" list={members} none="There is no member to show." />
        </>
      )}
    </Live>
  );
}
