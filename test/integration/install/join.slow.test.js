import { spawn } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { credsAuthenticator } from 'nats';
import { parse, stringify } from 'yaml';
import { findPrograms } from '../../../dist/src/dev/programs/programs.js';
import { freePort } from '../../../dist/src/dev/servers/ports.js';
import { applyAll, documentsIn, joinAgent } from '../../support/agents.js';
import { useStack } from '../../support/stack.js';
import {
  answerTo,
  conditionOf,
  createStreams,
  MEMBERS,
  namespace,
  overhear,
  publishTask,
} from '../../support/tasks.js';
import { until } from '../../support/until.js';

const stack = useStack({ env: { CLUSTERBUS_LEASE: '3s', CLUSTERBUS_SILENCE: '6s' } });
let member;
beforeAll(async () => {
  member = await stack.startMember('edge');
});

const declare = (name, spec) =>
  stack.hub.post(MEMBERS, { apiVersion: 'clusterbus.io/v1alpha1', kind: 'MemberCluster', metadata: { name }, spec });

test('a wrong call names its fix, prints nothing, and issues no credentials', async () => {
  await Promise.all([declare('idle', { agent: {} }), declare('other', { imported: {} })]);
  for (const [args, code, message] of [
    [['join', 'idle'], 2, 'give NAMESPACE/NAME'],
    [['agent', '--cluster', 'default/a.>'], 2, 'give NAMESPACE/NAME'],
    [['join', 'default/missing'], 1, 'kubectl apply'],
    [['join', 'default/other'], 1, 'has no spec.agent'],
    [['join', 'default/missing', '--rbac-only'], 1, 'for a member that has joined'],
    [['join', 'default/idle', '--rbac-only', '--rotate'], 2, 'cannot be used with'],
    [['join', 'default/idle', '--push'], 2, 'needs --member-context'],
    [['join', 'default/idle', '--push', '--member-context', 'nowhere'], 2, 'no context "nowhere"'],
    [['join', 'default/idle', '--push', '--member-context', 'clusterbus'], 1, 'is not imported'],
    [['join', 'default/idle', '--revoke'], 2, 'need --push'],
    [['join', 'default/idle', '--push', '--member-context', 'clusterbus', '--expires', '9m'], 2, 'under 10m'],
    [['join', 'default/idle', '--bus-url', 'https://127.0.0.1'], 2, 'tls://host:port'],
    [['join', 'default/idle', '--bus-ca', stack.env.NATS_CREDS], 2, 'BEGIN CERTIFICATE'],
  ]) {
    expect(await stack.cli(args)).toEqual({ code, stdout: '', stderr: expect.stringContaining(message) });
  }
  expect((await stack.hub.get(`${MEMBERS}/idle`)).status?.credentialsID).toBeUndefined();
});

test("G12: kubectl takes the install of the longest name, which holds none of the caller's credentials", async () => {
  const name = `${'a'.repeat(63)}.`.repeat(3) + 'b'.repeat(61);
  await declare(name, { agent: {} });
  const url = stack.env.NATS_URL.replace('//', '//admin:hunter2@');
  const { stdout } = await stack.cli(['join', `default/${name}`, '--bus-url', url]);
  expect(stdout).not.toContain('hunter2');
  const { data } = documentsIn(stdout).find(({ kind }) => kind === 'Secret');
  expect(await readFile(stack.env.NATS_CREDS, 'utf8')).not.toContain(
    /SU[A-Z2-7]{56}/.exec(atob(data['nats.creds']))[0],
  );
  expect(await stack.kubectl('apply', '--dry-run=server', '-f', '-', { input: stdout })).toMatchObject({ code: 0 });
});

