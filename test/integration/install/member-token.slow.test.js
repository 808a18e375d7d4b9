import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MemberCluster } from 'clusterbus';
import { parse, stringify } from 'yaml';
import { COURIER_RULES } from '../../../dist/src/install/manifests/rbac.js';
import { memberAccount } from '../../../dist/src/install/manifests/member-account.js';
import { ownEndpoint } from '../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../dist/src/platform/kube/kube.js';
import { applyAll, documentsIn } from '../../support/agents.js';
import { accountWith, rightsOf } from '../../support/rights.js';
import { useStack } from '../../support/stack.js';
import { backlogOf, conditionOf, declareMember, MEMBERS, namespace, overhear, SECRETS } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const ACCOUNT = 'clusterbus-courier';
const [SYSTEM, SECRET] = ['/api/v1/namespaces/clusterbus-system', `${SECRETS}/edge-kubeconfig`];
const RECORD = 'clusterbus.io/token';
const REJOIN = '"clusterbus join default/edge --push --member-context CONTEXT"';
const DAY = 86_400;

const stack = useStack();
let member, KUBECONFIG, provision, startProvision, heard;

const stored = async () => atob((await stack.hub.get(SECRET)).data.value);
const claimsOf = (kubeconfig) =>
  JSON.parse(Buffer.from(parse(kubeconfig).users[0].user.token.split('.')[1], 'base64url'));
const withToken = (token) => stringify({ ...parse(member.kubeconfig), users: [{ name: 'edge', user: { token } }] });
const shows = (type, expected) =>
  until(async () => expect(await conditionOf(stack, 'edge', type)).toMatchObject(expected));
const secretsInMember = async () =>
  (await member.api.get(`${SYSTEM}/secrets`)).items.map(({ metadata }) => metadata.name);

/** Runs `join --push`. `apply()` applies its output. */
async function push(...flags) {
  const result = await stack.cli(['join', 'default/edge', '--push', '--member-context', 'edge', ...flags], {
    KUBECONFIG,
  });
  expect(result).toMatchObject({ code: 0 });
  const apply = async () =>
    expect(await stack.kubectl('apply', '-f', '-', { input: result.stdout })).toMatchObject({ code: 0 });
  return { ...result, apply, kubeconfig: atob(documentsIn(result.stdout)[0].data.value) };
}

/** Makes the token this many days old, and merges `metadata` into its Secret's. */
async function age(days, metadata) {
  const record = JSON.parse((await stack.hub.get(SECRET)).metadata.annotations[RECORD]);
  const renewed = new Date(Date.now() - days * DAY * 1000).toISOString();
  await stack.hub.patch(`${MEMBERS}/edge/status`, { status: { token: { lastRenewalTime: null } } });
  await stack.hub.patch(SECRET, {
    metadata: { annotations: { [RECORD]: JSON.stringify({ ...record, renewed }) }, ...metadata },
  });
}

/** Runs `act`, and returns the types of the conditions that were not True in any version of the MemberCluster. */
async function gapsDuring(act) {
  const { resourceVersion } = (await stack.hub.get(MEMBERS)).metadata;
  await act();
  const end = await stack.hub.patch(`${MEMBERS}/edge`, { metadata: { annotations: { end: resourceVersion } } });
  const hub = new Kube(ownEndpoint({ kubeconfig: stack.env.KUBECONFIG }));
  const gaps = new Set();
  for await (const changes of hub.watch(MemberCluster, resourceVersion)) {
    for (const { type, status } of changes.flatMap(({ object }) => object.status?.conditions ?? []))
      if (status !== 'True' && ['Ready', 'Synced', 'TokenRenewable'].includes(type)) gaps.add(type);
    if (changes.some(({ object }) => object.metadata.resourceVersion === end.metadata.resourceVersion)) break;
  }
  hub.close();
  return [...gaps];
}

beforeAll(async () => {
  member = await stack.startMember('edge');
  const [config, own] = [parse(await readFile(stack.env.KUBECONFIG, 'utf8')), parse(member.kubeconfig)];
  for (const list of ['clusters', 'contexts', 'users']) config[list].push(...own[list]);
  KUBECONFIG = join(stack.dir, 'both.kubeconfig');
  await writeFile(KUBECONFIG, stringify(config));
  const [provisioning, delivering] = [
    await rightsOf(stack, 'provision'),
    await accountWith(stack, 'courier', COURIER_RULES),
  ];
  startProvision = () => (provision = stack.role(['worker', 'provision'], provisioning));
  startProvision();
  stack.role(['watcher']);
  stack.role(['worker', 'fan-out']);
  for (let replicas = 2; replicas > 0; replicas--) stack.role(['courier'], delivering);
  heard = await overhear(stack);
});

