import { z } from 'zod';
import { defineKind, type ObjectOf } from '../sdk/kind.js';
import { bundleTemplate, templateDigest } from './bundle-template.js';
import { AGE_COLUMN, objectName } from './fields.js';

export const BundleRevision = defineKind({
  apiVersion: 'clusterbus.io/v1alpha1',
  kind: 'BundleRevision',
  scope: 'Cluster',
  categories: ['clusterbus'],
  description: "A copy of a FleetBundle's template, which clusterbus keeps while a member or the history needs it.",
  columns: [{ name: 'Bundle', type: 'string', jsonPath: '.spec.bundle' }, AGE_COLUMN],
  spec: z
    .object({
      format: z.literal(1).describe('The version of this record.'),
      bundle: objectName.describe("The FleetBundle's name."),
      digest: templateDigest.describe('The digest of the template.'),
      kinds: z
        .array(z.string().max(400))
        .max(1024)
        .describe('The kinds of its objects, such as Deployment.apps. Tasks may touch these.'),
      template: bundleTemplate.describe('The template.'),
    })
    .describe('Written by clusterbus.'),
});

export type BundleRevision = ObjectOf<typeof BundleRevision>;
