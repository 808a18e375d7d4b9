// The Helm chart, with the real helm. The hub has no nodes, so the test runs the chart's Job as a process.
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { documentsIn } from '../../support/agents.js';
import { CRDS } from '../../support/fleet.js';
import { CHART, openHelm } from '../../support/helm.js';
import { succeeds, SYSTEM, TestInstall, WORKLOADS } from '../../support/install.js';
import { useStack } from '../../support/stack.js';
import { until } from '../../support/until.js';

const stack = useStack({ propagation: false });
const JOB = '/apis/batch/v1/namespaces/clusterbus-system/jobs/clusterbus-credentials';
const BARE = { crds: { install: false }, credentials: { install: false } };
let helm, helm3;

beforeAll(async () => {
  const { KUBECONFIG } = stack.env;
  [helm, helm3] = await Promise.all(['helm', 'helm-3'].map((name) => openHelm(name, stack.dir, { KUBECONFIG })));
}, 600_000);

const printed = async (...flags) => documentsIn(await succeeds(stack.cli(['manifests', ...flags])));
const named = (objects, kind, name) =>
  objects.find((each) => each.kind === kind && each.metadata.name === `clusterbus-${name}`);

/** The objects by kind and name. The order of a container's variables has no meaning, since none refers to another. */
function comparable(objects) {
  for (const { spec } of objects) spec?.template?.spec.containers[0].env.sort((a, b) => a.name.localeCompare(b.name));
  return Object.fromEntries(objects.map((each) => [`${each.apiVersion} ${each.kind} ${each.metadata.name}`, each]));
}

