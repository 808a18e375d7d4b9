import type { VNode } from 'preact';
import { currentAddress } from '../address.js';
import type { DeliveryKind, DeliveryRow } from '../answers.js';
import { Link, viewOf } from '../parts/link.js';
import { Panel } from '../parts/panel.js';
import { SearchBox } from '../parts/search-box.js';
import { Badge, Counts, ShareBar } from '../parts/states.js';

/** The list of all Propagations, or of all bundles. */
export function DeliveriesView({ kind, rows }: { kind: DeliveryKind; rows: DeliveryRow[] }): VNode {
  const search = (currentAddress().q ?? '').trim().toLowerCase();
  const found = rows.filter(({ name }) => name.includes(search));
  const title = kind === 'Propagation' ? 'Propagations' : 'Bundles';
  return (
    <>
      <h1 class="unseen">{title}</h1>
      <Panel title={title} aside={<SearchBox label="Search" placeholder="Name" />}>
        <ul class="deliveries">
          {found.map(({ name, state, tone, note, message, members }) => (
            <li key={name}>
              <div class="head">
                <Link to={viewOf({ kind, name })} class="name">
                  {name}
                </Link>
                <Badge state={state} tone={tone} />
                <span class="faint">{note}</span>
              </div>
              <p class={`message ${tone}`}>{message}</p>
              <div class="spread">
                <ShareBar counts={members} />
                <Counts counts={members} />
              </div>
            </li>
          ))}
        </ul>
        {found.length === 0 && (
          <p class="empty">{rows.length > 0 ? 'No name matches.' : `There is no ${kind} to show.`}</p>
        )}
      </Panel>
    </>
  );
}
