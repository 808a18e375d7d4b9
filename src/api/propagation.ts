import { z } from 'zod';
import type { Manifest } from '../platform/kube/object.js';
import { defineKind, type ObjectOf } from '../sdk/kind.js';
import { deliveryRule, drift, onRemoval } from './delivery-rules.js';
import { AGE_COLUMN, conditionColumn, count, dnsLabel, firstMembers, labelSelector, rules, text } from './fields.js';

const resource = z.object({
  apiVersion: z
    .string()
    .max(317)
    .regex(/^([a-z0-9.-]+[/][a-z0-9]+|v1)$/)
    .describe('v1, or group/version.'),
  kind: z
    .string()
    .max(63)
    .regex(/^[A-Z][A-Za-z0-9-]*$/)
    .describe('A namespaced kind, such as RoleBinding. A Secret needs the label clusterbus.io/deliverable: true.'),
  selector: labelSelector.default({}).describe('Selects objects of the kind by their labels. Empty selects all.'),
});

const keyPatterns = z.array(text(317, '[-A-Za-z0-9_./*]+')).max(64).optional();

export const Propagation = defineKind({
  apiVersion: 'clusterbus.io/v1alpha1',
  kind: 'Propagation',
  scope: 'Cluster',
  categories: ['clusterbus'],
  description: "Selects which of the hub's namespaces, and what in them, go to which members.",
  columns: [
    { name: 'Adopt', type: 'boolean', jsonPath: '.spec.adopt' },
    { name: 'Prune', type: 'string', jsonPath: '.spec.prune' },
    ...(['Members', 'Synced', 'Pending', 'Failed', 'Offline', 'Held', 'Healthy'] as const).map((name) => ({
      name,
      type: 'integer' as const,
      jsonPath: `.status.${name.toLowerCase()}`,
    })),
    conditionColumn('Matched'),
    AGE_COLUMN,
  ],
  spec: z
    .object({
      clusterSelector: labelSelector.default({}).describe('Selects MemberClusters by their labels. Empty selects all.'),
      clusterNamespaces: z
        .array(dnsLabel)
        .default([])
        .describe('Only members that are declared in these namespaces. Empty allows all. Required with resources.'),
      namespaceSelector: labelSelector.default({}).describe('Selects namespaces by their labels. Empty selects all.'),
      resources: z
        .array(resource)
        .max(64)
        .default([])
        .describe('Besides the namespaces: these objects, from inside them.'),
      adopt: z.boolean().default(false).describe('Also manage what a member already had under the same name.'),
      prune: z
        .enum(['None', 'Resources', 'All'])
        .default('None')
        .describe('What is deleted from members once it is no longer sent. All includes namespaces, with all in them.'),
      pruneLimit: z.int32().min(0).default(20).describe('More deletions than this on one member in an hour are held.'),
      onRemoval,
      drift: drift.default('Repair'),
      rules: z.array(deliveryRule).max(64).optional().describe('All that match an object apply to it, in order.'),
      hubOnlyKeys: z
        .object({
          add: keyPatterns.describe('Further keys that are not copied. A * stands for any text.'),
          remove: keyPatterns.describe(
            'Keys that are copied although the built-in list has them. A * stands for any text.',
          ),
        })
        .optional()
        .describe('Changes the list of label and annotation keys that bind an object to the hub, and are not copied.'),
    })
    .describe('What goes where. An empty spec, {}, sends every namespace to every member.')
    .meta(
      rules({
        rule: 'size(self.resources) == 0 || size(self.clusterNamespaces) > 0',
        message:
          'with resources, list in clusterNamespaces the namespaces whose members may have them: ' +
          'whoever declares a member also sets its labels',
      }),
    ),
  status: z.object({
    members: count('The members that it selects: the sum of synced, pending, failed and offline.'),
    synced: count('Members that hold all that it selects for them.'),
    pending: count('Members that have yet to confirm some of its objects.'),
    failed: count('Members that refused some of its objects, or all if one of its kinds cannot be read on the hub.'),
    offline: count('Members whose Ready condition is False.'),
    held: count('Members on which deletions of its objects are held.'),
    failures: firstMembers('The start of what has failed there.').describe('The first failed members, by name.'),
    healthy: count('Members on which all its workloads are healthy. Set only if it names a kind of workload.'),
    unhealthy: firstMembers('The first workloads that are not healthy there, and why.').describe(
      'The first of the other members, beginning with those on which a workload has failed.',
    ),
  }),
});

export type Propagation = ObjectOf<typeof Propagation>;

/** Sends every namespace to every member, and prunes nothing. */
export const defaultPropagation: Manifest = {
  apiVersion: Propagation.apiVersion,
  kind: Propagation.kind,
  metadata: { name: 'namespaces' },
  spec: { clusterSelector: {}, namespaceSelector: {}, adopt: false, prune: 'None' },
};
