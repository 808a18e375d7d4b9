// One tenant, served by the real programs as its Deployment starts them, and checked by the real kubeadm.
import 'reflect-metadata';
import { KeyObject, webcrypto, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { fileURLToPath } from 'node:url';
import { Pkcs10CertificateRequestGenerator } from '@peculiar/x509';
import { parse, stringify } from 'yaml';
import controlPlane from '../../../../dist/functions/control-plane/index.js';
import { launch, resultOf } from '../../../support/command.js';
import { useDataStore } from '../../../support/etcd.js';
import { planesOn } from '../../../support/planes.js';
import { usePods } from '../../../support/pods.js';
import { forbidPods } from '../../../support/quota.js';
import { rightsOf } from '../../../support/rights.js';
import { useStack } from '../../../support/stack.js';
import { tool } from '../../../support/tools.js';
import { until } from '../../../support/until.js';

const CRASHING = fileURLToPath(new URL('../../../fixtures/control-plane-crashing.js', import.meta.url));
const PLANE = 'team/a';
/** Nothing dials it. */
const ADVERTISED = '192.0.2.1';
const LONG = 300_000;
const OURS = 'labelSelector=app.kubernetes.io/managed-by=clusterbus';

const stack = useStack({ propagation: false, env: { CLUSTERBUS_BACKOFF_MIN: '100ms', CLUSTERBUS_BACKOFF_MAX: '1s' } });
const etcd = useDataStore(stack);
const pods = usePods(stack);
const planes = planesOn(stack);
const workers = [];
let [env, proxy, messages] = [];

beforeAll(async () => {
  proxy = await stack.hubProxy();
  env = { ...pods.env, ...(await rightsOf(stack, 'control-plane', proxy.kubeconfig)), LOG_LEVEL: 'debug' };
  messages = [];
  stack.nats.subscribe('>', { callback: (error, message) => error ?? messages.push(message.string()) });
  stack.role(['watcher']);
});

const startWorker = (more) => workers[workers.push(stack.role(['worker', CRASHING], { ...env, ...more })) - 1];
const files = (suffix) => planes.files(`${PLANE}-${suffix}`);
const admin = async () => stack.client((await files('admin')).value);

/** The short lease lets the next worker take over soon. */
async function killAfter(DIE_AFTER) {
  const worker = startWorker({ DIE_AFTER, CLUSTERBUS_LEASE: '2s' });
  await until(() => !worker.running, { timeout: 120_000 });
  expect([await worker.exited, worker.stdout]).toEqual(['SIGKILL', DIE_AFTER]);
}

async function clientAs(user) {
  const config = parse((await files('admin')).value);
  config.users[0].user = user;
  return stack.client(stringify(config));
}

async function whoIs(client) {
  const { status } = await client.post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {});
  return status.userInfo.username;
}

/** It gets no PATH, so that its checks of a node run none of this machine's programs. */
async function kubeadm(...args) {
  const { code, stdout, stderr } = await resultOf(launch(await tool('kubeadm'), args, { env: { HOME: stack.dir } }));
  return { code, output: stdout + stderr };
}

test(
  'G4: a worker that is killed after every step still ends with the same CA and a working control plane',
  async () => {
    await planes.create(PLANE, {
      service: { type: 'LoadBalancer', advertiseAddress: ADVERTISED },
      addons: { coreDNS: true, kubeProxy: true },
      // The API server writes its own endpoints until a later test, which shows the handover.
      apiServer: { extraArgs: [{ name: 'endpoint-reconciler-type', value: 'lease' }] },
    });
    let first;
    for (const { name } of controlPlane.steps.filter((step) => step.name !== 'KubernetesService')) {
      await killAfter(`${name}.reconcile`);
      if (name === 'Authorities') first = await files('ca');
    }
    startWorker();
    expect((await planes.ready(PLANE)).status).toMatchObject({ version: 'v1.34.3', kubeconfigSecretName: 'a-admin' });
    expect(await files('ca')).toEqual(first);
    expect(pods.rolls('team', 'a-apiserver')).toBe(0);

    const tenant = await admin();
    expect((await tenant.get(`/api/v1/secrets?${OURS}`)).items).toHaveLength(1);
    // The controller manager makes CoreDNS's pods, and the scheduler finds no node for them.
    await until(async () => {
      const [pod] = (await tenant.get('/api/v1/namespaces/kube-system/pods')).items;
      expect(pod.status.conditions).toMatchObject([{ type: 'PodScheduled', reason: 'Unschedulable' }]);
    });
    const keys = await etcd.root.getAll().keys();
    expect(keys).toContain('/clusterbus/team/a/namespaces/kube-system');
  },
  LONG,
);

