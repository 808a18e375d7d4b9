// The decisions of the control-plane function that need no server.
import 'reflect-metadata';
import { KeyObject, webcrypto, X509Certificate } from 'node:crypto';
import { BlockList } from 'node:net';
import * as x509 from '@peculiar/x509';
import fc from 'fast-check';
import { hostOf, serviceAddress } from '../../../../dist/functions/control-plane/addresses.js';
import { bootstrapToken } from '../../../../dist/functions/control-plane/bootstrap-token.js';
import { nextExpiry } from '../../../../dist/functions/control-plane/certificates.js';
import { dnsImageOf } from '../../../../dist/functions/control-plane/coredns.js';
import { locate } from '../../../../dist/functions/control-plane/endpoint.js';
import { argsOf } from '../../../../dist/functions/control-plane/flags.js';
import { isUserOf, tenancyOf, userOf, workloadName } from '../../../../dist/functions/control-plane/names.js';
import { streamingLists } from '../../../../dist/functions/control-plane/streaming-lists.js';
import { DAY, timestamp } from '../../../../dist/functions/control-plane/time.js';
import { refusalOf } from '../../../../dist/functions/control-plane/version.js';
import { isRolledOut, versionIn } from '../../../../dist/functions/control-plane/workload.js';
import { certify, isAuthority, newAuthority, prolong } from '../../../../dist/functions/control-plane/x509.js';
import { controlPlaneSpec } from '../../../../dist/src/api/control-plane.js';
import { launch, resultOf } from '../../../support/command.js';

const specOf = (spec) => controlPlaneSpec.parse({ version: 'v1.34.3', ...spec });
const inDays = (days) => timestamp(Date.now() + days * DAY);

test('importing the function loads neither the certificate library nor the etcd client', async () => {
  const loaded = async (file) => {
    const script = `await import(${JSON.stringify(new URL(`../../../../dist/functions/control-plane/${file}`, import.meta.url))});
      const { cache } = (await import('node:module')).createRequire(process.cwd() + '/');
      console.log(Object.keys(cache).some((path) => /grpc|reflect-metadata/.test(path)))`;
    return (await resultOf(launch(process.execPath, ['--input-type=module', '-e', script]))).stdout;
  };
  expect(await Promise.all(['index.js', 'x509.js', 'etcd.js'].map(loaded))).toEqual(['false\n', 'true\n', 'true\n']);
});

test.each([
  ['v1.34.3', undefined, undefined, undefined],
  ['v1.34.10', 'v1.34.9', 'v1.34.9', undefined],
  ['v1.35.0', 'v1.34.9', 'v1.34.9', undefined],
  ['v1.36.0', 'v1.34.9', 'v1.34.9', /skips a minor/],
  ['v1.34.9', 'v1.34.10', 'v1.34.10', /never goes down/],
  ['v1.33.20', 'v1.34.3', undefined, /never goes down/],
  ['v1.36.0', 'v1.34.3', 'v1.35.0', /go to v1.35 first/],
  ['v1.34.3', 'v1.34.3', 'v1.35.0', /never goes down/],
  ['v1.34.3', 'v1.34.3', 'v1.34.99', undefined],
  ['v1.35.1', 'v1.34.3', 'v1.35.99', undefined],
])('%s after %s was rolled out and %s was started: %s', (wanted, rolledOut, started, refusal) => {
  expect(refusalOf(wanted, rolledOut, started)).toEqual(refusal && expect.stringMatching(refusal));
});

test('a rollout is complete only with all pods of this generation available, and no old one left', () => {
  const done = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2 };
  const rolledOutWith = (status, replicas = 2) =>
    isRolledOut({ metadata: { generation: 2 }, spec: { replicas }, status });
  expect(rolledOutWith(done)).toBe(true);
  for (const change of [{ observedGeneration: 1 }, { replicas: 3 }, { updatedReplicas: 1 }, { availableReplicas: 1 }]) {
    expect(rolledOutWith({ ...done, ...change })).toBe(false);
  }
  expect(rolledOutWith({ ...done, replicas: 0, updatedReplicas: 0, availableReplicas: 0 }, 0)).toBe(false);
});

test.each([
  ['v1.34.3', 'example.com:5000/kube-apiserver:v1.34.3', 'v1.34.3'],
  ['v1.34.3', 'mirror/kube-apiserver:v1.34.3@sha256:00', 'v1.34.3'],
  ['v1.99.0', 'mirror/kube-apiserver:v1.34.3', undefined],
  ['v1.34.3', 'mirror/kube-apiserver:v1.34.30', undefined],
  ['latest', 'mirror/kube-apiserver:latest', undefined],
])('a Deployment with the label %s and the image %s is of the version %s', (label, image, version) => {
  const template = { metadata: { labels: { 'app.kubernetes.io/version': label } }, spec: { containers: [{ image }] } };
  expect(versionIn({ spec: { template } })).toBe(version);
});

