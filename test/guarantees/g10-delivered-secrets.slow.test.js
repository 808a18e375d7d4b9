// The courier and `bundles` run with just the rights of an install, and `bundles` may read no Secret.
import { randomBytes } from 'node:crypto';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { credsAuthenticator } from 'nats';
import { newRecipient } from '../../dist/src/delivery/secrets/sealing.js';
import { credsOf } from '../../dist/src/install/credentials/accounts.js';
import { readSigningKey } from '../../dist/src/install/credentials/install.js';
import { COURIER_USER, inboxOf } from '../../dist/src/install/credentials/rights.js';
import { COURIER_RULES } from '../../dist/src/install/manifests/rbac.js';
import { parseTenantKubeconfig } from '../../dist/src/platform/auth/tenant-kubeconfig.js';
import { Kube } from '../../dist/src/platform/kube/kube.js';
import { joinAgent } from '../support/agents.js';
import { BUNDLES, configMap, fleetBundle, REVISIONS, ROLLOUTS } from '../support/bundles.js';
import { NAMESPACES, propagation, PROPAGATIONS } from '../support/fleet.js';
import { formsOf } from '../support/planted.js';
import { accountWith, rightsOf } from '../support/rights.js';
import { useStack } from '../support/stack.js';
import { answerTo, conditionOf, declareMember, MEMBERS, namespace, overhear, publishTask } from '../support/tasks.js';
import { until } from '../support/until.js';

const SYSTEM = 'clusterbus-system';
const DELIVERABLE = { 'clusterbus.io/deliverable': 'true' };
const ADMISSION = '/apis/admissionregistration.k8s.io/v1';
const FLEET = { matchLabels: { fleet: 'yes' } };

const stack = useStack({ propagation: false, env: { LOG_LEVEL: 'debug', CLUSTERBUS_LEASE: '4s' } });
const [members, processes, traffic, planted, outputs] = [[], [], [], [], []];
let joined, outsider, heard, executors, courierEnv;

/** A new value, in base64, that the last test searches for. */
function plant() {
  planted.push(`planted-${randomBytes(12).toString('hex')}`);
  return btoa(planted.at(-1));
}

const pathOf = (home, name) => `${NAMESPACES}/${home}/secrets/${name}`;
const put = (home, name, data, { labels = DELIVERABLE, annotations, ...fields } = {}) =>
  stack.hub.apply(pathOf(home, name), {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name, labels, annotations },
    data,
    ...fields,
  });
const each = (action) => Promise.all(members.map(action));
const holds = (home, name, data) =>
  each(({ api }) => until(async () => expect((await api.get(pathOf(home, name)))?.data).toEqual(data)));
const is = (type, fields) =>
  each(({ name }) => until(async () => expect(await conditionOf(stack, name, type)).toMatchObject(fields)));
const fails = (type, text) => is(type, { status: 'False', message: expect.stringContaining(text) });

const addOn = (spec) =>
  stack.hub.apply(
    `${BUNDLES}/add-on`,
    fleetBundle('add-on', [configMap('add-on', 'site', spec?.site)], {
      clusterSelector: FLEET,
      secrets: [{ from: 'wildcard', namespace: 'add-on', name: 'tls' }],
      rules: spec?.rules,
      rollout: spec?.rollout,
    }),
  );

function start(args, env) {
  processes.push(stack.role(args, env));
  return processes.at(-1);
}

async function startExecutors() {
  processes.push(await joined.start());
  executors = [processes.at(-1), start(['courier'], courierEnv)];
}

