import { chmod, mkdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { once } from 'node:events';
import { delimiter, join } from 'node:path';
import { parse, stringify } from 'yaml';
import { useStack } from '../../support/stack.js';
import { until } from '../../support/until.js';

const stack = useStack();
const closedPort = 'nats://127.0.0.1:1';

async function save(name, content) {
  await mkdir(join(stack.dir, 'configs'), { recursive: true });
  await writeFile(join(stack.dir, 'configs', name), content);
  return join(stack.dir, 'configs', name);
}
const hubConfig = async () => parse(await readFile(stack.env.KUBECONFIG, 'utf8'));
const works = async (env, ...args) =>
  expect(await stack.cli(['status', ...args], env)).toMatchObject({ code: 0, stderr: '' });

test.each([
  [['nonsense'], {}, 2, /unknown command/],
  [['worker', 'fan-in'], {}, 2, /neither a built-in function \(.*fan-out.*\) nor/],
  [['worker', 'missing.ts'], {}, 2, /there is no file missing\.ts/],
  [['worker', '--concurrency', '0'], {}, 2, /whole number from 1/],
  [['watcher'], { CLUSTERBUS_LEASE: '10' }, 2, /CLUSTERBUS_LEASE: "10" is not a duration/],
  [['watcher'], { LOG_LEVEL: 'loud' }, 2, /LOG_LEVEL/],
  [['watcher'], { KUBECONFIG: '/nowhere' }, 2, /no kubeconfig at \/nowhere/],
  [['watcher', '--context', 'other'], {}, 2, /has no context "other"/],
  [['watcher'], { NATS_CREDS: '/nowhere' }, 2, /NATS_CREDS must be the path of a readable file/],
  [['tail'], { NATS_URL: 'http://user:hunter2@127.0.0.1' }, 2, /NATS_URL must be nats:/],
  [
    ['tail'],
    { NATS_URL: 'nats://user:hunter2@127.0.0.1:1' },
    1,
    /cannot connect to NATS at 127.0.0.1:1 .*check NATS_URL/,
  ],
  [['tail'], { NATS_CREDS: undefined }, 1, /check NATS_CREDS/],
])('%j with %j exits %i with one message', async (args, env, code, message) => {
  const result = await stack.cli(args, env);
  expect([result.code, result.stderr.trim().split('\n').length]).toEqual([code, 1]);
  expect(result.stderr).toMatch(message);
  expect(result.stderr).not.toContain('hunter2');
});

test.each(['watcher', 'worker', 'courier'])('a %s waits for the bus, and exits 0 on SIGTERM', async (name) => {
  const role = stack.role([name], { NATS_URL: closedPort });
  await until(() => role.stderr.includes('cannot use the bus yet'));
  expect(await role.stop()).toBe(0);
});

test.each([
  [{ version: '2.9.10', jetstream: true }, /is version 2\.9\.10: upgrade it to 2\.10\.0 or later/],
  [{ version: '2.10.0' }, /JetStream switched off/],
])('a nats-server that greets with %j is refused', async (info, message) => {
  const server = createServer((socket) => {
    socket.write(`INFO ${JSON.stringify({ ...info, proto: 1, headers: true, max_payload: 1e6 })}\r\n`);
    socket.on('data', (data) => data.includes('PING') && socket.write('PONG\r\n')).on('error', () => undefined);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { code, stderr } = await stack.cli(['watcher'], {
    NATS_URL: `127.0.0.1:${server.address().port}`,
    NATS_CREDS: undefined,
  });
  server.close();
  expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
});

test("the hub's kubeconfig may be several files, with relative paths, CRLF and a BOM", async () => {
  const { clusters, users, contexts } = await hubConfig();
  await save('ca.crt', Buffer.from(clusters[0].cluster['certificate-authority-data'], 'base64'));
  clusters[0].cluster = { server: `${clusters[0].cluster.server}/`, 'certificate-authority': 'ca.crt' };
  const first = {
    'current-context': 'other',
    contexts: [{ name: 'other', context: { cluster: 'none' } }, ...contexts],
    users: null,
  };
  const files = [
    await save('a.yaml', `\ufeff${stringify(first).replaceAll('\n', '\r\n')}`),
    '/nowhere',
    await save('b.json', JSON.stringify({ 'current-context': null, clusters, users })),
  ];
  await works({ KUBECONFIG: files.join(delimiter) }, '--context', contexts[0].name);
});

test("the hub's kubeconfig may get its credentials from a command", async () => {
  const config = await hubConfig();
  const pem = (field) => Buffer.from(config.users[0].user[field], 'base64').toString();
  const status = { clientCertificateData: pem('client-certificate-data'), clientKeyData: pem('client-key-data') };
  await chmod(
    await save('plugin.sh', `#!/bin/sh\necho run >> "$0.log"\ncat <<'END'\n${JSON.stringify({ status })}\nEND\n`),
    0o755,
  );
  config.users[0].user = { exec: { apiVersion: 'client.authentication.k8s.io/v1', command: './plugin.sh' } };
  await works({ KUBECONFIG: await save('exec.yaml', stringify(config)) });
  expect(await readFile(join(stack.dir, 'configs', 'plugin.sh.log'), 'utf8')).toBe('run\n');
});

test('G10: a broken kubeconfig is not quoted', async () => {
  const { code, stderr } = await stack.cli(['status'], {
    KUBECONFIG: await save('broken.yaml', 'users:\n- user: {token: hunter2\n'),
  });
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/broken\.yaml is not valid YAML at line \d+: .* bracket .*\n$/),
  ]);
  expect(stderr).not.toContain('hunter2');
});
