import type { VNode } from 'preact';
import type { Address } from '../address.js';
import type { BundleAnswer } from '../answers.js';
import { Live } from '../live/live.js';
import { useAnswer } from '../live/use-answer.js';
import { Command } from '../parts/command.js';
import { Contents, DeliveryHeading, Selection } from '../parts/delivery.js';
import { listParameters, Members } from '../parts/members.js';
import { Revisions } from './revisions.js';
import { Waves } from './waves.js';

export function BundleView({ address }: { address: Address }): VNode {
  const answer = useAnswer<BundleAnswer>('bundle', { name: address.name, ...listParameters(address) });
  return (
    <Live answer={answer}>
      {({ summary, command, wavesTitle, waves, history, settings, objects, members }) => (
        <>
          <DeliveryHeading kind="FleetBundle" summary={summary}>
            {command && <Command text={command} />}
          </DeliveryHeading>
          <Waves title={wavesTitle} waves={waves} address={address} />
          <div class="columns">
            <Members title="Members" list={members} none="It selects no member." />
            <div class="stack">
              <Revisions history={history} />
              <Selection settings={settings} />
              <Contents title="Objects" objects={objects} />
            </div>
          </div>
        </>
      )}
    </Live>
  );
}
