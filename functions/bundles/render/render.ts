// What one member gets of a template. Work is shared at three levels: members with the same inputs, results that are
// equal, and objects that are equal.
import { type MemberCluster, selects } from 'clusterbus';
import { BoundedCache } from './bounded-cache.js';
import { duplicateAmong } from './duplicates.js';
import { messageOf, RenderError } from './errors.js';
import { deepFreeze, digestOf } from './json.js';
import { CACHE_BYTES, inMib, LIMITS } from './limits.js';
import { impliedNamespaces } from './namespaces.js';
import { patched, type Step } from './patch.js';
import { settingOf, treatmentOf } from './rules.js';
import type { LoadedTemplate, Rendered, RenderedObject, Rule, TargetedSource } from './template.js';

type Member = Pick<MemberCluster, 'metadata' | 'status'>;

/** All that a result depends on, besides the template. */
interface Inputs {
  /** Whether each entry of `manifests`, and each rule, selects the member. */
  manifests: boolean[];
  rules: boolean[];
  /** By the text of the expression. An error counts only if the member gets an object that needs the value. */
  values: Map<string, { value?: unknown; error?: string }>;
}

/** A rendered object, with a digest of all that it says. */
interface Entry {
  rendered: RenderedObject;
  digest: string;
  bytes: number;
  /** The bytes that it does not share with the template. */
  ownBytes: number;
}

/** About what an entry takes besides its object, and what a result takes for each object that it shares. */
const [ENTRY_BYTES, POINTER_BYTES] = [512, 16];

const entries = new BoundedCache<Entry>(CACHE_BYTES.objects);
/** Each result is here under its inputs, and under its own digest. */
const results = new BoundedCache<Rendered>(CACHE_BYTES.results);

function inputsOf({ template, expressions }: LoadedTemplate, { metadata, status }: Member): Inputs {
  const { name, namespace, labels = {}, annotations = {} } = metadata;
  const cluster = { name, namespace, labels, annotations, version: status?.version };
  const rules = template.rules.map(({ clusterSelector }) => selects(clusterSelector, labels));
  const values: Inputs['values'] = new Map();
  for (const { expression } of template.rules.flatMap(({ patch = [] }, index) => (rules[index] ? patch : []))) {
    if (expression === undefined || values.has(expression)) continue;
    try {
      values.set(expression, { value: expressions.get(expression)?.evaluate(cluster) });
    } catch (error) {
      values.set(expression, { error: messageOf(error) });
    }
  }
  const manifests = template.manifests.map(({ clusterSelector }) => selects(clusterSelector, labels));
  return { manifests, rules, values };
}

function stepsOf({ patch = [] }: Rule, index: number, { values }: Inputs): Step[] {
  return patch.map(({ expression, ...operation }, position) => {
    const where = `rules[${index}].patch[${position}]`;
    const result = expression === undefined ? undefined : values.get(expression);
    if (result?.error !== undefined) throw new Error(`${where}.expression: ${result.error}`);
    return { ...operation, ...result, where };
  });
}

function entryOf(key: string, source: TargetedSource, rules: readonly Rule[], steps: readonly Step[]): Entry {
  const cached = entries.get(key);
  if (cached) return cached;
  const { object, bytes } = steps.length > 0 ? patched(source.object, steps) : source;
  const rendered = deepFreeze({ object, ...treatmentOf(source, rules) });
  const entry = { rendered, digest: digestOf(rendered), bytes, ownBytes: steps.length > 0 ? bytes : 0 };
  return entries.intern(key, entry, entry.ownBytes + ENTRY_BYTES);
}

function entriesFor({ digest, template, sources }: LoadedTemplate, inputs: Inputs): Entry[] {
  const chosen = sources
    .map((source, position) => {
      const indexes = source.rules.filter((index) => inputs.rules[index]);
      return { source, position, indexes, rules: indexes.map((index) => template.rules[index] as Rule) };
    })
    .filter(
      ({ source: { manifest = -1 }, rules }) => (inputs.manifests[manifest] ?? true) && !settingOf(rules, 'omit'),
    );
  const duplicate = duplicateAmong(chosen.map(({ source }) => source));
  if (duplicate) throw new Error(`${duplicate}, which both select this member. Narrow a clusterSelector`);

  let total = 0;
  return chosen.map(({ source, position, indexes, rules }) => {
    const steps = indexes.flatMap((index) => stepsOf(template.rules[index] as Rule, index, inputs));
    const values = steps.length > 0 ? digestOf(steps.map(({ value }) => value)) : '';
    const entry = entryOf(`${digest}/${position}/${indexes.join()}/${values}`, source, rules, steps);
    total += entry.bytes;
    if (total > LIMITS.totalBytes) throw new Error(`the patched objects are larger than ${inMib(LIMITS.totalBytes)}`);
    return entry;
  });
}

/** Throws a `RenderError`. Members with the same result get the very same value, as long as it is cached. */
export function render(loaded: LoadedTemplate, cluster: Member): Rendered {
  const inputs = inputsOf(loaded, cluster);
  const key = digestOf([loaded.digest, inputs.manifests, inputs.rules, [...inputs.values.values()]]);
  const cached = results.get(key);
  if (cached) return cached;

  let found: Entry[];
  try {
    found = entriesFor(loaded, inputs);
  } catch (error) {
    throw new RenderError(messageOf(error));
  }
  const written = found.map(({ rendered }) => rendered);
  const objects = [...impliedNamespaces(written), ...written].sort((a, b) => a.stage - b.stage);
  const weight = found.reduce((sum, { ownBytes }) => sum + ownBytes + POINTER_BYTES, ENTRY_BYTES);
  const resultKey = `${loaded.digest}/${digestOf(found.map(({ digest }) => digest))}`;
  return results.intern(key, results.intern(resultKey, deepFreeze({ objects }), weight), weight);
}
