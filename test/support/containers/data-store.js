import { DAY, timestamp } from '../../../dist/functions/control-plane/time.js';
import { certify, newAuthority } from '../../../dist/functions/control-plane/x509.js';
import { findPrograms } from '../../../dist/src/dev/programs/programs.js';

const PLAIN = 'http://127.0.0.1:2379';

/**
 * Runs an etcd for hosted control planes on a host, with TLS and authentication, and gives its URL. The host's working
 * folder then has the administrator's `ca.crt`, `ca.key`, `root.crt` and `root.key`.
 */
export async function startDataStore(host) {
  const [ca, expires] = [await newAuthority('etcd-ca'), timestamp(Date.now() + DAY)];
  const etcd = await certify({ name: 'etcd', hosts: [host.address], expires }, ca);
  const root = await certify({ name: 'root', expires }, ca);
  for (const [name, { cert, key }] of Object.entries({ ca, etcd, root })) {
    await host.write(`${name}.crt`, cert);
    await host.write(`${name}.key`, key);
  }
  const url = `https://${host.address}:2379`;
  host.install(await findPrograms(['etcd']));
  host.daemon('etcd', [
    '--data-dir=/var/lib/etcd --unsafe-no-fsync',
    `--listen-client-urls=${PLAIN},${url} --advertise-client-urls=${url}`,
    '--client-cert-auth --trusted-ca-file=ca.crt --cert-file=etcd.crt --key-file=etcd.key',
  ]);
  await host.untilSucceeds(`curl --fail ${PLAIN}/health`);
  const call = (path, body) => host.sh(`curl --fail-with-body --json '${JSON.stringify(body)}' ${PLAIN}/v3/${path}`);
  await call('auth/role/add', { name: 'root' });
  await call('auth/user/add', { name: 'root', options: { no_password: true } });
  await call('auth/user/grant', { user: 'root', role: 'root' });
  await call('auth/enable', {});
  return url;
}
