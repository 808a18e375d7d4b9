import { useLayoutEffect } from 'preact/hooks';

/**
 * Keeps the keyboard's place through an update. A browser drops the focus of an element that moves, so it is given
 * back. If the element is gone, its panel gets the focus: on a neighbour, Enter would open the wrong object.
 */
export function useSteadyFocus(): void {
  const focused = document.activeElement;
  const panel = focused?.closest<HTMLElement>('[tabindex="-1"]');
  useLayoutEffect(() => {
    if (!(focused instanceof HTMLElement) || document.activeElement !== document.body) return;
    (focused.isConnected ? focused : panel)?.focus({ preventScroll: true });
  });
}
