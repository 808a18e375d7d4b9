import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { parse, stringify } from 'yaml';
import { rollCallSubject } from '../../../dist/src/bus/replicas.js';
import { applyAll, documentsIn } from '../../support/agents.js';
import { CRDS } from '../../support/fleet.js';
import { PUPPET, puppetry, widgetCrd } from '../../support/puppet.js';
import { useStack } from '../../support/stack.js';
import { conditionOf, declareMember, namespace } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const stack = useStack({ crds: [widgetCrd] });
const puppet = puppetry(stack);
const REGISTRATION = '/apis/clusterbus.io/v1alpha1/functionregistrations/puppet';
const WATCHER_ROLE = '/apis/rbac.authorization.k8s.io/v1/clusterroles/clusterbus-watcher';
let roles;

/** Its exit code, and each finding that is not `ok` as one line. */
async function doctor(env) {
  const { code, stdout } = await stack.cli(['doctor', '-o', 'json'], env);
  const { ok, findings } = JSON.parse(stdout);
  const troubles = findings.filter(({ status }) => status !== 'ok');
  expect(ok).toBe(code === 0);
  return {
    code,
    troubles: troubles.map(({ status, check, message, fix }) => `${status} ${check}: ${message} => ${fix}`),
  };
}
const finds = (code, ...patterns) => ({ code, troubles: patterns.map((pattern) => expect.stringMatching(pattern)) });

async function kubeconfigWith(user) {
  const config = parse(readFileSync(stack.env.KUBECONFIG, 'utf8'));
  config.users[0].user = user;
  await writeFile(join(stack.dir, 'other.kubeconfig'), stringify(config));
  return { KUBECONFIG: join(stack.dir, 'other.kubeconfig') };
}

test('without hub and bus it names both causes, and skips the rest', async () => {
  const bus = await stack.busProxy();
  bus.cut();
  expect(await doctor({ ...bus.env, ...(await kubeconfigWith({ token: 'expired' })) })).toEqual(
    finds(
      1,
      /^failed hub: Unauthorized => renew the credentials/,
      /^skipped crds: it needs the hub/,
      /^skipped permissions/,
      /^failed bus: cannot connect to NATS .* => check NATS_URL$/,
      /^skipped roles: it needs the bus/,
      /^skipped functions/,
      /^skipped fleet/,
      /^skipped bundles/,
    ),
  );
});

test('where nothing runs it says what to start, and sets nothing up', async () => {
  const { code, stdout, stderr } = await stack.cli(['doctor']);
  expect({ code, stderr }).toEqual({ code: 1, stderr: 'error: 3 checks failed\n' });
  expect(stdout).toMatch(/^failed +bus +it has none of the streams\n +fix: start "clusterbus watcher"/m);
  expect(stdout).toMatch(/^failed +roles +no watcher is active/m);
  expect(stdout).toMatch(/^failed +functions +none is registered\n +fix: start "clusterbus worker"/m);
  expect(await (await stack.nats.jetstreamManager()).streams.names().next()).toEqual([]);
});

test('a healthy install has no findings', async () => {
  const definition = { expires: { certificates: 'spec.notAfter' } };
  roles = { watcher: stack.role(['watcher']), courier: stack.role(['courier']), worker: puppet.worker({ definition }) };
  const printed = await Promise.all([[], [PUPPET]].map((args) => stack.cli(['manifests', ...args])));
  const objects = printed.flatMap(({ stdout }) => documentsIn(stdout));
  const kinds = /^(Namespace|ServiceAccount|ClusterRole|ClusterRoleBinding)$/;
  await stack.hub.apply('/api/v1/namespaces/clusterbus-system', namespace('clusterbus-system'));
  await applyAll(
    stack.hub,
    objects.filter(({ kind }) => kinds.test(kind)),
  );
  await puppet.create('fine', { echo: 'yes', notAfter: '2100-01-01T00:00:00Z' });
  await puppet.echoed('fine', 'yes');
  await until(() => roles.courier.logs.includes('serving 16 of'));
  const { code, stdout } = await stack.cli(['doctor']);
  expect(stdout.split('\n').filter((line) => !line.startsWith('ok '))).toEqual(['']);
  expect(stdout).toMatch(/permissions +all \d+ accounts/);
  expect(code).toBe(0);
});

test('a worker that is too busy to answer at once is not taken for none', async () => {
  const { pid } = roles.worker;
  const resume = () => roles.worker.running && process.kill(pid, 'SIGCONT');
  const calls = stack.nats.subscribe(rollCallSubject('puppet'), { max: 1, callback: () => setTimeout(resume, 1000) });
  await stack.nats.flush();
  process.kill(pid, 'SIGSTOP');
  const { stdout } = await stack.cli(['status', '-o', 'json']).finally(resume);
  expect([calls.getReceived(), JSON.parse(stdout).functions]).toMatchObject([1, [{ name: 'puppet', replicas: 1 }]]);
});