test('a kind that a Propagation cannot send, being misspelt or cluster-scoped, gets no rights', async () => {
  const rbac = 'rbac.authorization.k8s.io/v1';
  const resources = [
    ['v1', 'SECRET'],
    ['v1', 'Node'],
    [rbac, 'ClusterRoleBinding'],
    [rbac, 'Clusterrole'],
    ['rbac.authorization.k8s.io/v9', 'ClusterRole'],
    ['v1', 'LimitRange'],
    ['example.com/v1', 'Policy'],
  ].map(([apiVersion, kind]) => ({ apiVersion, kind }));
  const propagations = '/apis/clusterbus.io/v1alpha1/propagations';
  await stack.hub.post(propagations, {
    apiVersion: 'clusterbus.io/v1alpha1',
    kind: 'Propagation',
    metadata: { name: 'wrong' },
    spec: { clusterNamespaces: ['default'], resources },
  });
  await declare('narrow', { agent: {} });
  const { stdout, stderr } = await stack.cli(['join', 'default/narrow']);
  await stack.hub.delete(`${propagations}/wrong`);
  expect(documentsIn(stdout).find(({ kind }) => kind === 'ClusterRole').rules).toMatchObject([
    { apiGroups: [''], resources: ['limitranges', 'namespaces'] },
    { apiGroups: ['example.com'], resources: ['policies'] },
  ]);
  expect(stderr).toMatch(/SECRET gets no rights.*spelling.*Node gets no rights: it is cluster-scoped/s);
});

test('only --bundles grants the rights for bundles, only --no-bundles takes them away, and join says which', async () => {
  const KUBECONFIG = join(stack.dir, 'owner.kubeconfig');
  await writeFile(KUBECONFIG, member.kubeconfig);
  const account = stack.client((await joinAgent(stack, member, 'addons')).kubeconfig);
  const joinWith = async (...flags) => {
    const { stdout, stderr } = await stack.cli(['join', 'default/addons', ...flags]);
    const applied = await stack.kubectl('--kubeconfig', KUBECONFIG, 'apply', '-f', '-', { input: stdout });
    expect(applied).toMatchObject({ code: 0 });
    return { kinds: documentsIn(stdout).map(({ kind }) => kind), stderr };
  };
  const asAdministrator = () => account.get('/apis/apiextensions.k8s.io/v1/customresourcedefinitions');
  const subjects = async () =>
    (await member.api.get('/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/clusterbus-agent-bundles')).subjects;
  await expect(asAdministrator()).rejects.toMatchObject({ code: 403 });

  const granted = await joinWith('--rbac-only', '--bundles');
  expect(granted.stderr).toContain('bound to cluster-admin');
  expect(granted.kinds.filter((kind) => kind === 'Secret' || kind === 'Deployment')).toEqual([]);
  await until(asAdministrator);

  expect((await joinWith()).stderr).toContain('Rights for bundles stay as they are');
  expect(await subjects()).toHaveLength(1);

  expect((await joinWith('--no-bundles')).stderr).toContain('loses cluster-admin');
  await until(() => expect(asAdministrator()).rejects.toMatchObject({ code: 403 }));
  await stack.hub.delete(`${MEMBERS}/addons`);
});

test('--push uses a kubeconfig with a plugin to make an account that the courier can use', async () => {
  const [config, own] = [parse(await readFile(stack.env.KUBECONFIG, 'utf8')), parse(member.kubeconfig)];
  const { cert, key } = member.api.tls;
  const apiVersion = 'client.authentication.k8s.io/v1';
  const status = { clientCertificateData: String(cert), clientKeyData: String(key) };
  const [KUBECONFIG, answer] = [join(stack.dir, 'both.kubeconfig'), join(stack.dir, 'credential.json')];
  await writeFile(answer, JSON.stringify({ apiVersion, kind: 'ExecCredential', status }));
  config.clusters.push(...own.clusters);
  config.contexts.push(...own.contexts);
  config.users.push({ name: 'edge', user: { exec: { apiVersion, command: 'cat', args: [answer] } } });
  await writeFile(KUBECONFIG, stringify(config));
  const push = async (...flags) => {
    const result = await stack.cli(['join', 'default/no', '--push', '--member-context', 'edge', ...flags], {
      KUBECONFIG,
    });
    expect(result).toMatchObject({ code: 0 });
    expect(await stack.kubectl('apply', '-f', '-', { input: result.stdout })).toMatchObject({ code: 0 });
    return atob(documentsIn(result.stdout).find(({ kind }) => kind === 'Secret').data.value);
  };

  const roles = [['watcher'], ['worker', 'provision', 'fan-out'], ['courier']].map((args) => stack.role(args));
  const first = await push();
  expect(Object.keys(parse(first).users[0].user)).toEqual(['token']);
  await stack.hub.post('/api/v1/namespaces', namespace('pushed'));
  await until(() => member.api.get('/api/v1/namespaces/pushed'));
  await until(async () => (await conditionOf(stack, 'no', 'Synced')).status === 'True');
  const account = stack.client(first);
  await expect(account.get('/api/v1/namespaces/clusterbus-system/secrets')).rejects.toMatchObject({ code: 403 });

  await push('--bundles');
  await until(() => account.get('/api/v1/namespaces/clusterbus-system/secrets'));
  const { stdout } = await stack.cli(['join', 'default/no', '--rbac-only', '--no-bundles']);
  await applyAll(member.api, documentsIn(stdout));
  await until(() => expect(account.get('/api/v1/secrets')).rejects.toMatchObject({ code: 403 }));
  await Promise.all(roles.map((role) => role.kill()));
});