beforeAll(async () => {
  stack.nats.subscribe('>', { callback: (_, { subject, data }) => traffic.push([subject, Buffer.from(data)]) });
  heard = await overhear(stack);
  const hub = new Kube(parseTenantKubeconfig(await readFile(stack.env.KUBECONFIG)));
  const NATS_CREDS = join(stack.dir, 'courier.creds');
  await writeFile(NATS_CREDS, await credsOf(await readSigningKey(hub), COURIER_USER));
  hub.close();
  courierEnv = {
    ...(await accountWith(stack, 'courier', COURIER_RULES)),
    NATS_CREDS,
    CLUSTERBUS_BUS_INBOX: inboxOf('courier'),
  };
  start(['watcher']);
  start(['worker', 'fan-out']);
  start(['worker', 'bundles'], await rightsOf(stack, 'bundles'));
  const [pushed, dialled] = await Promise.all(['pushed', 'dialled'].map((name) => stack.startMember(name)));
  members.push({ ...pushed, name: 'pushed' }, { ...dialled, name: 'dialled' });
  [joined, outsider] = await Promise.all([
    joinAgent(stack, dialled, 'dialled', { labels: FLEET.matchLabels, flags: ['--bundles'] }),
    joinAgent(stack, pushed, 'outsider'),
    declareMember(stack, 'pushed', pushed.kubeconfig, FLEET.matchLabels),
  ]);
  await startExecutors();
  await is('Ready', { status: 'True' });
});

describe("a bundle's Secret", () => {
  let data;
  const rotate = async (next = { key: plant() }) => put(SYSTEM, 'wildcard', (data = next));
  const arrives = async () => {
    await holds('add-on', 'tls', data);
    await is('BundlesReady', { status: 'True' });
  };

  test('is sent only while it exists and has the label, and the status says which is missing', async () => {
    await addOn();
    await fails('BundlesReady', 'the hub has no Secret clusterbus-system/wildcard');
    await rotate();
    await arrives();
    await put(SYSTEM, 'wildcard', { key: plant() }, { labels: {} });
    await fails('BundlesReady', 'give it the label clusterbus.io/deliverable=true');
    await holds('add-on', 'tls', data);
    await rotate({ key: plant(), dropped: plant() });
    await arrives();
  });

  test('is rotated without a new revision, loses dropped keys, and may have 1 MiB', async () => {
    await rotate({ key: plant(), large: randomBytes(2 ** 20 - 64).toString('base64') });
    planted.push(data.large.slice(0, 60));
    await arrives();
    await rotate();
    await arrives();
    expect((await stack.hub.get(REVISIONS)).items).toHaveLength(1);
  });

  test('is repaired after an edit or a deletion on the member', async () => {
    await each(({ api }) => api.patch(pathOf('add-on', 'tls'), { data: { key: btoa('edited') } }));
    await arrives();
    await each(({ api }) => api.delete(pathOf('add-on', 'tls')));
    await arrives();
  });

  test('is rotated in a paused rollout, and after the courier and the agent were away', async () => {
    await addOn({ site: { next: 'yes' }, rollout: { paused: true } });
    await until(async () => (await stack.hub.get(`${BUNDLES}/add-on`)).status.phase === 'Paused');
    await rotate();
    await holds('add-on', 'tls', data);
    await Promise.all(executors.map((role) => role.stop()));
    await rotate();
    await startExecutors();
    await arrives();
    await each(async ({ api }) => expect((await api.get(`${NAMESPACES}/add-on/configmaps/site`)).data).toBeUndefined());
  });

  test('G10: a member that refuses a new value is not ready, and what it quotes is withheld', async () => {
    const validations = [
      { expression: "!('bad' in object.data)", messageExpression: "'refusing ' + string(object.data.bad)" },
    ];
    const rule = { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['secrets'] };
    await each(async ({ api }) => {
      const metadata = { name: 'quoting' };
      const spec = { matchConstraints: { resourceRules: [rule] }, validations };
      await api.post(`${ADMISSION}/validatingadmissionpolicies`, { metadata, spec });
      const binding = { policyName: 'quoting', validationActions: ['Deny'] };
      await api.post(`${ADMISSION}/validatingadmissionpolicybindings`, { metadata, spec: binding });
      const probe = { metadata, data: { bad: btoa('quoted') } };
      await until(() =>
        expect(api.post(`${NAMESPACES}/add-on/secrets?dryRun=All`, probe)).rejects.toThrow(probe.data.bad),
      );
    });
    await rotate({ bad: plant() });
    await fails(
      'BundlesReady',
      "ValidatingAdmissionPolicy 'quoting' with binding 'quoting' denied request (its text is",
    );
    await rotate();
    await arrives();
    await each(({ api }) => api.delete(`${ADMISSION}/validatingadmissionpolicybindings/quoting`));
  });

  test('stays on the member when the source goes or changes its type, and the status says why', async () => {
    await stack.hub.delete(pathOf(SYSTEM, 'wildcard'));
    await fails('BundlesReady', 'the hub has no Secret');
    const typed = { key: plant() };
    await put(SYSTEM, 'wildcard', typed, { type: 'example.com/other', immutable: true });
    await fails('BundlesReady', "the member refuses the Secret's type");
    await holds('add-on', 'tls', data);
    await each(({ api }) => api.delete(pathOf('add-on', 'tls')));
    data = typed;
    await arrives();
    await each(async ({ api }) => {
      const { type, immutable } = await api.get(pathOf('add-on', 'tls'));
      expect({ type, immutable }).toEqual({ type: 'example.com/other' });
    });
  });

  test('changes its type under the rule recreate', async () => {
    await stack.hub.delete(pathOf(SYSTEM, 'wildcard'));
    await rotate();
    await addOn({ rules: [{ target: { kind: 'Secret' }, recreate: true }] });
    await arrives();
  });
});