describe('the real kubeadm', () => {
  let [config, pki] = [];

  beforeAll(async () => {
    [config, pki] = [join(stack.dir, 'kubeadm.yaml'), join(stack.dir, 'kubeadm-pki')];
    await mkdir(pki);
    for (const [name, pem] of Object.entries({ ...(await files('ca')), ...(await files('certificates')) })) {
      await writeFile(join(pki, name), pem);
    }
  });

  /** With the part that describes a node, which kubeadm would otherwise take from this machine. */
  async function writeConfig(change = (text) => text) {
    const { data } = await stack.hub.get('/api/v1/namespaces/team/configmaps/a-kubeadm');
    const node = {
      apiVersion: 'kubeadm.k8s.io/v1beta4',
      kind: 'InitConfiguration',
      localAPIEndpoint: { advertiseAddress: '10.96.0.1' },
      nodeRegistration: { name: 'localhost', criSocket: `unix://${stack.dir}/no.sock` },
    };
    const parts = [stringify(node), change(data.ClusterConfiguration), data.KubeletConfiguration];
    await writeFile(config, parts.join('---\n'));
  }

  test('validates the stored configuration', async () => {
    await writeConfig();
    expect(await kubeadm('config', 'validate', '--config', config)).toEqual({ code: 0, output: 'ok\n' });
  });

  test('reads the certificates, and finds them fit for that configuration', async () => {
    await writeConfig((text) => text.replace('/etc/kubernetes/pki', pki));
    const names = ['apiserver', 'apiserver-kubelet-client', 'front-proxy-client'];
    const { output } = await kubeadm('certs', 'check-expiration', '--config', config, '--kubeconfig', `${pki}/none`);
    for (const name of names) expect(output).toMatch(new RegExp(`^${name} .* 364d `, 'm'));
    for (const name of ['ca', 'front-proxy-ca']) expect(output).toMatch(new RegExp(`^${name} .* 9y `, 'm'));
    for (const name of ['ca', 'front-proxy-ca', 'sa', ...names]) {
      const result = await kubeadm('init', 'phase', 'certs', name, '--config', config);
      expect(result).toEqual({ code: 0, output: expect.stringMatching(/Using (the )?existing/) });
    }
  });

  test('completes token discovery, and fetches the configuration that a node needs', async () => {
    const [{ status }, { token }] = [await planes.get(PLANE), await files('bootstrap-token')];
    const { code, output } = await kubeadm(
      ...['join', 'phase', 'preflight', new URL(status.endpoint).host, `--token=${token}`, '--v=2'],
      `--discovery-token-ca-cert-hash=${status.caCertHash}`,
      ...['--node-name=localhost', `--cri-socket=unix://${stack.dir}/no.sock`, '--ignore-preflight-errors=all'],
    );
    expect(output).toMatch(/signature and contents are valid and TLS certificate validates against pinned roots/);
    expect(output).toMatch(/Reading configuration from the "kubeadm-config" ConfigMap/);
    expect({ code, output }).toMatchObject({ code: 0 });
  });
});

test("with the token, a node's certificate request is approved and signed", async () => {
  const joiner = await clientAs(await files('bootstrap-token'));
  const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(signingAlgorithm, true, ['sign']);
  const name = 'O=system:nodes, CN=system:node:worker-1';
  const request = await Pkcs10CertificateRequestGenerator.create({ name, keys, signingAlgorithm }, webcrypto);
  const requests = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
  await joiner.post(requests, {
    metadata: { name: 'worker-1' },
    spec: {
      request: btoa(request.toString('pem')),
      signerName: 'kubernetes.io/kube-apiserver-client-kubelet',
      usages: ['digital signature', 'client auth'],
    },
  });
  const certificate = await until(async () => (await joiner.get(`${requests}/worker-1`)).status.certificate);
  const key = btoa(KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }));
  const node = await clientAs({ 'client-certificate-data': certificate, 'client-key-data': key });
  expect(await whoIs(node)).toBe('system:node:worker-1');
  await expect(joiner.get('/api/v1/secrets')).rejects.toMatchObject({ code: 403 });
});

test('a token that is about to expire is replaced, and keeps working', async () => {
  const before = await files('bootstrap-token');
  const annotations = { 'clusterbus.io/expires': new Date(Date.now() + 3_600_000).toISOString() };
  await stack.hub.patch(planes.secretPath(`${PLANE}-bootstrap-token`), { metadata: { annotations } });
  await until(async () => (await files('bootstrap-token')).token !== before.token);
  for (const { token } of [await files('bootstrap-token'), before]) {
    const client = await clientAs({ token });
    expect(await until(() => whoIs(client))).toBe(`system:bootstrap:${token.slice(0, 6)}`);
  }
});

