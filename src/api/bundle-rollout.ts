import { z } from 'zod';
import { defineKind, type ObjectOf } from '../sdk/kind.js';
import { revisionNumber, templateDigest } from './bundle-template.js';
import { AGE_COLUMN } from './fields.js';

const revision = z.object({
  revision: revisionNumber.describe("The revision's number."),
  digest: templateDigest.describe('The digest of its template.'),
});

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
    })
    .describe('Written by clusterbus.'),
});

export type BundleRollout = ObjectOf<typeof BundleRollout>;
