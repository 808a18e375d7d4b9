import type { VNode } from 'preact';

/** The local date and time, as 2026-12-25 10:00:00. */
export function Time({ time }: { time: string | number }): VNode {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return <>{time}</>;
  return (
    <time dateTime={date.toISOString()} title={date.toString()}>
      {date.toLocaleString('sv')}
    </time>
  );
}
