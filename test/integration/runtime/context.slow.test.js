import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ConfigMap, Event, Service } from 'clusterbus';
import { startStack } from 'clusterbus/testing';
import { parse, stringify } from 'yaml';
import { readRecords } from '../../../dist/src/bus/records.js';
import { encodeRecord, recordSubject } from '../../../dist/src/model/record.js';
import { Lease } from '../../../dist/src/bus/lease.js';
import { ownEndpoint } from '../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../dist/src/platform/kube/kube.js';
import { Bus } from '../../../dist/src/platform/nats/bus.js';
import { readSettings } from '../../../dist/src/platform/process/settings.js';
import { recordEvent } from '../../../dist/src/runtime/context/events.js';
import { Widget } from '../../fixtures/widget.js';

const HOUR = 3_600_000;
let stack;

const widget = (name, spec) => ({ apiVersion: Widget.apiVersion, kind: 'Widget', metadata: { name }, spec });
const statusOf = async (name) => (await stack.get(Widget, name)).status;
const logged = (text) => stack.logs().split(text).length - 1;
const runsOf = (name) => logged(`ran ${name}.`);
const eventsOf = async (name) => (await stack.list(Event)).filter(({ involvedObject }) => involvedObject.name === name);

async function settled(...manifests) {
  await stack.apply(...manifests);
  await stack.settle();
}

/** Expects a Widget's runs to fail, and then deletes it. */
async function fails(spec, message) {
  await stack.apply(widget('failing', spec));
  const { uid } = (await stack.get(Widget, 'failing')).metadata;
  const event = await stack.waitFor(async () =>
    (await eventsOf('failing')).find(({ involvedObject }) => involvedObject.uid === uid),
  );
  expect(event.message).toMatch(message);
  await stack.delete(widget('failing'));
}

beforeAll(async () => {
  stack = await startStack({ functions: [new URL('../../fixtures/maker.js', import.meta.url)] });
});
afterAll(() => stack?.stop());

describe('created children', () => {
  test('the run that made them is followed by one that lists them, with the applied ones', async () => {
    await settled(
      widget('parent', { children: true, create: ['a', 'b'], apply: ['c'] }),
      widget('neighbour', { children: true, create: ['n'] }),
    );
    expect([await statusOf('parent'), await statusOf('neighbour')]).toMatchObject([{ note: 'a,b,c' }, { note: 'n' }]);
    expect((await stack.get(ConfigMap, 'a')).metadata.ownerReferences).toMatchObject([
      { name: 'parent', controller: true },
    ]);
    await stack.assertIdempotent();
  });

  test('they are not updated or pruned, while an applied child is pruned', async () => {
    await settled(widget('parent', { children: true, create: ['a'], value: 'second' }));
    expect(await statusOf('parent')).toMatchObject({ note: 'a,b', echo: 'first' });
  });

  test('a change to one runs its owner, and is not put back', async () => {
    await stack.patch(await stack.get(ConfigMap, 'a'), { data: { value: 'edited' } });
    await stack.delete(await stack.get(ConfigMap, 'b'));
    await stack.settle();
    expect(await statusOf('parent')).toMatchObject({ note: 'a', echo: 'edited' });
  });

  test('they outlive a run record that has lost them, in runs that neither create nor list', async () => {
    await settled(widget('parent', {}));
    const bus = await Bus.connect(readSettings(stack.env), 'test');
    const find = async () =>
      (await readRecords(bus, { signal: AbortSignal.timeout(30_000) })).find(
        ({ job, leaseDuration }) => job.nameTokens === 'default.parent' && leaseDuration === 0,
      );
    try {
      const { job, record, seq } = await find();
      const body = encodeRecord({ ...record, dependencies: [] });
      await (await Lease.claim(bus, recordSubject(job), { after: seq, ttl: 15_000, body })).release(body);
      const rebuilt = await stack.waitFor(async () => (await find()).record.dependencies[0]);
      expect(rebuilt).toMatchObject({ name: 'a', role: 'child', created: true });
    } finally {
      await bus.close();
    }
    expect(await stack.get(ConfigMap, 'a')).toBeDefined();
  });

  test('a child that was applied, and is then created, is no longer pruned', async () => {
    for (const spec of [{ apply: ['moved'] }, { create: ['moved'] }, { children: true }])
      await settled(widget('mover', spec));
    expect((await statusOf('mover')).note).toBe('moved');
  });

  test('a run that deletes one is followed by one that sees it gone', async () => {
    await settled(widget('mover', { children: true, drop: ['moved'] }));
    expect((await statusOf('mover')).note).toBe('');
  });

  test("G8: someone else's object is not taken, and a name is needed", async () => {
    await stack.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'foreign' } });
    await fails({ create: ['foreign'] }, 'default/foreign exists and was not made by maker');
    await fails({ create: ['n'] }, 'default/n belongs to Widget neighbour');
    await fails({ generate: true }, 'takes no generateName');
  });
});

