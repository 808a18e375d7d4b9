// G16: a member gets what was written. Each case is checked on a pushed member and on one with an agent.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { ownEndpoint } from '../../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../../dist/src/platform/kube/kube.js';
import { parseJson } from '../../../../dist/src/platform/text/exact-json.js';
import { collectionOf, kindNamed, objectsIn, pathOf, scale } from '../../../support/app-objects.js';
import { startControllers } from '../../../support/controllers.js';
import { CRDS, looseCrd, NAMESPACES, soon, useFleet } from '../../../support/fleet.js';
import { useStack } from '../../../support/stack.js';
import { overhear } from '../../../support/tasks.js';

const KINDS = 'ConfigMap Service ServiceAccount PersistentVolumeClaim Deployment HorizontalPodAutoscaler Job';
const resources = [...KINDS.split(' '), 'NetworkPolicy', 'RoleBinding', 'Gizmo'].map(kindNamed);
const stack = useStack({ propagation: false, crds: [looseCrd('Gizmo')], env: { CLUSTERBUS_BACKOFF_MIN: '200ms' } });
const fleet = useFleet(stack, resources);
const { object, deployment, job, autoscaler, binding } = objectsIn('app');

let [controllers, heard] = [[], undefined];
beforeAll(async () => {
  controllers = await fleet.each((member) => startControllers(stack, member));
  await fleet.each(({ api }) => api.post(CRDS, looseCrd('Gizmo')));
  heard = await overhear(stack);
  await fleet.add('app');
  await propagate();
});
afterAll(() => Promise.all(controllers.map((each) => each.kill())));

async function propagate(spec) {
  await fleet.propagate('app', 'app', { resources, ...spec });
  await fleet.synced('app');
}
const create = (each, api = stack.hub) => api.post(`${collectionOf(each)}?fieldManager=kubectl-create`, each);
const apply = (each) => stack.hub.apply(pathOf(each), each);
const edit = (each, patch, api = stack.hub) => api.patch(`${pathOf(each)}?fieldManager=kubectl-edit`, patch);
const editOnMembers = (each, patch) => fleet.each(({ api }) => edit(each, patch, api));
async function kubectlApply(...items) {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  expect(await stack.kubectl('apply', '-f', '-', { input })).toMatchObject({ code: 0 });
}
/** Waits until `check` passes for each member's copy, and gives the copies. */
const copies = (each, check = () => undefined) =>
  fleet.each(({ api }) =>
    soon(async () => {
      const copy = await api.get(pathOf(each));
      if (copy) check(copy);
      return copy;
    }),
  );
const arrives = (each, fields) => copies(each, (copy) => expect(copy).toMatchObject(fields));
const gone = (each) => fleet.each(({ api }) => soon(async () => !(await api.get(pathOf(each)))));
const uidsOf = async (each) => (await copies(each)).map(({ metadata }) => metadata.uid);
const lastSent = ({ kind, metadata }) =>
  heard.tasks
    .flatMap(({ objects }) => objects)
    .findLast((each) => each.kind === kind && each.metadata.name === metadata.name);
const fails = (message) => fleet.is('Synced', { status: 'False', message: expect.stringMatching(message) });
const inSync = () => fleet.is('Synced', { status: 'True' });
async function replace(each) {
  await stack.hub.delete(pathOf(each), { propagationPolicy: 'Background' });
  await create(each);
}

/** Has a policy on the members refuse each update of an object. Gives a function that lifts it. */
async function freeze(each) {
  const base = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic';
  const { name } = each.metadata;
  const resourceRules = [
    { apiGroups: ['*'], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['*'], resourceNames: [name] },
  ];
  const validations = [{ expression: 'false', message: 'immutable: cannot be changed during the holiday freeze' }];
  const [metadata, probe] = [{ name }, { metadata: { labels: { a: 'b' } } }];
  await fleet.each(async ({ api }) => {
    await api.post(`${base}ies`, { metadata, spec: { matchConstraints: { resourceRules }, validations } });
    await api.post(`${base}ybindings`, { metadata, spec: { policyName: name, validationActions: ['Deny'] } });
    await soon(() => api.patch(`${pathOf(each)}?dryRun=All`, probe).then(() => false, Boolean));
  });
  return () => fleet.each(({ api }) => api.delete(`${base}ybindings/${name}`));
}

