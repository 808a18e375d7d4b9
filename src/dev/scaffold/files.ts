// The text of a new function's folder. Every value has been checked to be safe in code, YAML and a Dockerfile.

export interface Scaffold {
  name: string;
  /** Unset: the function is on MemberClusters. */
  own?: { kind: string; group: string };
  /** The version of clusterbus. */
  version: string;
  devDependencies: Record<string, string>;
}

const json = (value: object): string => `${JSON.stringify(value, undefined, 2)}\n`;

const onMembers = (
  name: string,
): string => `import { ConfigMap, defineFunction, deriveName, MemberCluster } from 'clusterbus';

export default defineFunction({
  name: '${name}',
  on: MemberCluster,
  owns: [ConfigMap],
  strict: true,
  async reconcile(cluster, ctx) {
    await ctx.apply(ConfigMap, {
      metadata: { name: deriveName(cluster.metadata.name, '${name}') },
      data: { team: cluster.metadata.labels?.team ?? 'unknown' },
    });
  },
});
`;

const onOwnKind = (name: string, kind: string, group: string): string =>
  `import { ConfigMap, defineFunction, defineKind, deriveName } from 'clusterbus';
import { z } from 'zod';

export const ${kind} = defineKind({
  apiVersion: '${group}/v1alpha1',
  kind: '${kind}',
  spec: z.object({ team: z.string().describe('Who it is for.') }),
  status: z.object({ configMap: z.string().describe('The ConfigMap that was made for it.') }),
});

export default defineFunction({
  name: '${name}',
  on: ${kind},
  owns: [ConfigMap],
  condition: 'Ready',
  strict: true,
  async reconcile({ metadata, spec }, ctx) {
    const name = deriveName(metadata.name, '${name}');
    await ctx.apply(ConfigMap, { metadata: { name }, data: { team: spec.team } });
    ctx.status({ configMap: name });
  },
});
`;

const SAMPLE_MEMBER = `apiVersion: clusterbus.io/v1alpha1
kind: MemberCluster
metadata:
  name: sample
  labels:
    team: blue
spec:
  local: {}
`;

const sampleOf = (kind: string, group: string): string => `apiVersion: ${group}/v1alpha1
kind: '${kind}'
metadata:
  name: sample
spec:
  team: blue
`;

const testOf = (name: string): string => `import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { ConfigMap } from 'clusterbus';
import { startStack } from 'clusterbus/testing';

// A real API server and bus, with the function running.
const stack = await startStack({ functions: ['${name}.ts'] });
after(() => stack.stop());

test('the sample gets its ConfigMap', async () => {
  await stack.apply('sample.yaml');
  await stack.settle();
  assert.deepEqual((await stack.get(ConfigMap, 'sample-${name}'))?.data, { team: 'blue' });
});

test('a second run writes nothing', () => stack.assertIdempotent());
`;

const dockerfileOf = ({ name, version }: Scaffold): string => `ARG CLUSTERBUS_IMAGE=clusterbus:${version}

# The function's own libraries. The image has clusterbus and zod.
FROM node:22-slim AS libraries
WORKDIR /function
COPY package*.json ./
RUN npm pkg delete devDependencies && npm install --no-audit --no-fund && mkdir -p node_modules

FROM \${CLUSTERBUS_IMAGE}
WORKDIR /function
COPY --from=libraries /function/node_modules node_modules
COPY . .
CMD ["worker", "${name}.ts"]
`;

/** By file name. */
export function filesOf(scaffold: Scaffold): Record<string, string> {
  const { name, own, devDependencies } = scaffold;
  const scripts = { dev: `clusterbus dev --function ${name}.ts --apply sample.yaml`, test: 'tsc && node --test' };
  const compilerOptions = { strict: true, noEmit: true, module: 'nodenext', skipLibCheck: true, types: ['node'] };
  return {
    [`${name}.ts`]: own ? onOwnKind(name, own.kind, own.group) : onMembers(name),
    [`${name}.test.js`]: testOf(name),
    'sample.yaml': own ? sampleOf(own.kind, own.group) : SAMPLE_MEMBER,
    'package.json': json({ name: `${name}-function`, private: true, type: 'module', scripts, devDependencies }),
    'tsconfig.json': json({ compilerOptions }),
    Dockerfile: dockerfileOf(scaffold),
    '.dockerignore': '.clusterbus\n.git\nnode_modules\n*.creds\n*.kubeconfig\n',
    '.gitignore': '.clusterbus\nnode_modules\n',
  };
}
