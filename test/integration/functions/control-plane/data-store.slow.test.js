// What a ControlPlane does before it has pods: its user and prefix in etcd, its CA, and what it refuses.
import 'reflect-metadata';
import { createPrivateKey, webcrypto, X509Certificate } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import { DAY, timestamp } from '../../../../dist/functions/control-plane/time.js';
import { certify, newAuthority } from '../../../../dist/functions/control-plane/x509.js';
import { collectorCaughtUp } from '../../../support/collector.js';
import { DATA_STORES, SYSTEM_SECRETS, useDataStore } from '../../../support/etcd.js';
import { conditionOf, planesOn } from '../../../support/planes.js';
import { rightsOf } from '../../../support/rights.js';
import { useStack } from '../../../support/stack.js';
import { until } from '../../../support/until.js';

const stack = useStack({ propagation: false, env: { CLUSTERBUS_BACKOFF_MIN: '100ms', CLUSTERBUS_BACKOFF_MAX: '1s' } });
const etcd = useDataStore(stack);
const planes = planesOn(stack);
let worker;

beforeAll(async () => {
  stack.role(['watcher']);
  worker = stack.role(['worker', 'control-plane'], await rightsOf(stack, 'control-plane'));
});

const make = async (place, spec) => (await planes.create(place, spec), planes.rendered(place));
const refused = (place, reason, message) =>
  planes.reaches(place, 'Ready', { status: 'False', reason, message: expect.stringMatching(message) });
const loginOf = async (place) => etcd.client(await planes.files(`${place}-datastore`));
const keysOf = (place) => etcd.root.getAll().prefix(`/clusterbus/${place}/`).strings();
/** The users in etcd, without the suffix that comes from the CA's hash. */
const users = async () => (await etcd.root.auth.userList()).users.map((user) => user.replace(/:[0-9a-f]{16}$/, ''));
const storeIs = (name, wanted) =>
  until(async () => expect(conditionOf(await stack.hub.get(`${DATA_STORES}/${name}`), 'Ready')).toMatchObject(wanted));

test("no tenant can read or write another's keys, and deleting one leaves the rest whole", async () => {
  const tenants = ['one/a', 'one/ab', 'two/a'];
  const made = await Promise.all(tenants.map((place) => make(place)));
  const prefixes = made.map(({ status }) => status.dataStorePrefix);
  const logins = await Promise.all(tenants.map(loginOf));
  for (const [at, login] of logins.entries()) await login.put(`${prefixes[at]}secrets/x`).value(tenants[at]);

  for (const [at, login] of logins.entries()) {
    expect(Object.values(await login.getAll().prefix(prefixes[at]).strings())).toEqual([tenants[at]]);
    const others = prefixes.filter((prefix) => prefix !== prefixes[at]);
    const attempts = [
      ...others.flatMap((prefix) => [
        login.get(`${prefix}secrets/x`),
        login.put(`${prefix}y`),
        login.delete().prefix(prefix),
      ]),
      ...[login.getAll(), login.getAll().prefix(prefixes[at].slice(0, -1))],
    ];
    for (const attempt of attempts) await expect(attempt.exec()).rejects.toThrow(/permission denied/);
    await expect(login.auth.userList()).rejects.toThrow(/permission denied/);
  }

  await planes.delete('one/a');
  expect(await etcd.root.getAll().strings()).toEqual({
    [`${prefixes[1]}secrets/x`]: 'one/ab',
    [`${prefixes[2]}secrets/x`]: 'two/a',
  });
  expect(await users()).toEqual(['clusterbus:one:ab', 'clusterbus:two:a', 'root']);
  expect((await etcd.root.auth.roleList()).roles).toEqual(await users());
  await expect(logins[0].put(`${prefixes[0]}late`).exec()).rejects.toThrow(/permission denied/);
  for (const at of [1, 2]) expect(await logins[at].get(`${prefixes[at]}secrets/x`).string()).toBe(tenants[at]);
  expect(await stack.hub.get(planes.secretPath('one/a-ca'))).toBeUndefined();
});

test('a certificate kept from a deleted tenant gives no access to the next tenant of its name', async () => {
  const key = '/clusterbus/reused/a/secrets/x';
  await make('reused/a');
  const kept = await loginOf('reused/a');
  await kept.put(key).value('the first');
  await planes.delete('reused/a');
  await until(async () => !(await stack.hub.get(planes.secretPath('reused/a-datastore'))));
  await make('reused/a');
  await (await loginOf('reused/a')).put(key).value('the second');
  await expect(kept.get(key).exec()).rejects.toThrow(/permission denied/);
});

