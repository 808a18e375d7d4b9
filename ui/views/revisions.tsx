import type { VNode } from 'preact';
import type { Revision } from '../answers.js';
import { Panel } from '../parts/panel.js';
import { Badge } from '../parts/states.js';
import { Time } from '../parts/time.js';

export function Revisions({ history }: { history: Revision[] }): VNode {
  return (
    <Panel title="Revisions">
      <ol class="revisions">
        {history.map(({ revision, digest, state, tone, isStable, startedAt, took, note }) => (
          <li key={revision}>
            <div class="head">
              <h3>Revision {revision}</h3>
              <Badge state={state} tone={tone} />
              {isStable && <span class="tag">stable</span>}
            </div>
            <p class="faint">
              <Time time={startedAt} />
              {took && ` · took ${took}`} · <code>{digest}</code>
            </p>
            {note && <p class={`message ${tone}`}>{note}</p>}
          </li>
        ))}
      </ol>
      {history.length === 0 && <p class="empty">It has no revision yet.</p>}
    </Panel>
  );
}
