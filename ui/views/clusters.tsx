import type { VNode } from 'preact';
import type { Address } from '../address.js';
import type { ClustersAnswer } from '../answers.js';
import { Live } from '../live/live.js';
import { useAnswer } from '../live/use-answer.js';
import { listParameters, Members } from '../parts/members.js';
import { Feed } from './feed.js';
import { Functions } from './functions.js';

export function ClustersView({ address }: { address: Address }): VNode {
  const answer = useAnswer<ClustersAnswer>('clusters', listParameters(address));
  return (
    <Live answer={answer}>
      {({ members, functions, feed }) => (
        <div class="columns">
          <h1 class="unseen">The fleet</h1>
          <div class="stack">
            <Members
              title="Clusters"
              list={members}
              none="There are no MemberClusters yet. Apply one, and it shows here."
            />
            <Feed items={feed} />
          </div>
          <Functions functions={functions} />
        </div>
      )}
    </Live>
  );
}
