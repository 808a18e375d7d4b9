import { randomUUID } from 'node:crypto';
import { membersOf } from '../../../support/members.js';
import { useStack } from '../../../support/stack.js';
import { until } from '../../../support/until.js';

const stack = useStack({ env: { CLUSTERBUS_BACKOFF_MIN: '50ms', CLUSTERBUS_LOCAL_DIR: undefined, LOG_LEVEL: 'info' } });
const members = membersOf(stack);
let worker;

beforeAll(() => {
  stack.role(['watcher']);
  worker = stack.role(['worker', 'test/fixtures/provision-scripted.js']);
});

const scripted = (config = {}, more) => ({ custom: { driver: 'scripted', config }, deletionPolicy: 'Delete', ...more });
const configure = (name, config) => members.patch(name, { spec: { custom: { config } } });
const lines = () =>
  worker.stderr
    .split('\n')
    .slice(0, -1)
    .filter((line) => line.includes('"msg":"scripted"'))
    .map((line) => JSON.parse(line));
const calls = (name) => lines().filter(({ member }) => member === name);
const sorts = (name) => calls(name).map(({ call }) => call);

/** Changes a label, and waits for the run that saw it. All earlier calls are in the log by then. */
async function touch(name) {
  const touch = randomUUID();
  await members.patch(name, { metadata: { labels: { touch } } });
  await until(() => lines().some(({ saw }) => saw === touch));
}

describe('a driver is called', () => {
  test('for its config and its Secrets, and never for a label or the deletion policy', async () => {
    await members.putSecret('login', { user: 'ann' });
    await members.create('a', scripted({ size: 1, secret: 'login' }));
    expect((await members.provisioned('a')).status).toMatchObject({
      ...{ phase: 'Ready', driver: 'scripted', endpoint: 'https://127.0.0.1:1', version: 'v1.2.3' },
      kubeconfigSecretName: 'a-kubeconfig',
    });
    await touch('a');
    await configure('a', { size: 2 });
    await members.provisioned('a');
    await members.putSecret('login', { user: 'bob' });
    await until(async () => (await members.kubeconfig('a')) === 'kubeconfig 3');
    for (const deletionPolicy of ['Orphan', 'Delete']) {
      await members.patch('a', { spec: { deletionPolicy } });
      await members.provisioned('a');
      const { ownerReferences = [] } = (await members.secret('a-kubeconfig')).metadata;
      expect(ownerReferences).toHaveLength(deletionPolicy === 'Orphan' ? 0 : 1);
    }
    await touch('a');
    expect(calls('a').map(({ size, user }) => `${size} ${user}`)).toEqual(['1 ann', '2 ann', '2 bob']);
  });

  test.each([
    ['polls', 'while its operation is under way'],
    ['renewals', 'to renew its credentials'],
    ['failures', 'after a failure'],
  ])('again for its %s: %s', async (name) => {
    await members.create(name, scripted({ [name]: 2 }));
    await until(async () => (await members.kubeconfig(name)) === 'kubeconfig 3');
    await members.provisioned(name);
    await touch(name);
    expect(calls(name)).toHaveLength(3);
  });

  test("not for the holds of other members on its Secret, nor for a Secret's labels", async () => {
    const configs = { done: {}, busy: { polls: 1, poll: '1h' }, denied: { refuse: true }, last: {} };
    await members.putSecret('shared', { user: 'ann' });
    for (const [name, config] of Object.entries(configs)) {
      await members.create(name, scripted({ secret: 'shared', ...config }));
      await until(() => calls(name).length > 0);
    }
    await members.provisioned('last');
    for (const name of ['shared', 'done-kubeconfig'])
      await stack.hub.patch(`/api/v1/namespaces/default/secrets/${name}`, { metadata: { labels: { any: 'thing' } } });
    await touch('last');
    for (const name of Object.keys(configs)) await touch(name);
    expect(Object.keys(configs).map((name) => calls(name).length)).toEqual([1, 1, 1, 1]);

    await members.putSecret('shared', { user: 'bob' });
    for (const name of Object.keys(configs)) await until(() => calls(name).at(-1).user === 'bob');
  });

  test('to delete no sooner than it asked, while other members let go of its Secret', async () => {
    await members.putSecret('common', { user: 'ann' });
    await members.create('draining', scripted({ secret: 'common', removePolls: 1, poll: '1h' }));
    await members.create('quick', scripted({ secret: 'common' }));
    await Promise.all([members.provisioned('draining'), members.provisioned('quick')]);
    await members.delete('draining');
    await members.provisioned('draining', { message: 'draining' });
    await members.delete('quick');
    await until(async () => (await members.secret('common')).metadata.finalizers.length === 1);
    await touch('draining');
    expect(sorts('draining')).toEqual(['ensure', 'remove']);
    await members.putSecret('common', { user: 'bob' });
    await members.gone('draining');
  });

  test('not to repeat what it reported, if the status has lost that', async () => {
    await members.create('forgetful', scripted());
    await members.provisioned('forgetful');
    await members.patch('forgetful/status', { status: { endpoint: 'https://old.example.com', version: 'v1.0.0' } });
    await touch('forgetful');
    await until(async () => (await members.get('forgetful')).status.version === 'v1.2.3', { timeout: 10_000 });
    expect((await members.get('forgetful')).status.endpoint).toBe('https://127.0.0.1:1');
    expect(calls('forgetful')).toHaveLength(1);
  });

  test('no sooner than it asked, whatever labels change', async () => {
    await members.create('slow', scripted({ polls: 1, poll: '1h' }));
    const progress = { status: 'False', reason: 'Provisioning', message: 'creating nodes' };
    await members.provisioned('slow', progress);
    await touch('slow');
    await touch('slow');
    expect((await members.provisioned('slow', progress)).status.phase).toBe('Provisioning');
    expect(calls('slow')).toHaveLength(1);
  });

  test('after a refusal only for a new config', async () => {
    await members.create('refused', scripted({ refuse: true }));
    const refusal = { status: 'False', reason: 'QuotaExceeded', message: 'the quota is used up' };
    await members.provisioned('refused', refusal);
    await touch('refused');
    await touch('refused');
    expect((await members.provisioned('refused', refusal)).status.phase).toBe('Failed');
    expect(calls('refused')).toHaveLength(1);
    await configure('refused', { refuse: false });
    await members.provisioned('refused');
  });

  test('when its kubeconfig Secret is deleted or changed', async () => {
    await members.create('drift', scripted());
    await members.provisioned('drift');
    await members.deleteSecret('drift-kubeconfig');
    await until(async () => (await members.kubeconfig('drift')) === 'kubeconfig 2');
    await touch('drift');
    await members.putSecret('drift-kubeconfig', { value: 'edited' });
    await until(async () => (await members.kubeconfig('drift')) === 'kubeconfig 3');
  });

  test('not while its member is paused, even to delete it', async () => {
    await members.create('paused', scripted({ size: 1 }, { paused: true }));
    await members.provisioned('paused', { status: 'Unknown', reason: 'Paused' });
    await members.patch('paused', { spec: { paused: false } });
    await members.provisioned('paused');
    await members.patch('paused', { spec: { paused: true } });
    await members.provisioned('paused', { status: 'True', reason: 'Paused' });
    await configure('paused', { size: 2 });
    await members.provisioned('paused', { status: 'Unknown', reason: 'Paused' });
    await members.delete('paused');
    await members.provisioned('paused', { message: 'the deletion waits until spec.paused is false' });
    expect(sorts('paused')).toEqual(['ensure']);
    expect(await members.kubeconfig('paused')).toBe('kubeconfig 1');

    await members.patch('paused', { spec: { paused: false } });
    await members.gone('paused');
    await until(() => expect(sorts('paused')).toEqual(['ensure', 'remove']));
  });
});

