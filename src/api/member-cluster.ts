import { z } from 'zod';
import { defineKind, type ObjectOf } from '../sdk/kind.js';
import { aks, gke } from './cloud-blocks.js';
import { controlPlaneSpec } from './control-plane.js';
import { AGE_COLUMN, conditionColumn, dnsLabel, messageColumn, objectName, rules } from './fields.js';
import { memberBundles } from './member-bundles.js';

/** clusterbus's own namespace, on the hub and in members. */
export const SYSTEM_NAMESPACE = 'clusterbus-system';

/** The Secret on the hub whose key signs bus credentials. Only `join`, `credentials` and the courier read it. */
export const SIGNER_SECRET = { namespace: SYSTEM_NAMESPACE, name: 'clusterbus-bus-signer' };

const DRIVERS = ['local', 'imported', 'agent', 'hosted', 'gke', 'aks', 'custom'];
export const BUILT_IN_DRIVERS: readonly string[] = DRIVERS;
const CHOICES = `${DRIVERS.join(', ')}, for example "imported: {}" for a cluster that has a kubeconfig`;

const driverCount = (of: string): string => DRIVERS.map((name) => `(has(${of}.${name}) ? 1 : 0)`).join(' + ');

const imported = z.object({
  kubeconfigSecretRef: z
    .object({
      name: objectName.describe("The Secret's name."),
      key: z
        .string()
        .max(253)
        .regex(/^[-._a-zA-Z0-9]+$/)
        .default('value')
        .describe('The key that holds the kubeconfig.'),
    })
    .optional()
    .describe('A Secret in this namespace, which is only ever read. Without it: <name>-kubeconfig, key value.'),
});

const custom = z.object({
  driver: dnsLabel.describe("The driver's name. It cannot change.").meta(
    rules(
      {
        rule: `!(self in ${JSON.stringify(DRIVERS)})`,
        message: 'this is the name of a built-in driver: use its own block of spec in place of custom',
      },
      { rule: 'self == oldSelf', message: 'the driver cannot change: delete this MemberCluster and create another' },
    ),
  ),
  config: z.looseObject({}).optional().describe('Given to the driver as it is.'),
});

const spec = z
  .object({
    local: z
      .object({})
      .optional()
      .describe("Real API server processes on the worker's machine. Only where CLUSTERBUS_LOCAL_DIR is set."),
    imported: imported.optional().describe('A cluster that exists already, reached with a kubeconfig.'),
    agent: z.object({}).optional().describe('A cluster that exists already, and dials in to the bus.'),
    hosted: controlPlaneSpec.optional().describe("A control plane in pods on the hub. This is a ControlPlane's spec."),
    gke: gke.optional().describe('A cluster on Google Kubernetes Engine.'),
    aks: aks.optional().describe('A cluster on Azure Kubernetes Service.'),
    custom: custom.optional().describe("A cluster that a user's driver makes."),
    paused: z.boolean().default(false).describe('While true, no driver is called, not even to delete the cluster.'),
    deletionPolicy: z
      .enum(['Delete', 'Orphan'])
      .optional()
      .describe(
        'Whether deleting this object deletes the cluster with its data, or leaves it and its kubeconfig Secret. ' +
          'Required for hosted, gke, aks and custom. For local it defaults to Delete. ' +
          'An imported or agent cluster is always left untouched.',
      ),
  })
  .describe(`Give exactly one driver block: ${CHOICES}.`)
  .meta(
    rules(
      { rule: `${driverCount('self')} >= 1`, message: `no driver is set: add one of ${CHOICES}` },
      {
        rule: `${driverCount('self')} <= 1`,
        message: `more than one driver is set: keep exactly one of ${DRIVERS.join(', ')}`,
      },
      {
        rule: DRIVERS.map((name) => `has(self.${name}) == has(oldSelf.${name})`).join(' && '),
        message:
          'the driver cannot change: delete this MemberCluster and create another ' +
          '(set deletionPolicy: Orphan first to keep the cluster)',
      },
      {
        rule: 'has(self.deletionPolicy) || !(has(self.hosted) || has(self.gke) || has(self.aks) || has(self.custom))',
        message:
          'this driver needs a deletionPolicy: set Delete to delete the cluster and its data ' +
          'with this MemberCluster, or Orphan to keep it',
      },
    ),
  );