test('G8: an add-on that is switched off is removed, except for objects that the tenant has taken over', async () => {
  const tenant = await admin();
  const system = (root, plural) => `${root}/namespaces/kube-system/${plural}`;
  const names = async (path) => (await tenant.get(`${path}?${OURS}`)).items.map(({ metadata }) => metadata.name);
  expect(await names(system('/apis/apps/v1', 'daemonsets'))).toEqual(['kube-proxy']);
  expect((await tenant.get(system('/api/v1', 'services/kube-dns'))).spec.clusterIP).toBe('10.96.0.10');
  await tenant.patch(system('/api/v1', 'configmaps/coredns'), { metadata: { labels: null } });

  await planes.patch(PLANE, { spec: { addons: { coreDNS: false, kubeProxy: false } } });
  await planes.ready(PLANE);
  for (const plural of ['deployments', 'daemonsets']) expect(await names(`/apis/apps/v1/${plural}`)).toEqual([]);
  for (const plural of ['services', 'serviceaccounts']) expect(await names(`/api/v1/${plural}`)).toEqual([]);
  expect(await names('/api/v1/configmaps')).toEqual(['cluster-info', 'kubeadm-config', 'kubelet-config']);
  expect(await tenant.get(system('/api/v1', 'configmaps/coredns'))).toBeDefined();
  expect(pods.rolls('team', 'a-apiserver')).toBe(0);
});

const SLICE = '/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes';
const ENDPOINTS = '/api/v1/namespaces/default/endpoints/kubernetes';
let oldPod;

test(
  'after a new SAN and a rotation the new certificate is served, the kubeconfigs work, and the pods rolled once',
  async () => {
    // On a node, a pod's object stays until its containers have stopped. Here a finalizer keeps it.
    oldPod = `/api/v1/namespaces/team/pods/${pods.running('team')[0].name}`;
    await stack.hub.patch(oldPod, { metadata: { finalizers: ['test.clusterbus.io/stopping'] } });
    const suffixes = ['certificates', 'admin', 'kubeconfigs', 'datastore', 'bootstrap-token'];
    const read = async () => Object.assign({}, ...(await Promise.all(suffixes.map(files))));
    const [before, ca] = [await read(), await files('ca')];
    await planes.patch(PLANE, {
      metadata: { annotations: { 'clusterbus.io/rotate': 'first' } },
      spec: { certSANs: ['api.example.com'], apiServer: null },
    });
    const { status } = await planes.ready(PLANE);
    const after = await read();
    expect(Object.keys(after).filter((name) => after[name] === before[name])).toEqual(['ca.crt']);
    expect(await files('ca')).toEqual(ca);
    expect(pods.rolls('team', 'a-apiserver')).toBe(1);

    const { hostname: host, port } = new URL(status.endpoint);
    const socket = connect({ host, port, servername: 'api.example.com', ca: ca['ca.crt'] });
    await once(socket, 'secureConnect');
    const served = socket.getPeerX509Certificate().fingerprint256;
    socket.destroy();
    expect(served).toBe(new X509Certificate(after['apiserver.crt']).fingerprint256);

    expect(await whoIs(await admin())).toBe('kubernetes-admin');
    for (const name of ['controller-manager', 'scheduler']) {
      expect(await whoIs(await clientAs(parse(after[`${name}.conf`]).users[0].user))).toBe(`system:kube-${name}`);
    }
    await until(async () => whoIs(await clientAs({ token: after.token })));
    const tokens = (await (await admin()).get(`/api/v1/secrets?${OURS}`)).items.map(({ metadata }) => metadata.name);
    expect(tokens).toEqual([`bootstrap-token-${after.token.slice(0, 6)}`]);
  },
  LONG,
);

test("the tenant's pods get the API's address back, however late an old API server removes it", async () => {
  const tenant = await admin();
  const ports = [{ name: 'https', port: 6443, protocol: 'TCP' }];
  const areWritten = async () => {
    expect(await tenant.get(SLICE)).toMatchObject({
      metadata: { labels: { 'kubernetes.io/service-name': 'kubernetes' } },
      endpoints: [{ addresses: [ADVERTISED], conditions: { ready: true } }],
      ports,
    });
    expect((await tenant.get(ENDPOINTS)).subsets).toEqual([{ addresses: [{ ip: ADVERTISED }], ports }]);
  };
  await until(areWritten);
  await tenant.patch(ENDPOINTS, { subsets: null });
  await tenant.patch(SLICE, { metadata: { labels: { 'app.kubernetes.io/managed-by': null } }, endpoints: null });
  await until(areWritten);
  await stack.hub.patch(oldPod, { metadata: { finalizers: null } });
});

