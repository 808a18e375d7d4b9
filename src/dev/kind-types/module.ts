import { comment, literal, pascalCase } from './code-text.js';
import type { CrdKind } from './crd-kinds.js';
import { rootType, USED_NAMES } from './schema-type.js';

const HEADER = `// Written by "clusterbus types" from CRDs. Do not edit it: run that command again.
import { defineKind, type KubeObject } from "clusterbus";`;

function declaration(name: string, crd: CrdKind, version: CrdKind['versions'][number]): string {
  const { group, kind, plural, scope } = crd;
  const apiVersion = `${group}/${version.name}`;
  const { type, description } = rootType(version.schema, { apiVersion, kind, where: `${crd.where}: ${version.name}` });
  return [
    ...comment(description),
    `export type ${name} = ${type};`,
    `export const ${name} = defineKind<${name}, ${literal(apiVersion)}, ${literal(kind)}>({`,
    ...Object.entries({ apiVersion, kind, plural, scope }).map(([field, value]) => `  ${field}: ${literal(value)},`),
    '});',
  ].join('\n');
}

/**
 * A module that exports each served version of each kind, as a kind and as the type of its objects. A kind's first
 * version is `Cluster`, and another is `ClusterV1beta1`. Kinds of one name get their groups: `ClusterExampleCom`.
 */
export function moduleOf(kinds: CrdKind[]): string {
  const taken = new Set(USED_NAMES);
  const claim = (wanted: string): string => {
    let name = wanted;
    while (taken.has(name)) name += '_';
    taken.add(name);
    return name;
  };
  const baseName = (crd: CrdKind): string => {
    const name = pascalCase(crd.kind);
    const isShared = kinds.some((other) => other !== crd && pascalCase(other.kind) === name);
    return isShared ? name + pascalCase(crd.group) : name;
  };
  // Every kind claims its name before any further version does.
  const declarations = kinds
    .map((crd) => ({ crd, name: claim(baseName(crd)) }))
    .flatMap(({ crd, name }) =>
      crd.versions.map((version, index) =>
        declaration(index === 0 ? name : claim(name + pascalCase(version.name)), crd, version),
      ),
    );
  return [HEADER, ...declarations].join('\n\n');
}
