// The address holds all that the user has chosen, so a link, a reload and Back each show the same.
// For example: ?view=bundles&name=ingress&q=ring%3D1&state=failed#cluster/fleet/edge-1
import { useLayoutEffect, useState } from 'preact/hooks';

const VIEWS = ['propagations', 'bundles', 'objects'] as const;
const PARAMETERS = ['name', 'q', 'state', 'wave', 'page'] as const;

export interface Address extends Partial<Record<(typeof PARAMETERS)[number], string>> {
  /** Unset for the clusters. */
  view?: (typeof VIEWS)[number];
  /** The object whose timeline is open, as `explain` takes it. */
  timeline?: string;
}

/** The state of a history entry that only added a timeline to the entry before it. */
const OPENED_HERE = 'timeline';
const CHANGED = 'addresschange';

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function currentAddress(): Address {
  const query = new URLSearchParams(location.search);
  const address: Address = {
    view: VIEWS.find((view) => view === query.get('view')),
    timeline: decoded(location.hash.slice(1)) || undefined,
  };
  for (const name of PARAMETERS) address[name] = query.get(name) || undefined;
  return address;
}

/** Such as `?q=edge`, without the parameters that are empty. */
export function queryOf(parameters: Record<string, string | undefined>): string {
  const given = Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : '';
}

export function hrefOf({ timeline, ...query }: Address): string {
  const hash = timeline ? `#${timeline.split('/').map(encodeURIComponent).join('/')}` : '';
  return `${location.pathname}${queryOf(query)}${hash}`;
}

/** Goes to an address, with a step in the history. */
export function go(address: Address): void {
  if (hrefOf(address) === hrefOf(currentAddress())) return;
  history.pushState(address.timeline ? OPENED_HERE : null, '', hrefOf(address));
  dispatchEvent(new Event(CHANGED));
}

/** Changes the address without a step in the history, as for each letter of a search. */
export function replace(address: Address): void {
  history.replaceState(null, '', hrefOf(address));
  dispatchEvent(new Event(CHANGED));
}

/** Takes the timeline out of the history too, so that Back does not open it again. */
export function closeTimeline(): void {
  const wasOpenedHere = history.state === OPENED_HERE;
  replace({ ...currentAddress(), timeline: undefined });
  if (wasOpenedHere) history.back();
}

export function useAddress(): Address {
  const [address, setAddress] = useState(currentAddress);
  useLayoutEffect(() => {
    const listening = new AbortController();
    for (const type of ['popstate', CHANGED])
      addEventListener(type, () => setAddress(currentAddress()), { signal: listening.signal });
    return () => listening.abort();
  }, []);
  return address;
}
