import { z } from 'zod';
import { defineKind, type ObjectOf } from '../sdk/kind.js';
import { bundleTemplate, revisionNumber, templateDigest } from './bundle-template.js';
import { onRemoval } from './delivery-rules.js';
import {
  AGE_COLUMN,
  conditionColumn,
  count,
  dnsLabel,
  firstMembers,
  labelSelector,
  messageColumn,
  objectName,
  rules,
  text,
} from './fields.js';

/** On a FleetBundle: the `approval` tokens of the waves that may begin, joined by commas. */
export const APPROVE_ANNOTATION = 'clusterbus.io/approve';
/** On a FleetBundle: `TO/FROM` asks for the template of revision TO as a new revision, if the current one is FROM. */
export const UNDO_ANNOTATION = 'clusterbus.io/undo';

const duration = text(32, '([0-9]+(ms|s|m|h|d))+');

const share = (least: number) =>
  z.union([z.int(), z.string()]).meta({
    pattern: `^(100|${least > 0 ? '[1-9][0-9]?' : '[1-9]?[0-9]'})%$`,
    ...rules({
      rule: `type(self) != int || self >= ${least}`,
      message: `give a number from ${least}, or a percentage such as 20%`,
    }),
  });

const wave = z.object({
  name: dnsLabel.describe('Names the wave in the status, in events and in approvals.'),
  clusterSelector: labelSelector.optional().describe('A member is in the first wave that selects it.'),
  maxConcurrent: share(1).optional().describe('The most members that are admitted and not healthy yet. Default: 100%.'),
  maxFailed: share(0).optional().describe('The most members that may fail before the rollout does. Default: 0.'),
  soak: duration.optional().describe('How long the wave must stay healthy before the next begins.'),
  approval: z.boolean().optional().describe('The wave waits for an approval of this revision.'),
});

const rollout = z.object({
  waves: z
    .array(wave)
    .min(1)
    .max(16)
    .optional()
    .describe('The last has no clusterSelector. Default: one wave, all at once.')
    .meta(
      rules(
        {
          rule: '!has(self[size(self) - 1].clusterSelector)',
          message: 'the last wave takes all other members: remove its clusterSelector, or add a wave without one',
        },
        {
          rule: 'self.all(wave, self.exists_one(other, other.name == wave.name))',
          message: 'each wave needs a name of its own',
        },
      ),
    ),
  timeout: duration
    .default('10m')
    .describe("From a member's admission until it must be healthy.")
    .meta(
      rules({
        rule: "self.matches('[1-9]')",
        message: 'no member can be healthy in no time: give a duration such as 10m',
      }),
    ),
  onFailure: z
    .enum(['Halt', 'Rollback'])
    .default('Halt')
    .describe('Halt admits no more members. Rollback also returns those that were touched to the stable revision.'),
  paused: z.boolean().default(false).describe('Admits no more members. Repair goes on.'),
});

const counts = {
  members: count('The members that it selects: the sum of healthy, progressing, waiting, failed and offline.'),
  healthy: count('Members that are healthy at the revision that they should end at.'),
  progressing: count('Members that are admitted, and not healthy yet.'),
  waiting: count('Members that wait for their turn, or for a bundle that this one depends on.'),
  failed: count('Members that have failed, or were not healthy in time.'),
  offline: count('Members that are paused or not Ready, and were not admitted.'),
};

export const rolloutPhase = z.enum(['Progressing', 'AwaitingApproval', 'Paused', 'Halted', 'RolledBack', 'Complete']);

export const rolloutHistory = z
  .array(
    z.object({
      revision: revisionNumber.describe("The revision's number."),
      digest: templateDigest.describe('The digest of its template.'),
      startedAt: z.string().describe('When its rollout began.'),
      endedAt: z.string().optional().describe('When its rollout ended.'),
      outcome: z.enum(['Complete', 'Halted', 'RolledBack', 'Superseded']).optional().describe('How its rollout ended.'),
      undoes: revisionNumber.optional().describe('For an undo: the revision whose template it has.'),
      message: z.string().optional().describe('Why it failed.'),
    }),
  )
  .max(10)
  .describe('The last revisions, oldest first.');

export const FleetBundle = defineKind({
  apiVersion: 'clusterbus.io/v1alpha1',
  kind: 'FleetBundle',
  scope: 'Cluster',
  categories: ['clusterbus'],
  description: 'An add-on for members: manifests of any kind, which are rolled out in waves. Nothing runs on the hub.',
  columns: [
    { name: 'Revision', type: 'integer', jsonPath: '.status.revision' },
    { name: 'Stable', type: 'integer', jsonPath: '.status.stableRevision' },
    { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
    conditionColumn('Ready'),
    ...(['Members', 'Healthy', 'Failed', 'Offline'] as const).map((name) => ({
      name,
      type: 'integer' as const,
      jsonPath: `.status.${name.toLowerCase()}`,
    })),
    AGE_COLUMN,
    messageColumn('Ready'),
  ],
  spec: z
    .object({
      clusterNamespaces: z.array(dnsLabel).min(1).describe('Only members that are declared in these namespaces.'),
      clusterSelector: labelSelector.default({}).describe('Selects MemberClusters by their labels. Empty selects all.'),
      adopt: z.boolean().default(false).describe('Also manage what a member already had under the same name.'),
      prune: z
        .enum(['None', 'Resources', 'All'])
        .default('Resources')
        .describe('What is deleted once a revision drops it. All includes CRDs, Namespaces, volumes and claims.'),
      pruneLimit: z.int32().min(0).default(20).describe('More deletions than this on one member in an hour are held.'),
      onRemoval,
      dependsOn: z
        .array(objectName)
        .max(32)
        .default([])
        .describe('On each member, an install or an upgrade waits until these bundles are healthy there.'),
      template: bundleTemplate.describe('What is delivered. Any change here is a new revision.'),
      rollout: rollout.prefault({}).describe('How a new revision reaches the members.'),
    })
    .describe('What goes where, and how it is rolled out.'),
  status: z.object({
    // Without the default, kstatus would take a new object, which has no conditions yet, for one that is ready.
    observedGeneration: z.int().min(0).default(0).describe('The metadata.generation that this status is for.'),
    revision: revisionNumber.describe('The newest revision.'),
    stableRevision: revisionNumber.describe('The last revision that passed all waves.'),
    stableDigest: templateDigest.describe("The digest of the stable revision's template."),
    phase: rolloutPhase.describe('Where the rollout of the newest revision stands.'),
    ...counts,
    held: count('Members on which deletions of its objects are held.'),
    waves: z
      .array(
        z.object({
          name: z.string().describe("The wave's name."),
          phase: z
            .enum(['Pending', 'AwaitingApproval', 'Progressing', 'Soaking', 'Passed', 'Failed'])
            .describe('Where the wave stands.'),
          ...counts,
          soakUntil: z.string().optional().describe('While it soaks: when it passes, if it stays healthy.'),
          approval: z
            .string()
            .optional()
            .describe(`The token that approves this wave of this revision, in the annotation ${APPROVE_ANNOTATION}.`),
        }),
      )
      .max(16)
      .describe('The waves, in order.'),
    failures: firstMembers('The start of what has failed there.').describe('The first failed members, by name.'),
    history: rolloutHistory,
  }),
});

export type FleetBundle = ObjectOf<typeof FleetBundle>;
