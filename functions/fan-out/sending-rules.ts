import { createHash } from 'node:crypto';
import { type LabelSelector, type MemberCluster, type Propagation, selects } from 'clusterbus';
import { z } from 'zod';
import { kindOf, mayBeLeftOut } from './copies.js';

type Labels = Record<string, string> | undefined;

/** Sorts keys for `hashOf`. The hub returns them sorted, but a file given to `clusterbus plan` may have any order. */
const sorted = (_: string, value: unknown): unknown =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

export const hashOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value, sorted)).digest('hex').slice(0, 16);

/** Whether the Propagation's selectors match the member, even if the Propagation is being deleted. */
export function matchesMember({ spec }: Propagation, { metadata }: MemberCluster): boolean {
  return (
    (spec.clusterNamespaces.length === 0 || spec.clusterNamespaces.includes(metadata.namespace ?? '')) &&
    selects(spec.clusterSelector, metadata.labels)
  );
}

export const selectsMember = (propagation: Propagation, cluster: MemberCluster): boolean =>
  !propagation.metadata.deletionTimestamp && matchesMember(propagation, cluster);

export const prunes = ({ spec }: Propagation): boolean => spec.prune !== 'None';

/** Changes whenever the Propagations that select a member do. */
export const selectionDigest = (selecting: readonly Propagation[]): string =>
  hashOf(selecting.map(({ metadata }) => [metadata.uid, metadata.generation]).sort());

const resourcesOf = ({ spec }: Propagation, kind: string): Propagation['spec']['resources'] =>
  spec.resources.filter((resource) => kindOf(resource) === kind);

/** Whether a Propagation selects an object. For a Namespace, pass its own labels as both `labels` and `ofNamespace`. */
export function selectsObject(propagation: Propagation, kind: string, labels: Labels, ofNamespace: Labels): boolean {
  return (
    selects(propagation.spec.namespaceSelector, ofNamespace) &&
    (kind === 'Namespace' || resourcesOf(propagation, kind).some(({ selector }) => selects(selector, labels)))
  );
}

/**
 * Like `selectsObject`, but from the labels that the inventory recorded, which are `undefined` if unknown. In doubt it
 * returns true.
 */
export function mayHaveSelected(
  propagation: Propagation,
  { kind, namespace }: { kind: string; namespace: string },
  labels: Labels,
  ofNamespace: Labels,
): boolean {
  return (
    maySelect(
      propagation.spec.namespaceSelector,
      ofNamespace && { ...ofNamespace, 'kubernetes.io/metadata.name': namespace },
    ) &&
    (kind === 'Namespace' || resourcesOf(propagation, kind).some(({ selector }) => maySelect(selector, labels)))
  );
}

function maySelect({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: Labels): boolean {
  if (!labels) return true;
  const known = (key: string): boolean => Object.hasOwn(labels, key) || !mayBeLeftOut(key);
  const decidable = {
    matchLabels: Object.fromEntries(Object.entries(matchLabels).filter(([key]) => known(key))),
    matchExpressions: matchExpressions.filter(({ key }) => known(key)),
  };
  return selects(decidable, labels);
}

const sendingRuleSchema = z.object({
  /** The member stores it, and it ends in commands that a person copies, so it must be an object's name. */
  name: z.string().regex(/^[a-z0-9][-a-z0-9.]*$/),
  uid: z.string(),
  /** A digest of the selectors that chose the object. */
  rule: z.string(),
  /** The Propagation's `pruneLimit`. Unset if it does not prune the object's kind. */
  limit: z.int().min(0).optional(),
});

/**
 * The selectors and pruning settings under which one Propagation sends the objects of a kind. The member's inventory
 * keeps these rules in each object's note, so that a later run can tell whether the Propagation was edited.
 */
export type SendingRule = z.output<typeof sendingRuleSchema>;

export function sendingRuleOf(propagation: Propagation, kind: string): SendingRule {
  const { metadata, spec } = propagation;
  const covered = spec.prune === 'All' || (spec.prune === 'Resources' && kind !== 'Namespace');
  return {
    name: metadata.name,
    uid: metadata.uid,
    rule: hashOf([spec.namespaceSelector, resourcesOf(propagation, kind).map(({ selector }) => selector)]),
    ...(covered && { limit: spec.pruneLimit }),
  };
}

/** What fan-out gives `ctx.send` as an object's `note`. `claims` is the stored name of its sending rules. */
const noteSchema = z.object({ v: z.literal(1), claims: z.array(sendingRuleSchema) });
const LONGEST_NOTE = 8192;

/** Encodes sending rules as a note. If they do not fit, the object gets no note, and is never pruned. */
export function noteOf(rules: readonly SendingRule[]): string | undefined {
  const note = JSON.stringify({ v: 1, claims: rules });
  return note.length <= LONGEST_NOTE ? note : undefined;
}

/** Decodes a note. One that cannot be read has no sending rules. */
export function sendingRulesIn(note = ''): SendingRule[] {
  try {
    return noteSchema.parse(JSON.parse(note)).claims;
  } catch {
    return [];
  }
}

/** The names of the Propagations under which these objects of an inventory were sent. */
export function sendersOf(items: readonly { note?: string }[]): string[] {
  const rules = [...new Set(items.map(({ note }) => note))].flatMap((note) => sendingRulesIn(note));
  return [...new Set(rules.map(({ name }) => name))].sort();
}