test('each fault is found beside the others, with its fix', async () => {
  await puppet.create('broken', { refuse: 'out of \u001b[31mcheese', notAfter: '2001-01-01T00:00:00Z' });
  await declareMember(stack, 'lost', 'not a kubeconfig');
  await until(async () => (await conditionOf(stack, 'lost', 'Ready'))?.status === 'False');
  await until(async () => JSON.parse((await stack.cli(['status', '-o', 'json'])).stdout).functions[0].failing.length);
  // The courier leaves a lease that still looks held.
  await Promise.all([roles.courier.kill(), roles.watcher.stop(), roles.worker.stop()]);
  await stack.hub.patch(REGISTRATION, { spec: { paused: true } });
  const { rules } = await stack.hub.get(WATCHER_ROLE);
  await stack.hub.patch(WATCHER_ROLE, { rules: rules.filter(({ resources }) => !resources[0].endsWith('/status')) });
  await stack.hub.delete(`${CRDS}/natsbrokers.clusterbus.io`);
  await until(async () => !(await stack.hub.get(`${CRDS}/natsbrokers.clusterbus.io`)));
  const path = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/adopt';
  await stack.kubectl(
    'patch',
    'crd',
    'propagations.clusterbus.io',
    '--type=json',
    '-p',
    JSON.stringify([{ op: 'remove', path }]),
  );
  const { streams } = await stack.nats.jetstreamManager();
  await streams.update('CLUSTERBUS_WORK', {
    metadata: { 'clusterbus.io/hub': 'another', 'clusterbus.io/format': '2' },
  });

  const [found, text] = await Promise.all([doctor(), stack.cli(['doctor'])]);
  expect(found).toEqual(
    finds(
      1,
      /^failed crds: not installed: natsbrokers.clusterbus.io => clusterbus manifests --crds/,
      /^failed crds: propagations.clusterbus.io is older .* drops spec.adopt => clusterbus manifests --crds/,
      /^failed permissions: the account clusterbus-watcher may not patch functionregistrations.clusterbus.io\/status =>/,
      /^failed bus: it belongs to another hub.*--adopt-bus$/,
      /^failed bus: a later clusterbus made CLUSTERBUS_WORK => upgrade/,
      /^failed roles: no watcher is active/,
      /^failed roles: no courier is active.* => start "clusterbus courier"/,
      /^warning functions: there are MemberClusters, and fan-out is not registered/,
      /^warning functions: there are MemberClusters, and provision is not registered/,
      /^warning functions: puppet is paused => clusterbus resume puppet$/,
      /^warning functions: no worker runs puppet/,
      /^warning functions: puppet fails on 1 .*cheese => clusterbus explain Widget.test.clusterbus.io\/broken -n default$/,
      /^warning fleet: Ready is False for 1 of 1 members, such as default\/lost/,
      /^failed fleet: Widget default\/broken: expiry of certificates at 2001-01-01/,
    ),
  );
  expect(text.stdout).toContain('out of \\u001b[31mcheese');
  const advised = await stack.cli(/clusterbus (explain .*)/.exec(text.stdout)[1].split(' '));
  expect(advised).toMatchObject({ code: 0, stdout: expect.stringContaining('cheese') });
});

test('a kubeconfig with few rights skips what it cannot ask', async () => {
  const account = '/api/v1/namespaces/clusterbus-system/serviceaccounts/clusterbus-fn-puppet';
  const { status } = await stack.hub.post(`${account}/token`, { spec: {} });
  const { troubles } = await doctor(await kubeconfigWith({ token: status.token }));
  for (const check of ['crds', 'permissions', 'functions', 'fleet'])
    expect(troubles).toContainEqual(
      expect.stringMatching(`^skipped ${check}: .*forbidden.* => ask again with an admin`),
    );
});

test('a function that was taken out of the install is to be removed, and then its objects are not forgotten', async () => {
  const troublesOf = async (name) => (await doctor()).troubles.filter((trouble) => trouble.includes(name));
  const { apiVersion, kind, spec } = await stack.hub.get(REGISTRATION);
  await stack.hub.post(dirname(REGISTRATION), { apiVersion, kind, metadata: { name: 'control-plane' }, spec });
  const plane = { apiVersion, kind: 'ControlPlane', metadata: { name: 'shop' }, spec: { version: 'v1.34.3' } };
  await stack.hub.post(`/apis/${apiVersion}/namespaces/default/controlplanes`, plane);
  const { stdout: input } = await stack.cli(['manifests', 'control-plane']);
  expect(await stack.kubectl('delete', '--ignore-not-found', '-f', '-', { input })).toMatchObject({ code: 0 });
  expect(await troublesOf('control-plane')).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^failed permissions: .* if you took control-plane out .* "clusterbus remove FUNCTION"$/),
      expect.stringMatching(/^warning functions: no worker runs control-plane.*"clusterbus remove control-plane"$/),
    ]),
  );

  expect(await stack.cli(['remove', 'control-plane'])).toMatchObject({ code: 0 });
  expect(await troublesOf('control-plane')).toEqual([
    expect.stringMatching(/^warning functions: there are ControlPlanes, and control-plane is not registered => add it/),
  ]);
});