test('the step of the bootstrap token is skipped only while the token has over 12 hours left', () => {
  const repeats = (bootstrapTokenExpirationTime) => {
    const plane = { status: { certificatesExpirationTime: inDays(300), bootstrapTokenExpirationTime } };
    return JSON.stringify(bootstrapToken.inputs(plane)) === JSON.stringify(bootstrapToken.inputs(plane));
  };
  expect([inDays(0.6), inDays(0.4), inDays(-1), undefined].map(repeats)).toEqual([true, false, false, false]);
});

test('G12: two tenants never share a user, a prefix or a Service, and each name fits', () => {
  const tail = fc.stringMatching(/^[a1]([.-]?[ab]){0,2}$/);
  const name = fc
    .tuple(fc.constantFrom('', 'a-', 'a.', 'x'.repeat(50), 'x'.repeat(247)), tail)
    .map((parts) => parts.join(''));
  const place = fc.record({ namespace: fc.constantFrom('a', 'a-a', 'n'.repeat(63)), name });
  const pairs = fc.uniqueArray(place, { minLength: 2, maxLength: 2, selector: JSON.stringify });
  const holds = (places) => {
    const [a, b] = places.map((metadata) => ({ ...tenancyOf({ metadata }), service: workloadName({ metadata }) }));
    const user = userOf(a, `sha256:${'0'.repeat(64)}`);
    expect(a.role).not.toBe(b.role);
    expect([isUserOf(a, user), isUserOf(b, user)]).toEqual([true, false]);
    expect(user.length).toBeLessThanOrEqual(64);
    expect(a.prefix.startsWith(b.prefix)).toBe(false);
    expect(a.service).toMatch(/^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/);
    if (places[0].name !== places[1].name) expect(a.service).not.toBe(b.service);
  };
  fc.assert(fc.property(pairs, holds), { seed: 1, numRuns: 1000 });
});

describe('addresses', () => {
  test('the DNS address is the tenth of any range of Services', () => {
    expect(serviceAddress('10.96.7.9/12', 10)).toBe('10.96.0.10');
    expect(serviceAddress('fd00:10:96::1:ff/108', 10)).toBe('fd00:10:96::a');
    const inside = (family, ip, length) => {
      const range = new BlockList();
      range.addSubnet(ip, length, family);
      expect(range.check(serviceAddress(`${ip}/${length}`, 10), family)).toBe(true);
    };
    fc.assert(fc.property(fc.constant('ipv4'), fc.ipV4(), fc.integer({ min: 1, max: 28 }), inside), { seed: 1 });
    fc.assert(fc.property(fc.constant('ipv6'), fc.ipV6(), fc.integer({ min: 1, max: 124 }), inside), { seed: 1 });
    expect(() => serviceAddress('10.0.0.0/29', 10)).toThrow(/16 addresses/);
  });

  test.each(['10.0.0.256', 'a..b', 'a:b', 'a.-b'])('%s is no host', (text) => {
    expect(() => hostOf(text, 'certSANs')).toThrow(/certSANs: .* is neither/);
  });

  test.each([
    [{}, [], 'https://10.96.0.7:6443', '10.96.0.7'],
    [{ address: '192.0.2.9' }, [], 'https://192.0.2.9:6443', '192.0.2.9'],
    [
      { type: 'NodePort', address: 'n.example', advertiseAddress: '192.0.2.9' },
      [],
      'https://n.example:30001',
      '192.0.2.9',
    ],
    [{ type: 'LoadBalancer' }, [{ hostname: 'lb.example' }], 'https://lb.example:6443', '10.96.0.7'],
    [{ type: 'LoadBalancer', address: 'a.example' }, [{ ip: '192.0.2.9' }], 'https://a.example:6443', '192.0.2.9'],
  ])('the Service %j with the ingress %j is at %s', (service, ingress, endpoint, advertiseAddress) => {
    const found = { spec: { clusterIP: '10.96.0.7', ports: [{ name: 'https', nodePort: 30001 }] } };
    expect(locate(specOf({ service }), { ...found, status: { loadBalancer: { ingress } } })).toEqual({
      endpoint,
      advertiseAddress,
    });
  });
});

test('G11: extra flags stay text, may replace a default, and never replace a flag that isolation depends on', () => {
  const args = (...extraArgs) => {
    const status = { endpoint: 'https://192.0.2.1:6443', advertiseAddress: '192.0.2.1' };
    const plane = { metadata: { namespace: 'n', name: 'a' }, spec: specOf({ apiServer: { extraArgs } }), status };
    return argsOf('apiServer', plane, { spec: { endpoints: ['https://etcd:2379'] } });
  };
  expect(args({ name: 'oidc-groups-prefix', value: '$(HOME) --x' })).toContain('--oidc-groups-prefix=$$(HOME) --x');
  const privileged = args({ name: 'allow-privileged', value: 'false' }).filter((arg) => arg.includes('privileged'));
  expect(privileged).toEqual(['--allow-privileged=false']);
  expect(args()).toContain('--endpoint-reconciler-type=none');
  expect(() => args({ name: 'etcd-prefix', value: '/' })).toThrow(/sets --etcd-prefix itself/);
});

