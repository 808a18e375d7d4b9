import { readdirSync, readFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { builtInNames } from '../../../dist/src/runtime/loading/load.js';
import { documentsIn } from '../../support/agents.js';
import { launch, resultOf } from '../../support/command.js';
import { platformCrds, succeeds, SYSTEM } from '../../support/install.js';
import { useStack } from '../../support/stack.js';
import { tool } from '../../support/tools.js';
import { until } from '../../support/until.js';

const stack = useStack({ crds: platformCrds() });
const BADGE = 'test/support/badge.ts';
const CALLS = {
  crds: ['--crds'],
  deployments: [],
  keda: ['--keda'],
  knative: ['--knative'],
  own: ['--bus-url', 'tls://bus.example.com:4222', '--bus-tls', '--propagate', 'deployments.apps', '--env', 'A=$(B)'],
  few: ['--functions', 'provision,fan-out', '--keda', '--no-disruption-budgets'],
  function: [
    BADGE,
    '--knative',
    '--bus-tls',
    '--image',
    'example.com/badge:1',
    '--env',
    'CLUSTERBUS_METRICS_PORT=9464',
  ],
};
const printed = {};
let kustomize;

beforeAll(async () => {
  kustomize = await tool('kustomize');
  const print = async ([name, args]) => {
    printed[name] = documentsIn(await succeeds(stack.cli(['manifests', ...args], { KUBECONFIG: '/nowhere' })));
  };
  await Promise.all(Object.entries(CALLS).map(print));
}, 600_000);

const idOf = ({ apiVersion, kind, metadata }) => `${apiVersion} ${kind} ${metadata.name}`;
const byId = (objects) => Object.fromEntries(objects.map((object) => [idOf(object), object]));
const build = async (folder) => documentsIn(await succeeds(resultOf(launch(kustomize, ['build', folder]))));
const podsIn = (objects) => objects.flatMap(({ spec }) => spec?.template?.spec ?? []);
const everything = () => Object.values(printed).flat();

test.each(['crds', 'deployments', 'keda', 'knative'])('infra/%s builds to what the command prints', async (base) => {
  expect(byId(await build(`infra/${base}`))).toEqual(byId(printed[base]));
});

test('the namespace enforces baseline, or the level that --pod-security names', async () => {
  const levelIn = ([namespace]) => namespace.metadata.labels['pod-security.kubernetes.io/enforce'];
  const print = (...args) => stack.cli(['manifests', ...args, '--pod-security', 'restricted']);
  expect(levelIn(printed.crds)).toBe('baseline');
  expect(levelIn(documentsIn(await succeeds(print('--crds'))))).toBe('restricted');
  for (const refused of await Promise.all([print(), print(BADGE, '--crds')]))
    expect(refused).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('labels the namespace') });
});

test('an overlay sets the image of every role and function', async () => {
  const folder = join(stack.dir, 'overlay');
  const images = [{ name: 'clusterbus', newName: 'example.com/bus', newTag: '1' }];
  await mkdir(folder);
  await writeFile(
    join(folder, 'kustomization.yaml'),
    JSON.stringify({ resources: [relative(folder, 'infra/knative')], images }),
  );
  const used = podsIn(await build(folder)).map(({ containers }) => containers[0].image);
  expect(new Set(used)).toEqual(new Set(['example.com/bus:1', expect.stringMatching(/^nats:\d/)]));
});

test('an install sends nothing, holds no secret, and has nothing whose deletion would take data along', () => {
  const kinds = Object.entries(printed).flatMap(([name, all]) => (name === 'crds' ? [] : all.map(({ kind }) => kind)));
  const barred = ['Secret', 'Namespace', 'CustomResourceDefinition', 'Propagation'];
  expect(kinds.filter((kind) => barred.includes(kind))).toEqual([]);
  const files = readdirSync('infra', { recursive: true }).filter((file) => file.endsWith('.yaml'));
  expect(files.filter((file) => /\bS[OAU][A-Z2-7]{56}\b|\beyJ/.test(readFileSync(join('infra', file))))).toEqual([]);
});

test('each built-in function has pods, an account and bus credentials of its own', () => {
  const pods = podsIn(printed.deployments.filter(({ kind }) => kind === 'Deployment'));
  const commands = ['watcher', 'courier', ...builtInNames().map((name) => `worker ${name}`)];
  expect(pods.map(({ containers }) => containers[0].args.join(' '))).toEqual(commands);
  expect(new Set(pods.map(({ serviceAccountName }) => serviceAccountName)).size).toBe(commands.length);
  expect(new Set(pods.map(({ volumes }) => volumes[0].secret.secretName)).size).toBe(commands.length);
});

