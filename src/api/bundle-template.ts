// What a bundle delivers. A FleetBundle has the newest template, and a BundleRevision keeps each one that is in use.
import { z } from 'zod';
import { deliveryRule } from './delivery-rules.js';
import { dnsLabel, labelSelector, objectName, rules, text } from './fields.js';

export const revisionNumber = z.int().min(1);
export const templateDigest = text(16, '[0-9a-f]{16}');

const expression = z.string().min(1).max(4096);
const pointer = text(512, '(/([^/~]|~[01])*)+');

const manifest = z
  .object({
    object: z.looseObject({}).optional().describe('One object, of any kind.'),
    content: text(71, 'sha256-[0-9a-f]{64}').optional().describe('The name of a BundleContent, from clusterbus pack.'),
    clusterSelector: labelSelector.optional().describe('The members that get it. Default: all.'),
  })
  .meta(rules({ rule: 'has(self.object) != has(self.content)', message: 'give either object or content' }));

const secret = z.object({
  from: objectName.describe("A Secret in the hub's clusterbus-system, with the label clusterbus.io/deliverable: true."),
  namespace: dnsLabel.describe('Its namespace on the member.'),
  name: objectName.describe('Its name on the member.'),
});

const operation = z.object({
  op: z.enum(['add', 'remove', 'replace', 'move', 'copy', 'test']).describe('As in RFC 6902.'),
  path: pointer.describe('A JSON pointer, such as /spec/replicas.'),
  from: pointer.optional().describe('For move and copy.'),
  value: z.unknown().optional().describe('For add, replace and test.'),
  expression: expression.optional().describe('In place of value: CEL over cluster.'),
});

const rule = deliveryRule.extend({
  patch: z.array(operation).max(64).optional().describe("A JSON patch. It cannot change an object's identity."),
  omit: z.boolean().optional().describe('The members do not get these objects.'),
  healthy: expression.optional().describe('CEL over self, in place of the default judgement.'),
  failed: expression.optional().describe('CEL over self, in place of the default judgement.'),
  stage: z.int32().min(0).max(99).optional().describe('Moves the objects in the order of delivery.'),
});

export const bundleTemplate = z.object({
  manifests: z.array(manifest).max(256).default([]).describe('The objects.'),
  secrets: z.array(secret).max(64).default([]).describe('Secrets of the hub. Their data is no part of a revision.'),
  rules: z.array(rule).max(64).default([]).describe('All that match an object apply to it, in order.'),
});
