import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Address } from '../address.js';
import type { Overview, State } from '../answers.js';
import type { Answer } from '../live/use-answer.js';
import { Link } from '../parts/link.js';
import { Badge } from '../parts/states.js';
import { number, span, visible } from '../wording.js';

/** How far the page can be trusted. It says nothing about the fleet's health. */
function connectionOf({ data, failure, stale }: Answer<Overview>): State {
  if (failure && failure.status === undefined) return { state: 'offline', tone: 'bad' };
  if (stale) return { state: 'stale', tone: 'bad' };
  if (!data) return { state: 'connecting', tone: 'plain' };
  return data.problems.length > 0 ? { state: 'degraded', tone: 'waiting' } : { state: 'live', tone: 'good' };
}

const failingAmong = (items: (State & { count?: number })[] = []): number =>
  items.reduce((sum, { tone, count = 1 }) => sum + (tone === 'bad' ? count : 0), 0);

export function Header({ address, overview }: { address: Address; overview: Answer<Overview> }): VNode {
  const { data, age } = overview;
  const connection = connectionOf(overview);
  const failingClusters = failingAmong(data?.clusters);
  const tabs = [
    { text: 'Clusters', view: undefined, failing: failingClusters },
    { text: 'Propagations', view: 'propagations', failing: failingAmong(data?.propagations) },
    { text: 'Bundles', view: 'bundles', failing: failingAmong(data?.bundles) },
    { text: 'Objects', view: 'objects', failing: 0 },
  ] as const;

  const title = [
    connection.state !== 'live' && connection.state,
    failingClusters > 0 && `${number(failingClusters)} failing`,
    address.name ? visible(address.name) : address.view,
    'clusterbus',
  ]
    .filter(Boolean)
    .join(' · ');
  useEffect(() => {
    document.title = title;
  }, [title]);

  return (
    <header>
      <div class="brand">
        <img src="icon.svg" alt="" width="24" height="24" />
        clusterbus
      </div>
      <nav aria-label="Views">
        {tabs.map(({ text, view, failing }) => (
          <Link key={text} to={{ view }} current={view === address.view && 'page'}>
            {text}
            {failing > 0 && (
              <span class="count bad">
                {number(failing)}
                <span class="unseen"> failing</span>
              </span>
            )}
          </Link>
        ))}
      </nav>
      <span class="hub">{data?.hub}</span>
      <div class="connection">
        <span id="age">{data && `${span(age)} old`}</span>
        <span id="live" role="status">
          <Badge {...connection} />
        </span>
      </div>
    </header>
  );
}