test('each Deployment and the bus have one disruption budget, unless budgets are turned off', () => {
  const selectorsOf = (objects, ...kinds) =>
    objects.filter(({ kind }) => kinds.includes(kind)).map(({ spec }) => spec.selector);
  for (const objects of [printed.deployments, printed.keda, printed.knative, printed.own])
    expect(selectorsOf(objects, 'PodDisruptionBudget')).toEqual(selectorsOf(objects, 'Deployment', 'StatefulSet'));
  expect(selectorsOf(printed.few, 'PodDisruptionBudget')).toEqual([]);
});

test('a function that is left out gets no object, no rights for the watcher, and no bus credentials', async () => {
  const leftOut = /^clusterbus-fn-(?!provision|fan-out)/;
  const kept = ({ kind, metadata }) => !leftOut.test(metadata.name) && kind !== 'PodDisruptionBudget';
  expect(printed.few).toEqual(printed.keda.filter(kept));

  const [few, none, written] = await Promise.all(
    [
      ['permissions', '--functions', 'provision,fan-out'],
      ['permissions', '--functions', 'none'],
      ['install', '--functions', 'provision,fan-out'],
    ].map((args) => succeeds(stack.cli(['credentials', ...args]))),
  );
  const functionsIn = (text) => text.match(/clusterbus-fn-[a-z-]+-bus/g);
  for (const text of [few, written])
    expect(functionsIn(text)).toEqual(['clusterbus-fn-fan-out-bus', 'clusterbus-fn-provision-bus']);
  expect(functionsIn(none)).toBeNull();
  for (const text of [few, none, written]) expect(text).toContain('clusterbus-watcher-bus');
});

test('a real API server takes every object, and knows every field', async () => {
  const distinct = new Map(everything().map((object) => [JSON.stringify(object), object]));
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [...distinct.values()] });
  const flags = ['--server-side', '--force-conflicts', '--dry-run=server', '--validate=strict'];
  expect(await stack.kubectl('apply', ...flags, '-f', '-', { input })).toMatchObject({ code: 0, stderr: '' });
});

