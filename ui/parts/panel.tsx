import type { ComponentChildren, VNode } from 'preact';

interface Props {
  title: string;
  /** Shown beside the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ title, aside, children }: Props): VNode {
  return (
    <section class="panel" aria-label={title} tabIndex={-1}>
      <div class="bar">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}