test('G6: members that come to hold a Secret, or let go of it, do not rerun its other holders', async () => {
  const runs = () => lines().filter(({ ran }) => ran === 'holder').length;
  const holds = async () => (await members.secret('fleet')).metadata.finalizers.length;
  await members.putSecret('fleet', { user: 'ann' });
  await members.create('holder', scripted({ secret: 'fleet' }));
  await members.provisioned('holder');
  await touch('holder');
  const before = runs();
  for (const name of ['h1', 'h2', 'h3']) {
    await members.create(name, scripted({ secret: 'fleet' }));
    await members.provisioned(name);
  }
  await members.delete('h1');
  await until(async () => (await holds()) === 3);
  await touch('holder');
  expect(runs()).toBe(before + 1);

  const { finalizers } = (await members.secret('fleet')).metadata;
  await stack.hub.patch('/api/v1/namespaces/default/secrets/fleet', { metadata: { finalizers: finalizers.slice(1) } });
  await until(async () => (await holds()) === 3);
  await members.putSecret('fleet', { user: 'bob' });
  for (const name of ['holder', 'h2', 'h3']) await until(() => calls(name).at(-1).user === 'bob');
});

describe('G7: deletion', () => {
  test('waits for the driver, and takes the kubeconfig Secret, even one written under Orphan', async () => {
    await members.create('drained', scripted({ removePolls: 2 }, { deletionPolicy: 'Orphan' }));
    await members.provisioned('drained');
    await members.patch('drained', { spec: { deletionPolicy: 'Delete', paused: true } });
    await members.delete('drained');
    await members.patch('drained', { spec: { paused: false } });
    await members.gone('drained');
    await until(() => expect(sorts('drained')).toEqual(['ensure', 'remove', 'remove', 'remove']));
    expect(await members.secret('drained-kubeconfig')).toBeUndefined();
  });

  test('of the namespace leaves the driver its Secret until it is done', async () => {
    const doomed = membersOf(stack, 'doomed');
    await stack.hub.post('/api/v1/namespaces', { metadata: { name: 'doomed' } });
    await doomed.putSecret('login', { user: 'ann' });
    await doomed.create('held', scripted({ secret: 'login' }));
    await doomed.provisioned('held');
    await doomed.patch('held', { spec: { paused: true } });
    await doomed.provisioned('held', { reason: 'Paused' });
    await stack.hub.delete('/api/v1/namespaces/doomed');
    await until(async () => (await doomed.secret('login')).metadata.deletionTimestamp);
    await until(async () => (await doomed.get('held')).metadata.deletionTimestamp);

    await doomed.patch('held', { spec: { paused: false } });
    await doomed.gone('held');
    await until(() => expect(calls('held').at(-1)).toMatchObject({ call: 'remove', user: 'ann' }));
    await until(async () => (await doomed.secret('login')) === undefined);
  });

  test.each([
    ['from the start', 'Orphan', 'Foreground'],
    ['during the deletion', 'Delete', 'Background'],
  ])('leaves the cluster and its kubeconfig, with Orphan %s', async (_, deletionPolicy, propagationPolicy) => {
    const name = propagationPolicy.toLowerCase();
    await members.create(name, scripted({}, { deletionPolicy }));
    await members.provisioned(name);
    await members.patch(name, { spec: { paused: true } });
    await members.delete(name, { propagationPolicy });
    await members.patch(name, { spec: { deletionPolicy: 'Orphan', paused: false } });
    await members.gone(name);
    const { metadata, data } = await members.secret(`${name}-kubeconfig`);
    expect([metadata.ownerReferences, metadata.deletionTimestamp, atob(data.value)]).toEqual([
      undefined,
      undefined,
      'kubeconfig 1',
    ]);
    expect(sorts(name)).toEqual(['ensure']);
  });
});