test.each([
  [{}, undefined, 'registry.k8s.io/coredns'],
  [{ imageRepository: 'm' }, undefined, 'm'],
  [{ imageRepository: 'm', dnsImageRepository: 'm/coredns' }, undefined, 'm/coredns'],
  [{ imageRepository: 'm' }, 'NewReplicaSetAvailable', 'm/coredns'],
  [{ imageRepository: 'm' }, 'ProgressDeadlineExceeded', 'm'],
  [{ imageRepository: 'other' }, 'NewReplicaSetAvailable', 'other'],
  [{ imageRepository: 'm', dnsImageRepository: 'm' }, 'NewReplicaSetAvailable', 'm'],
])('with %j, and a rollout from m/coredns that is %s, CoreDNS comes from %s', (spec, reason, repository) => {
  const template = { spec: { containers: [{ image: 'm/coredns/coredns:v1.12.1' }] } };
  const running = reason && { spec: { template }, status: { conditions: [{ type: 'Progressing', reason }] } };
  expect(dnsImageOf(specOf(spec), running)).toBe(`${repository}/coredns:v1.12.1`);
});

test.each([
  [['3.4.31', '3.5.13', '3.6.12', '3.10.0'], 'Supported'],
  [['3.6.12', undefined], 'StatusDenied'],
  [['3.4.30'], 'EtcdTooOld'],
  [['3.5.9'], 'EtcdTooOld'],
  [[], 'NoAnswer'],
])('streaming lists with etcd members that tell a tenant %j: %s', (versions, reason) => {
  expect(streamingLists(versions.map((version) => ({ endpoint: 'https://etcd', version }))).reason).toBe(reason);
});

describe('certificates', () => {
  test('one is kept until its names, its expiry, its key or its CA changes', async () => {
    const [ca, other] = [await newAuthority('ca'), await newAuthority('ca')];
    const identity = {
      name: 'a, O=system:masters',
      hosts: ['*.example.com', '10.0.0.1', '2001:db8::1'],
      expires: inDays(9),
    };
    const held = await certify(identity, ca);
    const cert = new X509Certificate(held.cert);
    expect(cert.subject).toBe('CN=a\\, O=system:masters');
    expect([cert.checkHost('a.example.com'), cert.checkIP('10.0.0.1'), cert.checkIP('2001:db8::1')]).toEqual(
      identity.hosts,
    );
    expect(await certify(identity, ca, held)).toBe(held);
    for (const change of [
      { name: 'b' },
      { group: 'g' },
      { hosts: ['10.0.0.1'] },
      { hosts: undefined },
      { expires: inDays(8) },
    ]) {
      expect(await certify({ ...identity, ...change }, ca, held)).not.toEqual(held);
    }
    expect(await certify(identity, other, held)).not.toEqual(held);
    for (const broken of [{ key: ca.key }, { cert: 'text' }]) {
      expect(await certify(identity, ca, { ...held, ...broken })).not.toMatchObject(broken);
    }
  });

  test.each([
    ['pkcs1', { name: 'RSASSA-PKCS1-v1_5', modulusLength: 2048, publicExponent: new Uint8Array([1, 0, 1]) }],
    ['sec1', { name: 'ECDSA', namedCurve: 'P-384' }],
  ])('a CA with a %s key signs, and keeps what it signed when it is prolonged', async (type, algorithm) => {
    const signingAlgorithm = { ...algorithm, hash: 'SHA-256' };
    const keys = await webcrypto.subtle.generateKey(signingAlgorithm, true, ['sign', 'verify']);
    const extensions = [new x509.BasicConstraintsExtension(true, undefined, true)];
    const made = await x509.X509CertificateGenerator.createSelfSigned({
      name: 'O=x, CN=y',
      keys,
      signingAlgorithm,
      extensions,
    });
    const ca = { cert: made.toString('pem'), key: KeyObject.from(keys.privateKey).export({ type, format: 'pem' }) };
    const identity = { name: 'tenant', expires: inDays(9) };
    const leaf = await certify(identity, ca);
    expect([isAuthority(ca), isAuthority(leaf)]).toEqual([true, false]);
    expect(new X509Certificate(leaf.cert).verify(KeyObject.from(keys.publicKey))).toBe(true);
    const cert = await prolong(ca);
    expect(Date.parse(new X509Certificate(cert).validTo)).toBeGreaterThan(Date.now() + 3600 * DAY);
    expect(await certify(identity, { ...ca, cert }, leaf)).toBe(leaf);
  });

  test('they last a year, are renewed with 120 days left, and a tenant cannot stretch that', () => {
    const kept = (days, rotate = false) => ((current) => nextExpiry(current, rotate) === current)(inDays(days));
    expect([kept(365), kept(121)]).toEqual([true, true]);
    expect([kept(119), kept(-1), kept(3650), kept(365, true)]).toEqual([false, false, false, false]);
  });
});
