// Follows docs/guides/bundles.md with the guide's own files and commands, and the real helm.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileExpression } from 'clusterbus';
import { parse } from 'yaml';
import { parseUnpacked } from '../../../dist/src/install/pack/bundle-spec.js';
import { fleetBundle, useBundles } from '../../support/bundles.js';
import { succeed, userEnv } from '../../support/checkout.js';
import { CLI } from '../../support/command.js';
import { blocksOf, proseOf } from '../../support/markdown.js';
import { useProject } from '../../support/project.js';
import { useStack } from '../../support/stack.js';
import { until } from '../../support/until.js';

const GUIDE = 'docs/guides/bundles.md';
const DEPLOYMENT = '/apis/apps/v1/namespaces/web/deployments/web';

const blocksIn = (language) => blocksOf(GUIDE).flatMap((block) => (block.language === language ? block.text : []));
const [bundle] = blocksIn('yaml');
const remoteChart = blocksIn('yaml').find((text) => text.includes('repo:'));
const [create, install, check, read] = blocksIn('sh');

const stack = useStack({ propagation: false });
const fleet = useBundles(stack);
const project = useProject();

async function shell(script) {
  const tools = await project.envWith('helm', 'kubectl');
  const env = { ...userEnv(), ...tools, ...stack.env, PATH: `${tools.PATH}:${userEnv().PATH}` };
  return succeed(project.dir, ['bash', '-ec', `clusterbus() { "${process.execPath}" "${CLI}" "$@"; }\n${script}`], env);
}

/** The member has no nodes, so this reports the pods as its controller would. */
const becomesAvailable = (replicas) =>
  until(async () => {
    const [{ api }] = fleet.members;
    const { metadata, spec } = await api.get(DEPLOYMENT);
    expect(spec.replicas).toBe(replicas);
    const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas };
    const conditions = [
      { type: 'Available', status: 'True' },
      { type: 'Progressing', status: 'True', reason: 'NewReplicaSetAvailable' },
    ];
    await api.patch(`${DEPLOYMENT}/status`, {
      status: { observedGeneration: metadata.generation, ...counts, conditions },
    });
    return spec;
  });

test('a chart reaches a member with values of its own, and is upgraded', async () => {
  project.write({ 'web.yaml': bundle.replace('[fleet]', '[default]') });
  const [, { template }] = await Promise.all([shell(create + install + check), becomesAvailable(2)]);
  expect(template.spec.containers[0].env).toEqual([{ name: 'CLUSTER', value: 'pushed' }]);
  expect(await stack.hub.get('/api/v1/namespaces/web')).toBeUndefined();
  expect(JSON.parse(await shell(read)).map(({ kind }) => kind)).toEqual(['ServiceAccount', 'Service', 'Deployment']);

  const written = readFileSync(join(project.dir, 'web.yaml'), 'utf8');
  project.write({ 'web.yaml': written.replace('replicaCount: 2', 'replicaCount: 3') });
  await Promise.all([shell(install), becomesAvailable(3)]);

  await fleet.patchMembers({ metadata: { labels: { size: 'large' } } });
  await becomesAvailable(6);
  expect((await fleet.ready('web')).status.revision).toBe(2);
}, 180_000);

test('the sample of a chart in a repository has valid fields', async () => {
  const manifest = fleetBundle('ingress', [], parse(remoteChart));
  expect((await parseUnpacked({ manifest, where: GUIDE })).template.manifests).toMatchObject([{ hooks: 'Deliver' }]);
});

test('each sample of an expression gives its result', async () => {
  const cluster = { name: 'edge-1', labels: { region: 'eu' }, annotations: { nodes: '3' }, version: 'v1.34.3' };
  const rows = [...proseOf(GUIDE).matchAll(/^\| `(.*cluster\..*?)` +\| `(.*)` +\|$/gm)];
  expect(rows).toHaveLength(5);
  for (const [, text, result] of rows)
    expect((await compileExpression(text, { variable: 'cluster' })).evaluate(cluster)).toEqual(JSON.parse(result));
});
