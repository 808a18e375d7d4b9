import { once } from 'node:events';
import { readFileSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { onPath } from '../../../dist/src/dev/programs/executables.js';
import { cleanEnv, launch, resultOf } from '../../support/command.js';
import { useDev } from '../../support/dev.js';
import { processesIn } from '../../support/processes.js';
import { until } from '../../support/until.js';

const GREETING = `
import { ConfigMap, defineFunction, defineKind, PermanentError } from 'clusterbus';
import { z } from 'zod';

const Greeting = defineKind({ apiVersion: 'example.com/v1', kind: 'Greeting', spec: z.object({ to: z.string() }) });

export default defineFunction({
  name: 'greet',
  on: Greeting,
  owns: [ConfigMap],
  async reconcile({ metadata, spec }, ctx): Promise<void> {
    if (spec.to === 'nobody') throw new PermanentError('there is no one to greet');
    await ctx.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: metadata.name }, data: spec });
  },
});
`;

const dev = useDev();
const left = () => processesIn(`${dev.dir}/`);
const greeting = (name, to) => ({ apiVersion: 'example.com/v1', kind: 'Greeting', metadata: { name }, spec: { to } });

function save(name, text) {
  writeFileSync(join(dev.dir, name), text);
  return join(dev.dir, name);
}

test("the demo stays up, and its next steps show a member's namespaces and a rollback", async () => {
  const running = dev.start(['--demo']);
  await dev.printed(running, 'Ctrl-C stops');
  const steps = running.stdout
    .split('another terminal:\n')[1]
    .split('\n\n')[0]
    .replace(/.* tail$/, '');
  const env = { ...cleanEnv(), KUBECACHEDIR: join(dev.dir, 'logs', 'kubectl') };
  const { code, stdout } = await resultOf(launch('sh', ['-ec', steps], { env }));
  expect(stdout).toMatch(/namespace\/hello created.*payments +Active.*FUNCTION/s);
  expect(code).toBe(0);

  // The rollback's command needs none of the stack's variables, and can be repeated.
  const [command] = /.* demo-rollback .*/.exec(running.stdout);
  for (const revision of [2, 3]) {
    const shown = await resultOf(launch('sh', ['-ec', command], { env }));
    expect(shown.stdout).toMatch(/edge-1 +1 +Healthy +changed and changed back\n.*edge-2 +1 +Healthy +untouched/);
    expect(shown).toMatchObject({ code: 0, stdout: expect.stringContaining(`Revision ${revision} was stopped`) });
  }
  await running.kill();
}, 180_000);

test('after a kill the next start brings the members back, runs a function, and replaces a role that dies', async () => {
  const files = [
    '--function',
    save('greet.ts', GREETING),
    '--apply',
    save('a.json', JSON.stringify(greeting('hello', 'world'))),
  ];
  // This also applies the demo's bundle again, which the last test left rolled back.
  const running = dev.start(['--demo', ...files]);
  await dev.printed(running, 'Ctrl-C stops');
  const hub = dev.client();
  expect((await hub.get('/api/v1/namespaces/default/configmaps/hello')).data).toEqual({ to: 'world' });
  const secret = await hub.get('/api/v1/namespaces/fleet/secrets/edge-2-kubeconfig');
  const member = dev.client(Buffer.from(secret.data.value, 'base64').toString());
  expect((await member.get('/api/v1/namespaces/payments')).metadata.labels.team).toBe('payments');

  process.kill(left().find(({ line }) => line.endsWith(' watcher')).pid, 'SIGKILL');
  await hub.post('/api/v1/namespaces', { metadata: { name: 'late' } });
  // The new watcher starts, and then waits for the old one's lease to expire.
  await until(() => member.get('/api/v1/namespaces/late'), { timeout: 60_000 });
  expect(running.logs).toContain('watcher ended (SIGKILL)');
  expect([await running.stop(), left()]).toEqual([0, []]);
}, 180_000);

test('a member whose port was taken meanwhile gets a kubeconfig that works', async () => {
  const folder = readdirSync(join(dev.dir, 'members')).find((name) => name.includes('edge-1'));
  const { ports } = JSON.parse(readFileSync(join(dev.dir, 'members', folder, 'ports.json'), 'utf8'));
  const squatter = createServer((socket) => socket.destroy())
    .listen(ports['kube-apiserver'], '127.0.0.1')
    .unref();
  await once(squatter, 'listening');
  const running = dev.start([]);
  await dev.printed(running, 'Everything has converged');
  const secret = await dev.client().get('/api/v1/namespaces/fleet/secrets/edge-1-kubeconfig');
  squatter.close();
  expect(
    await dev.client(Buffer.from(secret.data.value, 'base64').toString()).get('/api/v1/namespaces/late'),
  ).toBeDefined();
  expect([await running.stop(), left()]).toEqual([0, []]);
}, 180_000);

describe('a system without /proc or a controller manager', () => {
  const other = useDev();

  test('starts without it, says what is off, and still runs local members', async () => {
    const pretend = save('darwin.cjs', "Object.defineProperty(process, 'platform', { value: 'darwin' });");
    symlinkSync(onPath('ps', process.env)[0], join(other.dir, 'ps'));
    const env = {
      PATH: other.dir,
      NODE_OPTIONS: `--require ${pretend}`,
      CLUSTERBUS_KUBE_CONTROLLER_MANAGER: '',
      CLUSTERBUS_CACHE_DIR: join(other.dir, 'cache'),
    };
    const { code, stderr } = await resultOf(other.start(['--demo', '--once'], env));
    expect(stderr).toContain('garbage collection and namespace deletion are off');
    expect([code, processesIn(`${other.dir}/`)]).toEqual([0, []]);
  }, 180_000);
});

describe('a fleet that cannot converge', () => {
  const other = useDev();

  test('--once exits 1, and says what did not and why', async () => {
    const lost = {
      apiVersion: 'clusterbus.io/v1alpha1',
      kind: 'MemberCluster',
      metadata: { name: 'lost' },
      spec: { imported: {} },
    };
    const metal = {
      ...lost,
      metadata: { name: 'metal' },
      spec: { custom: { driver: 'metal' }, deletionPolicy: 'Delete' },
    };
    const file = save('b.json', JSON.stringify([greeting('rude', 'nobody'), lost, metal]));
    const driver = save(
      'metal.mjs',
      "export default { name: 'metal', async ensure() { throw new Error('no racks'); } };",
    );
    const args = ['--once', '--function', save('greet.ts', GREETING), '--function', driver, '--apply', file];
    const { code, stderr } = await resultOf(other.start(args));
    expect(stderr).toMatch(/error: .*MemberCluster default\/lost: Provisioned is False.*lost-kubeconfig/s);
    expect(stderr).toMatch(/error: .*default\/metal.*no racks/s);
    expect(stderr).toMatch(/error: .*greet.*default\/rude.*there is no one to greet/s);
    expect([code, processesIn(`${other.dir}/`)]).toEqual([1, []]);
  }, 180_000);
});