test('G10: no key or token is on the bus, in a log, or anywhere on the hub but in Secrets', async () => {
  const suffixes = ['ca', 'certificates', 'admin', 'kubeconfigs', 'datastore'];
  const keys = [etcd.files, ...(await Promise.all(suffixes.map(files)))]
    .flatMap((each) => Object.entries(each).filter(([name]) => name.endsWith('.key')))
    .flatMap(([, pem]) => [pem.split('\n')[2], btoa(pem)]);
  const paths = ['configmaps', 'events', 'pods'].map((plural) => `/api/v1/namespaces/team/${plural}`);
  const objects = await Promise.all([planes.path(PLANE), ...paths].map((path) => stack.hub.get(path)));
  const places = [messages.join(), workers.map(({ logs }) => logs).join(), JSON.stringify(objects)];
  for (const place of places) {
    expect(place).toContain('a-apiserver');
    const { token } = await files('bootstrap-token');
    expect([...keys, token.slice(7)].filter((secret) => place.includes(secret))).toEqual([]);
  }
});

test('G6: a second pass writes nothing on the hub, in etcd or in the tenant, even with no checksum left', async () => {
  const [tenant, worker] = [await admin(), workers.at(-1)];
  const runs = () => worker.stderr.match(/"trigger":"clusterbus retry".*"outcome":"done"/g)?.length ?? 0;
  const pass = async () => {
    const before = runs();
    // A run that was queued already serves the request, under its own trigger.
    await until(
      async () => {
        await stack.cli(['retry', 'control-plane', PLANE]);
        return until(() => runs() > before, { timeout: 10_000 });
      },
      { timeout: 60_000 },
    );
  };
  const versions = async (client, paths) =>
    (await Promise.all(paths.map((path) => client.get(path)))).flatMap(({ items }) =>
      items.map(({ metadata }) => `${metadata.name} ${metadata.generation ?? metadata.resourceVersion}`),
    );
  const state = async () => {
    const calls = Object.entries(await etcd.authCalls());
    const metrics = (await tenant.get('/metrics')).split('\n');
    const hub = ['secrets', 'configmaps', 'services'].map((plural) => `/api/v1/namespaces/team/${plural}`);
    return {
      etcd: Object.fromEntries(calls.filter(([method]) => !/Get$|List$/.test(method))),
      status: (await planes.get(PLANE)).status,
      hub: await versions(stack.hub, [...hub, planes.path('team'), '/apis/apps/v1/deployments']),
      // These are the kinds that only clusterbus applies there.
      tenant: metrics.filter((line) =>
        /^apiserver_request_total.*"(configmaps|secrets|\w*bindings|roles|endpoint\w+)".*"APPLY"/.test(line),
      ),
    };
  };
  await pass();
  const before = await state();
  expect(before.tenant).not.toEqual([]);
  expect(before.etcd.UserAdd).toBe(2);

  const sent = proxy.requests.length;
  await pass();
  expect(proxy.requests.slice(sent).filter(({ method }) => method !== 'GET')).toEqual([]);

  const { RoleGet } = await etcd.authCalls();
  await stack.emptyBus();
  await until(async () => (await etcd.authCalls()).RoleGet > RoleGet, { timeout: 60_000 });
  await pass();
  expect(await state()).toEqual(before);
});

test(
  'G7: a teardown that is killed after every step leaves nothing, although the API server still runs',
  async () => {
    await workers.at(-1).stop();
    await stack.hub.delete(planes.path(PLANE));
    for (const name of ['Storage', 'Authorities']) await killAfter(`${name}.finalize`);
    startWorker();
    await planes.delete(PLANE);
    expect(await etcd.root.getAll().keys()).toEqual([]);
    expect((await etcd.root.auth.userList()).users).toEqual(['root']);
    expect(await stack.hub.get(planes.secretPath(`${PLANE}-ca`))).toBeUndefined();
    expect(workers.map(({ logs }) => logs).join()).not.toMatch(/is forbidden: User \\"system:serviceaccount/);
  },
  LONG,
);

test('a control plane whose pods a quota refuses says so', async () => {
  await forbidPods(stack.hub, 'team');
  await planes.create('team/refused');
  const message = expect.stringContaining('exceeded quota: no-pods');
  await planes.reaches('team/refused', 'Ready', { reason: 'PodsRefused', message });
});
