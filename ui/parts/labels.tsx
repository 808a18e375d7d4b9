import type { VNode } from 'preact';

export function Labels({ labels, most = Infinity }: { labels: string[]; most?: number }): VNode | null {
  if (labels.length === 0) return null;
  return (
    <ul class="labels" aria-label="Labels">
      {labels.slice(0, most).map((label) => (
        <li key={label}>{label}</li>
      ))}
      {labels.length > most && <li title={labels.slice(most).join('\n')}>+{labels.length - most}</li>}
    </ul>
  );
}