let round = 0;
/** Has the objects applied again, so that whatever would undo a member's edit has had its chance. */
async function resend(...objects) {
  const metadata = { labels: { round: String(++round) } };
  for (const each of objects) await stack.hub.patch(pathOf(each), { metadata });
  for (const each of objects) await arrives(each, { metadata });
}

describe('values', () => {
  test('any strings and numbers arrive exactly, through events, tasks and ctx.apply', async () => {
    const awkward = fc.constantFrom(...'\u0000\t\n\r "\\#:-\u007f\u0085\u00a0\u2028\ufeff\uffff😀', '9007199254740993');
    const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: awkward }));
    const integer = fc
      .bigInt(-(2n ** 63n), 2n ** 63n - 1n)
      .map((n) => (Number.isSafeInteger(Number(n)) ? Number(n) : n));
    const float = fc
      .double({ noNaN: true, noDefaultInfinity: true })
      .filter((n) => Math.abs(n) < 2 ** 53 || Math.abs(n) > 2 ** 64);
    const value = fc.oneof(
      text,
      integer,
      float.map((n) => n + 0),
    );
    const pairs = fc.sample(fc.tuple(text, value), { seed: 16, numRuns: 600 });
    const words = ['yes', 'null', '~', '<<', '0o17', '1e3', '2026-01-01', '__proto__', 'constructor', 'k'.repeat(1100)];
    const spec = {
      list: pairs.flat(),
      map: Object.fromEntries([...pairs, ...words.map((word) => [word, word])]),
      edges: [2n ** 63n - 1n, -(2n ** 63n), 2n ** 53n + 1n, 1e21, 1e-7],
      empty: { nothing: null, list: [], map: {}, text: '' },
    };
    const events = [];
    stack.nats.subscribe('clusterbus.events.*.app.values.added', {
      callback: (_, message) => events.push(message.string()),
    });
    const worker = stack.role(['worker', fileURLToPath(new URL('../../../fixtures/copier.js', import.meta.url))]);
    const hub = new Kube(ownEndpoint({ kubeconfig: stack.env.KUBECONFIG }));
    const members = fleet.members.map(({ name, kubeconfig }) => {
      writeFileSync(join(stack.dir, name), kubeconfig);
      return new Kube(ownEndpoint({ kubeconfig: join(stack.dir, name) }));
    });
    // Entries, since Jest compares no key named `constructor`.
    const plain = ({ map, ...rest }) => ({ ...rest, map: Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1)) });
    try {
      // Events have whole objects once a function reconciles their kind.
      await create(object('Gizmo', 'probe', { metadata: { labels: { copy: 'yes' } } }));
      await soon(() => hub.get(object('Gizmo', 'probe-copy')));
      const original = await hub.create(object('Gizmo', 'values', { metadata: { labels: { copy: 'yes' } }, spec }));
      const found = await Promise.all([
        original,
        soon(() => events[0]).then((event) => parseJson(event).data),
        soon(() => hub.get(object('Gizmo', 'values-copy'))),
        ...members.map((member) => soon(() => member.get(original))),
      ]);
      for (const each of found) expect(plain(each.spec)).toEqual(plain(spec));
      expect(events[0]).toContain('[9223372036854775807,-9223372036854775808,9007199254740993,');
    } finally {
      for (const each of [hub, ...members]) each.close();
      await worker.kill();
    }
  });

  test('a repeated variable or port arrives, changes, is repaired, and can be taken out', async () => {
    const env = (...values) => values.map((value) => ({ name: 'PATH', value }));
    const ports = [8080, 8081].map((hostPort) => ({ containerPort: 80, hostPort, protocol: 'TCP' }));
    const containers = (fields) => [{ name: 'app', image: 'app:1', ...fields }];
    const pod = (fields) => ({ spec: { template: { spec: { containers: containers(fields) } } } });
    const twice = deployment('twice', {}, { containers: containers({ env: env('/a', '$(PATH):/b'), ports }) });
    await create(twice);
    await arrives(twice, pod({ env: env('/a', '$(PATH):/b'), ports }));
    await edit(twice, pod({ env: env('/a', '/b', '/c') }));
    await copies(twice, ({ spec }) => {
      const [{ env: found, ports: left }] = spec.template.spec.containers;
      expect([found, left]).toEqual([env('/a', '/b', '/c'), undefined]);
    });
    await editOnMembers(twice, pod({ env: env('/c', '/a', '/b') }));
    await arrives(twice, pod({ env: env('/a', '/b', '/c') }));
    await edit(twice, pod({ env: env('/only') }));
    await arrives(twice, pod({ env: env('/only') }));
    await editOnMembers(twice, pod({ env: env('/only', '/intruder') }));
    await arrives(twice, pod({ env: env('/only') }));
  });
});