test('a delete with --cascade=orphan leaves the data and the CA, for a new ControlPlane to take up', async () => {
  const orphan = async () => {
    await collectorCaughtUp(stack.hub, '/api/v1/namespaces/reused/secrets');
    await collectorCaughtUp(stack.hub, '/api/v1/namespaces/reused/services', { spec: { clusterIP: 'None' } });
    await stack.hub.delete(planes.path('reused/a'), { propagationPolicy: 'Orphan' });
  };
  const { status } = await planes.get('reused/a');
  await orphan();
  await until(async () => !(await planes.get('reused/a')));
  expect(await (await loginOf('reused/a')).getAll().prefix(status.dataStorePrefix).keys()).toHaveLength(1);
  expect((await make('reused/a')).status.caCertHash).toBe(status.caCertHash);

  // The other order: the garbage collector has finished before the worker begins.
  await stack.cli(['pause', 'control-plane']);
  await orphan();
  await until(async () => !(await planes.get('reused/a'))?.metadata.finalizers.includes('orphan'));
  await stack.cli(['resume', 'control-plane']);
  await until(async () => !(await planes.get('reused/a')));
  expect((await make('reused/a')).status.caCertHash).toBe(status.caCertHash);
  expect(Object.values(await keysOf('reused/a'))).toEqual(['the second']);

  await planes.delete('reused/a');
  expect(await keysOf('reused/a')).toEqual({});
});

test("G10: the administrator's credentials never enter a tenant's namespace", async () => {
  const { items } = await stack.hub.get(planes.secretPath('two'));
  const all = items.flatMap(({ data }) => Object.values(data).map(atob)).join();
  expect(all).toContain(etcd.files['ca.crt']);
  for (const file of ['ca.key', 'tls.crt', 'tls.key']) expect(all).not.toContain(etcd.files[file]);
});

test('G12: names with dots, a leading digit, or 253 characters that differ only at the end all work', async () => {
  const long = 'n'.repeat(252);
  const names = ['b.c', 'b-c', '1st', `${long}1`, `${long}2`];
  const before = (await users()).length;
  await Promise.all(names.map((name) => make(`names/${name}`)));
  expect((await stack.hub.get('/apis/apps/v1/namespaces/names/deployments')).items).toHaveLength(names.length);
  expect(await users()).toHaveLength(before + names.length);
  await Promise.all(names.map((name) => planes.delete(`names/${name}`)));
  expect(await users()).toHaveLength(before);
});

