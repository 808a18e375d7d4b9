import { z } from 'zod';
import { defineKind, type ObjectOf } from '../sdk/kind.js';
import { CONTENT_LIMITS } from './bundle-content-format.js';
import { AGE_COLUMN, rules } from './fields.js';

export const BundleContent = defineKind({
  apiVersion: 'clusterbus.io/v1alpha1',
  kind: 'BundleContent',
  scope: 'Cluster',
  categories: ['clusterbus'],
  description: 'Objects for FleetBundles, from clusterbus pack. Its name is sha256- and the digest of its data.',
  columns: [AGE_COLUMN],
  spec: z
    .object({
      format: z.literal(1).default(1).describe('The version of the encoding.'),
      data: z.string().min(1).max(CONTENT_LIMITS.data).describe('A JSON array of objects, gzipped, in base64.'),
    })
    .describe('It cannot change.')
    .meta(rules({ rule: 'self == oldSelf', message: 'a BundleContent cannot change: run clusterbus pack again' })),
});

export type BundleContent = ObjectOf<typeof BundleContent>;
