import { isDeepStrictEqual } from 'node:util';
import type { HubEvent } from '../../bus/events.js';
import { stringifyJson } from '../../platform/text/exact-json.js';
import { clip } from '../../platform/text/text.js';

/** A field that differs between two events. `from` or `to` is unset if the field was absent. Both are clipped JSON. */
export interface FieldChange {
  path: string;
  from?: string;
  to?: string;
}

/** These fields are left out, because they change along with others and add no information. */
const IGNORED_PATHS = new Set([
  'metadata.resourceVersion',
  'metadata.generation',
  'metadata.deletionGracePeriodSeconds',
]);

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const clippedJson = (value: unknown): string | undefined =>
  value === undefined ? undefined : clip(stringifyJson(value), 160);

const childPath = (path: string, key: string): string =>
  /^[\w-]+$/.test(key) ? `${path}${path && '.'}${key}` : `${path}[${JSON.stringify(clip(key, 320))}]`;

const ownProperty = (record: unknown, key: string): unknown =>
  isRecord(record) && Object.hasOwn(record, key) ? record[key] : undefined;

function conditionsIn(list: unknown): Map<string, string> {
  const text = (value: unknown): string => (typeof value === 'string' ? value : '');
  return new Map(
    (Array.isArray(list) ? list : []).filter(isRecord).map(({ type, status, reason, message }) => {
      const why = [text(reason), text(message)].filter(Boolean).join(': ');
      return [text(type), clip(`${text(status)}${why && ` (${why})`}`, 300)];
    }),
  );
}

function* differences(path: string, before: unknown, after: unknown): Generator<FieldChange> {
  if (IGNORED_PATHS.has(path) || isDeepStrictEqual(before, after)) return;
  if (path === 'status.conditions') {
    const from = conditionsIn(before);
    const to = conditionsIn(after);
    for (const type of new Set([...to.keys(), ...from.keys()])) {
      if (from.get(type) !== to.get(type)) yield { path: `${path}[${type}]`, from: from.get(type), to: to.get(type) };
    }
    return;
  }
  const sides = [before, after].filter((side) => side !== undefined);
  const keys = sides.every(isRecord) ? new Set(sides.flatMap((side) => Object.keys(side))) : undefined;
  if (!keys?.size) yield { path, from: clippedJson(before), to: clippedJson(after) };
  for (const key of keys ?? [])
    yield* differences(childPath(path, key), ownProperty(before, key), ownProperty(after, key));
}

/** What changed from one event of an object to its next, as far as both carry it. */
export function changesBetween(before: HubEvent, after: HubEvent): FieldChange[] {
  const comparable = ({ data: { apiVersion, ...data } }: HubEvent): object =>
    before.partial || after.partial ? { metadata: { ...data.metadata, annotations: undefined } } : data;
  return [...differences('', comparable(before), comparable(after))];
}

export function changeText({ path, from, to }: FieldChange): string {
  const condition = /^status\.conditions\[(.*)\]$/s.exec(path)?.[1];
  // Only a condition's earlier status is shown. Its earlier reason is further up in the timeline.
  const [was, is] = [from, to].map((side) => side?.replace(/ .*/s, ''));
  const earlierStatus = was === is ? undefined : was;
  const before = condition === undefined ? from : earlierStatus;
  return `${condition ?? path}: ${before === undefined ? '' : `${before} → `}${to ?? '(removed)'}`;
}
