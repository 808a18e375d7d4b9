import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { ConfigMap } from 'clusterbus';
import { startStack } from 'clusterbus/testing';
import { useDev } from '../../support/dev.js';
import { until } from '../../support/until.js';

const dev = useDev();
const RBAC = 'rbac.authorization.k8s.io';
const ruleOf = (group, resource, verb) => `{ apiGroups: ['${group}'], resources: ['${resource}'], verbs: ['${verb}'] }`;
const order = (name, fn, does) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { fn, does } });

/** Saves a function that does what a ConfigMap with its name says, and then marks the ConfigMap as done. */
function save(name, { strict, permissions = [] }) {
  const text = `import { ConfigMap, defineFunction } from 'clusterbus';
    const ServiceAccount = { apiVersion: 'v1', kind: 'ServiceAccount' };
    const RoleBinding = { apiVersion: '${RBAC}/v1', kind: 'RoleBinding' };
    export default defineFunction({
      name: '${name}',
      on: ConfigMap,
      owns: [RoleBinding],
      strict: ${strict},
      permissions: [${[ruleOf('', 'configmaps', 'patch'), ...permissions]}],
      async reconcile(order, ctx) {
        const { fn, does } = order.data ?? {};
        if (fn !== '${name}') return;
        if (does === 'list') await ctx.list(ServiceAccount);
        if (does === 'watch') ctx.watch(ServiceAccount);
        if (does === 'bind') {
          const roleRef = { apiGroup: '${RBAC}', kind: 'ClusterRole', name: 'cluster-admin' };
          await ctx.apply({ ...RoleBinding, metadata: { name: order.metadata.name }, roleRef });
        }
        await ctx.patch(order, { data: { done: 'yes' } });
      },
    });`;
  writeFileSync(join(dev.dir, `${name}.mjs`), text);
  return join(dev.dir, `${name}.mjs`);
}

describe('in a test', () => {
  const RULES = {
    list: ruleOf('', 'serviceaccounts', 'list'),
    watch: ruleOf('', 'serviceaccounts', 'watch'),
    bind: ruleOf(RBAC, 'clusterroles', 'bind'),
  };
  const ordersFor = (fn, suffix = '') => Object.keys(RULES).map((does) => order(`${fn}-${does}${suffix}`, fn, does));
  const isDone = async ({ metadata }) => (await stack.get(ConfigMap, metadata.name)).data.done === 'yes';
  let stack;
  beforeAll(async () => {
    const functions = [
      save('lenient', { strict: undefined }),
      save('strict', { strict: true }),
      save('granted', { strict: true, permissions: Object.values(RULES) }),
    ];
    stack = await startStack({ functions });
  });
  afterAll(() => stack?.stop());

  test('without strict the calls go on, and each missing rule is printed once', async () => {
    const stderr = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
    const orders = [...ordersFor('lenient'), ...ordersFor('lenient', '-again')];
    await stack.apply(...orders);
    await stack.settle();
    const printed = stderr.mock.calls.map(([text]) => String(text));
    stderr.mockRestore();
    for (const each of orders) expect(await isDone(each)).toBe(true);
    for (const rule of Object.values(RULES))
      expect(printed.filter((text) => text.includes(rule))).toEqual([expect.stringMatching(/^warning: lenient may/)]);
  });

  test('the printed rules are all that a strict function needs', async () => {
    await stack.apply(...ordersFor('granted'));
    await stack.settle();
    for (const each of ordersFor('granted')) expect(await isDone(each)).toBe(true);
    expect(stack.logs()).not.toContain('granted may not');
  });

  test('with strict the runs fail, and name the rule to add', async () => {
    const stderr = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
    await stack.apply(...ordersFor('strict'));
    const { message } = await stack.settle().catch((error) => error);
    stderr.mockRestore();
    for (const [does, rule] of Object.entries(RULES))
      expect(message.split('\n').find((line) => line.includes(`default/strict-${does}:`))).toContain(rule);
    expect(await stack.get({ apiVersion: `${RBAC}/v1`, kind: 'RoleBinding' }, 'strict-bind')).toBeUndefined();
  });
});

test('in dev, a reload gives a right and takes it away, and leaves one account', async () => {
  const rule = ruleOf('', 'serviceaccounts', 'list');
  const [maps, refusal] = ['/api/v1/namespaces/default/configmaps', `forbidden: edited may not list serviceaccounts`];
  const running = dev.start(['--function', save('edited', { strict: true }), '--port', '0']);
  await dev.printed(running, 'Ctrl-C stops');
  const hub = dev.client();
  await hub.post(maps, order('first', 'edited', 'list'));
  await dev.printed(running, `${refusal}: add ${rule}`);

  save('edited', { strict: true, permissions: [rule] });
  await until(async () => (await hub.get(`${maps}/first`)).data.done);
  await dev.printed(running, 'Reloaded edited.mjs');

  const before = running.logs.length;
  save('edited', { strict: true });
  await until(() => expect(running.logs.slice(before)).toMatch(/Reloaded edited.mjs/));
  await until(() => expect(running.logs.slice(before)).toContain(refusal));
  expect((await hub.get('/api/v1/namespaces/clusterbus-system/serviceaccounts')).items).toHaveLength(1);
  expect(await running.stop()).toBe(0);
});