describe('G6: follow-up runs make no loop', () => {
  test('for a function that stamps what it lists', async () => {
    await settled({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' } }, widget('stamper', { stamp: true }));
    expect((await statusOf('stamper')).note).toBe('stamped');
    await stack.delete(widget('stamper'));
  });

  test('for a function that makes a new child in every run', async () => {
    await settled(widget('endless', { children: true, endless: true }));
    await stack.waitFor(() => logged('11 runs in a row changed what they had listed'));
    await stack.delete(widget('endless'));
  });
});

describe('no call does nothing in silence', () => {
  const spec = { type: 'LoadBalancer', ports: [{ port: 80 }] };
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec };
  const ingress = async () => (await stack.get(Service, 'web')).status.loadBalancer.ingress;

  test('a status in ctx.patch warns, and ctx.patchStatus writes it', async () => {
    // The function does not watch Services, so this one must be there before its first run.
    await stack.apply(service);
    await settled(widget('balancer', { service: 'web', wrongly: true }));
    await stack.waitFor(() => logged('in a ctx.patch of Service: write it with ctx.patchStatus'));
    expect(await ingress()).toBeUndefined();
    await settled(widget('balancer', { service: 'web' }));
    expect(await ingress()).toEqual([{ hostname: 'example.com' }]);
    await stack.assertIdempotent();
  });

  test('G8: ctx.patchStatus leaves a newer object of the same name alone', async () => {
    await settled(widget('replaced', {}));
    const target = await stack.get(Widget, 'replaced');
    await stack.delete(target);
    await settled(widget('replaced', {}));
    await fails({ patchStatus: { target, fields: { note: 'late' } } }, 'Widget replaced is gone');
    await fails({ patchStatus: { target, fields: { status: { note: 'x' } } } }, 'leave out the "status"');
    expect((await statusOf('replaced'))?.note).toBeUndefined();
  });

  test('a read that can cause no run warns once, unless it says that it knows', async () => {
    expect(logged('causes no run')).toBe(0);
    await settled(widget('peek-1', { peek: true }), widget('peek-2', { peek: true, peekAt: 'foreign' }));
    await stack.waitFor(() => logged('maker reads a ConfigMap that is not its child'));
    expect(logged('maker reads Namespace, which it does not watch, so a change to it causes no run: add')).toBe(1);
  });
});

describe('Events', () => {
  test('repeats are counted, within a run and across runs, and are not taken for writes', async () => {
    await settled(widget('talker', { say: ['hello', 'hello', 'bye'] }));
    await stack.assertIdempotent();
    await stack.waitFor(async () => {
      const counts = Object.fromEntries((await eventsOf('talker')).map(({ message, count }) => [message, count]));
      expect(counts).toEqual({ hello: 2 * runsOf('talker'), bye: runsOf('talker') });
      return true;
    });
    expect(await eventsOf('talker')).toHaveLength(2);
    expect(runsOf('talker')).toBeGreaterThan(1);
  });

  test('under a role of the first release, which may only create them, each is still recorded', async () => {
    const rbac = 'rbac.authorization.k8s.io';
    const named = { apiVersion: `${rbac}/v1`, metadata: { name: 'released' } };
    await stack.apply(
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'released' } },
      { ...named, kind: 'Role', rules: [{ apiGroups: [''], resources: ['events'], verbs: ['create'] }] },
      {
        ...named,
        kind: 'RoleBinding',
        roleRef: { apiGroup: rbac, kind: 'Role', name: 'released' },
        subjects: [{ kind: 'ServiceAccount', name: 'released', namespace: 'default' }],
      },
    );
    const admin = new Kube(ownEndpoint({ kubeconfig: stack.env.KUBECONFIG }));
    const path = '/api/v1/namespaces/default/serviceaccounts/released/token';
    const { status } = await admin.transport.request('POST', path, { body: { spec: {} } });
    const config = parse(await readFile(stack.env.KUBECONFIG, 'utf8'));
    config.users[0].user = { token: status.token };
    const kubeconfig = join(stack.dir, 'released.kubeconfig');
    await writeFile(kubeconfig, stringify(config));
    const hub = new Kube(ownEndpoint({ kubeconfig }));
    const object = await stack.get(Widget, 'neighbour');
    const scope = { hub, object, definition: { name: 'old' }, redactor: hub.redactor, log: { warn() {} } };
    // The role takes a moment to count, and until then nothing is recorded.
    await stack.waitFor(async () => {
      await recordEvent(scope, { checkLease() {} }, { type: 'Normal', reason: 'Said', message: 'again' });
      return (await eventsOf('neighbour')).length === 3;
    });
    for (const client of [admin, hub]) client.close();
  });
});

describe('time', () => {
  test('a time that has passed means now', async () => {
    await settled(widget('late', { past: 'time' }), widget('overdue', { past: 'duration' }));
    await stack.waitFor(() => runsOf('late') >= 2 && runsOf('overdue') >= 2);
  });

  test('moving the clock starts the runs that become due, and no other', async () => {
    const at = new Date(stack.now().getTime() + 3 * HOUR);
    await settled(widget('alarm', { at }), widget('daily', { every: '1d' }));
    await stack.advanceClock('2h');
    await stack.settle();
    expect((await statusOf('alarm')).conditions).toMatchObject([{ reason: 'Early' }]);
    const before = runsOf('daily');
    await stack.advanceClock(at);
    await stack.settle();
    expect((await statusOf('alarm')).conditions).toMatchObject([{ reason: 'Due' }]);
    expect(runsOf('daily')).toBe(before);
    await stack.advanceClock('21h');
    await stack.waitFor(() => runsOf('daily') > before);
    await expect(stack.advanceClock(at)).rejects.toThrow('the clock cannot go back');
  });

  test('a timer that the move leaves short of its time goes off by itself', async () => {
    await settled(widget('alarm', { at: new Date(stack.now().getTime() + HOUR) }));
    await stack.advanceClock(HOUR - 1000);
    expect(await stack.waitForCondition(widget('alarm'), 'Rung')).toMatchObject({ reason: 'Due' });
  });

  test('a wait that times out says what is pending, and shows the logs', async () => {
    await expect(stack.waitFor(() => stack.get(Widget, 'nobody'), { timeout: 100 })).rejects.toThrow(
      /^Waited 0.1 s for .*'nobody'.*\nLast seen: .*\n(No run is pending|These did not converge)[^]*The logs end with:/,
    );
  });
});
