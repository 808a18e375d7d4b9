import type { VNode } from 'preact';
import type { Address } from '../address.js';
import type { DeliveryAnswer } from '../answers.js';
import { Live } from '../live/live.js';
import { useAnswer } from '../live/use-answer.js';
import { Contents, DeliveryHeading, Selection } from '../parts/delivery.js';
import { listParameters, Members } from '../parts/members.js';

export function PropagationView({ address }: { address: Address }): VNode {
  const answer = useAnswer<DeliveryAnswer>('propagation', { name: address.name, ...listParameters(address) });
  return (
    <Live answer={answer}>
      {({ summary, settings, objects, members }) => (
        <>
          <DeliveryHeading kind="Propagation" summary={summary} />
          <div class="columns">
            <Members title="Members" list={members} none="It selects no member." />
            <div class="stack">
              <Selection settings={settings} />
              <Contents title="Objects" objects={objects} />
            </div>
          </div>
        </>
      )}
    </Live>
  );
}
