// Finds all that is wrong with a template whatever the member, and prepares it for rendering.
import { compileExpression, type Expression, type LabelSelector } from 'clusterbus';
import { BoundedCache } from './bounded-cache.js';
import { duplicateAmong } from './duplicates.js';
import { messageOf, TemplateError } from './errors.js';
import { bytesOf, copyOf, deepFreeze, digestOf } from './json.js';
import { describeObject, holdsData, kindIdOf } from './kinds.js';
import { CACHE_BYTES, LIMITS } from './limits.js';
import { mayImplyNamespace } from './namespaces.js';
import { checkOperation, patched, type Step } from './patch.js';
import { targets } from './rules.js';
import { at, type ContentOf, sourcesOf } from './sources.js';
import type { LoadedTemplate, Rule, Source, TargetedSource, Template } from './template.js';

const OVER_CLUSTER = { variable: 'cluster', fields: ['name', 'namespace', 'labels', 'annotations', 'version'] };
const OVER_SELF = { variable: 'self', boolean: true };

const selectsAll = ({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): boolean =>
  Object.keys(matchLabels).length === 0 && matchExpressions.length === 0;

function checkTarget(rule: Rule, sources: readonly Source[]): void {
  const objects = sources.map(({ object }) => object);
  const targeted = objects.filter((object) => targets(rule, object));
  if (targeted.length === 0) {
    const { kind } = rule.target;
    const ofKind = objects.filter((object) => object.kind === kind).map(describeObject);
    const has =
      ofKind.length > 0 ? ofKind.slice(0, 5).join(', ') + (ofKind.length > 5 ? ' and more' : '') : `no ${kind}`;
    throw new Error(`its target matches no object. The manifests have ${has}`);
  }
  const precious = rule.recreate && targeted.find(holdsData);
  if (precious) throw new Error(`${describeObject(precious)} is never recreated, since data would be lost with it`);
}

async function compileAll(rules: readonly Rule[]): Promise<Map<string, Expression>> {
  const compile = (where: string, text: string, options: typeof OVER_CLUSTER | typeof OVER_SELF): Promise<Expression> =>
    compileExpression(text, options).catch((error: unknown) => {
      throw new TemplateError(`${where}: ${messageOf(error)}`);
    });
  const expressions = new Map<string, Expression>();
  for (const [index, rule] of rules.entries()) {
    for (const field of ['healthy', 'failed'] as const)
      if (rule[field] !== undefined) await compile(`rules[${index}].${field}`, rule[field], OVER_SELF);
    for (const [position, operation] of (rule.patch ?? []).entries()) {
      const where = `rules[${index}].patch[${position}]`;
      at(where, () => checkOperation(operation));
      const { expression } = operation;
      if (expression === undefined || expressions.has(expression)) continue;
      if (expressions.size === LIMITS.expressions)
        throw new TemplateError(`the patches have more than ${LIMITS.expressions} different expressions`);
      expressions.set(expression, await compile(`${where}.expression`, expression, OVER_CLUSTER));
    }
  }
  return expressions;
}

/** Tries the object's patches, if they are the same for every member that gets it. */
function tryPatches(source: TargetedSource, all: readonly Rule[]): void {
  const steps: Step[] = [];
  for (const index of source.rules) {
    const { patch = [], omit, clusterSelector } = all[index] as Rule;
    if (omit || patch.some(({ expression }) => expression !== undefined || !selectsAll(clusterSelector))) return;
    steps.push(...patch.map((operation, position) => ({ ...operation, where: `rules[${index}].patch[${position}]` })));
  }
  try {
    if (steps.length > 0) patched(source.object, steps);
  } catch (error) {
    throw new TemplateError(messageOf(error));
  }
}

function kindsOf(sources: readonly Source[]): string[] {
  const kinds = new Set(sources.map(({ object }) => kindIdOf(object)));
  if (sources.some(({ object }) => mayImplyNamespace(object))) kinds.add('Namespace');
  if (kinds.size <= LIMITS.kinds) return [...kinds].sort();
  throw new TemplateError(`the template has objects of more than ${LIMITS.kinds} kinds`);
}

function checkDuplicates(sources: readonly Source[], { manifests }: Template): void {
  const forAll = sources.filter(({ manifest = -1 }) => selectsAll(manifests[manifest]?.clusterSelector));
  const groups = [forAll, ...manifests.map((_, index) => sources.filter(({ manifest }) => manifest === index))];
  const duplicate = groups.map(duplicateAmong).find(Boolean);
  if (duplicate) throw new TemplateError(`${duplicate}. Remove one`);
}

async function load(template: Template, digest: string, contentOf: ContentOf): Promise<LoadedTemplate> {
  const { rules } = template;
  const expressions = await compileAll(rules);
  const sources = (await sourcesOf(template, contentOf)).map((source) => ({
    ...source,
    rules: rules.flatMap((rule, index) => (targets(rule, source.object) ? [index] : [])),
  }));
  checkDuplicates(sources, template);
  rules.forEach((rule, index) => at(`rules[${index}]`, () => checkTarget(rule, sources)));
  const patchLengths = sources.flatMap((source) => source.rules.map((index) => rules[index]?.patch?.length ?? 0));
  if (patchLengths.reduce((sum, length) => sum + length, 0) > LIMITS.operations)
    throw new TemplateError(`the patches make more than ${LIMITS.operations} changes. Give the rules narrower targets`);
  for (const source of sources) tryPatches(source, rules);
  return deepFreeze({ kinds: kindsOf(sources), digest, template, sources, expressions });
}

const digests = new WeakMap<object, string>();
const loadedTemplates = new BoundedCache<LoadedTemplate>(CACHE_BYTES.templates);

/**
 * Throws a `TemplateError`, or what `contentOf` throws. A template that has loaded is cached, and its contents are then
 * not read again: their names are their digests. Do not change a template after you have passed it.
 */
export async function loadTemplate(template: Partial<Template>, contentOf: ContentOf): Promise<LoadedTemplate> {
  const { manifests = [], secrets = [], rules = [] } = template;
  const digest = digests.get(template) ?? digestOf({ manifests, secrets, rules });
  digests.set(template, digest);
  const cached = loadedTemplates.get(digest);
  if (cached) return cached;
  const loaded = await load(copyOf({ manifests, secrets, rules }), digest, contentOf);
  const weight = loaded.sources.reduce((sum, { bytes }) => sum + bytes, bytesOf(rules) + 4096);
  return loadedTemplates.intern(digest, loaded, weight);
}
