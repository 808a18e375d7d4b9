import { fieldProblem } from '../../api/field-problem.js';
import { labelKey } from '../../api/fields.js';
import { Propagation } from '../../api/propagation.js';
import { UsageError } from '../../platform/errors.js';
import { groupOf } from '../../platform/kube/kind-name.js';
import type { Located } from '../../platform/kube/manifest-files.js';
import { stringifyJson } from '../../platform/text/exact-json.js';
import { didYouMean } from '../../platform/text/near-matches.js';
import { quoted } from '../../platform/text/phrases.js';

type Spec = Propagation['spec'];

/** The Propagations in the user's files. */
export interface PropagationInput {
  /** The specs of the Propagations, by name. */
  specs: Map<string, Spec>;
  /** The Propagations as they were written, with their nulls and without defaults. */
  documents: Located[];
}

/** Why the CRD's validation rules would refuse this spec, if they would. */
function ruleViolation(spec: Spec): string | undefined {
  const { resources, clusterNamespaces, clusterSelector, namespaceSelector, rules = [] } = spec;
  if (resources.length > 0 && clusterNamespaces.length === 0)
    return 'with resources, list in clusterNamespaces the namespaces whose members may have them';
  const selectors = [
    ...[clusterSelector, namespaceSelector, ...resources.map(({ selector }) => selector)],
    ...rules.flatMap((rule) => [rule.clusterSelector ?? {}, rule.target.selector ?? {}]),
  ];
  const keys = selectors.flatMap(({ matchLabels = {} }) => Object.keys(matchLabels));
  const badKey = keys.find((key) => !labelKey.safeParse(key).success);
  if (badKey !== undefined) return `${quoted(badKey)} is not a label key, such as team or example.com/team`;
  const badExpression = selectors
    .flatMap(({ matchExpressions = [] }) => matchExpressions)
    .some(({ operator, values = [] }) => operator.endsWith('In') !== values.length > 0);
  return badExpression ? 'give values with In and NotIn, and none with Exists and DoesNotExist' : undefined;
}

/** A misspelt Propagation must not pass for an object of another kind, which is left out. */
function refuseMisspeltKind({ manifest: { apiVersion, kind }, where }: Located): void {
  const isOurs = groupOf(apiVersion) === groupOf(Propagation.apiVersion);
  const hint = isOurs && kind !== Propagation.kind && didYouMean(kind, [Propagation.kind]);
  if (hint) throw new UsageError(`${where}: there is no kind ${kind}${hint}`);
}

/**
 * Picks the Propagations from some objects, and validates them without the hub. That is all the checking that a user gets
 * who may not write them: see `dryRun`.
 */
export function readPropagations(all: readonly Located[]): PropagationInput {
  const specs = new Map<string, Spec>();
  all.forEach(refuseMisspeltKind);
  const found = all.filter(({ manifest }) => manifest.kind === Propagation.kind);
  for (const { manifest, where } of found) {
    const refuse = (problem: string): UsageError =>
      new UsageError(`${where}: Propagation ${manifest.metadata.name}: ${problem}`);
    if (manifest.apiVersion !== Propagation.apiVersion) throw refuse(`apiVersion must be ${Propagation.apiVersion}`);
    if (specs.has(manifest.metadata.name)) throw refuse('it is given twice: keep one');
    const wrongField = fieldProblem(Propagation, manifest);
    if (wrongField) throw refuse(wrongField);
    // The API server drops a null, as in a key with nothing after it.
    const given: unknown = JSON.parse(stringifyJson(manifest.spec ?? null), (_, value: unknown) => value ?? undefined);
    const parsed = Propagation.spec?.safeParse(given);
    const issue = parsed?.error?.issues[0];
    if (issue) throw refuse(`${['spec', ...issue.path].join('.')}: ${issue.message}`);
    const spec = parsed?.data as Spec;
    const problem = ruleViolation(spec);
    if (problem) throw refuse(problem);
    specs.set(manifest.metadata.name, spec);
  }
  return { specs, documents: found };
}
