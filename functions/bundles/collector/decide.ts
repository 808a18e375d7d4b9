// When a BundleContent that nothing names may go.
//
// Applying an old content again would change nothing on the hub, so the collector could delete it just before the
// bundle that names it arrives. So `clusterbus pack` gives each content the annotation `APPLIED`, and the collector
// removes that one period before it deletes. Any apply in that period puts it back, and the content stays.
import type { BundleContent } from 'clusterbus';

export const APPLIED = 'clusterbus.io/applied';
export const UNUSED_SINCE = 'clusterbus.io/unused-since';

export interface Decision {
  /** A merge patch of the content's annotations. */
  annotate?: Record<string, string | null>;
  /** The milliseconds until the next look. */
  wait?: number;
  delete?: true;
}

export function decide({ metadata }: BundleContent, isNamed: boolean, now: number, period: number): Decision {
  const { annotations = {}, creationTimestamp = '' } = metadata;
  if (isNamed) return UNUSED_SINCE in annotations ? { annotate: { [UNUSED_SINCE]: null } } : {};

  // A new content is left alone, because its bundle is applied after it.
  const created = Date.parse(creationTimestamp);
  if (now < created + period) return { wait: created + period - now };

  const start = { [UNUSED_SINCE]: new Date(now).toISOString() };
  const since = Date.parse(annotations[UNUSED_SINCE] ?? '');
  // A time from before the content was made came with a copy of it, such as a backup.
  if (!(since >= created)) return { annotate: start, wait: period };
  if (now < since + period) return { wait: Math.min(since + period - now, period) };
  return APPLIED in annotations ? { annotate: { ...start, [APPLIED]: null }, wait: period } : { delete: true };
}