describe("what the hub's servers filled in", () => {
  test('replicas that nobody wrote are left to the member, however the Deployment was made', async () => {
    const all = ['applied', 'client-side', 'created', 'scaled'].map((name) => deployment(name));
    await create(autoscaler('created'));
    await Promise.all([apply(all[0]), kubectlApply(all[1]), create(all[2]), create(all[3])]);
    await copies(all[3]);
    await scale(stack.hub, all[3], 4);
    await resend(...all);
    await fleet.each(({ api }) => Promise.all(all.map((each) => scale(api, each, 7))));
    await resend(...all);
    for (const each of all) {
      await arrives(each, { spec: { replicas: 7 } });
      expect(lastSent(each).spec.replicas).toBeUndefined();
    }
    expect(lastSent(all[0]).spec).toEqual(all[0].spec);
    expect(Object.keys(lastSent(all[1]).spec).sort()).toEqual(['selector', 'template']);
  });

  test('what a person wrote is sent, also by kubectl edit or scale, and goes when they take it out', async () => {
    const [edited, scaled] = [deployment('client-side'), deployment('created')];
    const pod = { serviceAccountName: 'own', terminationGracePeriodSeconds: 5 };
    const strategy = { type: 'Recreate', rollingUpdate: null };
    await edit(edited, { spec: { replicas: 3, strategy, template: { spec: pod } } });
    await scale(stack.hub, scaled, 2, 'kubectl');
    await arrives(edited, { spec: { replicas: 3, strategy: { type: 'Recreate' }, template: { spec: pod } } });
    await arrives(scaled, { spec: { replicas: 2 } });
    const without = { serviceAccountName: null, serviceAccount: null, terminationGracePeriodSeconds: null };
    await edit(edited, { spec: { template: { spec: without } } });
    await copies(edited, ({ spec: { template } }) => {
      expect([template.spec.serviceAccountName, template.spec.terminationGracePeriodSeconds]).toEqual([undefined, 30]);
    });
  });

  // This has the first node port, so that no member has given the hub's random number to another Service.
  test('a node port that is pinned at its present value is sent', async () => {
    const service = (port) =>
      object('Service', 'pinned', { spec: { type: 'NodePort', ports: [{ port: 80, ...port }] } });
    await kubectlApply(service());
    const [{ nodePort }] = (await stack.hub.get(pathOf(service()))).spec.ports;
    await kubectlApply(service({ nodePort }));
    await resend(service());
    await arrives(service(), { spec: { ports: [{ nodePort }] } });
  });

  test('a chosen address, volume or Secret is sent whatever its name, and an allocated one is not', async () => {
    const chosen = object('Service', 'chosen', { spec: { clusterIP: '10.96.0.50', ports: [{ port: 80 }] } });
    const open = object('Service', 'open', { spec: { type: 'NodePort', ports: [{ name: 'http', port: 80 }] } });
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const [bound, named] = [{}, { volumeName: 'nfs' }].map((more, index) =>
      object('PersistentVolumeClaim', `claim-${index}`, { spec: { ...spec, ...more } }),
    );
    const secrets = { secrets: [{ name: 'ci-token-mine' }], imagePullSecrets: [{ name: 'ci-dockercfg-mine' }] };
    const account = object('ServiceAccount', 'ci', secrets);
    await kubectlApply(chosen, open, bound, named, account);
    const asController = (each, patch) =>
      stack.hub.patch(`${pathOf(each)}?fieldManager=kube-controller-manager`, patch);
    await asController(bound, { spec: { volumeName: 'on-the-hub' } });
    await asController(account, [{ op: 'add', path: '/secrets/-', value: { name: 'generated' } }]);
    await edit(open, [{ op: 'replace', path: '/spec/ports/0/port', value: 81 }]);
    await resend(open, bound, account);
    await arrives(chosen, { spec: { clusterIP: '10.96.0.50' } });
    await arrives(named, { spec: { volumeName: 'nfs' } });
    await arrives(account, secrets);
    expect(lastSent(bound).spec).toEqual(spec);
    expect(lastSent(open).spec.ports).toEqual([{ name: 'http', port: 81, protocol: 'TCP', targetPort: 80 }]);
  });
});

