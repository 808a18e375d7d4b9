// The example says `strict: true`, so it runs here under exactly the role that `clusterbus manifests` prints for it.
import { Deployment } from 'clusterbus';
import { startStack } from 'clusterbus/testing';

const AUTO = { 'reloader.example.com/auto': 'true' };
const settings = (data, labels) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'app', labels }, data });
const secret = (stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'app' }, stringData });
const fromSettings = { envFrom: [{ configMapRef: { name: 'app' } }] };
const fromSecret = { env: [{ name: 'KEY', valueFrom: { secretKeyRef: { name: 'app', key: 'key' } } }] };
let stack;

function deployment(name, annotations, container, volumes) {
  const labels = { app: name };
  const spec = { containers: [{ name, image: 'nginx', ...container }], volumes };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, annotations },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

/** The names of the Deployments whose pods a change restarts. */
async function restartedBy(change) {
  const marks = async () =>
    new Map(
      (await stack.list(Deployment)).map(({ metadata, spec }) => [metadata.name, spec.template.metadata.annotations]),
    );
  const before = await marks();
  await change();
  await stack.settle();
  const isNew = ([name, mark]) => JSON.stringify(mark) !== JSON.stringify(before.get(name));
  return [...(await marks())].filter(isNew).map(([name]) => name);
}

beforeAll(async () => {
  stack = await startStack({ functions: ['examples/functions/reloader.ts'] });
  await stack.apply(settings({ mode: 'a' }), secret({ key: 'first-value' }));
});
afterAll(() => stack?.stop());

test('a Deployment is not restarted when it is first seen', async () => {
  const projected = { sources: [{ configMap: { name: 'app' } }] };
  const deployments = [
    deployment('env', AUTO, fromSettings),
    deployment('key', AUTO, fromSecret),
    deployment('mount', AUTO, {}, [
      { name: 'a', projected },
      { name: 'b', secret: { secretName: 'app' } },
    ]),
    deployment('unasked', undefined, fromSettings),
  ];
  expect(await restartedBy(() => stack.apply(...deployments))).toEqual([]);
});

test('new data restarts exactly those that use it and ask for it', async () => {
  expect(await restartedBy(() => stack.apply(settings({ mode: 'b' })))).toEqual(['env', 'mount']);
  expect(await restartedBy(() => stack.apply(secret({ key: 'second-value' })))).toEqual(['key', 'mount']);
});

test('a new label, a deletion, the same data again and a further source restart nothing', async () => {
  expect(await restartedBy(() => stack.apply(settings({ mode: 'b' }, { team: 'blue' })))).toEqual([]);
  expect(await restartedBy(() => stack.delete(settings()))).toEqual([]);
  expect(await restartedBy(() => stack.apply(settings({ mode: 'b' })))).toEqual([]);
  expect(await restartedBy(() => stack.apply(deployment('env', AUTO, { ...fromSettings, ...fromSecret })))).toEqual([]);
});

test('further runs write nothing', () => stack.assertIdempotent());
