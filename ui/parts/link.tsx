import type { ComponentChildren, VNode } from 'preact';
import { type Address, currentAddress, go, hrefOf } from '../address.js';
import type { Sender } from '../answers.js';

interface Props {
  to: Address;
  class?: string;
  current?: 'page' | boolean;
  children: ComponentChildren;
}

/** A real link, so that it can be copied or opened in a tab. A plain click follows it without a reload. */
export function Link({ to, current, children, ...rest }: Props): VNode {
  const follow = (event: MouseEvent): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(to);
  };
  return (
    <a href={hrefOf(to)} onClick={follow} aria-current={current || undefined} {...rest}>
      {children}
    </a>
  );
}

export const timelineOf = (target: string): Address => ({ ...currentAddress(), timeline: target });

const VIEWS = { Propagation: 'propagations', FleetBundle: 'bundles', Object: 'objects' } as const;

export const viewOf = ({ kind, name }: { kind: keyof typeof VIEWS; name?: string }): Address => ({
  view: VIEWS[kind],
  name,
});

/** A function has no view of its own. */
export const SenderLink = ({ kind, name }: Sender): VNode =>
  kind === 'Function' ? <>the function {name}</> : <Link to={viewOf({ kind, name })}>{`${kind} ${name}`}</Link>;