describe('what belongs to the member', () => {
  test("kept fields are set at creation, and are the member's from then on", async () => {
    const keep = ['/spec/replicas', '/spec/template/spec/containers/0/image'];
    await propagate({
      rules: [
        { target: { kind: 'Deployment', name: 'kept' }, keep },
        { target: { kind: 'ConfigMap', name: 'kept' }, keep: ['/data/a', '/data/b', '/data/c'] },
        { target: { kind: 'ConfigMap' }, clusterSelector: { matchLabels: { no: 'member' } }, keep: ['/data'] },
      ],
    });
    const workload = deployment('kept', { replicas: 3 });
    const settings = object('ConfigMap', 'kept', { data: { a: '1', b: '1', c: '1', d: '1' } });
    await Promise.all([apply(workload), apply(settings)]);
    await arrives(workload, { spec: { replicas: 3 } });
    await arrives(settings, { data: settings.data });
    const containers = [
      { name: 'sidecar', image: 'sidecar:1' },
      { name: 'app', image: 'mirror/app:1' },
    ];
    await editOnMembers(workload, { spec: { template: { spec: { containers } } } });
    await editOnMembers(settings, { data: { a: 'member', b: null } });
    await apply(deployment('kept', { replicas: 5, minReadySeconds: 9 }));
    await apply({ ...settings, data: { a: '2', b: '2', c: '2', d: '2' } });
    await arrives(workload, { spec: { replicas: 3, minReadySeconds: 9, template: { spec: { containers } } } });
    await copies(settings, ({ data }) => expect(data).toEqual({ a: 'member', c: '1', d: '2' }));
  });

  test("other tools' keys stay behind, the instance label does not, and the list can be changed", async () => {
    const labels = { 'app.kubernetes.io/instance': 'shop', 'helm.sh/chart': 'shop-1', 'acme.io/hub': 'a' };
    const metadata = { labels: { ...labels, 'objectset.rio.cattle.io/hash': 'a1' } };
    const labelled = object('ConfigMap', 'labelled', { metadata });
    const has = (...keys) =>
      copies(labelled, (copy) =>
        expect(Object.keys(copy.metadata.labels)).toEqual([...keys, 'clusterbus.io/managed'].sort()),
      );
    await apply(labelled);
    await has('app.kubernetes.io/instance', 'acme.io/hub');
    await propagate({ hubOnlyKeys: { add: ['acme.io/*'], remove: ['helm.sh/chart'] } });
    await has('app.kubernetes.io/instance', 'helm.sh/chart');
  });
});