test('rotating and deleting each end the connections and refuse new ones, also for a successor', async () => {
  const dial = ({ creds }) =>
    stack.connect({ authenticator: credsAuthenticator(Buffer.from(creds)), reconnect: false });
  const first = await joinAgent(stack, member, 'edge');
  const before = await dial(first);
  const rotated = await joinAgent(stack, member, 'edge', { flags: ['--rotate'] });
  await until(() => before.isClosed());

  const after = await dial(rotated);
  await stack.hub.delete(`${MEMBERS}/edge`);
  const successor = await joinAgent(stack, member, 'edge');
  await createStreams(stack).catch(() => 'a watcher has made them');
  const courier = stack.role(['courier']);
  await until(() => after.isClosed());
  await Promise.all([first, rotated].map((each) => expect(dial(each)).rejects.toThrow(/authorization/i)));
  await dial(successor);
  await courier.stop();
});

test("on a user's own bus with TLS, the printed permissions are all that an agent needs", async () => {
  await stack.hub.delete('/api/v1/namespaces/clusterbus-system/secrets/clusterbus-bus-signer');
  const [pki, port] = [join(stack.dir, 'hub', 'pki'), await freePort([])];
  const [url, ca] = [`tls://127.0.0.1:${port}`, join(pki, 'ca.crt')];
  const joined = await joinAgent(stack, await stack.startMember('own'), 'own', {
    flags: ['--bus-url', url, '--bus-ca', ca],
  });
  expect(joined.creds).toBe('');
  const permissions = JSON.parse(/permissions: (\{.*\})/s.exec(joined.stderr)[1]);
  const config = {
    listen: `127.0.0.1:${port}`,
    jetstream: { store_dir: join(stack.dir, 'own-bus') },
    tls: { cert_file: join(pki, 'server.crt'), key_file: join(pki, 'server.key') },
    authorization: {
      users: [
        { user: 'hub', password: 'hub-password' },
        { user: 'edge', password: 'edge-password', permissions },
      ],
    },
  };
  await writeFile(join(stack.dir, 'own.conf'), JSON.stringify(config));
  const { 'nats-server': program } = await findPrograms(['nats-server']);
  const server = spawn(program, ['-c', join(stack.dir, 'own.conf')], { stdio: 'ignore' });
  try {
    const login = { servers: `127.0.0.1:${port}`, tls: { caFile: ca }, user: 'hub', pass: 'hub-password' };
    const own = { nats: await until(() => stack.connect({ ...login, authenticator: undefined })) };
    await createStreams(own);
    const heard = await overhear(own);
    const hubs = { NATS_URL: url, NATS_CA: ca, NATS_CREDS: undefined, NATS_USER: 'hub', NATS_PASSWORD: 'hub-password' };
    stack.role(['courier'], hubs);
    const env = { NATS_USER: 'edge', NATS_PASSWORD: 'edge-password' };
    const [agent, wary] = [await joined.start({ env }), await joined.start({ env: { ...env, NATS_CA: undefined } })];
    expect((await answerTo(heard, await publishTask(own, 'own', [namespace('own-bus')]))).code).toBe(200);
    expect(agent.logs).not.toContain('the bus refused');
    await until(() => expect(wary.logs).toMatch(/cannot connect.*certificate/));
  } finally {
    server.kill('SIGKILL');
  }
});
