import { z } from 'zod';
import { defineKind, type ObjectOf } from '../sdk/kind.js';
import { revisionNumber, templateDigest } from './bundle-template.js';
import { AGE_COLUMN, labelSelector } from './fields.js';
import { rolloutHistory } from './fleet-bundle.js';

const revision = z.object({
  revision: revisionNumber.describe("The revision's number."),
  digest: templateDigest.describe('The digest of its template.'),
});

const waveName = z.string().describe("The wave's name.");
const wave = z.object({ name: waveName, clusterSelector: labelSelector.optional().describe('Its selector then.') });

export const BundleRollout = defineKind({
  apiVersion: 'clusterbus.io/v1alpha1',
  kind: 'BundleRollout',
  scope: 'Cluster',
  categories: ['clusterbus'],
  description: 'What has been decided in the rollout of the FleetBundle of the same name. Only clusterbus writes it.',
  columns: [{ name: 'Revision', type: 'integer', jsonPath: '.spec.current.revision' }, AGE_COLUMN],
  spec: z
    .object({
      format: z.literal(1).describe('The version of this record.'),
      current: revision.optional().describe('The newest revision.'),
      stable: revision.optional().describe('The last revision that passed all waves.'),
      specDigest: templateDigest
        .optional()
        .describe("The digest of the FleetBundle's template. After an undo, it differs from the newest revision's."),
      passed: z.array(wave).max(16).optional().describe('The waves that the newest revision has passed, in order.'),
      wave: wave
        .extend({
          soakingSince: z.string().optional().describe('Since when it has been healthy.'),
          relapses: z.int().min(0).optional().describe('How often it lost its health during the soak.'),
        })
        .optional()
        .describe('The wave that has begun, and not passed.'),
      admissions: z
        .array(
          z.object({
            wave: waveName,
            at: z.string().describe('When they were admitted.'),
            proven: z.boolean().optional().describe('They have been healthy at this revision.'),
            members: z.string().describe("Short hashes of the MemberClusters' UIDs, joined by spaces."),
          }),
        )
        .optional()
        .describe('The members that are admitted to the newest revision, until it has passed all waves.'),
      failure: z
        .object({
          rollback: z.boolean().describe('Whether the members return to the stable revision.'),
          policy: z.string().describe('A digest of the waves, timeout and onFailure that it was judged by.'),
        })
        .optional()
        .describe('Set once the newest revision has failed.'),
      history: rolloutHistory.optional(),
    })
    .describe('Written by clusterbus.'),
});

export type BundleRollout = ObjectOf<typeof BundleRollout>;
