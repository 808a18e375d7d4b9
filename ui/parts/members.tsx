import type { VNode } from 'preact';
import { type Address, currentAddress, go } from '../address.js';
import type { MemberList, StateCount } from '../answers.js';
import { number, visible } from '../wording.js';
import { MemberTable } from './member-table.js';
import { Panel } from './panel.js';
import { SearchBox } from './search-box.js';
import { ShareBar, totalOf } from './states.js';

/** The part of the address that chooses which members the server lists. */
export const listParameters = ({ q, state, wave, page }: Address): Record<string, string | undefined> => ({
  q,
  state,
  wave,
  page,
});

const choose = (changes: Address): void => go({ ...currentAddress(), page: undefined, ...changes });

function StateFilter({ states }: { states: StateCount[] }): VNode {
  const { state: chosen, wave } = currentAddress();
  // The chosen state stays on offer when its last member leaves it, since it explains the empty list.
  const isEmptied = chosen !== undefined && !states.some(({ state }) => state === chosen);
  const offered = isEmptied ? [...states, { state: chosen, tone: 'plain', count: 0 }] : states;
  return (
    <div class="filters" role="group" aria-label="State">
      <button type="button" class="plain" aria-pressed={!chosen} onClick={() => choose({ state: undefined })}>
        <b>{number(totalOf(states))}</b> all
      </button>
      {offered.map(({ state, tone, count }) => (
        <button
          key={state}
          type="button"
          class={tone}
          aria-pressed={state === chosen}
          onClick={() => choose({ state })}
        >
          <b>{number(count)}</b> {visible(state)}
        </button>
      ))}
      {wave && (
        <button type="button" class="removable" onClick={() => choose({ wave: undefined })}>
          only wave {visible(wave)} ✕
        </button>
      )}
    </div>
  );
}

function Pager({ page }: Pick<MemberList, 'page'>): VNode {
  // A disabled button would lose the focus at the last page.
  const button = (text: string, to: number): VNode => {
    const exists = to >= 1 && to <= page.last;
    return (
      <button type="button" aria-disabled={!exists} onClick={() => exists && choose({ page: String(to) })}>
        {text}
      </button>
    );
  };
  return (
    <nav class="pager" aria-label="Pages">
      <span>
        {number(page.from)}–{number(page.to)} of {number(page.of)}
      </span>
      {button('Previous', page.number - 1)}
      {button('Next', page.number + 1)}
    </nav>
  );
}

interface Props {
  title: string;
  list: MemberList;
  /** What to say if there is no member at all. */
  none: string;
}

/** Members by state, with a search. Each view lists its members with this. */
export function Members({ title, list, none }: Props): VNode {
  const { total, search, states, rows, page } = list;
  const invalid = search?.valid === false;
  return (
    <Panel title={title} aside={<SearchBox label="Search" placeholder="Name, or selector: ring=1" invalid={invalid} />}>
      <div class="summary">
        <p class={invalid ? 'reading bad' : 'reading'} role="status">
          {search?.text}
        </p>
        <StateFilter states={states} />
        <ShareBar counts={states} />
      </div>
      {rows.length > 0 ? <MemberTable {...list} /> : <p class="empty">{total === 0 ? none : 'No cluster matches.'}</p>}
      {page.last > 1 && <Pager page={page} />}
    </Panel>
  );
}