describe("a Propagation's Secret", () => {
  const manifest = propagation('shop', {
    clusterNamespaces: ['default'],
    clusterSelector: FLEET,
    namespaceSelector: { matchLabels: { case: 'shop' } },
    resources: [{ apiVersion: 'v1', kind: 'Secret' }],
    prune: 'Resources',
    hubOnlyKeys: { remove: ['*'] },
  });

  test('G10: arrives only with the label, without annotations, and is rotated', async () => {
    await stack.hub.post(NAMESPACES, namespace('shop', { labels: { case: 'shop' } }));
    const first = { token: plant() };
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(first), own: first.token };
    await put('shop', 'registry', first, { annotations });
    await put('shop', 'private', { token: plant() }, { labels: {} });
    const file = join(stack.dir, 'shop.json');
    await writeFile(file, JSON.stringify(manifest));
    const plan = await stack.cli(['plan', '-f', file, '-o', 'json']);
    expect(plan.stdout).toContain('registry');
    expect(plan.stdout).not.toContain('private');
    outputs.push(plan);

    await stack.hub.post(PROPAGATIONS, manifest);
    await holds('shop', 'registry', first);
    const second = { token: plant() };
    await put('shop', 'registry', second);
    await holds('shop', 'registry', second);
    await holds('shop', 'private', undefined);
    await is('Synced', { status: 'True', reason: 'Synced' });
    outputs.push(await stack.cli(['explain', 'secret/registry', '-n', 'shop', '-o', 'json']));
    expect(outputs.at(-1)).toMatchObject({ code: 0 });
  });

  test("is never a ServiceAccount's token, and is pruned once its label is taken off", async () => {
    await put('shop', 'leaving', { token: plant() });
    await stack.hub.post(`${NAMESPACES}/shop/serviceaccounts`, { metadata: { name: 'robot' } });
    const annotations = { 'kubernetes.io/service-account.name': 'robot' };
    await until(() => put('shop', 'token', undefined, { annotations, type: 'kubernetes.io/service-account-token' }));
    await fails('Synced', "is a ServiceAccount's token, which never leaves the hub");
    await holds('shop', 'token', undefined);
    await each(({ api }) => until(() => api.get(pathOf('shop', 'leaving'))));

    await stack.hub.delete(pathOf('shop', 'token'));
    await stack.hub.patch(pathOf('shop', 'leaving'), { metadata: { labels: null } });
    await holds('shop', 'leaving', undefined);
    await is('Synced', { status: 'True' });
  });
});

const place = (text) => ({ namespace: text.split('/')[0], name: text.split('/')[1] });
const requestOf = (from, to = from) => ({ from: place(from), to: place(to) });

