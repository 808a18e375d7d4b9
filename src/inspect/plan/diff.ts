// Unified diffs of objects, for `plan --diff`.
import { structuredPatch } from 'diff';
import { MANAGED_LABEL } from '../../delivery/executor/objects.js';
import { isSecret } from '../../delivery/executor/special-kinds.js';
import { yamlOf } from '../../install/yaml.js';
import type { Manifest, Reference } from '../../platform/kube/object.js';
import { isObject } from '../../platform/text/json-pointer.js';
import { digest } from '../../platform/text/json.js';
import { nameOf, type ObjectName } from './object-name.js';

export interface ObjectDiff extends ObjectName {
  /** What the new object is compared with: the member's, that of the revision which the member has, or nothing. */
  against: 'live' | 'revision' | 'nothing';
  /** The hunks of a unified diff of YAML. Empty if there is no difference, or if `note` says why none is shown. */
  diff: string;
  note?: string;
}

/** More changed lines than this are shown as a replacement of the whole, because the search for them is quadratic. */
const MOST_EDITS = 2000;

const BOOKKEEPING = /^(sent\.clusterbus\.io\/|kubectl\.kubernetes\.io\/last-applied-configuration$)/;

const sorted = (value: unknown): unknown => {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, each]) => [key, sorted(each)]),
  );
};

/** An object as YAML, without its status and without what servers and clusterbus note in its metadata. */
function textOf({ status, metadata, ...content }: Manifest): string {
  const without = (map: Record<string, string> | undefined, isNoise: (key: string) => boolean): object | undefined => {
    const entries = Object.entries(map ?? {}).filter(([key]) => !isNoise(key));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const { name, namespace } = metadata;
  const labels = without(metadata.labels, (key) => key === MANAGED_LABEL);
  const annotations = without(metadata.annotations, (key) => BOOKKEEPING.test(key));
  return yamlOf(sorted({ ...content, metadata: { name, namespace, labels, annotations } }) as object);
}

function hunksOf(before: string, after: string): string {
  const linesOf = (text: string): string[] => text.split('\n').slice(0, -1);
  const [old, next] = [linesOf(before), linesOf(after)];
  const whole = {
    ...{
      oldStart: Math.min(1, old.length),
      oldLines: old.length,
      newStart: Math.min(1, next.length),
      newLines: next.length,
    },
    lines: [...old.map((line) => `-${line}`), ...next.map((line) => `+${line}`)],
  };
  const patch =
    before && after
      ? structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: MOST_EDITS })
      : undefined;
  return (patch?.hunks ?? [whole])
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ])
    .join('\n');
}

/** Makes the diffs of one plan. Members mostly share their objects, so each text and each diff is made only once. */
export class Differ {
  readonly #texts = new WeakMap<Manifest, { text: string; digest: string }>();
  readonly #diffs = new Map<string, string>();

  /** A side that is `undefined` does not exist. A Secret gets no diff, whatever the sides are. */
  between(object: Reference, against: ObjectDiff['against'], before?: Manifest, after?: Manifest): ObjectDiff {
    if (isSecret(object)) return Differ.none(object, "A Secret's content is never shown.");
    const [old, next] = [this.#textOf(before), this.#textOf(after)];
    const key = `${old.digest} ${next.digest}`;
    const diff = this.#diffs.get(key) ?? (old.digest === next.digest ? '' : hunksOf(old.text, next.text));
    this.#diffs.set(key, diff);
    return { ...nameOf(object), against, diff };
  }

  static none(object: Reference, note: string): ObjectDiff {
    return { ...nameOf(object), against: 'nothing', diff: '', note };
  }

  #textOf(object: Manifest | undefined): { text: string; digest: string } {
    if (!object) return { text: '', digest: '' };
    let known = this.#texts.get(object);
    if (!known) {
      const text = textOf(object);
      this.#texts.set(object, (known = { text, digest: digest(text) }));
    }
    return known;
  }
}
