// The example says `strict: true`, so it runs here under exactly the role that `clusterbus manifests` prints for it.
import { Deployment, Event } from 'clusterbus';
import { startStack } from 'clusterbus/testing';

const Foo = { apiVersion: 'samplecontroller.example.com/v1alpha1', kind: 'Foo' };
const foo = (name, spec) => ({ ...Foo, metadata: { name }, spec });
const web = () => stack.get(Deployment, 'web');
const eventsOf = async (name) => (await stack.list(Event)).filter(({ involvedObject }) => involvedObject.name === name);
let stack;

beforeAll(async () => {
  stack = await startStack({ functions: ['examples/functions/foo.ts'] });
  await stack.apply(foo('example', { deploymentName: 'web', replicas: 2 }));
  await stack.settle();
});
afterAll(() => stack?.stop());

test('a Foo owns a Deployment, and reports its available replicas', async () => {
  expect(await web()).toMatchObject({
    metadata: { ownerReferences: [{ kind: 'Foo', name: 'example', controller: true }] },
    spec: { replicas: 2, selector: { matchLabels: { app: 'nginx', controller: 'example' } } },
  });
  expect((await stack.get(Foo, 'example')).status.availableReplicas).toBe(0);

  await stack.patch(await web(), { status: { replicas: 2, readyReplicas: 1, availableReplicas: 1 } }, { status: true });
  await stack.settle();
  expect((await stack.get(Foo, 'example')).status.availableReplicas).toBe(1);
});

test("the replicas follow the Foo, and not someone's edit", async () => {
  await stack.apply(foo('example', { deploymentName: 'web', replicas: 3 }));
  await stack.settle();
  await stack.patch(await web(), { spec: { replicas: 9 } });
  await stack.settle();
  expect((await web()).spec.replicas).toBe(3);
});

test('further runs write nothing, and count one Event', async () => {
  await stack.assertIdempotent();
  const events = await eventsOf('example');
  expect(events).toMatchObject([{ type: 'Normal', reason: 'Synced' }]);
  expect(events[0].count).toBeGreaterThan(1);
});

test("another Foo's Deployment is left alone, with a warning", async () => {
  await stack.apply(foo('rival', { deploymentName: 'web', replicas: 1 }));
  const warning = await stack.waitFor(async () => (await eventsOf('rival'))[0]);
  expect(warning).toMatchObject({ type: 'Warning', message: expect.stringContaining('belongs to Foo example') });
  expect((await web()).spec.replicas).toBe(3);
});