describe('Jobs', () => {
  const runsOf = (name) =>
    heard.results.filter(({ id, items }) => {
      const index = heard.tasks.find((task) => task.id === id)?.names.indexOf(name);
      return items[index]?.reason === 'Created';
    }).length;
  const timed = job('timed', { completions: 0, ttlSecondsAfterFinished: 0 });
  const answered = (name, since) =>
    soon(() => {
      const ids = heard.tasks.slice(since).flatMap(({ id, names }) => (names.includes(name) ? [id] : []));
      return new Set(heard.results.filter(({ id }) => ids.includes(id)).map(({ cluster }) => cluster)).size === 2;
    });

  test('one that has finished and gone is not run again, by repair, an edit or a restart, until it is made anew', async () => {
    await create(timed);
    await soon(() => runsOf('timed') === 2);
    await gone(timed);
    await fleet.stopExecutors();
    const since = heard.tasks.length;
    await stack.hub.patch(pathOf(timed), { metadata: { labels: { edited: 'yes' } } });
    await fleet.startExecutors();
    await answered('timed', since);
    await inSync();
    expect(runsOf('timed')).toBe(2);
    await stack.hub.delete(pathOf(timed), { propagationPolicy: 'Background' });
    await create(timed);
    await soon(() => runsOf('timed') === 4);
  }, 90_000);

  test('one that is deleted before it has finished is put back', async () => {
    const waiting = job('waiting', { suspend: true });
    await create(waiting);
    const before = await uidsOf(waiting);
    await resend(waiting);
    await fleet.each(({ api }) => api.delete(pathOf(waiting), { propagationPolicy: 'Background' }));
    await copies(waiting, ({ metadata }) => expect(before).not.toContain(metadata.uid));
  });
});

describe('drift', () => {
  test('the order of a list, a swapped source and a clashing strategy are put back', async () => {
    const initContainers = ['first', 'second'].map((name) => ({ name, image: 'init:1' }));
    const volumes = [{ name: 'data', emptyDir: {} }];
    const ordered = deployment('ordered', { strategy: { type: 'Recreate' } }, { initContainers, volumes });
    await apply(ordered);
    await copies(ordered);
    const at = '/spec/template/spec';
    for (const patch of [
      [{ op: 'move', from: `${at}/initContainers/1`, path: `${at}/initContainers/0` }],
      [{ op: 'replace', path: `${at}/volumes/0`, value: { name: 'data', hostPath: { path: '/tmp' } } }],
      { spec: { strategy: { type: 'RollingUpdate' } } },
    ]) {
      await editOnMembers(ordered, patch);
      await copies(ordered, ({ spec }) => {
        expect(spec).toMatchObject(ordered.spec);
        expect(spec.template.spec.volumes).toEqual(volumes);
      });
    }
  });

  test("on an adopted object, what the hub drops goes, and the member's own stays", async () => {
    const settings = object('ConfigMap', 'adopted', { data: { same: '1', stays: '1' } });
    const probed = [
      { name: 'app', image: 'app:1', livenessProbe: { tcpSocket: { port: 80 } } },
      { name: 'more', image: 'a:1' },
    ];
    const workload = deployment('adopted', {}, { containers: probed });
    await fleet.each(({ api }) => create({ ...settings, data: { ...settings.data, own: '1' } }, api));
    await fleet.each(({ api }) => create(workload, api));
    await Promise.all([apply(settings), apply(workload), propagate({ adopt: true })]);
    for (const each of [settings, workload])
      await arrives(each, { metadata: { labels: { 'clusterbus.io/managed': 'adopted' } } });
    await Promise.all([apply({ ...settings, data: { stays: '1' } }), apply(deployment('adopted'))]);
    await copies(settings, ({ data }) => expect(data).toEqual({ stays: '1', own: '1' }));
    await copies(workload, ({ spec }) =>
      expect(spec.template.spec.containers.map(({ name, livenessProbe }) => [name, livenessProbe])).toEqual([
        ['app', undefined],
      ]),
    );
  });

  test('Exact removes what others have added, before and after it was asked for, but no finalizer', async () => {
    const spec = { podSelector: {}, policyTypes: ['Ingress'] };
    const deny = object('NetworkPolicy', 'deny', { spec });
    const isExact = () =>
      copies(deny, (copy) => expect([copy.spec, copy.metadata.labels.open]).toEqual([spec, undefined]));
    await create(deny);
    await copies(deny);
    await editOnMembers(deny, { spec: { ingress: [{}], podSelector: { matchLabels: { app: 'none' } } } });
    await copies(deny, (copy) => expect(copy.spec).toEqual({ ...spec, ingress: [{}] }));
    await propagate({ rules: [{ target: { kind: 'NetworkPolicy' }, drift: 'Exact' }] });
    await isExact();
    await editOnMembers(deny, { metadata: { managedFields: [{}] }, spec: { ingress: [{}] } });
    await isExact();
    await editOnMembers(deny, {
      metadata: { labels: { open: 'yes' }, finalizers: ['acme.io/a'] },
      spec: { ingress: [{}] },
    });
    for (const { metadata } of await isExact()) expect(metadata.finalizers).toEqual(['acme.io/a']);
    await editOnMembers(deny, { metadata: { finalizers: null } });
  });
});