test("G11: an agent gets its own Secrets, and not another member's", async () => {
  const { publicKey: key } = await newRecipient();
  const dial = async ({ creds, cluster: { metadata } }) => {
    const nats = await stack.connect({
      authenticator: credsAuthenticator(Buffer.from(creds)),
      inboxPrefix: `_CLUSTERBUS.inbox.default.${metadata.name}`,
    });
    return async (call, { name, uid } = metadata) => {
      const body = JSON.stringify({ v: 1, uid, type: 'part', key, offset: 0, ...call });
      return (await nats.request(`_CLUSTERBUS.member.default.${name}.secrets`, body, { timeout: 10_000 })).json();
    };
  };
  const [own, other] = [await dial(joined), await dial(outsider)];
  const given = [requestOf(`${SYSTEM}/wildcard`, 'add-on/tls'), requestOf('shop/registry')];
  const notMeant = { refusal: expect.objectContaining({ reason: 'SecretNotMeant' }) };
  for (const request of given) {
    expect(await own({ request })).toHaveProperty('sealed');
    expect(await other({ request })).toEqual(notMeant);
  }
  expect(await other({ type: 'versions', requests: given })).toEqual({ versions: [null, null] });
  await expect(other({ request: given[0] }, joined.cluster.metadata)).rejects.toMatchObject({
    code: 'PERMISSIONS_VIOLATION',
  });

  await put(SYSTEM, 'unnamed', { key: plant() });
  for (const request of [
    requestOf(`${SYSTEM}/unnamed`, 'add-on/tls'),
    requestOf(`${SYSTEM}/wildcard`, 'shop/tls'),
    requestOf('shop/registry', 'add-on/registry'),
    requestOf('shop/private'),
    requestOf('shop/absent'),
    requestOf('default/pushed-kubeconfig'),
  ])
    expect(await own({ request })).toEqual(notMeant);
});

test('G11: a task cannot put a Secret where the hub does not mean it, or into another kind', async () => {
  const rules = [Buffer.from(JSON.stringify({ secret: place(`${SYSTEM}/wildcard`) }))];
  await each(async ({ name, api }) => {
    const send = async (kind, at) => {
      const fields = { destination: 'api-extended', uri: `/api/v1/${kind.toLowerCase()}s`, rules };
      const id = await publishTask(stack, name, [{ apiVersion: 'v1', kind, metadata: place(at) }], fields);
      return (await answerTo(heard, id)).items[0].reason;
    };
    expect(await send('Secret', 'default/elsewhere')).toBe('SecretNotMeant');
    expect(await send('ConfigMap', 'add-on/tls')).toBe('BadRequest');
    expect(await api.get(pathOf('default', 'elsewhere'))).toBeUndefined();
  });
});

test('G6: a rotation causes one task for each member, and other Secrets cause none', async () => {
  const before = heard.tasks.length;
  await put(SYSTEM, 'unnamed', { key: plant() });
  const data = { token: plant() };
  await put('shop', 'registry', data);
  await holds('shop', 'registry', data);
  await is('Synced', { status: 'True' });
  expect(heard.tasks.slice(before).map(({ names }) => names)).toEqual([['registry'], ['registry']]);
});

test('G10: no value is in a message, a file of the bus, a log, an output or another object', async () => {
  const folder = join(stack.dir, 'bus', 'data');
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  const objectsOf = (api, lists) => Promise.all(lists.map(async (path) => [path, JSON.stringify(await api.get(path))]));
  const places = {
    messages: traffic,
    files: await Promise.all(paths.map(async (path) => [path, await readFile(path).catch(() => '')])),
    logs: processes.map(({ logs }, index) => [`log ${index}`, logs]),
    outputs: outputs.map(({ stdout, stderr }, index) => [`output ${index}`, stdout + stderr]),
    hub: await objectsOf(stack.hub, [MEMBERS, BUNDLES, REVISIONS, ROLLOUTS, PROPAGATIONS, '/api/v1/events']),
    members: (await each(({ api }) => objectsOf(api, ['/api/v1/configmaps']))).flat(),
  };
  const forms = planted.flatMap(formsOf).flatMap((form) => [form, btoa(form)]);
  const showing = (all) => all.filter(([, content]) => forms.some((form) => content.includes(form))).map(([at]) => at);
  expect(showing(Object.values(places).flat())).toEqual([]);

  // The search does find values, and has seen the sealed replies and the stored tasks.
  expect(showing(await objectsOf(members[1].api, ['/api/v1/secrets']))).toHaveLength(1);
  expect(traffic.some(([, data]) => data.includes('ciphertext'))).toBe(true);
  expect(places.files.some(([, content]) => content.includes('wildcard'))).toBe(true);
  expect(places.files.filter(([, content]) => content.includes('ciphertext'))).toEqual([]);
});
