// The fields with which a resource says how its objects are treated on a member.
import { z } from 'zod';
import { dnsLabel, labelSelector, text } from './fields.js';

export const kindName = text(63, '[A-Z][A-Za-z0-9-]*');

export const drift = z
  .enum(['Repair', 'Exact'])
  .describe('Repair puts back the fields that are sent. Exact also removes what others have added on a member.');

export const onRemoval = z
  .enum(['Orphan', 'Delete'])
  .default('Orphan')
  .describe('Delete prunes what it created on a member when it is deleted, or stops selecting that member.');

const target = z
  .object({
    kind: kindName.describe('Such as Deployment.'),
    group: text(253, '[a-z0-9.-]*')
      .optional()
      .describe('The API group, which is empty for the core group. Default: any.'),
    namespace: dnsLabel.optional().describe('Default: any.'),
    name: z.string().min(1).max(253).optional().describe('Default: any.'),
    selector: labelSelector.optional().describe('Selects objects by their labels. Default: all.'),
  })
  .describe('The objects that the rule is for.');

export const deliveryRule = z.object({
  target,
  clusterSelector: labelSelector.optional().describe('The members that the rule is for. Default: all.'),
  keep: z
    .array(text(512, '(/([^/~]|~[01])+)+'))
    .max(32)
    .optional()
    .describe("JSON pointers, such as /spec/replicas, that are set at creation and are the member's from then on."),
  recreate: z
    .boolean()
    .optional()
    .describe('When an immutable field differs, delete the object and create it. Never a Namespace or a claim.'),
  drift: drift.optional().describe("In place of the spec's drift, for these objects."),
});