test('a token from the released join keeps working, and --rotate replaces it under traffic with no gap', async () => {
  const metadata = {
    name: ACCOUNT,
    labels: { 'app.kubernetes.io/name': ACCOUNT, 'app.kubernetes.io/part-of': 'clusterbus' },
    annotations: { 'kubernetes.io/service-account.name': ACCOUNT },
  };
  await applyAll(member.api, memberAccount(ACCOUNT, [{ group: '', plural: 'namespaces' }]));
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata, type: 'kubernetes.io/service-account-token' };
  const released = withToken(
    atob(await until(async () => (await member.api.apply(`${SYSTEM}/secrets/${ACCOUNT}`, secret)).data?.token)),
  );
  await declareMember(stack, 'edge', released);
  for (const type of ['Provisioned', 'Ready', 'Synced']) await shows(type, { status: 'True' });
  expect([await stored(), await conditionOf(stack, 'edge', 'TokenRenewable')]).toEqual([released, undefined]);
  expect((await push()).stderr).toContain('never expires, stays valid: add --rotate');

  let sent = 0;
  const send = async () => {
    await stack.hub.post('/api/v1/namespaces', namespace(`sent-${++sent}`));
    await until(() => member.api.get(`/api/v1/namespaces/sent-${sent}`));
  };
  const gaps = await gapsDuring(async () => {
    const rotated = await push('--rotate');
    await send();
    await Promise.all([rotated.apply(), send()]);
    await until(() => send().then(async () => !(await secretsInMember()).includes(ACCOUNT)), { interval: 500 });
    await send();
  });
  // On a busy machine a task can be late, which Synced shows. The next test checks Synced.
  expect(gaps.filter((type) => type !== 'Synced')).toEqual([]);
  expect(new Set(heard.results.map(({ code }) => code))).toEqual(new Set([200]));
  const { iat, exp } = claimsOf(await stored());
  expect(exp - iat).toBe(30 * DAY);
  await until(() => expect(stack.client(released).get('/api/v1/namespaces')).rejects.toMatchObject({ code: 401 }));
});

test("neither a renewal, at its time or after a restart, nor a user's replacing the Secret, causes a gap", async () => {
  // Synced is True too while the last test's last task is unanswered, and could yet turn late.
  await until(async () => expect(await backlogOf(stack, 'edge')).toEqual([]));
  await shows('Synced', { status: 'True' });
  const gaps = await gapsDuring(async () => {
    const first = await stored();
    await age(7.5 - 4 / DAY);
    await until(async () => (await stack.hub.get(`${MEMBERS}/edge`)).status.token.lastRenewalTime);
    const before = await stored();
    expect(before).not.toBe(first);

    await provision.stop();
    await age(8);
    startProvision();
    await until(async () => (await stored()) !== before);
    expect(claimsOf(await stored())['kubernetes.io']).toEqual(claimsOf(before)['kubernetes.io']);
    const { token } = await until(async () => {
      const { status } = await stack.hub.get(`${MEMBERS}/edge`);
      return status.token.lastRenewalTime && status;
    });
    expect(Date.parse(token.expirationTime) - Date.parse(token.renewalTime)).toBe(22.5 * DAY * 1000);

    const { metadata, data } = await stack.hub.get(SECRET);
    await stack.hub.delete(SECRET);
    await stack.hub.post(SECRETS, { metadata: { name: metadata.name }, data: { value: btoa(member.kubeconfig) } });
    await shows('TokenRenewable', { reason: 'NotNeeded' });
    expect([await stored(), (await stack.hub.get(`${MEMBERS}/edge`)).status.token]).toEqual([
      member.kubeconfig,
      undefined,
    ]);
    await stack.hub.patch(SECRET, { metadata: { annotations: metadata.annotations }, data });
    await shows('TokenRenewable', { reason: 'Scheduled' });
  });
  expect(gaps).toEqual([]);
});

test("the account can get no other account's token, and cannot read or delete its own token's Secret", async () => {
  const account = stack.client(await stored());
  const [bound] = await secretsInMember();
  for (const call of [
    () => account.post(`${SYSTEM}/serviceaccounts/other/token`, { spec: {} }),
    () => account.get(`${SYSTEM}/secrets/${bound}`),
    () => account.delete(`${SYSTEM}/secrets/${bound}`),
  ])
    await expect(call()).rejects.toMatchObject({ code: 403 });
});

test("another tool's Secret is not written, and a renewal that the member refuses shows with its fix", async () => {
  const before = await stored();
  await age(8, { labels: { 'app.kubernetes.io/managed-by': 'Helm' } });
  await shows('TokenRenewable', { status: 'False', message: expect.stringMatching(/expires at .*Helm manages it/) });

  await member.api.delete(
    '/apis/rbac.authorization.k8s.io/v1/namespaces/clusterbus-system/rolebindings/clusterbus-courier-token',
  );
  const ownToken = () => stack.client(before).post(`${SYSTEM}/serviceaccounts/${ACCOUNT}/token`, { spec: {} });
  await until(() => expect(ownToken()).rejects.toMatchObject({ code: 403 }));
  await stack.hub.patch(SECRET, { metadata: { labels: null } });
  await shows('TokenRenewable', { status: 'False', reason: 'Forbidden', message: expect.stringContaining(REJOIN) });
  expect(await stored()).toBe(before);
  await shows('Ready', { status: 'True' });
  for (const command of ['status', 'doctor'])
    expect((await stack.cli([command])).stdout).toContain('cannot be renewed');

  await (await push()).apply();
  await shows('TokenRenewable', { status: 'True', reason: 'Scheduled' });
});

test('--revoke ends even a token that is bound to nothing, and --expires never gives one that lasts', async () => {
  const { status } = await stack
    .client(await stored())
    .post(`${SYSTEM}/serviceaccounts/${ACCOUNT}/token`, { spec: {} });
  const joined = await push('--revoke', '--expires', 'never');
  await until(() => expect(stack.client(withToken(status.token)).get('/api')).rejects.toMatchObject({ code: 401 }));
  expect(claimsOf(joined.kubeconfig).exp).toBeUndefined();
  await joined.apply();
  await shows('TokenRenewable', { status: 'True', reason: 'NotNeeded' });
  await stack.hub.post('/api/v1/namespaces', namespace('revoked'));
  await until(() => member.api.get('/api/v1/namespaces/revoked'));
});