describe('rendering', () => {
  test('the chart passes lint', async () => {
    for (const each of [helm, helm3])
      expect(await succeeds(each(['lint', '--strict', CHART]))).toContain('0 chart(s) failed');
  });

  test.each([
    ['', {}],
    [
      '--keda --bus-tls --functions provision,fan-out --no-disruption-budgets --propagate configmaps --propagate roles.rbac.authorization.k8s.io',
      {
        keda: true,
        bus: { tls: true },
        functions: ['provision', 'fan-out'],
        disruptionBudgets: false,
        propagate: ['configmaps', 'roles.rbac.authorization.k8s.io'],
      },
    ],
    [
      '--knative --image example.com:5000/bus:1 --env CLUSTERBUS_HOST=:: --env A=$(B){{ --env N=10000000 --env Y=true',
      {
        knative: true,
        image: { repository: 'example.com:5000/bus', tag: '1' },
        env: { CLUSTERBUS_HOST: '::', A: '$(B){{', N: 10_000_000, Y: true },
      },
    ],
    [
      '--bus-url tls://a.example.com:4222,tls://[::1]:4222 --bus-tls --functions broker --env CLUSTERBUS_BUS_REPLICAS=3',
      {
        bus: { url: 'tls://a.example.com:4222,tls://[::1]:4222', tls: true },
        functions: ['broker'],
        env: { CLUSTERBUS_BUS_REPLICAS: 3 },
        // With a bus of your own, there is no Job.
        credentials: { install: true },
      },
    ],
  ])('it gives the objects of "manifests %s"', async (flags, values) => {
    const [wanted, ...rendered] = await Promise.all([
      printed(...flags.split(' ').filter(Boolean)),
      ...[helm, helm3].map(({ render }) => render({ ...BARE, ...values })),
    ]);
    for (const objects of rendered) expect(comparable(objects)).toEqual(comparable(wanted));
  });

  test('the values that the command has no flag for reach the pods, and the hub accepts the result', async () => {
    const everyPod = {
      imagePullSecrets: [{ name: 'registry' }],
      tolerations: [{ key: 'system', operator: 'Exists' }],
      priorityClassName: 'high',
    };
    const extras = { podLabels: { team: 'a' }, podAnnotations: { note: 'b' }, serviceAccountAnnotations: { id: 'c' } };
    const digest = `sha256:${'0'.repeat(64)}`;
    const objects = await helm.render({
      ...everyPod,
      crds: { install: false },
      functions: ['provision'],
      nodeSelector: { pool: 'system' },
      image: { tag: 'v2', digest, pullPolicy: 'Always' },
      bus: { image: 'mirror/nats:2', storage: '1Gi', storageClassName: 'fast', goMemLimit: '3GiB', ...extras },
      workloads: {
        courier: { replicas: 8, nodeSelector: { pool: 'large' } },
        provision: { replicas: 3, resources: { limits: { memory: '2Gi' } }, ...extras },
      },
    });
    const pods = objects.flatMap(({ spec }) => spec?.template?.spec ?? []);
    expect(pods).toMatchObject(Array(5).fill(everyPod));
    expect(pods.filter(({ nodeSelector }) => nodeSelector.pool !== 'system')).toMatchObject([
      { serviceAccountName: 'clusterbus-hub-courier', nodeSelector: { pool: 'large' } },
    ]);
    expect(named(objects, 'Deployment', 'hub-courier').spec.replicas).toBe(8);
    const metadata = { labels: extras.podLabels, annotations: extras.podAnnotations };
    const resources = { requests: { cpu: '50m' }, limits: { memory: '2Gi' } };
    expect(named(objects, 'Deployment', 'fn-provision').spec).toMatchObject({
      replicas: 3,
      template: {
        metadata,
        spec: { containers: [{ image: `clusterbus:v2@${digest}`, imagePullPolicy: 'Always', resources }] },
      },
    });
    expect(named(objects, 'ServiceAccount', 'fn-provision').metadata.annotations).toEqual({ id: 'c' });
    expect(named(objects, 'StatefulSet', 'bus').spec).toMatchObject({
      template: {
        metadata: { annotations: { note: 'b', 'clusterbus.io/bus': expect.any(String) } },
        spec: { containers: [{ image: 'mirror/nats:2', env: [{}, { name: 'GOMEMLIMIT', value: '3GiB' }] }] },
      },
      volumeClaimTemplates: [{ spec: { storageClassName: 'fast', resources: { requests: { storage: '1Gi' } } } }],
    });
    const input = JSON.stringify({
      apiVersion: 'v1',
      kind: 'List',
      items: objects.filter(({ spec }) => spec?.template),
    });
    await stack.hub.patch(SYSTEM, { metadata: { labels: { 'pod-security.kubernetes.io/warn': 'restricted' } } });
    const flags = ['--dry-run=server', '--validate=strict', '-f', '-'];
    expect(await stack.kubectl('create', ...flags, { input })).toMatchObject({ code: 0, stderr: '' });
  });

  test('wrong values are refused, with the name of the value', async () => {
    const wrong = [
      [{ function: [] }, "'function' not allowed"],
      [{ functions: ['fanout'] }, "'/functions/0': value must be one of 'broker'"],
      [{ image: { repository: 'example.com/bus:1' } }, '/image/repository'],
      [{ workloads: { watcher: { replicas: 0 } } }, '/workloads/watcher/replicas'],
      [{ bus: { url: 'nats://me:secret@bus:4222' } }, '/bus/url'],
      [{ bus: { podLabels: { 'app.kubernetes.io/name': 'mine' } } }, 'app.kubernetes.io/name'],
      [{ env: { NATS_PASSWORD: 'secret' } }, 'NATS_PASSWORD'],
      [{ propagate: ['secrets'] }, '/propagate/0'],
      [{ propagate: ['configmaps'], functions: [] }, 'propagate needs fan-out'],
      [{ keda: true, knative: true }, 'keda cannot be used with knative'],
      [{ keda: true, bus: { url: 'nats://bus:4222' } }, 'keda cannot be used with bus.url'],
      [{ keda: true, workloads: { broker: { replicas: 2 } } }, 'remove workloads.broker.replicas'],
      [{}, 'add --namespace clusterbus-system', '--namespace=default'],
    ];
    const results = wrong.map(([values, , ...flags]) => helm(['template', CHART, ...flags], values));
    expect(await Promise.all(results)).toEqual(
      wrong.map(([, why]) => ({ code: 1, stdout: '', stderr: expect.stringContaining(why) })),
    );
  });
});

