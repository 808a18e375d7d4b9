import { z } from 'zod';
import { groupOf } from '../platform/kube/kind-name.js';
import type { KubeObject, Manifest } from '../platform/kube/object.js';
import { type FunctionDefinition, kindsOf } from '../sdk/function.js';
import type { Kind, PrinterColumn } from '../sdk/kind.js';
import { BundleContent } from './bundle-content.js';
import { BundleRevision } from './bundle-revision.js';
import { BundleRollout } from './bundle-rollout.js';
import { ControlPlane } from './control-plane.js';
import { FIELDS_DIGEST, fieldsDigest } from './crd-origin.js';
import { DataStore } from './data-store.js';
import { conditions, rules } from './fields.js';
import { FleetBundle } from './fleet-bundle.js';
import { MemberCluster } from './member-cluster.js';
import { NatsBroker } from './nats-broker.js';
import { Propagation } from './propagation.js';
import { FunctionRegistration } from './registration.js';
import { structural, type StructuralSchema } from './structural.js';

export interface Crd extends Manifest {
  spec: {
    group: string;
    scope: 'Namespaced' | 'Cluster';
    names: { kind: string; plural: string; [name: string]: unknown };
    versions: [
      {
        name: string;
        served: true;
        storage: true;
        subresources: { status: object };
        additionalPrinterColumns?: readonly PrinterColumn[];
        schema: { openAPIV3Schema: StructuralSchema };
      },
    ];
  };
}

/** The CRDs of clusterbus's own kinds. */
export function allCrds(): Crd[] {
  const bundles = [FleetBundle, BundleContent, BundleRevision, BundleRollout];
  return [MemberCluster, Propagation, ...bundles, ControlPlane, DataStore, FunctionRegistration, NatsBroker].map(crdOf);
}

/** The CRDs of the users' kinds to which functions give a schema, other than for types alone. */
export function crdsOf(functions: readonly FunctionDefinition[]): Crd[] {
  const crds = functions
    .flatMap(kindsOf)
    .filter((kind) => kind.spec && kind.crd !== false && groupOf(kind.apiVersion) !== 'clusterbus.io')
    .map(crdOf)
    .map((crd) => ({ ...crd, metadata: { ...crd.metadata, annotations: { [FIELDS_DIGEST]: fieldsDigest(crd) } } }));
  return [...new Map(crds.map((crd) => [crd.metadata.name, crd])).values()];
}

/** The CRD of a kind with zod schemas. Throws a `TypeError` that names the field which a CRD cannot express. */
export function crdOf(kind: Kind<KubeObject>): Crd {
  const group = groupOf(kind.apiVersion);
  const version = kind.apiVersion.slice(group.length + 1);
  if (!kind.spec) throw new TypeError(`${kind.kind} has no CRD: give defineKind a zod schema as spec`);
  if (!group.includes('.') || !/^[a-z][a-z0-9]*$/.test(version)) {
    throw new TypeError(`${kind.kind}: a CRD needs a group with a dot and one version, such as example.com/v1`);
  }
  const plural = kind.plural ?? pluralOf(kind.kind);
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: kind.scope ?? 'Namespaced',
      names: {
        kind: kind.kind,
        listKind: `${kind.kind}List`,
        plural,
        singular: kind.kind.toLowerCase(),
        ...(kind.shortNames && { shortNames: kind.shortNames }),
        ...(kind.categories && { categories: kind.categories }),
      },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          ...(kind.columns && { additionalPrinterColumns: kind.columns }),
          schema: { openAPIV3Schema: rootSchema(kind, structural(kind.spec, `${kind.kind}.spec`)) },
        },
      ],
    },
  };
}

export function pluralOf(kind: string): string {
  const word = kind.toLowerCase();
  if (word === 'endpoints') return word;
  if (/(s|x|z|ch|sh)$/.test(word)) return `${word}es`;
  return /[^aeiou]y$/.test(word) ? `${word.slice(0, -1)}ies` : `${word}s`;
}

function rootSchema(kind: Kind<KubeObject>, spec: StructuralSchema): StructuralSchema {
  const properties = {
    apiVersion: { type: 'string' },
    kind: { type: 'string' },
    metadata: { type: 'object' },
    spec,
    status: statusSchema(kind),
  };
  const root = { type: 'object', ...(kind.description && { description: kind.description }), properties };
  if (spec.default !== undefined) return root;
  if (spec.type !== 'object' || spec.required?.length) return { ...root, required: ['spec'] };
  if (!spec['x-kubernetes-validations'])
    return { ...root, properties: { ...properties, spec: { ...spec, default: {} } } };
  // Its rules may refuse an empty spec, so that cannot be the default. Unlike `required`, a rule can say what to do.
  const message = `spec is missing. ${spec.description ?? ''}`.replace(/\s+/g, ' ').trim();
  return { ...root, ...rules({ rule: 'has(self.spec)', message }) };
}

/**
 * Several writers patch a status, each its own fields, so none is required. `conditions` is always there,
 * so that a JSON Patch can append to it without a conflict.
 */
function statusSchema({ kind, status = z.object({}) }: Kind<KubeObject>): StructuralSchema {
  const { required, ...schema } = structural(status, `${kind}.status`);
  if (schema.properties?.conditions) {
    throw new TypeError(`${kind}.status.conditions: every kind gets the standard conditions, so remove this field`);
  }
  return {
    description: 'What was last observed.',
    ...schema,
    default: { conditions: [] },
    properties: { ...schema.properties, conditions: structural(conditions, `${kind}.status.conditions`) },
  };
}