describe('immutable fields and refusals', () => {
  test('replaced on the hub is replaced on the member only where pruning allows, and within its limit', async () => {
    await create(binding('team', 'admin'));
    await copies(binding('team'));
    await replace(binding('team', 'view'));
    await fails(/RoleBinding app.team: .*immutable/);
    await replace(binding('team', 'admin'));
    await propagate({ prune: 'Resources' });
    await resend(binding('team'));
    await replace(binding('team', 'view'));
    await arrives(binding('team'), { roleRef: { name: 'view' } });

    await propagate({ prune: 'Resources', pruneLimit: 0 });
    await resend(binding('team'));
    await replace(binding('team', 'edit'));
    // A run between the deletion and the creation finds a hold too, which the next run ends.
    await fails(/RoleBinding app.team: .*immutable/);
    await fleet.held('OverLimit', 1);
    await arrives(binding('team'), { roleRef: { name: 'view' } });
    await fleet.release();
    await arrives(binding('team'), { roleRef: { name: 'edit' } });
  }, 90_000);

  test('recreate needs no pruning, is held at the limit, and never takes a claim', async () => {
    const rules = ['ConfigMap', 'Job', 'PersistentVolumeClaim'].map((kind) => ({ target: { kind }, recreate: true }));
    await propagate({ rules, pruneLimit: 2 });
    const fixed = (value) => object('ConfigMap', 'fixed', { immutable: true, data: { value } });
    await create(fixed('1'));
    await copies(fixed());
    await replace(fixed('2'));
    await arrives(fixed(), { data: { value: '2' } });
    const before = await uidsOf(job('waiting'));
    await replace(job('waiting', { suspend: true }));
    await copies(job('waiting'), ({ metadata }) => expect(before).not.toContain(metadata.uid));
    await replace(fixed('3'));
    await fleet.held('OverLimit', 1);
    await fleet.release();
    await arrives(fixed(), { data: { value: '3' } });

    const spec = { accessModes: ['ReadOnlyMany'], resources: { requests: { storage: '1Gi' } } };
    const claim = object('PersistentVolumeClaim', 'claim-0', { spec });
    const claims = await uidsOf(claim);
    await edit(claim, { metadata: { finalizers: null } });
    await replace(claim);
    await fails(/PersistentVolumeClaim app.claim-0: .*immutable/);
    expect(await uidsOf(claim)).toEqual(claims);
    await edit(claim, { metadata: { finalizers: null } });
    await stack.hub.delete(pathOf(claim));
    await inSync();
  }, 90_000);

  test("a policy's refusal is retried whatever it says, and deletes nothing", async () => {
    const frozen = object('ConfigMap', 'frozen', { data: { value: '1' } });
    await apply(frozen);
    const before = await uidsOf(frozen);
    const lift = await freeze(frozen);
    await apply({ ...frozen, data: { value: '2' } });
    await fails(/^(?!.*delete the object).*holiday freeze/);
    await lift();
    await arrives(frozen, { data: { value: '2' } });
    expect(await uidsOf(frozen)).toEqual(before);
  });
});

