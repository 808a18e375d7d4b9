import type { VNode } from 'preact';
import type { Address } from '../address.js';
import type { StateCount, Wave } from '../answers.js';
import { Link } from '../parts/link.js';
import { Panel } from '../parts/panel.js';
import { Badge, Counts, countsText, ShareBar, totalOf } from '../parts/states.js';
import { counted } from '../wording.js';

/** A larger wave is drawn as a bar. */
const MAX_SQUARES = 48;

/** One square for each member. */
function Squares({ counts }: { counts: StateCount[] }): VNode {
  return (
    <div class="squares" role="img" aria-label={countsText(counts)}>
      {counts.flatMap(({ state, tone, count }) =>
        Array.from({ length: count }, (_, index) => <span key={`${state} ${index}`} class={tone} title={state} />),
      )}
    </div>
  );
}

/** A rollout as a line of stations. Choosing one narrows the list of members to it. */
export function Waves({ title, waves, address }: { title: string; waves: Wave[]; address: Address }): VNode {
  return (
    <Panel title="Waves" aside={<span class="faint">{title}</span>}>
      <ol class="waves">
        {waves.map(({ name, state, tone, rules, members }, index) => {
          const [total, isChosen] = [totalOf(members), address.wave === name];
          return (
            <li key={name} class={tone}>
              <span class="station" aria-hidden="true">
                {tone === 'good' ? '✓' : index + 1}
              </span>
              <Link to={{ ...address, wave: isChosen ? undefined : name, page: undefined }} current={isChosen}>
                <div class="head">
                  <h3>{name}</h3>
                  <Badge state={state} tone={tone} />
                </div>
                {total > 0 && total <= MAX_SQUARES ? <Squares counts={members} /> : <ShareBar counts={members} />}
                <Counts counts={members} />
                <p class="faint">{[counted(total, 'member'), ...rules].join(' · ')}</p>
              </Link>
            </li>
          );
        })}
      </ol>
    </Panel>
  );
}