test('every pod is admitted at the restricted level, and has probes, resources and a read-only root', async () => {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await stack.hub.patch(SYSTEM, { metadata: { labels } });
  const admit = ({ containerConcurrency, timeoutSeconds, responseStartTimeoutSeconds, volumes, ...spec }) =>
    stack.hub.post(`${SYSTEM}/pods?dryRun=All&fieldValidation=Strict`, {
      metadata: { name: `pod-${containerConcurrency ?? 0}-${timeoutSeconds ?? 0}-${responseStartTimeoutSeconds ?? 0}` },
      spec: { ...spec, volumes: [...volumes, { name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
    });
  const pods = podsIn(everything());
  const loose = { ...pods[0], containers: [{ ...pods[0].containers[0], securityContext: undefined }] };
  await until(() => expect(admit(loose)).rejects.toThrow('violates PodSecurity "restricted'));
  for (const pod of await Promise.all(pods.map(admit))) {
    expect(pod.spec.containers).toMatchObject([
      {
        securityContext: { readOnlyRootFilesystem: true },
        readinessProbe: { httpGet: {} },
        livenessProbe: { httpGet: {} },
        resources: { requests: { cpu: expect.any(String) }, limits: { memory: expect.any(String) } },
      },
    ]);
  }
});

test("the Knative Services are cluster-local, and use nothing that Knative's webhook refuses by default", () => {
  const services = everything().filter(({ apiVersion }) => apiVersion === 'serving.knative.dev/v1');
  expect(services).toHaveLength(builtInNames().length + 1);
  const beyond = (object, allowed) => Object.keys(object).filter((key) => !allowed.split(' ').includes(key));
  for (const { metadata, spec } of services) {
    expect(metadata.labels['networking.knative.dev/visibility']).toBe('cluster-local');
    expect(metadata.annotations).toBeUndefined();
    expect(spec.template.metadata.annotations['serving.knative.dev/progress-deadline']).toBe('24h');
    const { responseStartTimeoutSeconds, ...pod } = spec.template.spec;
    const [{ env, ports, readinessProbe, ...container }, ...sidecars] = pod.containers;
    expect([
      ...sidecars,
      ...beyond(pod, 'containerConcurrency timeoutSeconds serviceAccountName enableServiceLinks containers volumes'),
      ...beyond(container, 'name image args envFrom livenessProbe resources securityContext volumeMounts'),
      ...pod.volumes.flatMap((volume) => beyond(volume, 'name secret configMap projected emptyDir')),
      ...env.flatMap((variable) => beyond(variable, 'name value')),
      ...env.filter(({ name }) => /^(PORT|K_SERVICE|K_CONFIGURATION|K_REVISION)$/.test(name)),
      ...container.volumeMounts.filter(({ mountPath }) => /^\/(dev|tmp|var)?(\/log)?$/.test(mountPath)),
      // Without a period, a time-out or a threshold is refused.
      ...beyond(readinessProbe, 'httpGet'),
    ]).toEqual([]);
    expect(ports).toEqual([{ containerPort: 8080 }]);
    expect(pod.timeoutSeconds).toBeLessThanOrEqual(600);
    expect(responseStartTimeoutSeconds).toBe(pod.timeoutSeconds);
  }
});

test('a function whose runs may outlast a Knative request gets the longest one, and a warning', async () => {
  const file = join(stack.dir, 'patient.mjs');
  await writeFile(
    file,
    `import { defineFunction, Namespace } from 'clusterbus';
    export default defineFunction({ name: 'patient', on: Namespace, timeout: '20m', reconcile() {} });`,
  );
  const { stdout, stderr } = await stack.cli(['manifests', file, '--knative']);
  expect(stderr).toContain('after 600 s, and its timeout is 1200 s');
  expect(podsIn(documentsIn(stdout))).toMatchObject([{ timeoutSeconds: 600, responseStartTimeoutSeconds: 600 }]);
});

test("a definition sees the settings of --env, and not the caller's own", async () => {
  const file = join(stack.dir, 'settable.mjs');
  await writeFile(
    file,
    `import { defineFunction, Namespace } from 'clusterbus';
    export default defineFunction({ name: process.env.CLUSTERBUS_FLEET ?? 'unset', on: Namespace, reconcile() {} });`,
  );
  const accountWith = async (...flags) => {
    const printing = stack.cli(['manifests', file, ...flags], { CLUSTERBUS_FLEET: 'callers' });
    return documentsIn(await succeeds(printing)).find(({ kind }) => kind === 'ServiceAccount').metadata.name;
  };
  expect(await Promise.all([accountWith(), accountWith('--env', 'CLUSTERBUS_FLEET=pods')])).toEqual([
    'clusterbus-fn-unset',
    'clusterbus-fn-pods',
  ]);
});

test("with a bus of the user's own there is none in the install, and values stay as they were given", () => {
  expect(printed.own.filter(({ metadata }) => metadata.name.startsWith('clusterbus-bus'))).toEqual([]);
  expect(podsIn(printed.own)[0].containers[0]).toMatchObject({
    env: expect.arrayContaining([
      { name: 'NATS_URL', value: 'tls://bus.example.com:4222' },
      { name: 'A', value: '$$(B)' },
    ]),
    envFrom: [{ secretRef: { name: 'clusterbus-watcher-bus' } }],
  });
});

test('a wrong call prints nothing, and says why', async () => {
  const wrong = [
    [['nope'], 'neither a built-in function'],
    [['--functions', 'fan-out,fanout'], '"fanout" is not a built-in function. Choose among broker, '],
    [['--functions', ''], 'or give "none"'],
    [['--functions', 'fan-out', BADGE], 'run the command once for each'],
    [['--functions', 'broker', '--propagate', 'configmaps'], '--propagate needs fan-out'],
    [['--image', 'a b'], '--image must name'],
    [['--knative', '--keda'], 'cannot be used with'],
    [['--bus-url', 'nats://me:hunter2@bus:4222'], 'must hold no credentials'],
    [['--propagate', '*'], 'takes a plural'],
    [['--env', 'CLUSTERBUS_METRICS_PORT=9000'], 'only to 9464'],
    [['--env', 'CLUSTERBUS_LEASE=soon'], 'not a duration'],
  ];
  expect(await Promise.all(wrong.map(([args]) => stack.cli(['manifests', ...args])))).toEqual(
    wrong.map(([, why]) => ({ code: 2, stdout: '', stderr: expect.stringContaining(why) })),
  );
});
