// The control-plane function's own etcd client, against a real etcd, and checked with another client.
import {
  admit,
  evict,
  hasKeys,
  isRoot,
  memberVersions,
  readsOutside,
} from '../../../../dist/functions/control-plane/etcd.js';
import { DAY, timestamp } from '../../../../dist/functions/control-plane/time.js';
import { certify, newAuthority } from '../../../../dist/functions/control-plane/x509.js';
import { TestEtcd } from '../../../support/etcd.js';
import { tcpProxy } from '../../../support/proxy.js';

const etcd = new TestEtcd();
const [tenancy, user] = [{ role: 'a', prefix: '/t/a/' }, 'a:1'];
let admin;

beforeAll(async () => {
  const { endpoint, files } = await etcd.start();
  const { signal } = new AbortController();
  admin = { endpoints: [endpoint], ca: files['ca.crt'], cert: files['tls.crt'], key: files['tls.key'], signal };
});
afterAll(() => etcd.stop());

test('a tenant gets its prefix and no more, whatever it had', async () => {
  const { auth } = etcd.root;
  await admit(admin, tenancy, user);
  await auth.roleGrantPermission({ name: 'a', perm: { permType: 'Read', key: Buffer.from('/clusterbus') } });
  await auth.userGrantRole({ user, role: 'root' });
  const signer = { cert: admin.ca, key: etcd.files['ca.key'] };
  const tenant = { ...admin, ...(await certify({ name: user, expires: timestamp(Date.now() + DAY) }, signer)) };
  expect([await isRoot(tenant), await readsOutside(tenant)]).toEqual([true, true]);

  await admit(admin, tenancy, user);
  expect([await isRoot(tenant), await readsOutside(tenant)]).toEqual([false, false]);
  expect((await auth.roleGet({ role: 'a' })).perm).toEqual([
    { permType: 'Readwrite', key: Buffer.from('/t/a/'), range_end: Buffer.from('/t/a0') },
  ]);
});

test("eviction takes a tenant's keys and not their neighbours, and can be repeated", async () => {
  const neighbours = ['/t/a', '/t/a-b/x', '/t/a.b/x', '/t/a0', '/t/a0/x', '/t/ab/x'];
  for (const key of [...neighbours, '/t/a/', '/t/a/\u{10ffff}']) await etcd.root.put(key).value('1');
  expect(await hasKeys(admin, tenancy.prefix)).toBe(true);
  await evict(admin, tenancy);
  await evict(admin, tenancy);
  expect(await hasKeys(admin, tenancy.prefix)).toBe(false);
  expect(await etcd.root.getAll().keys()).toEqual(neighbours);
});

test('each member that is up tells a tenant its version, unless that version refuses to', async () => {
  const { version } = await etcd.root.maintenance.status();
  const refuses = /^3\.(5\.(2[89]|3[01])|6\.(\d|1[01]))$/.test(version);
  const signer = { cert: admin.ca, key: etcd.files['ca.key'] };
  const tenant = { ...admin, ...(await certify({ name: 'nobody', expires: timestamp(Date.now() + DAY) }, signer)) };
  const away = await tcpProxy(Number(new URL(etcd.endpoint).port));
  away.cut();
  const endpoints = [`https://127.0.0.1:${away.port}`, etcd.endpoint];
  expect(await memberVersions({ ...tenant, endpoints }).finally(away.close)).toEqual([
    { endpoint: etcd.endpoint, version: refuses ? undefined : version },
  ]);
});

test('an etcd member that is down is skipped', async () => {
  const away = await tcpProxy(Number(new URL(etcd.endpoint).port));
  away.cut();
  const endpoints = [`https://127.0.0.1:${away.port}`, etcd.endpoint];
  expect(await isRoot({ ...admin, endpoints }).finally(away.close)).toBe(true);
});

test('a server with another CA or another name is refused, and an aborted run calls nothing', async () => {
  await expect(isRoot({ ...admin, ca: (await newAuthority('other')).cert })).rejects.toThrow(/etcd at .*certificate/);
  const endpoints = [etcd.endpoint.replace('127.0.0.1', 'localhost')];
  await expect(isRoot({ ...admin, endpoints })).rejects.toThrow(/etcd at https:\/\/localhost/);
  await expect(admit({ ...admin, signal: AbortSignal.abort(new Error('over')) }, tenancy, user)).rejects.toThrow(
    'over',
  );
  expect((await etcd.root.auth.roleList()).roles).toEqual(['root']);
});
