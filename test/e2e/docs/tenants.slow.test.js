// Follows docs/guides/tenants.md on the demo, with the guide's own files and commands.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { succeed, userEnv } from '../../support/checkout.js';
import { CLI } from '../../support/command.js';
import { startControllers } from '../../support/controllers.js';
import { useDev } from '../../support/dev.js';
import { blocksOf } from '../../support/markdown.js';
import { tool } from '../../support/tools.js';
import { until } from '../../support/until.js';

const SHOP = '/api/v1/namespaces/shop';
const POLICY = '/apis/networking.k8s.io/v1/namespaces/shop/networkpolicies/default-deny';

const blocksIn = (language) =>
  blocksOf('docs/guides/tenants.md').flatMap((block) => (block.language === language ? block.text : []));
const [tenant, propagation] = blocksIn('yaml');
const [label, narrow, apply, offboard] = blocksIn('sh');

const dev = useDev();
let project, running, hub, member, controllers;

function shell(script) {
  const load = `set -a; . "${dev.dir}/env"; set +a; clusterbus() { "${process.execPath}" "${CLI}" "$@"; }\n`;
  const env = { ...userEnv(), PATH: `${project}:${userEnv().PATH}`, KUBECACHEDIR: join(project, 'cache') };
  return succeed(project, ['bash', '-ec', load + script], env);
}

beforeAll(async () => {
  running = dev.start(['--demo']);
  await dev.printed(running, 'Ctrl-C stops everything');
  project = join(dev.dir, 'project');
  mkdirSync(join(project, 'shop'), { recursive: true });
  symlinkSync(await tool('kubectl'), join(project, 'kubectl'));
  writeFileSync(join(project, 'shop/tenant.yaml'), tenant);
  writeFileSync(join(project, 'shop/propagation.yaml'), propagation);

  hub = dev.client();
  const secret = await until(() => hub.get('/api/v1/namespaces/fleet/secrets/edge-1-kubeconfig'));
  const kubeconfig = atob(secret.data.value);
  member = dev.client(kubeconfig);
  controllers = await startControllers({ dir: project }, { kubeconfig });
  await until(() => member.get('/api/v1/namespaces/default/serviceaccounts/default'));
}, 180_000);
afterAll(() => Promise.all([controllers?.kill(), running?.stop()]));

test('a tenant is onboarded, keeps its guardrail, and is offboarded', async () => {
  expect(await shell(label + narrow + apply)).toContain('RoleBinding shop/developers');
  expect(await member.get(`${SHOP}/serviceaccounts/default`)).toMatchObject({
    imagePullSecrets: [{ name: 'registry' }],
  });
  expect(await member.get(`${SHOP}/resourcequotas/limits`)).toMatchObject({ spec: { hard: { pods: '50' } } });

  expect((await member.patch(POLICY, { spec: { ingress: [{}] } })).spec.ingress).toEqual([{}]);
  await until(async () => expect((await member.get(POLICY)).spec.ingress).toBeUndefined());

  await shell(offboard);
  expect(await hub.get('/apis/clusterbus.io/v1alpha1/propagations/tenant-shop')).toBeUndefined();
  expect(await member.get(POLICY)).toBeUndefined();
  await until(async () => !(await member.get(SHOP)));
}, 180_000);
