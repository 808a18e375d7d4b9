import { z } from 'zod';
import { defineKind, type ObjectOf } from '../sdk/kind.js';
import { AGE_COLUMN, conditionColumn, labelSelector } from './fields.js';

const kindName = z.object({
  apiVersion: z.string().describe('group/version, or group/* for the version that the hub prefers.'),
  kind: z.string().describe('The kind.'),
});

export const FunctionRegistration = defineKind({
  apiVersion: 'clusterbus.io/v1alpha1',
  kind: 'FunctionRegistration',
  scope: 'Cluster',
  categories: ['clusterbus'],
  description: 'What the watcher knows of a function. Its workers write it, and it outlives them and the bus.',
  columns: [
    { name: 'On', type: 'string', jsonPath: '.spec.on.kind' },
    conditionColumn('Watching'),
    { name: 'Paused', type: 'boolean', jsonPath: '.spec.paused' },
    { name: 'Version', type: 'string', jsonPath: '.spec.version' },
    AGE_COLUMN,
  ],
  spec: z
    .object({
      version: z.string().describe('A hash of the code. When it changes, each object is run again.'),
      on: kindName.describe('The kind that it reconciles.'),
      filter: z
        .object({
          selector: labelSelector.optional().describe("Selects by the objects' labels."),
          namespaces: z.array(z.string()).optional().describe('Only objects in these namespaces.'),
        })
        .optional()
        .describe('Which objects of that kind it reconciles. Default: all.'),
      statusChanges: z.boolean().default(false).describe('Whether a change of status alone causes a run.'),
      conditionChanges: z
        .array(z.string())
        .default([])
        .describe('The condition types for which a change of status causes a run, and perhaps status.version.'),
      owns: z.array(kindName).default([]).describe('The kinds of its children.'),
      watches: z
        .array(
          kindName.extend({
            mapped: z.boolean().default(false).describe('Whether the function maps these objects to its own.'),
            whole: z.boolean().default(false).describe('Whether events carry whole objects.'),
          }),
        )
        .default([])
        .describe('Other kinds that concern its objects.'),
      sends: z.array(kindName).default([]).describe('The kinds that it may send to members.'),
      reads: z
        .array(
          kindName.extend({ plural: z.string().optional().describe('For the RBAC of a kind that the hub lacks.') }),
        )
        .optional()
        .describe('The kinds that it may get and list in members.'),
      batch: z.boolean().optional().describe('Whether one run serves many objects.'),
      timeoutSeconds: z.int().min(1).default(120).describe('How long a run may take.'),
      url: z
        .string()
        .max(2048)
        .regex(/^https?:\/\/[^/@]+(\/.*)?$/)
        .optional()
        .describe('Where the dispatcher calls it. `serve --url` sets it.'),
      expires: z
        .record(z.string(), z.string())
        .optional()
        .describe('The paths of fields that hold a time of expiry, by what expires.'),
      paused: z.boolean().default(false).describe('While true, no run begins. No work is lost.'),
    })
    .describe("The function's declarations."),
});

export type FunctionRegistration = ObjectOf<typeof FunctionRegistration>;
