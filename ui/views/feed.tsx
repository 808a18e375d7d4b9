import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { FeedItem } from '../answers.js';
import { Link, timelineOf } from '../parts/link.js';
import { Panel } from '../parts/panel.js';
import { Time } from '../parts/time.js';

/** The feed stands still for this many milliseconds after a mouse or a key moves in it, so that a line can be hit. */
const AIMING_TIME = 3000;
const SHORT_LENGTH = 10;

/** Equal lines are numbered from the oldest, so that each keeps its key as new ones arrive. */
function withKeys(items: FeedItem[]): (FeedItem & { key: string })[] {
  const identities = items.map(({ time, target, label, text }) => [time, target, label, text].join(' '));
  return items.map((item, index) => {
    const older = identities.slice(index + 1).filter((identity) => identity === identities[index]);
    return { ...item, key: `${identities[index] ?? ''} ${older.length}` };
  });
}

export function Feed({ items }: { items: FeedItem[] }): VNode {
  const [paused, setPaused] = useState(false);
  const [long, setLong] = useState(false);
  const aimedAt = useRef(0);
  const aim = (): void => {
    aimedAt.current = Date.now();
  };
  const shown = useRef(items);
  if (!paused && Date.now() - aimedAt.current > AIMING_TIME) shown.current = items;

  const buttons = (
    <div class="actions">
      <button type="button" onClick={() => setLong(!long)}>
        {long ? 'Fewer' : 'More'}
      </button>
      <button type="button" class={paused ? 'waiting' : undefined} onClick={() => setPaused(!paused)}>
        {paused ? 'Resume' : 'Pause'}
      </button>
    </div>
  );
  return (
    <Panel title="Events" aside={buttons}>
      <ol class="feed" onPointerMove={({ pointerType }) => pointerType === 'mouse' && aim()} onKeyUp={aim}>
        {withKeys(shown.current)
          .slice(0, long ? undefined : SHORT_LENGTH)
          .map(({ key, time, target, label, text, tone }) => (
            <li key={key}>
              <Link to={timelineOf(target)} class={tone}>
                <Time time={time} />
                <span class="label">{label}</span>
                <span class="text">{text}</span>
              </Link>
            </li>
          ))}
      </ol>
      {shown.current.length === 0 && <p class="empty">No event in the last minutes.</p>}
    </Panel>
  );
}
