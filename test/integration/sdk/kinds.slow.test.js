import { readFileSync } from 'node:fs';
import { Event, Job } from 'clusterbus';
import { startStack } from 'clusterbus/testing';
import * as builtInKinds from '../../../dist/src/api/built-in-kinds.js';
import { pluralOf } from '../../../dist/src/api/crds.js';
import { ownEndpoint } from '../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../dist/src/platform/kube/kube.js';
import { cleanEnv, CLI, launch, resultOf } from '../../support/command.js';

let stack;
beforeAll(async () => {
  stack = await startStack({ functions: ['test/fixtures/misfits.js'] });
  await stack.apply('test/fixtures/typed-crds.yaml');
});
afterAll(() => stack?.stop());

test('the hub serves each built-in kind with its scope, under the plural that its rights name', async () => {
  const hub = new Kube(ownEndpoint({ kubeconfig: stack.env.KUBECONFIG }));
  const kinds = Object.values(builtInKinds);
  const served = await Promise.all(kinds.map((kind) => hub.discovery.require(kind))).finally(() => hub.close());
  expect(kinds.length).toBeGreaterThan(20);
  expect(served).toMatchObject(
    kinds.map(({ kind, scope }) => ({ kind, plural: pluralOf(kind), namespaced: scope === 'Namespaced' })),
  );
});

describe('clusterbus types', () => {
  const types = (...args) =>
    resultOf(launch(process.execPath, [CLI, 'types', ...args], { env: { ...cleanEnv(), ...stack.env } }));

  test.each([[[]], [['--crd', 'Octopus']], [['test/fixtures/typed-crds.yaml']]])(
    'prints the same module from the cluster and from the file: %j',
    async (args) => {
      const stdout = readFileSync('test/types/generated.ts', 'utf8');
      expect(await types(...args)).toEqual({ code: 0, stdout, stderr: '' });
    },
  );

  test.each([
    [['--crd', 'Octopuss'], 'did you mean "Octopus"'],
    [['octopi.sea.example.com'], 'name it with --crd'],
    [['examples/demo/fleet.yaml'], 'there is no CustomResourceDefinition in examples/demo/fleet.yaml'],
  ])('refuses %j, and prints no module', async (args, cause) => {
    expect(await types(...args)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
  });
});

describe('a failure names its cause', () => {
  const account = (name, labels) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, labels } });
  const failureOf = (fn) =>
    stack.waitFor(async () => (await stack.list(Event)).find(({ message }) => message.startsWith(`${fn}: `))?.message);

  beforeAll(() => {
    const labels = { app: 'web' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'nginx' }] } };
    return stack.apply(
      account('no-status'),
      account('no-subresource'),
      account('immutable', { image: 'one' }),
      {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: 'other-conditions' },
        spec: { selector: { matchLabels: labels }, template },
      },
      { apiVersion: 'sea.example.com/v1', kind: 'Octopus', metadata: { name: 'no-conditions' }, spec: { name: 'a' } },
    );
  });

  test.each([
    ['no-status', 'ServiceAccount has no status, so no conditions: remove "condition" from the definition'],
    ['no-subresource', 'ServiceAccount has no status subresource: remove "condition" from the definition'],
    ['other-conditions', 'the conditions of Deployment.apps lack the standard fields: remove "condition"'],
    ['no-conditions', 'Octopus.sea.example.com has no status.conditions: remove "condition"'],
    ['stepping', 'Octopus.sea.example.com has no status.conditions: each step reports one'],
  ])('%s', async (fn, cause) => {
    expect(await failureOf(fn)).toContain(`${fn}: ${cause}`);
  });

  test('a change to an immutable field, however large its value', async () => {
    await stack.waitFor(() => stack.get(Job, 'immutable'));
    await stack.apply(account('immutable', { image: 'two' }));
    expect(await failureOf('immutable')).toContain('spec.template: Invalid value: …: field is immutable');
  });
});