test("G8: a user's Secret with the kubeconfig's name is neither overwritten nor deleted", async () => {
  const before = await members.putSecret('taken-kubeconfig', { value: 'mine' });
  await members.create('taken', scripted());
  await members.provisioned('taken', { status: 'False', message: expect.stringContaining('taken-kubeconfig') });
  await members.delete('taken');
  await members.gone('taken');
  expect(await members.secret('taken-kubeconfig')).toEqual(before);
});

test('G12: long names that differ only at their end get a kubeconfig Secret each', async () => {
  const names = ['1', '2'].map((end) => `${'a.'.repeat(126)}${end}`);
  for (const name of names) await members.create(name, scripted());
  const clusters = await Promise.all(names.map((name) => members.provisioned(name)));
  for (const { metadata, status } of clusters) {
    expect((await members.secret(status.kubeconfigSecretName)).metadata.ownerReferences).toMatchObject([
      { uid: metadata.uid },
    ]);
  }
});

test.each([
  ['local', {}, 'no worker has the local driver, because CLUSTERBUS_LOCAL_DIR is not set'],
  ['custom', { driver: 'metal' }, 'no worker has the metal driver'],
])('a %s member whose driver nobody runs says so, and can be deleted', async (name, block, message) => {
  await members.create(name, { [name]: block, deletionPolicy: 'Delete' });
  await members.provisioned(name, { status: 'False', reason: 'NoDriver', message: expect.stringContaining(message) });
  await members.delete(name);
  await members.gone(name);
});

test('G7: a cluster that a driver began is not forgotten by a worker without that driver', async () => {
  await members.create('stranded', { custom: { driver: 'metal' }, deletionPolicy: 'Delete' });
  await members.patch('stranded/status', { status: { driver: 'metal' } });
  await members.provisioned('stranded', { reason: 'NoDriver' });
  await members.delete('stranded');
  await members.provisioned('stranded', { message: expect.stringContaining('set deletionPolicy: Orphan') });
  await members.patch('stranded', { spec: { deletionPolicy: 'Orphan' } });
  await members.gone('stranded');
});

test('an agent member is Provisioned at once, and has no kubeconfig', async () => {
  await members.create('edge', { agent: {} });
  const { conditions, ...status } = (await members.provisioned('edge')).status;
  expect([status, conditions.length]).toEqual([{ phase: 'Ready', driver: 'agent' }, 1]);
});
