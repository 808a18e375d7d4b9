import { z } from 'zod';
import { revisionNumber, templateDigest } from './bundle-template.js';

/** A MemberCluster's `status.bundles`. */
export const memberBundles = z
  .array(
    z.object({
      name: z.string().describe("The FleetBundle's name."),
      uid: z.string().describe("The FleetBundle's UID."),
      revision: revisionNumber.optional().describe('The revision that the member has, or is meant to get now.'),
      digest: templateDigest.optional().describe("The digest of that revision's template."),
      phase: z
        .enum(['Waiting', 'Progressing', 'Healthy', 'Failed', 'Conflict', 'Unknown', 'Removing', 'Removed'])
        .describe('How that revision is doing on the member.'),
      message: z.string().optional().describe('Why it is not healthy, or what cannot be deleted.'),
      since: z.string().optional().describe('When the revision or the phase last changed.'),
      joinedAt: z.string().optional().describe('When the bundle first reached the member.'),
      staysAt: z
        .object({
          revision: revisionNumber.optional().describe("The revision's number."),
          digest: templateDigest.optional().describe('The digest of its template.'),
        })
        .optional()
        .describe('Set while that revision cannot be sent: the one that the member keeps. Empty if it has none.'),
      held: z.boolean().optional().describe('Deletions of its objects wait for a release.'),
      heldReason: z.string().optional().describe('Why its deletions need a release, in one word.'),
      heldMessage: z.string().optional().describe('What is held, and how to release it.'),
      selector: z
        .string()
        .optional()
        .describe('With onRemoval: Delete, a digest of the selectors by which it last selected the member.'),
    }),
  )
  .describe('The FleetBundles that have reached this member.');
