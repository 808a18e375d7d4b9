// What a bundle delivers. A FleetBundle has the newest template, and a BundleRevision keeps each one that is in use.
// The API server refuses what it can see to be wrong. It cannot look into a BundleContent, and its budget for rules
// does not let it compare objects, so rendering checks it all again.
// In a rule, `dyn(self)` reaches a field that has no type, and `__namespace__` is the field `namespace`.
import { z } from 'zod';
import { deliveryRule, kindName } from './delivery-rules.js';
import { dnsLabel, labelSelector, objectName, rules, text } from './fields.js';

export const revisionNumber = z.int().min(1);
export const templateDigest = text(16, '[0-9a-f]{16}');
export const MOST_MANIFESTS = 256;

const expression = z.string().min(1).max(4096);
const pointer = text(512, '(/([^/~]|~[01])*)+');

const RESERVED = 'clusterbus-system is reserved for clusterbus: use another namespace';

/** The fields of a Kubernetes object that the rules read. All others are kept as they are. */
const anyObject = z.looseObject({
  apiVersion: z.string().min(1).max(317).describe('Such as apps/v1.'),
  kind: kindName.describe('Such as Deployment.'),
  metadata: z
    .looseObject({
      name: z.string().min(1).max(253).optional().describe('Required, except in a List.'),
      namespace: z.string().max(63).optional().describe('Any but clusterbus-system.'),
    })
    .optional()
    .describe('Its name, namespace, labels and annotations are delivered.'),
  data: z.unknown().optional().describe('Not in a Secret.'),
  stringData: z.unknown().optional().describe('Not in a Secret.'),
});

const OBJECT_RULES = [
  {
    rule: "self.kind.endsWith('List') || has(self.metadata) && has(self.metadata.name)",
    message: 'an object needs metadata.name',
  },
  {
    rule: "!has(self.metadata) || !has(self.metadata.__namespace__) || self.metadata.__namespace__ != 'clusterbus-system'",
    message: RESERVED,
  },
  {
    rule: "self.apiVersion != 'v1' || self.kind != 'Namespace' || !has(self.metadata) || !has(self.metadata.name) || self.metadata.name != 'clusterbus-system'",
    message: RESERVED,
  },
  {
    rule: "self.apiVersion != 'v1' || self.kind != 'Secret' || !has(dyn(self).data) && !has(dyn(self).stringData)",
    message:
      "a Secret in a bundle has no data or stringData: keep it in the hub's clusterbus-system, and name it in secrets",
  },
];

const object = anyObject
  .extend({
    items: z
      .array(anyObject.meta(rules(...OBJECT_RULES)))
      .max(256)
      .optional()
      .describe('The objects of a List.'),
  })
  .meta(rules(...OBJECT_RULES));

export const bundleManifest = z.object({
  object: object.optional().describe('One object of any kind, or a List.'),
  content: text(71, 'sha256-[0-9a-f]{64}').optional().describe('The name of a BundleContent, from clusterbus pack.'),
  clusterSelector: labelSelector.optional().describe('The members that get it. Default: all.'),
});

const manifest = bundleManifest.meta(
  rules({
    rule: 'has(self.object) != has(self.content)',
    message: 'give either object or content: clusterbus pack turns file, kustomize and helm into content',
  }),
);

const secret = z
  .object({
    from: objectName.describe(
      "A Secret in the hub's clusterbus-system, with the label clusterbus.io/deliverable: true.",
    ),
    namespace: dnsLabel.describe('Its namespace on the member.'),
    name: objectName.describe('Its name on the member.'),
  })
  .meta(rules({ rule: "self.__namespace__ != 'clusterbus-system'", message: RESERVED }));

const IDENTITY = "['/apiVersion', '/kind', '/metadata/name', '/metadata/namespace']";

const operation = z
  .object({
    op: z.enum(['add', 'remove', 'replace', 'move', 'copy', 'test']).describe('As in RFC 6902.'),
    path: pointer.describe('A JSON pointer, such as /spec/replicas.'),
    from: pointer.optional().describe('For move and copy.'),
    value: z.unknown().optional().describe('For add, replace and test.'),
    expression: expression.optional().describe('In place of value: CEL over cluster.'),
  })
  .meta(
    rules(
      {
        rule: "(has(dyn(self).value) ? 1 : 0) + (has(self.expression) ? 1 : 0) == (self.op in ['add', 'replace', 'test'] ? 1 : 0)",
        message: 'give either value or expression with add, replace and test, and neither with remove, move and copy',
      },
      {
        rule: "has(self.from) == (self.op in ['move', 'copy'])",
        message: 'give from with move and copy, and with no other op',
      },
      {
        rule: `self.op == 'test' || !(self.path in ${IDENTITY}) && !(self.op == 'move' && has(self.from) && self.from in ${IDENTITY})`,
        message: "a patch cannot change an object's apiVersion, kind, name or namespace",
      },
    ),
  );

const rule = deliveryRule
  .extend({
    drift: deliveryRule.shape.drift.describe('Exact also removes what others have added on a member. Default: Repair.'),
    patch: z.array(operation).max(64).optional().describe("A JSON patch. It cannot change an object's identity."),
    omit: z.boolean().optional().describe('The members do not get these objects.'),
    healthy: expression.optional().describe('CEL over self, in place of the default judgement.'),
    failed: expression.optional().describe('CEL over self, in place of the default judgement.'),
    stage: z.int32().min(0).max(99).optional().describe('Moves the objects in the order of delivery.'),
  })
  .meta(
    rules({
      rule:
        "!has(self.recreate) || !self.recreate || has(self.target.group) && !(self.target.group in ['', 'apiextensions.k8s.io']) || " +
        "!(self.target.kind in ['CustomResourceDefinition', 'Namespace', 'PersistentVolume', 'PersistentVolumeClaim'])",
      message: 'a CRD, a Namespace, a volume or a claim is never recreated, since data would be lost with it',
    }),
  );

export const bundleTemplate = z.object({
  manifests: z.array(manifest).max(MOST_MANIFESTS).default([]).describe('The objects.'),
  secrets: z
    .array(secret)
    .max(64)
    .default([])
    .describe('Secrets of the hub. Their data is no part of a revision.')
    .meta(
      rules({
        rule: 'self.all(one, self.exists_one(other, other.name == one.name && other.__namespace__ == one.__namespace__))',
        message: 'two entries have the same namespace and name: remove one',
      }),
    ),
  rules: z.array(rule).max(64).default([]).describe('All that match an object apply to it, in order.'),
});
