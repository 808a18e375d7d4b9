// A made-up add-on with the proportions of a large real one: a few CRDs with long schemas, and many dashboards.
import { hash } from 'node:crypto';
import type { Manifest } from '../../src/platform/kube/object.js';

/** The label that the add-on's objects have, with its name as the value. */
export const ADD_ON_LABEL = 'add-on';

const WORDS = Array.from({ length: 256 }, (_, at) => hash('sha256', String(at), 'base64url').slice(0, 3 + (at % 7)));

/** Text that is the same for the same seed, and compresses about as prose does. */
function text(seed: string, length: number): string {
  let words = '';
  for (let round = 0; words.length < length; round++)
    for (const byte of hash('sha512', `${seed} ${round}`, 'buffer')) words += `${WORDS[byte] ?? ''} `;
  return words.slice(0, length);
}

const indexes = (count: number): number[] => [...Array(count).keys()];

/** Each kilobyte of the schema is an object with five fields. */
function schemaOf(seed: string, kilobytes: number): object {
  const fieldsOf = (count: number, field: (index: number) => object): object => ({
    type: 'object',
    properties: Object.fromEntries(indexes(count).map((index) => [`field${index}`, field(index)])),
  });
  return fieldsOf(kilobytes, (outer) =>
    fieldsOf(5, (inner) => ({ type: 'string', description: text(`${seed} ${outer} ${inner}`, 149) })),
  );
}

/** 131 objects of 4 MB in all: a namespace, a CRD of 500 kB, nine of 150 kB, and 120 ConfigMaps of 18 kB. */
export function addOn(name: string): Manifest[] {
  const labels = { [ADD_ON_LABEL]: name };
  const group = `${name}.example.com`;
  const crds = indexes(10).map((index) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `kind${index}s.${group}`, labels },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: `Kind${index}`, plural: `kind${index}s` },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: schemaOf(`${name} ${index}`, index === 0 ? 500 : 150) },
        },
      ],
    },
  }));
  const configMaps = indexes(120).map((index) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `dashboard-${index}`, namespace: name, labels },
    data: { dashboard: text(`${name} dashboard ${index}`, 18_000) },
  }));
  return [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } }, ...crds, ...configMaps];
}
