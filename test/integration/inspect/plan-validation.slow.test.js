import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { REFUSED } from '../../fixtures/refused-propagations.js';
import { utf16 } from '../../fixtures/saved-files.js';
import { propagation, PROPAGATIONS } from '../../support/fleet.js';
import { useStack } from '../../support/stack.js';
import { until } from '../../support/until.js';

const stack = useStack({ propagation: false });
const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const ADMISSION = '/apis/admissionregistration.k8s.io/v1';

async function save(name, content) {
  await writeFile(join(stack.dir, name), content);
  return join(stack.dir, name);
}
const plan = async (name, spec, env) =>
  stack.cli(['plan', '-f', await save('plan.yaml', stringify(propagation(name, spec)))], env);

test.each(REFUSED)('the hub too refuses what plan refuses by itself: %#', async (input) => {
  const { code, stderr } = await stack.kubectl('create', '--dry-run=server', '-f', '-', { input });
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/is invalid|cannot be handled|cannot unmarshal|no matches for kind/),
  ]);
});

describe('with an admission policy', () => {
  beforeAll(async () => {
    await stack.hub.post(
      PROPAGATIONS,
      propagation('stored', {
        prune: 'All',
        clusterNamespaces: ['a'],
        resources: [{ apiVersion: 'v1', kind: 'ConfigMap' }],
      }),
    );
    const metadata = { name: 'careful' };
    const rule = { apiGroups: ['clusterbus.io'], apiVersions: ['*'], operations: ['*'], resources: ['propagations'] };
    await stack.hub.post(`${ADMISSION}/validatingadmissionpolicies`, {
      metadata,
      spec: {
        matchConstraints: { resourceRules: [rule] },
        validations: [
          { expression: "object == null || object.spec.prune != 'All'", message: 'never prune All' },
          { expression: 'object == null || !object.spec.adopt', message: 'never adopt', reason: 'Forbidden' },
        ],
      },
    });
    await stack.hub.post(`${ADMISSION}/validatingadmissionpolicybindings`, {
      metadata,
      spec: { policyName: 'careful', validationActions: ['Deny'] },
    });
    await until(() =>
      expect(stack.hub.post(`${PROPAGATIONS}?dryRun=All`, propagation('new', { adopt: true }))).rejects.toThrow(
        'never',
      ),
    );
  });

  test.each([
    ['new', { prune: 'All' }, 'never prune All'],
    ['stored', { adopt: true }, 'never adopt'],
  ])('plan refuses what only the hub knows to refuse: %s', async (name, spec, message) => {
    const { code, stderr } = await plan(name, spec);
    expect([code, stderr]).toEqual([
      2,
      expect.stringContaining(`plan.yaml:1: Propagation ${name}: the hub refuses it`),
    ]);
    expect(stderr).toContain(message);
  });

  test('the hub judges the file without the stored spec, and stores nothing', async () => {
    const { items } = await stack.hub.get(PROPAGATIONS);
    const fine = { code: 0, stdout: expect.not.stringMatching(/was not asked|could not check/) };
    for (const name of ['new', 'stored']) expect(await plan(name, {})).toMatchObject(fine);
    const nulls = { prune: null, clusterSelector: null, namespaceSelector: { matchLabels: { tier: null } } };
    for (const name of ['new', 'stored']) expect(await plan(name, nulls)).toMatchObject({ code: 0 });
    const KUBECONFIG = await save('windows', utf16(`${await readFile(stack.env.KUBECONFIG, 'utf8')}---\n`));
    const saved = JSON.stringify({ ...items[0], spec: { adopt: null }, status: { members: 0 } });
    expect(await stack.cli(['plan', '-f', await save('saved.json', utf16(saved))], { KUBECONFIG })).toMatchObject(fine);
    expect((await stack.hub.get(PROPAGATIONS)).items).toEqual(items);
  });

  test('a user who may only read gets a plan, and is told that the hub was not asked', async () => {
    const [metadata, accounts] = [{ name: 'reader' }, '/api/v1/namespaces/default/serviceaccounts'];
    await stack.hub.post(accounts, { metadata });
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }];
    await stack.hub.post(`${RBAC}/clusterroles`, { metadata, rules });
    await stack.hub.post(`${RBAC}/clusterrolebindings`, {
      metadata,
      roleRef: { kind: 'ClusterRole', name: 'reader' },
      subjects: [{ kind: 'ServiceAccount', namespace: 'default', name: 'reader' }],
    });
    const config = parse(await readFile(stack.env.KUBECONFIG, 'utf8'));
    config.users[0].user = { token: (await stack.hub.post(`${accounts}/reader/token`, { spec: {} })).status.token };
    const KUBECONFIG = await save('reader', stringify(config));
    await until(() => stack.client(stringify(config)).get(PROPAGATIONS));
    expect(await plan('new', { prune: 'All' }, { KUBECONFIG })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('You may not create Propagations, so the hub was not asked'),
    });
  });
});