describe('edits that leave little evidence', () => {
  test("saving the hub's object and writing it back chooses neither its replicas nor its address", async () => {
    const all = [deployment('saved'), object('Service', 'saved', { spec: { ports: [{ port: 80 }] } })];
    await kubectlApply(autoscaler('saved'), ...all);
    await copies(all[0]);
    await fleet.each(({ api }) => scale(api, all[0], 7));
    for (const verb of ['replace', 'apply']) {
      for (const each of all) {
        const input = JSON.stringify(await stack.hub.get(pathOf(each)));
        expect(await stack.kubectl(verb, '-f', '-', { input })).toMatchObject({ code: 0 });
      }
      await resend(...all);
      expect([lastSent(all[0]).spec.replicas, lastSent(all[1]).spec.clusterIP]).toEqual([undefined, undefined]);
    }
    await arrives(all[0], { spec: { replicas: 7 } });
  });

  test("putting a probe back keeps the member's sidecar", async () => {
    const app = { name: 'app', image: 'app:1', livenessProbe: { tcpSocket: { port: 80 } } };
    const probed = deployment('probed', {}, { containers: [app] });
    await apply(probed);
    await copies(probed);
    const at = '/spec/template/spec/containers';
    await editOnMembers(probed, [
      { op: 'add', path: `${at}/-`, value: { name: 'sidecar', image: 'sidecar:1' } },
      { op: 'replace', path: `${at}/0/livenessProbe`, value: { exec: { command: ['true'] } } },
    ]);
    const found = await copies(probed, ({ spec }) => expect(spec.template.spec.containers[0]).toMatchObject(app));
    for (const { spec } of found) expect(spec.template.spec.containers).toMatchObject([app, { name: 'sidecar' }]);
  });

  test("a policy's refusal of a change that displaces a default is not taken for an immutable field", async () => {
    await propagate({ rules: [{ target: { kind: 'Deployment' }, recreate: true }] });
    const rolling = deployment('rolling');
    await apply(rolling);
    const before = await uidsOf(rolling);
    const lift = await freeze(rolling);
    await edit(rolling, { spec: { strategy: { type: 'Recreate', rollingUpdate: null } } });
    await fails(/^(?!.*delete the object).*holiday freeze/);
    await lift();
    await arrives(rolling, { spec: { strategy: { type: 'Recreate' } } });
    expect(await uidsOf(rolling)).toEqual(before);
  });

  test('a Service is headless on a member as long as it is on the hub, and no longer', async () => {
    const service = (spec) => object('Service', 'headless', { spec: { ports: [{ port: 80 }], ...spec } });
    await kubectlApply(service({ clusterIP: 'None' }));
    await copies(service());
    await kubectlApply(service());
    await resend(service());
    expect(lastSent(service()).spec.clusterIP).toBe('None');
    await replace(service());
    await fails(/Service app.headless: .*immutable/);
    await propagate({ rules: [{ target: { kind: 'Service' }, recreate: true }] });
    await copies(service(), ({ spec }) => expect(spec.clusterIP).not.toBe('None'));
  });
});

test("the member's default ServiceAccount gets and loses the hub's settings, and keeps no namespace", async () => {
  const account = objectsIn('pulls').object('ServiceAccount', 'default');
  const imagePullSecrets = [{ name: 'registry' }];
  const spec = { resources: [kindNamed('ServiceAccount')], prune: 'All' };
  await fleet.add('pulls');
  await fleet.propagate('pulls', 'pulls', spec);
  const uids = await uidsOf(account);
  await create({ ...account, imagePullSecrets });
  await arrives(account, { imagePullSecrets });
  await edit(account, { imagePullSecrets: null });
  await copies(account, (copy) => expect(copy.imagePullSecrets).toBeUndefined());
  expect(await uidsOf(account)).toEqual(uids);

  await fleet.propagate('pulls', 'pulls', { ...spec, adopt: true });
  await edit(account, { imagePullSecrets });
  await arrives(account, { imagePullSecrets });
  await fleet.synced('pulls');
  await stack.hub.delete(`${NAMESPACES}/pulls`);
  await fleet.each(({ api }) => soon(async () => (await api.get(`${NAMESPACES}/pulls`))?.status.phase !== 'Active'));
});
