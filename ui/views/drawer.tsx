import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { closeTimeline } from '../address.js';
import type { Overview, Story, StoryLine } from '../answers.js';
import { Live } from '../live/live.js';
import { type Answer, useAnswer } from '../live/use-answer.js';
import { Labels } from '../parts/labels.js';
import { Link, viewOf } from '../parts/link.js';
import { Time } from '../parts/time.js';
import { visible } from '../wording.js';

/** A timeline can take long to read. The overview notices an outage sooner. */
const PATIENCE = 30_000;

const VIEW_LINKS = { Propagation: 'See its members', FleetBundle: 'See its rollout', Object: 'See it on each member' };

function Line({ time, label, text, tone, details }: StoryLine & { time?: string }): VNode {
  return (
    <li class={tone}>
      <div class="label">
        {label} {time && <Time time={time} />}
      </div>
      <div>
        <p class="text">{text}</p>
        {details.map((detail, index) => (
          <p key={index} class="detail">
            {detail}
          </p>
        ))}
      </div>
    </li>
  );
}

function StoryText({ summary, labels, view, sections, timeline }: Story): VNode {
  return (
    <div id="explanation">
      <p class="faint">{summary}</p>
      <Labels labels={labels} />
      {view && (
        <Link to={viewOf(view)} class="button">
          {VIEW_LINKS[view.kind]}
        </Link>
      )}
      {/* The sections are reversed, so that the functions' state comes first. */}
      {sections.toReversed().map(({ title, lines }) => (
        <section key={title}>
          <h3>{title}</h3>
          <ul class="facts">
            {lines.map((line, index) => (
              <Line key={index} {...line} />
            ))}
          </ul>
        </section>
      ))}
      <h3>Timeline, newest first</h3>
      <ol class="timeline">{timeline.map((line, index) => <Line key={index} {...line} />).reverse()}</ol>
      {timeline.length === 0 && <p class="faint">No event and no run is on record.</p>}
    </div>
  );
}

/** One object's state and timeline, over the view. */
export function Drawer({ target, overview }: { target: string; overview: Answer<Overview> }): VNode {
  const story = useAnswer<Story>('story', { of: target }, PATIENCE);
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing gives the focus back to the link that opened it.
    return () => element?.close();
  }, []);
  const onCancel = (event: Event): void => {
    event.preventDefault();
    closeTimeline();
  };
  const answer = { ...story, stale: story.stale || overview.stale, failure: story.failure ?? overview.failure };
  return (
    <dialog
      ref={dialog}
      aria-labelledby="drawer-title"
      onCancel={onCancel}
      onClick={({ target: clicked }) => clicked === dialog.current && closeTimeline()}
    >
      <div class="bar">
        <h2 id="drawer-title">{story.data?.title ?? visible(target)}</h2>
        <button type="button" aria-label="Close" onClick={closeTimeline}>
          ✕
        </button>
      </div>
      <div class="scroller" tabIndex={0} role="group" aria-label="State and timeline">
        <Live answer={answer}>{(data) => <StoryText {...data} />}</Live>
      </div>
    </dialog>
  );
}
