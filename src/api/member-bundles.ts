import { z } from 'zod';
import { revisionNumber, templateDigest } from './bundle-template.js';

/** A MemberCluster's `status.bundles`. */
export const memberBundles = z
  .array(
    z.object({
      name: z.string().describe("The FleetBundle's name."),
      uid: z.string().describe("The FleetBundle's UID."),
      revision: revisionNumber.optional().describe('The revision that the member has, or is getting.'),
      digest: templateDigest.optional().describe("The digest of that revision's template."),
      phase: z
        .enum(['Waiting', 'Progressing', 'Healthy', 'Failed', 'Conflict', 'Unknown', 'Removing', 'Removed'])
        .describe('How that revision is doing on the member.'),
      message: z.string().optional().describe('Why it is not healthy.'),
      since: z.string().optional().describe('When the revision or the phase last changed.'),
      held: z.boolean().optional().describe('Deletions of its objects wait for a release.'),
    }),
  )
  .describe('The FleetBundles that have reached this member.');
