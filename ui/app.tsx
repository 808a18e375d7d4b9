import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { type Address, useAddress } from './address.js';
import type { Overview } from './answers.js';
import { Live } from './live/live.js';
import { type Answer, useAnswer } from './live/use-answer.js';
import { Alerts } from './views/alerts.js';
import { BundleView } from './views/bundle.js';
import { ClustersView } from './views/clusters.js';
import { DeliveriesView } from './views/deliveries.js';
import { Drawer } from './views/drawer.js';
import { FinderView } from './views/finder.js';
import { Header } from './views/header.js';
import { ObjectView } from './views/object.js';
import { PropagationView } from './views/propagation.js';

function View({ address, overview }: { address: Address; overview: Answer<Overview> }): VNode {
  const { view, name } = address;
  if (!view) return <ClustersView address={address} />;
  if (view === 'objects') return name ? <ObjectView address={address} /> : <FinderView address={address} />;
  if (name) return view === 'bundles' ? <BundleView address={address} /> : <PropagationView address={address} />;
  const kind = view === 'bundles' ? 'FleetBundle' : 'Propagation';
  return <Live answer={overview}>{(data) => <DeliveriesView kind={kind} rows={data[view]} />}</Live>;
}

export function App(): VNode {
  const address = useAddress();
  const overview = useAnswer<Overview>('overview');
  const viewKey = `${address.view ?? ''}/${address.name ?? ''}`;

  // As after loading a page, another view begins at its top, for the keyboard too.
  const main = useRef<HTMLElement>(null);
  const shown = useRef(viewKey);
  useLayoutEffect(() => {
    if (shown.current === viewKey) return;
    shown.current = viewKey;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [viewKey]);

  return (
    <div class={overview.stale ? 'stale' : undefined}>
      <Header address={address} overview={overview} />
      <main ref={main} tabIndex={-1}>
        <Alerts address={address} overview={overview} />
        <View key={viewKey} address={address} overview={overview} />
      </main>
      {address.timeline && <Drawer key={address.timeline} target={address.timeline} overview={overview} />}
    </div>
  );
}
