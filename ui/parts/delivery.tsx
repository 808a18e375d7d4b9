// What the views of one Propagation and of one bundle share.
import type { ComponentChildren, VNode } from 'preact';
import type { DeliveryAnswer, DeliveryKind, DeliveryRow } from '../answers.js';
import { Link, timelineOf } from './link.js';
import { ObjectList } from './object-links.js';
import { Panel } from './panel.js';
import { Badge } from './states.js';

interface HeadingProps {
  kind: DeliveryKind;
  summary: DeliveryRow;
  children?: ComponentChildren;
}

export function DeliveryHeading({ kind, summary: { name, state, tone, message }, children }: HeadingProps): VNode {
  return (
    <div class="heading">
      <h1>
        <span>{kind}</span> {name}
      </h1>
      <Badge state={state} tone={tone} />
      <Link to={timelineOf(`${kind}.clusterbus.io/${name}`)} class="button">
        Timeline
      </Link>
      <p>{message}</p>
      {children}
    </div>
  );
}

export function Selection({ settings }: Pick<DeliveryAnswer, 'settings'>): VNode {
  return (
    <Panel title="Selection">
      <dl class="settings">
        {settings.map(({ name, values }) => (
          <div key={name}>
            <dt>{name}</dt>
            {values.map((value) => (
              <dd key={value}>{value}</dd>
            ))}
          </div>
        ))}
      </dl>
    </Panel>
  );
}

export function Contents({ title, objects }: { title: string } & Pick<DeliveryAnswer, 'objects'>): VNode {
  return (
    <Panel title={title} aside={<span class="faint">choose one to follow it</span>}>
      <ObjectList objects={objects} none="There are none." />
    </Panel>
  );
}
