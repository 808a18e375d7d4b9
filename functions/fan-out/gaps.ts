// Finds the parts of a Propagation that match nothing. Such a part is no error, but is often a typo.
import { type KubeObject, type MemberCluster, type Propagation, selects } from 'clusterbus';
import { firstOf } from './conditions.js';
import { isSendableNamespace, kindOf } from './copies.js';
import { targets } from './object-rules.js';
import { DELIVERABLE } from './secrets.js';
import { keyOf, selectionOf } from './selection.js';
import { matchesMember } from './sending-rules.js';
import type { Sources } from './sources.js';

export interface Gap {
  reason: 'NoMember' | 'NoNamespace' | 'NamespacesNeverSent' | 'NoObject' | 'UnusedRule';
  message: string;
}

export const sendsNothing = ({ reason }: Gap): boolean => reason !== 'NoObject' && reason !== 'UnusedRule';

export function memberGaps(propagation: Propagation, clusters: readonly MemberCluster[]): Gap[] {
  const { clusterNamespaces, rules = [] } = propagation.spec;
  const members = clusters.filter((each) => matchesMember(propagation, each));
  if (members.length > 0) {
    return rules.flatMap(({ clusterSelector }, index): Gap[] =>
      members.some(({ metadata }) => selects(clusterSelector, metadata.labels))
        ? []
        : [{ reason: 'UnusedRule', message: `rules[${index}].clusterSelector matches none of the selected members.` }],
    );
  }
  const where = clusterNamespaces.length > 0 ? `in ${firstOf(clusterNamespaces)}` : 'on the hub';
  const hasAny = clusters.some(
    ({ metadata }) => clusterNamespaces.length === 0 || clusterNamespaces.includes(metadata.namespace ?? ''),
  );
  const cause = hasAny ? 'clusterSelector matches no MemberCluster' : 'there is no MemberCluster';
  return [{ reason: 'NoMember', message: `It selects no member: ${cause} ${where}.` }];
}

/** The gaps in what a Propagation selects from these sources, and namespaces that suffice to show its other matches. */
export function sourceGaps(propagation: Propagation, sources: Sources): { gaps: Gap[]; examples: string[] } {
  const { namespaceSelector, resources, rules = [] } = propagation.spec;
  const namespaces = sources.namespaces.filter(({ metadata }) => selects(namespaceSelector, metadata.labels));
  const first = namespaces.find(isSendableNamespace);
  if (!first) return { gaps: [namespaceGap(namespaces)], examples: [] };

  // The hub's objects, and not their copies, because selectors also match the labels that are not sent.
  const { objects } = selectionOf([propagation], sources);
  const copies = new Set(objects.map(keyOf));
  const sent = [sources.namespaces, ...sources.lists.values()].flatMap((list) =>
    list.filter((each) => copies.has(keyOf(each))),
  );
  const gaps: Gap[] = [];
  const examples = new Set([first.metadata.name]);
  const expect = (matches: (object: KubeObject) => boolean, otherwise: Gap): void => {
    const example = sent.find(matches)?.metadata;
    if (example) examples.add(example.namespace ?? example.name);
    else gaps.push(otherwise);
  };
  for (const [index, resource] of resources.entries()) {
    const kind = kindOf(resource);
    const sendable = kind === 'Secret' ? `with the label ${DELIVERABLE}=true in` : 'that can be sent from';
    const why = sources.lists.has(kind) ? `${sendable} the selected namespaces` : 'because the kind cannot be read';
    expect((object) => kindOf(object) === kind && selects(resource.selector, object.metadata.labels), {
      reason: 'NoObject',
      message: `resources[${index}] matches no ${resource.kind} ${why}.`,
    });
  }
  for (const [index, rule] of rules.entries()) {
    const message = `rules[${index}].target matches no ${rule.target.kind} that is sent.`;
    expect((object) => targets(rule, object), { reason: 'UnusedRule', message });
  }
  return { gaps, examples: [...examples] };
}

function namespaceGap(selected: readonly KubeObject[]): Gap {
  const names = selected.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
  if (names.length === 0) return { reason: 'NoNamespace', message: 'namespaceSelector matches no namespace.' };
  const message = `namespaceSelector matches only namespaces that are never sent: ${firstOf(names, 5)}.`;
  return { reason: 'NamespacesNeverSent', message };
}
