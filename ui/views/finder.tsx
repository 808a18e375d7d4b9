import type { VNode } from 'preact';
import { type Address, currentAddress, go } from '../address.js';
import type { NamespacesAnswer } from '../answers.js';
import { Live } from '../live/live.js';
import { useAnswer } from '../live/use-answer.js';
import { ObjectList } from '../parts/object-links.js';
import { Panel } from '../parts/panel.js';
import { SearchBox } from '../parts/search-box.js';

function follow(event: Event): void {
  event.preventDefault();
  const name = currentAddress().q?.trim();
  if (name) go({ view: 'objects', name: /[/\s]/.test(name) ? name : `namespace/${name}` });
}

/** Asks which object to follow. */
export function FinderView({ address }: { address: Address }): VNode {
  const answer = useAnswer<NamespacesAnswer>('namespaces', { q: address.q });
  return (
    <>
      <div class="heading">
        <h1>Follow an object</h1>
        <p>
          See which members have it, which do not, and why. Give a namespace, or any delivered object as{' '}
          <code>KIND/NAMESPACE/NAME</code> or <code>KIND/NAME</code>.
        </p>
        <form class="finder" onSubmit={follow}>
          <SearchBox label="Object" placeholder="configmap/shop/prices" />
          <button type="submit">Follow</button>
        </form>
      </div>
      <Live answer={answer}>
        {({ namespaces }) => (
          <Panel title="Namespaces on the hub">
            <ObjectList objects={namespaces} none="No namespace has such a name. Press Enter to look on the members." />
          </Panel>
        )}
      </Live>
    </>
  );
}
