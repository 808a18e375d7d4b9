import { z } from 'zod';
import type { PrinterColumn } from '../sdk/kind.js';

/** For a schema's `.meta()`: CEL rules that the API server enforces. */
export function rules(...all: { rule: string; message: string }[]): z.GlobalMeta {
  return { 'x-kubernetes-validations': all };
}

export function conditionColumn(type: string): PrinterColumn {
  return { name: type, type: 'string', jsonPath: `.status.conditions[?(@.type=="${type}")].status` };
}

/** Shown with `-o wide`. */
export function messageColumn(type: string): PrinterColumn {
  return { name: 'Message', type: 'string', jsonPath: `.status.conditions[?(@.type=="${type}")].message`, priority: 1 };
}

export const AGE_COLUMN: PrinterColumn = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${LABEL}([.]${LABEL})*`;
const LABEL_NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const LABEL_KEY = `^(${SUBDOMAIN}/)?${LABEL_NAME}$`;

const matching = (pattern: string, length: number) => z.string().max(length).regex(new RegExp(pattern));

export const dnsLabel = matching(`^${LABEL}$`, 63);
export const objectName = matching(`^${SUBDOMAIN}$`, 253);

export const labelKey = matching(LABEL_KEY, 317);
export const labelValue = matching(`^(${LABEL_NAME})?$`, 63);

/** Text of at most this length, all of which the pattern matches. */
export const text = (length: number, pattern: string): z.ZodString => matching(`^(${pattern})$`, length);

export const count = (description: string): z.ZodInt => z.int().min(0).describe(description);

/** For a status: a few members, each with a message that `description` describes. */
export const firstMembers = (
  description: string,
): z.ZodArray<z.ZodObject<Record<'cluster' | 'message', z.ZodString>>> =>
  z
    .array(
      z.object({
        cluster: z.string().describe('NAMESPACE/NAME of the MemberCluster.'),
        message: z.string().describe(description),
      }),
    )
    .max(5);

const quantities = z.record(z.string(), z.union([z.int(), z.string()])).optional();

/** A container's resource requests and limits. */
export const resources = z
  .object({
    requests: quantities.describe('The resources that are reserved for it.'),
    limits: quantities.describe('The most resources that it may use.'),
  })
  .optional();

const requirement = z
  .object({
    key: labelKey.describe("The label's key."),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How the label relates to the values.'),
    values: z.array(labelValue).optional().describe('For In and NotIn only.'),
  })
  .meta(
    rules({
      rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
      message: 'give values with In and NotIn, and none with Exists and DoesNotExist',
    }),
  );

export const labelSelector = z.object({
  matchLabels: z
    .record(z.string(), labelValue)
    .optional()
    .describe('Labels that must all be there, with these values.')
    .meta({
      maxProperties: 64,
      ...rules({
        rule: `self.all(key, key.matches('${LABEL_KEY}'))`,
        message: 'each key must be a label key, such as team or example.com/team',
      }),
    }),
  matchExpressions: z.array(requirement).max(64).optional().describe('Requirements that must all hold.'),
});

/** Kubernetes' standard conditions. Each writer owns the entries of its own types. */
export const conditions = z
  .array(
    z.object({
      type: z.string().min(1).max(316).describe('What the condition is about.'),
      status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
      reason: matching('^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$', 1024).describe('Why, in one CamelCase word.'),
      message: z.string().max(32_768).describe('Why, for people.'),
      observedGeneration: z.int().min(0).optional().describe('The metadata.generation that it was set for.'),
      lastTransitionTime: z.string().meta({ format: 'date-time', description: 'When its status last changed.' }),
    }),
  )
  .default([])
  .meta({
    description: 'Standard conditions, one of each type.',
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['type'],
  });