describe('the CA', () => {
  const CA = planes.secretPath('one/ab-ca');
  const saved = async () => {
    const { metadata, data } = await stack.hub.get(CA);
    return { metadata: { name: metadata.name, labels: metadata.labels }, data };
  };

  test('is reported when it is lost, and nothing is replaced until it is back', async () => {
    const [backup, certificates] = [await saved(), await planes.files('one/ab-certificates')];
    await stack.hub.delete(CA);
    await refused('one/ab', 'LostCA', /ab-ca is missing.*restore the Secret/);
    expect(await stack.hub.get(CA)).toBeUndefined();
    await stack.hub.post(planes.secretPath('one'), backup);
    await planes.reaches('one/ab', 'Authorities', { status: 'True' });
    expect(await planes.files('one/ab-certificates')).toEqual(certificates);
  });

  test('outlives a restore with new UIDs, and is waited for if the ControlPlane comes back first', async () => {
    const [backup, { status }] = [await saved(), await planes.get('one/ab')];
    expect((await stack.hub.get(CA)).metadata.ownerReferences).toBeUndefined();
    await planes.patch('one/ab', { metadata: { annotations: { 'clusterbus.io/abandon': 'true' } } });
    await planes.delete('one/ab');
    await stack.hub.delete(CA);

    await planes.create('one/ab');
    await refused('one/ab', 'LostCA', /etcd has keys under \/clusterbus\/one\/ab\//);
    await stack.hub.post(planes.secretPath('one'), backup);
    expect((await planes.rendered('one/ab')).status.caCertHash).toBe(status.caCertHash);
    expect(Object.values(await keysOf('one/ab'))).toEqual(['one/ab']);
  });

  test('has all that it signed issued again when it is changed on purpose', async () => {
    const [ca, before] = [await newAuthority('another'), await loginOf('one/ab')];
    await stack.hub.patch(CA, { stringData: { 'ca.crt': ca.cert, 'ca.key': ca.key } });
    await until(async () => {
      const secrets = await Promise.all(
        ['certificates', 'admin', 'kubeconfigs'].map((s) => planes.files(`one/ab-${s}`)),
      );
      const files = Object.assign({}, ...secrets);
      for (const name of ['apiserver', 'apiserver-kubelet-client', 'admin', 'controller-manager', 'scheduler']) {
        expect(new X509Certificate(files[`${name}.crt`]).issuer).toBe('CN=another');
      }
      expect(files.value).toContain(btoa(ca.cert));
    });
    const read = (login) => login.get('/clusterbus/one/ab/secrets/x').string();
    await until(() => expect(read(before)).rejects.toThrow(/permission denied/));
    await until(async () => expect(await read(await loginOf('one/ab'))).toBe('one/ab'));
  });

  test('is renewed with the same key when it is about to expire', async () => {
    const files = await planes.files('one/ab-ca');
    const der = createPrivateKey(files['ca.key']).export({ type: 'pkcs8', format: 'der' });
    const { subjectName, publicKey, extensions } = new x509.X509Certificate(files['ca.crt']);
    const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
    const ending = await x509.X509CertificateGenerator.create({
      ...{ subject: subjectName, issuer: subjectName, publicKey, extensions, signingAlgorithm },
      signingKey: await webcrypto.subtle.importKey('pkcs8', der, signingAlgorithm, false, ['sign']),
      notAfter: new Date(Date.now() + DAY),
    });
    await stack.hub.patch(CA, { stringData: { 'ca.crt': ending.toString('pem') } });
    await until(async () => {
      const cert = new X509Certificate((await planes.files('one/ab-ca'))['ca.crt']);
      expect(Date.parse(cert.validTo)).toBeGreaterThan(Date.now() + 3000 * DAY);
      expect(cert.checkPrivateKey(createPrivateKey(files['ca.key']))).toBe(true);
    });
  });

  test("G8: is used, and left, if it is the user's own", async () => {
    const stringData = await planes.files('one/ab-ca');
    const withKey = { ...stringData, 'ca.crt': stringData['ca.crt'] + stringData['ca.key'] };
    await stack.hub.post(planes.secretPath('one'), { metadata: { name: 'own-ca' }, stringData: withKey });
    await planes.create('one/own');
    await refused('one/own', 'BrokenCA', /ca.crt holds more than one certificate or key: correct it/);
    await stack.hub.patch(planes.secretPath('one/own-ca'), { stringData });
    await planes.rendered('one/own');
    expect((await planes.files('one/own-admin')).value).toContain(btoa(stringData['ca.crt']));
    await planes.delete('one/own');
    expect(await planes.files('one/own-ca')).toEqual(stringData);
  });
});

test('a certificate that is about to expire is renewed, and all others with it', async () => {
  const [ca, before] = [await planes.files('two/a-ca'), await planes.files('two/a-datastore')];
  const old = await certify(
    { name: 'kube-apiserver', hosts: ['kubernetes'], expires: timestamp(Date.now() + 30 * DAY) },
    { cert: ca['ca.crt'], key: ca['ca.key'] },
  );
  const stringData = { 'apiserver.crt': old.cert, 'apiserver.key': old.key };
  await stack.hub.patch(planes.secretPath('two/a-certificates'), { stringData });
  await until(async () => {
    const expires = Date.parse((await planes.get('two/a')).status.certificatesExpirationTime);
    const suffixes = ['certificates', 'admin', 'kubeconfigs', 'datastore'];
    const files = Object.assign({}, ...(await Promise.all(suffixes.map((each) => planes.files(`two/a-${each}`)))));
    const leaves = Object.keys(files).filter((name) => name.endsWith('.crt') && name !== 'ca.crt');
    expect(leaves.map((name) => Date.parse(new X509Certificate(files[name]).validTo))).toEqual(Array(7).fill(expires));
    expect(expires).toBeGreaterThan(Date.now() + 364 * DAY);
    expect(files['tls.crt']).not.toBe(before['tls.crt']);
  });
});

test('an upgrade goes one minor version at a time, and never down, and a refusal stops no renewal', async () => {
  const path = planes.deploymentPath('up/a');
  const image = async () => (await stack.hub.get(path)).spec.template.spec.containers[0].image;
  const ask = (version) => planes.patch('up/a', { spec: { version } });
  await make('up/a', { version: 'v1.32.4' });
  for (const [version, why] of [
    ['v1.34.0', /go to v1.33 first/],
    ['v1.31.9', /never goes down/],
  ]) {
    await ask(version);
    await refused('up/a', 'VersionRefused', why);
    expect(await image()).toBe('registry.k8s.io/kube-apiserver:v1.32.4');
  }
  const secrets = async () => (await stack.hub.get(path)).spec.template.metadata.annotations['clusterbus.io/secrets'];
  const before = await secrets();
  await planes.patch('up/a', { metadata: { annotations: { 'clusterbus.io/rotate': 'now' } } });
  await until(async () => (await secrets()) !== before);
  expect(await image()).toBe('registry.k8s.io/kube-apiserver:v1.32.4');
  const { data } = await stack.hub.get('/api/v1/namespaces/up/configmaps/a-kubeadm');
  expect(data.ClusterConfiguration).toContain('kubernetesVersion: v1.32.4');

  await ask('v1.32.5');
  await planes.reaches('up/a', 'Version', { status: 'True' });
  expect(await image()).toBe('registry.k8s.io/kube-apiserver:v1.32.5');
});

test('the endpoint follows the type of the Service, also when its address comes late', async () => {
  const service = (name) => `/api/v1/namespaces/ends/services/${name}-apiserver`;
  const nodePort = await make('ends/node', { service: { type: 'NodePort', address: 'nodes.example.com' } });
  const [{ nodePort: port }] = (await stack.hub.get(service('node'))).spec.ports;
  expect(nodePort.status.endpoint).toBe(`https://nodes.example.com:${port}`);

  await planes.create('ends/late', { service: { type: 'LoadBalancer', port: 443 } });
  await refused('ends/late', 'Waiting', /no address yet/);
  await stack.hub.patch(`${service('late')}/status`, {
    status: { loadBalancer: { ingress: [{ ip: '2001:db8::7' }] } },
  });
  expect((await planes.rendered('ends/late')).status.endpoint).toBe('https://[2001:db8::7]:443');
  const cert = new X509Certificate((await planes.files('ends/late-certificates'))['apiserver.crt']);
  expect(cert.checkIP('2001:db8::7')).toBeDefined();
});

test.each([
  [{ version: '1.34' }, /spec.version/],
  [{ dataStore: 'other' }, /the DataStore cannot change/],
  [{ network: { serviceCidr: '10.0.0.0/16' } }, /range of Services cannot change/],
  [{ service: { type: 'NodePort' } }, /set address/],
  [{ certSANs: ['a b'] }, /certSANs/],
])('the API server refuses the change %j', async (spec, message) => {
  await expect(planes.patch('two/a', { spec })).rejects.toThrow(message);
});

describe('a DataStore', () => {
  test('says whether its tenants can stream lists', async () => {
    const { reason } = conditionOf(await stack.hub.get(`${DATA_STORES}/default`), 'StreamingLists');
    expect(['Supported', 'StatusDenied', 'EtcdTooOld']).toContain(reason);
  });

  test('G11: serves only the namespaces that it names', async () => {
    await etcd.declare(stack, { name: 'private', namespaces: ['inside'] });
    await planes.create('outside/a', { dataStore: 'private' });
    await refused('outside/a', 'NotAllowed', /private is not for outside/);
    expect((await stack.hub.get(planes.secretPath('outside'))).items).toEqual([]);
    expect(await users()).not.toContain('clusterbus:outside:a');
  });

  test('G7: stays, with its Secret, until its last tenant has cleaned up in a terminating namespace', async () => {
    await make('inside/a', { dataStore: 'private' });
    await (await loginOf('inside/a')).put('/clusterbus/inside/a/x').value('1');
    await stack.hub.delete(`${SYSTEM_SECRETS}/private-etcd`);
    await stack.hub.delete(`${DATA_STORES}/private`);
    await storeIs('private', {
      reason: 'InUse',
      message: expect.stringMatching(/1 ControlPlanes, such as inside\/a$/),
    });
    await stack.hub.delete('/api/v1/namespaces/inside');
    // The namespace controller begins after 5 s, and the DataStore is checked again every 5 s.
    await until(async () => !(await stack.hub.get(`${SYSTEM_SECRETS}/private-etcd`)), { timeout: 60_000 });
    expect(await stack.hub.get(`${DATA_STORES}/private`)).toBeUndefined();
    expect(await keysOf('inside/a')).toEqual({});
    await planes.delete('outside/a');
  });

  test('G7: keeps a deleted tenant waiting while etcd is away', async () => {
    await etcd.server.stop();
    await stack.hub.delete(planes.path('two/a'));
    await refused('two/a', 'Failed', /etcd at https:/);
    expect(await stack.hub.get(planes.secretPath('two/a-ca'))).toBeDefined();
    await etcd.server.start();
    await planes.delete('two/a');
    await until(async () => expect(await keysOf('two/a')).toEqual({}));
  });

  test('takes no tenant while etcd has no authentication, or its Secret is wrong', async () => {
    await etcd.root.auth.authDisable();
    await etcd.declare(stack, { name: 'open' });
    await storeIs('open', { status: 'False', message: expect.stringMatching(/etcdctl auth enable/) });
    await planes.create('one/new', { dataStore: 'open' });
    await refused('one/new', 'DataStoreNotReady', /open is not Ready/);
    await etcd.root.auth.authEnable();
    await planes.rendered('one/new');

    await etcd.declare(stack, { name: 'keyless', files: { ...etcd.files, 'ca.key': etcd.files['tls.key'] } });
    await storeIs('keyless', { reason: 'BadDataStoreSecret', message: expect.stringMatching(/ca\.key/) });
  });
});

test('the worker has logged nothing but JSON, and was refused nothing', () => {
  for (const line of worker.stderr.trim().split('\n')) expect(line).toMatch(/^\{.*\}$/);
  expect(worker.logs).not.toMatch(/forbidden: User/);
});
