import type { ComponentChildren, VNode } from 'preact';
import type { FunctionCard } from '../answers.js';
import { Link, timelineOf } from '../parts/link.js';
import { Panel } from '../parts/panel.js';
import { Badge } from '../parts/states.js';
import { counted, number } from '../wording.js';

const STEP = 3;
const HEIGHT = 30;

const millis = (ms: number): string => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);

interface PlotProps {
  name: string;
  values: (number | null)[];
  format: (value: number) => string;
  children: ComponentChildren;
}

/** A bar for each value, from zero to the highest. A measured zero is a dot on the base line. */
function Plot({ name, values, format, children }: PlotProps): VNode {
  const peak = Math.max(0, ...values.map((value) => value ?? 0));
  const bars = values.map((value, index) => {
    if (value === null) return '';
    const height = Math.max(value > 0 ? 2 : 1, (value / (peak || 1)) * HEIGHT);
    return `M${index * STEP} ${HEIGHT}v-${height.toFixed(1)}h${STEP - 0.7}V${HEIGHT}z`;
  });
  const description = `${name}, at most ${format(peak)}`;
  return (
    <figure class={name} title={description}>
      <figcaption>{children}</figcaption>
      <svg
        viewBox={`0 0 ${values.length * STEP} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={description}
      >
        <path d={bars.join('')} />
      </svg>
    </figure>
  );
}

function Card({ name, replicas, queued, failing, obstacle, causes, plots }: FunctionCard): VNode {
  return (
    <article class="function" data-function={name}>
      <div class="head">
        <h3>{name}</h3>
        {failing > 0 && <Badge state={`${number(failing)} failing`} tone="bad" />}
        <span class="faint">
          {counted(plots.runs, 'run')} · {counted(replicas, 'replica')}
        </span>
      </div>
      <Plot name="backlog" values={plots.backlog} format={number}>
        backlog <b>{number(queued)}</b>
      </Plot>
      <Plot name="latency" values={plots.latency} format={millis}>
        {plots.p95 === undefined ? (
          'no runs'
        ) : (
          <>
            latency <b>{millis(plots.p95)}</b> p95
          </>
        )}
      </Plot>
      {obstacle && <p class="obstacle waiting">{obstacle}</p>}
      {causes.map(({ object, target, others, message }) => (
        <p key={`${target ?? ''} ${object}`} class="cause bad">
          {target ? <Link to={timelineOf(target)}>{object}</Link> : object}
          {others > 0 && ` and ${number(others)} more`}: {message}
        </p>
      ))}
    </article>
  );
}

function urgencyOf({ failing, obstacle, plots }: FunctionCard): number {
  if (failing > 0) return 3;
  if (obstacle) return 2;
  return plots.runs > 0 ? 1 : 0;
}

export function Functions({ functions }: { functions: FunctionCard[] }): VNode {
  const [first] = functions;
  return (
    <Panel title="Functions" aside={first && <span class="faint">last {first.plots.seconds / 60} minutes</span>}>
      {functions
        .toSorted((a, b) => urgencyOf(b) - urgencyOf(a))
        .map((each) => (
          <Card key={each.name} {...each} />
        ))}
      {!first && <p class="empty">No function is registered. Start "clusterbus worker".</p>}
    </Panel>
  );
}