describe('a release', () => {
  const BROKER = '/apis/clusterbus.io/v1alpha1/namespaces/default/natsbrokers/team';
  const namesAt = async (path) => (await stack.hub.get(path)).items.map(({ metadata }) => metadata.name);
  const secrets = async () => {
    const { items } = await stack.hub.get(`${SYSTEM}/secrets?fieldSelector=type=Opaque`);
    return Object.fromEntries(items.map(({ metadata, data }) => [metadata.name, data]));
  };
  let keys;

  /** Runs the Job's command with the Job's own account, and reports it complete as the Job controller would. */
  async function runJob() {
    const { spec } = await until(() => stack.hub.get(JOB), { timeout: 60_000 });
    const { serviceAccountName, containers } = spec.template.spec;
    const KUBECONFIG = join(stack.dir, 'job.kubeconfig');
    await writeFile(KUBECONFIG, await new TestInstall(stack).kubeconfigOf(serviceAccountName));
    await succeeds(stack.cli(containers[0].args, { KUBECONFIG }));
    const now = new Date().toISOString();
    const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
    await stack.hub.patch(`${JOB}/status`, {
      status: { startTime: now, completionTime: now, succeeded: 1, conditions },
    });
  }

  /** Resolves to the notes. */
  async function release(chart, values, ...flags) {
    const upgrade = succeeds(helm(['upgrade', '--install', 'clusterbus', chart, ...flags], values));
    const [notes] = await Promise.all([upgrade, values.credentials?.install === false || runJob()]);
    return notes;
  }

  beforeAll(async () => {
    await succeeds(stack.kubectl('delete', 'crds', '--all'));
    await stack.hub.delete(`${SYSTEM}/secrets/clusterbus-bus-signer`);
  });

  test('an install brings the CRDs and the credentials, and leaves nothing of the Job that made them', async () => {
    const older = join(stack.dir, 'older');
    const crds = join(older, 'templates/crds.yaml');
    await cp(CHART, older, { recursive: true });
    await writeFile(crds, (await readFile(crds, 'utf8')).replace(/description: \w.*/g, 'description: Older.'));
    expect(await release(older, { functions: ['broker'] })).toContain('finalizers stay');
    expect(JSON.stringify(await stack.hub.get(CRDS))).toContain('Older.');
    keys = await secrets();
    const users = ['dispatcher', 'fn-broker', 'hub-courier', 'watcher'].map((name) => `clusterbus-${name}-bus`);
    expect(Object.keys(keys)).toEqual(['clusterbus-bus', 'clusterbus-bus-signer', ...users]);
    expect(await namesAt(`${SYSTEM}/serviceaccounts`)).not.toContain('clusterbus-credentials');
    expect(await namesAt('/apis/rbac.authorization.k8s.io/v1/namespaces/clusterbus-system/roles')).toEqual([]);
  });

  test('an upgrade updates the CRDs, replaces no key, and warns of a function that it takes out', async () => {
    const worker = stack.role(['worker', 'broker']);
    const metadata = { name: 'team', finalizers: ['clusterbus.io/broker'] };
    await stack.hub.apply(BROKER, { apiVersion: 'clusterbus.io/v1alpha1', kind: 'NatsBroker', metadata });
    await until(() => stack.hub.get('/apis/clusterbus.io/v1alpha1/functionregistrations/broker'));
    await worker.kill();

    const notes = await release(CHART, { functions: ['fan-out'] });
    expect(notes.match(/clusterbus remove [a-z-]+/g)).toEqual(['clusterbus remove broker']);
    const specsOf = (crds) => Object.fromEntries(crds.map(({ metadata, spec }) => [metadata.name, spec]));
    const [, ...wanted] = await printed('--crds');
    expect(specsOf((await stack.hub.get(CRDS)).items)).toMatchObject(specsOf(wanted));
    expect(await secrets()).toEqual({ ...keys, 'clusterbus-fn-fan-out-bus': expect.any(Object) });
    expect(await namesAt(`${WORKLOADS}/deployments`)).toEqual(
      ['fn-fan-out', 'hub-courier', 'watcher'].map((name) => `clusterbus-${name}`),
    );
  });

  test('an uninstall says that it keeps the CRDs, and deletes no object of theirs and no key', async () => {
    keys = await secrets();
    expect(await succeeds(helm(['uninstall', 'clusterbus']))).toMatch(/kept[^]*memberclusters.clusterbus.io/);
    const ours = ['-l', 'app.kubernetes.io/part-of=clusterbus', '-A', '-o', 'name'];
    const kinds = 'deploy,sts,pdb,sa,svc,cm,netpol,jobs,clusterroles,clusterrolebindings';
    expect(await succeeds(stack.kubectl('get', kinds, ...ours))).toBe('');
    expect((await stack.hub.get(BROKER)).metadata).not.toHaveProperty('deletionTimestamp');
    expect(await secrets()).toEqual(keys);
  });

  test('a release takes over an install that kubectl made, and giving up the CRDs deletes none', async () => {
    await new TestInstall(stack).kubectl('apply', ['--functions', 'none']);
    const watcher = () => stack.hub.get(`${WORKLOADS}/deployments/clusterbus-watcher`);
    const { uid } = (await watcher()).metadata;
    const values = { functions: [], credentials: { install: false }, image: { tag: 'next' } };
    await release(CHART, values, '--take-ownership', '--force-conflicts');
    await release(CHART, { ...values, crds: { install: false }, image: { tag: 'later' } });
    expect(await watcher()).toMatchObject({
      metadata: { uid },
      spec: { template: { spec: { containers: [{ image: 'clusterbus:later' }] } } },
    });
    expect((await stack.hub.get(BROKER)).metadata).not.toHaveProperty('deletionTimestamp');
  });
});
