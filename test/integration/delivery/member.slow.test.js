// `ctx.member`, and pruning by `ctx.send`. The courier and the reading function have only an install's rights on the bus.
import { randomBytes, randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { inboxOf } from '../../../dist/src/install/credentials/rights.js';
import { applyAll, documentsIn, joinAgent } from '../../support/agents.js';
import { busLoginOf } from '../../support/bus-login.js';
import { connectAs } from '../../support/bus-user.js';
import { membersOf } from '../../support/members.js';
import { announcedUrl } from '../../support/ports.js';
import { useStack } from '../../support/stack.js';
import { conditionOf, MEMBERS } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const stack = useStack({ propagation: false });
const members = membersOf(stack);
const INQUIRER = resolve('test/fixtures/inquirer.js');
const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const REGISTRATIONS = '/apis/clusterbus.io/v1alpha1/functionregistrations';
const ConfigMap = { apiVersion: 'v1', kind: 'ConfigMap' };
const Node = { apiVersion: 'v1', kind: 'Node' };
const LARGE = 700_000;
const text = expect.stringContaining;
const clusters = {};
let courier, agent, creds;

const ready = (name) => until(async () => (await conditionOf(stack, name, 'Ready')).status === 'True');

async function ask(member, kind, name, options) {
  const question = { generateName: 'question-', labels: { ask: 'true' } };
  const data = { read: JSON.stringify({ member, kind, name, options }) };
  const { metadata } = await stack.hub.post(CONFIG_MAPS, { metadata: question, data });
  const answer = async () => (await stack.hub.get(`${CONFIG_MAPS}/${metadata.name}`)).metadata.annotations?.answer;
  return JSON.parse(await until(answer, { timeout: 60_000 }));
}

async function grant() {
  const { stdout, stderr } = await stack.cli(['join', 'default/dialled', '--rbac-only']);
  await applyAll(clusters.dialled.api, documentsIn(stdout));
  return { stderr, rules: documentsIn(stdout).find(({ kind }) => kind === 'ClusterRole').rules };
}

beforeAll(async () => {
  stack.role(['watcher']);
  courier = stack.role(['courier'], (await busLoginOf(stack, ['--functions', 'none'], 'courier', 'hub-courier')).env);
  [clusters.pushed, clusters.dialled] = await Promise.all([stack.startMember('pushed'), stack.startMember('dialled')]);
  await members.putSecret('pushed-kubeconfig', { value: clusters.pushed.kubeconfig });
  await members.create('pushed', { imported: {} });
  await stack.hub.patch(`${MEMBERS}/pushed/status`, { status: { kubeconfigSecretName: 'pushed-kubeconfig' } });
  // It joins before any function is registered, so its owner has granted no reads.
  agent = await (await joinAgent(stack, clusters.dialled, 'dialled')).start();

  const login = await busLoginOf(stack, [INQUIRER], 'fn-inquirer');
  creds = login.creds;
  const url = await announcedUrl(stack.role(['serve', INQUIRER], { ...login.env, PORT: '0' }), 'listening');
  await until(() => stack.hub.patch(`${REGISTRATIONS}/inquirer`, { spec: { url } }));
  stack.role(['dispatcher']);
  await Promise.all([ready('pushed'), ready('dialled')]);
}, 180_000);

describe('a served function reads members', () => {
  test("a read needs the owner's grant, and the refusal names the command that gives just get and list", async () => {
    await clusters.dialled.api.post('/api/v1/nodes', { metadata: { name: 'n1' } });
    await until(async () =>
      expect(await ask('dialled', Node)).toMatchObject({
        code: 403,
        message: text('apply the output of "clusterbus join default/dialled --rbac-only"'),
      }),
    );
    const { stderr, rules } = await grant();
    expect(stderr).toContain('may get and list all nodes in the member, for inquirer');
    expect(rules).toContainEqual({ apiGroups: [''], resources: ['configmaps', 'nodes'], verbs: ['get', 'list'] });
    await until(async () => expect(await ask('dialled', Node)).toEqual(['Node n1 0']));
  });

  test.each(['pushed', 'dialled'])('%s: gets, and lists more than fits in a message', async (member) => {
    for (const name of ['a', 'b', 'c']) {
      const data = { text: randomBytes(LARGE).toString('base64').slice(0, LARGE) };
      await clusters[member].api.post(CONFIG_MAPS, { metadata: { name, labels: { large: 'true' } }, data });
    }
    const large = { selector: { matchLabels: { large: 'true' } } };
    const namespace = 'default';
    const answers = await Promise.all([
      ask(member, ConfigMap, undefined, large),
      ask(member, ConfigMap, undefined, { namespace, fieldSelector: 'metadata.name=b', metadataOnly: true }),
      ask(member, ConfigMap, undefined, { ...large, namespace: 'kube-public' }),
      ask(member, ConfigMap, 'a', { namespace }),
      ask(member, ConfigMap, 'absent', { namespace }),
      ask(member, ConfigMap, 'a'),
      ask(member, { apiVersion: 'example.com/v1', kind: 'Gadget' }),
    ]);
    expect(answers).toEqual([
      ['a', 'b', 'c'].map((name) => `ConfigMap ${name} ${LARGE}`),
      ['ConfigMap b 0'],
      [],
      [`ConfigMap a ${LARGE}`],
      [],
      { code: 400, reason: 'BadRequest', message: text('needs a namespace') },
      { code: 404, reason: 'KindNotServed', message: text(`cannot list Gadget in default/${member}`) },
    ]);
  });

  test('G11: the bus and the courier hold a function to its reads, whatever its own process checks', async () => {
    expect(await ask('pushed', { apiVersion: 'v1', kind: 'Pod' })).toMatchObject({
      message: text('add the kind to "reads"'),
    });
    const { nats, refused } = await connectAs(stack.env.NATS_URL, creds, { inboxPrefix: inboxOf('fn-inquirer') });
    for (const subject of ['inquirer.pod', 'inquirer.secret', 'another.node'])
      expect(await refused(`_CLUSTERBUS.read.${subject}.default.pushed`)).toBe(true);
    await nats.close();

    const { uid } = (await members.get('pushed')).metadata;
    for (const [fn, kind] of [
      ['inquirer', 'Pod'],
      ['inquirer', 'Secret'],
      ['another', 'Node'],
    ]) {
      const call = JSON.stringify({ v: 1, id: randomUUID(), uid, query: { apiVersion: 'v1', kind }, offset: 0 });
      const subject = `_CLUSTERBUS.read.${fn}.${kind.toLowerCase()}.default.pushed`;
      await until(async () => {
        const reply = await stack.nats.request(subject, call, { timeout: 10_000 });
        expect(reply.json()).toMatchObject({ state: 'failed', failure: { reason: 'KindNotAllowed' } });
      });
    }
  });
});

describe('ctx.send prunes', () => {
  const ALL = ['p', 'q', 'r', 's', 't'];
  const stock = (names, more) =>
    stack.hub.apply(`${CONFIG_MAPS}/stock`, {
      ...ConfigMap,
      metadata: { name: 'stock', labels: { stock: 'true' } },
      data: { member: 'pushed', names: JSON.stringify(names), ...more },
    });
  const stocked = async () =>
    (await clusters.pushed.api.get(`${CONFIG_MAPS}?labelSelector=!large`)).items
      .map(({ metadata }) => metadata.name)
      .filter((name) => ALL.includes(name));
  const has = (names) => until(async () => expect(await stocked()).toEqual(names));
  const shows = (words) =>
    until(async () => expect((await stack.cli(['release', '--dry-run'])).stdout).toContain(words), { timeout: 60_000 });

  test('G8: what a complete run no longer sends is deleted, and what the member had before is not', async () => {
    const stocker = stack.role(['worker', resolve('test/fixtures/stocker.js')]);
    await clusters.pushed.api.post(CONFIG_MAPS, { metadata: { name: 't' } });
    await stock(ALL);
    await has(ALL);
    // Deletions that are due before a complete run has seen the member's inventory are held.
    await until(() => stocker.logs.includes('complete: nothing to prune'));
    await stock([], { incomplete: 'true' });
    await until(() => stocker.logs.includes('incomplete: Held 4'));
    await stock(['p', 'q', 'r']);
    await has(['p', 'q', 'r', 't']);
  });

  test('deletions over the limit are held until "clusterbus release"', async () => {
    await stock(['p']);
    await shows('2 deletions of the function stocker held on 1 member, because with the deletions of the last hour');
    const { clusters: rows } = JSON.parse((await stack.cli(['status', '-A', '-o', 'json'])).stdout);
    expect(rows.find(({ name }) => name === 'pushed').held).toMatchObject([{ command: 'clusterbus release stocker' }]);

    await shows('- delete ConfigMap default/q\n  - delete ConfigMap default/r\n');
    expect(await stocked()).toEqual(['p', 'q', 'r', 't']);
    expect(await stack.cli(['release', 'stocker', '--yes'])).toMatchObject({ code: 0 });
    await has(['p', 't']);
    await shows('No deletion is held.');
  });

  test('without a record of earlier runs, even one deletion is held', async () => {
    await stack.hub.delete(`${CONFIG_MAPS}/stock`);
    await stock([]);
    await shows('1 deletion of the function stocker held on 1 member, because no record says');
    expect(await stocked()).toEqual(['p', 't']);
  });
});

test("an agent whose heartbeats are the first release's is too old", async () => {
  await members.create('old', { agent: {} });
  const beat = { v: 1, type: 'beat', agent: 'a', turn: 'want', health: { reason: 'Answering', message: '' } };
  await until(
    async () => {
      const reply = await stack.nats.request('_CLUSTERBUS.member.default.old.agent', JSON.stringify(beat), {
        noMux: true,
        reply: `_CLUSTERBUS.inbox.default.old.${randomUUID()}`,
        timeout: 5000,
      });
      // Until an agent has the lease, a read waits for one, which takes 8 s.
      expect(reply.json()).toMatchObject({ answer: 'yes' });
      expect(await ask('old', Node)).toMatchObject({ reason: 'TooOld', message: text('clusterbus join default/old') });
    },
    { timeout: 60_000, interval: 250 },
  );
});

test('a paused member, an agent that has gone, a stopped member and a missing courier each fail with the cause', async () => {
  const fails = (member, reason, words) =>
    until(async () => expect(await ask(member, Node)).toEqual({ code: 503, reason, message: text(words) }), {
      timeout: 60_000,
    });
  await members.patch('pushed', { spec: { paused: true } });
  await fails('pushed', 'MemberUnavailable', 'it is paused');
  await members.patch('pushed', { spec: { paused: false } });
  await Promise.all([agent.kill(), clusters.pushed.servers.apiServer.kill()]);
  await Promise.all([
    fails('dialled', 'MemberUnavailable', 'ts agent'),
    fails('pushed', 'MemberUnavailable', 'cannot list Node in default/pushed'),
  ]);
  await courier.kill();
  await fails('pushed', 'NoCourier', 'clusterbus courier');
});