export const MemberCluster = defineKind({
  apiVersion: 'clusterbus.io/v1alpha1',
  kind: 'MemberCluster',
  categories: ['clusterbus'],
  description: 'A cluster of the fleet: how it is made or reached, and how it is doing.',
  columns: [
    { name: 'Driver', type: 'string', jsonPath: '.status.driver' },
    { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
    conditionColumn('Ready'),
    conditionColumn('Synced'),
    { name: 'Version', type: 'string', jsonPath: '.status.version' },
    AGE_COLUMN,
    { name: 'Endpoint', type: 'string', jsonPath: '.status.endpoint', priority: 1 },
    { name: 'Paused', type: 'boolean', jsonPath: '.spec.paused', priority: 1 },
    messageColumn('Provisioned'),
  ],
  spec,
  status: z.object({
    phase: z
      .enum(['Provisioning', 'Ready', 'Updating', 'Deleting', 'Failed'])
      .describe('How far the driver has come. Whether the cluster answers now is in the Ready condition.'),
    driver: z.string().describe('The driver that has taken the cluster on. Until one has, there is nothing to delete.'),
    endpoint: z.string().describe("The URL of the cluster's API server."),
    version: z.string().describe("The cluster's Kubernetes version."),
    selection: z.string().describe('A digest of the Propagations, with their generations, that Synced refers to.'),
    unsynced: z
      .array(
        z.object({
          propagation: z.string().describe("The Propagation's name."),
          reason: z.enum(['Pending', 'Failed']).describe('What Synced would say if this Propagation were alone.'),
          message: z.string().optional().describe('What has failed.'),
        }),
      )
      .describe('While Synced is False: the Propagations whose objects are the cause.'),
    unhealthy: z
      .array(
        z.object({
          propagation: z.string().describe("The Propagation's name."),
          reason: z
            .enum(['Failed', 'Progressing', 'Unknown'])
            .describe('What WorkloadsHealthy would say if this Propagation were alone.'),
          message: z.string().describe('The first of its workloads that are not healthy, and why.'),
        }),
      )
      .describe('While WorkloadsHealthy is not True: the Propagations whose workloads are the cause.'),
    heldPropagations: z.array(z.string()).describe('The Propagations whose deletions are held or suspended.'),
    blockedDeletions: z
      .array(
        z.object({
          propagation: z.string().describe("The Propagation's name."),
          message: z.string().describe('The first objects that stay, and why.'),
        }),
      )
      .describe('While DeletionsBlocked is True: the Propagations that would delete objects that must stay.'),
    removals: z
      .array(
        z.object({
          propagation: z.string().describe("The Propagation's name."),
          uid: z.string().describe("The Propagation's UID."),
          selector: z
            .string()
            .describe('A digest of its clusterSelector and clusterNamespaces when they last matched.'),
          state: z
            .enum(['Selected', 'Removing', 'Removed'])
            .describe(
              'Removing once it is deleted or stops selecting the member. Removed when all that can go is gone.',
            ),
          since: z.string().optional().describe('When the removal began.'),
          message: z.string().optional().describe('What the removal waits for.'),
        }),
      )
      .describe('The Propagations with onRemoval: Delete that select this member, or have objects left on it.'),
    bundles: memberBundles,
    kubeconfigSecretName: z.string().describe("The Secret in this namespace that holds the cluster's kubeconfig."),
    token: z
      .object({
        expirationTime: z.string().optional().describe('When it expires.'),
        renewalTime: z.string().optional().describe('When its renewal is due.'),
        lastRenewalTime: z.string().optional().describe('When it was last renewed.'),
        revocationTime: z.string().optional().describe('After a rotation: when the earlier tokens are to be revoked.'),
        boundSecret: z.string().optional().describe('The Secret in the member that it is bound to.'),
      })
      .describe('The token that join --push issued. The condition TokenRenewable says whether its renewal works.'),
    credentialsID: z
      .string()
      .describe("Names the agent's valid bus credentials, and is no secret. Without it none are valid."),
    lastContactTime: z
      .string()
      .describe('When the agent was last heard, as of the last change of Ready. Heartbeats do not update it.'),
  }),
});

export type MemberCluster = ObjectOf<typeof MemberCluster>;
