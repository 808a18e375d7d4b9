import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { applyAll } from '../../../dist/src/dev/apply.js';
import { ownEndpoint } from '../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../dist/src/platform/kube/kube.js';
import { readManifests } from '../../../dist/src/platform/kube/manifest-files.js';
import { resultOf } from '../../support/command.js';
import { useDev } from '../../support/dev.js';
import { processesIn } from '../../support/processes.js';
import { until } from '../../support/until.js';

const PROPAGATION = '/apis/clusterbus.io/v1alpha1/propagations/namespaces';
const UP = 'Ctrl-C stops';

function save(dir, name, text) {
  writeFileSync(join(dir, name), text);
  return join(dir, name);
}

describe('a bare stack', () => {
  const dev = useDev();
  const servers = () => processesIn(`${dev.dir}/`);
  let running, env;

  test("runs four servers and no role, and never looks at the user's kubeconfig", async () => {
    const own = save(dev.dir, 'own', 'not: [a kubeconfig');
    running = dev.start(['--bare', '--port', '0'], { KUBECONFIG: own, ETCD_DATA_DIR: 'stray' });
    await dev.printed(running, UP);
    env = dev.env();
    expect(await dev.client().delete(PROPAGATION)).toBeDefined();
    expect(
      servers()
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['etcd', 'kube-apiserver', 'kube-controller-manager', 'nats-server']);
    expect(readFileSync(own, 'utf8')).toBe('not: [a kubeconfig');
  });

  test("it links to the fleet's page, which shows its own hub", async () => {
    const [, url] = /The fleet's page: (\S+)/.exec(running.logs);
    expect(await (await fetch(url)).text()).toContain('<title>clusterbus</title>');
    expect(await (await fetch(`${url}api/fleet`)).json()).toMatchObject({ hub: dev.client().server, clusters: [] });
  });

  test('a second dev on the folder is refused, and harms nothing', async () => {
    const before = servers();
    expect(await resultOf(dev.start(['--bare']))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`already runs in ${dev.dir} (process ${running.pid})`),
    });
    expect([servers(), dev.env()]).toEqual([before, env]);
  });

  test('manifests are applied all or none, in any order', async () => {
    const good = `
{ apiVersion: example.com/v1, kind: Widget, metadata: { name: one, namespace: kept }, spec: { size: 1 } }
---
{ apiVersion: v1, kind: Namespace, metadata: { name: kept } }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions:
    - name: v1
      served: true
      storage: true
      schema: { openAPIV3Schema: { type: object, properties: { spec: { type: object, properties: { size: { type: integer } } } } } }
`;
    const apply = async (text) => {
      const kube = new Kube(ownEndpoint({ kubeconfig: join(dev.dir, 'hub.kubeconfig') }));
      await applyAll(kube, readManifests(save(dev.dir, 'in.yaml', text)), AbortSignal.timeout(60_000)).finally(() =>
        kube.close(),
      );
    };
    const hub = dev.client();
    const secret = '---\n{ apiVersion: v1, kind: Secret, metadata: { name: s }, stringData: { pin: 918273 } }';
    const refusal = await apply(good + secret).catch(({ message }) => message);
    expect(refusal).toMatch(/in\.yaml:19: Secret s: .*stringData\.pin.*Nothing was applied/s);
    expect(refusal).not.toContain('918273');
    await expect(apply(good.replace('namespace: kept', 'namespace: typo'))).rejects.toThrow(
      /in\.yaml:2: .*"typo" not found/,
    );
    await until(
      async () => !(await hub.get('/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com')),
    );
    expect(await hub.get('/api/v1/namespaces/kept')).toBeUndefined();
    await apply(good);
    expect((await hub.get('/apis/example.com/v1/namespaces/kept/widgets/one')).spec).toEqual({ size: 1 });
  });

  test('a server that dies is started again', async () => {
    const bus = () => servers().find(({ name }) => name === 'nats-server');
    const { pid } = bus();
    process.kill(pid, 'SIGKILL');
    await dev.printed(running, 'nats-server ended');
    await until(() => bus() && bus().pid !== pid);
  });

  test('after a kill the next start clears the leftovers, and keeps data and ports', async () => {
    const page = () => /The fleet's page: (\S+)/.exec(running.logs)[1];
    const firstPage = page();
    await running.kill();
    const leftovers = servers().map(({ pid }) => pid);
    running = dev.start(['--bare']);
    await dev.printed(running, UP);
    expect(running.logs).toContain('Stopped 4 processes');
    expect(servers().map(({ pid }) => leftovers.includes(pid))).toEqual([false, false, false, false]);
    expect([dev.env(), page()]).toEqual([env, firstPage]);
    expect(await dev.client().get('/api/v1/namespaces/kept')).toBeDefined();
    expect(await dev.client().get(PROPAGATION)).toBeUndefined();
  });

  test('SIGINT stops everything, and removes the env file', async () => {
    process.kill(running.pid, 'SIGINT');
    expect([await running.exited, servers(), dev.env()]).toEqual([0, [], undefined]);
  });

  test('a server whose port is taken moves, and a stop while starting leaves nothing', async () => {
    const port = Number(/NATS_URL=.*:(\d+)/.exec(env)[1]);
    const squatter = createServer().listen(port, '127.0.0.1').unref();
    await once(squatter, 'listening');
    expect(await resultOf(dev.start(['--bare', '--port', String(port)]))).toMatchObject({
      code: 1,
      stderr: `error: port ${port} is in use, or not allowed: give another --port, or none\n`,
    });
    running = dev.start(['--bare']);
    await dev.printed(running, `Port ${port} is in use by another program, so nats-server moves to`);
    squatter.close();
    expect([await running.stop(), servers(), dev.env()]).toEqual([0, [], undefined]);
  });

  test('a server that cannot start is named, with the end of its log', async () => {
    const etcd = join(dev.dir, 'broken-etcd');
    writeFileSync(
      etcd,
      '#!/bin/sh\n[ "$1" = --version ] && echo "etcd Version: 3.5.0" && exit\necho disk full; exit 1',
      { mode: 0o755 },
    );
    const { code, stderr } = await resultOf(dev.start(['--bare'], { CLUSTERBUS_ETCD: etcd }));
    expect(stderr).toMatch(/error: etcd ended as it started.*disk full/s);
    expect([code, servers()]).toEqual([1, []]);
  });
});

describe('a folder', () => {
  const dev = useDev();
  const inside = (name) => {
    mkdirSync(join(dev.dir, name));
    return join(dev.dir, name);
  };

  test('with any name gives an env file that a shell can source', async () => {
    const dir = inside(`it's $HOME, "é" #1`);
    const running = dev.start(['--bare', '--dir', dir]);
    try {
      await dev.printed(running, UP);
      const script = '. "$1/env"; printf %s "$KUBECONFIG"';
      expect(execFileSync('sh', ['-c', script, 'sh', dir], { encoding: 'utf8' })).toBe(join(dir, 'hub.kubeconfig'));
    } finally {
      await running.stop();
    }
    expect(processesIn(dev.dir)).toEqual([]);
  });

  test.each([
    ['env', 'MINE=1', 2, 'clusterbus did not make it'],
    ['stack.json', '{"version": 2}', 1, 'is from a newer clusterbus'],
  ])('that holds a foreign %s is left alone', async (name, text, code, message) => {
    const dir = inside(name);
    const path = save(dir, name, text);
    expect(await resultOf(dev.start(['--dir', dir]))).toMatchObject({ code, stderr: expect.stringContaining(message) });
    expect(readFileSync(path, 'utf8')).toBe(text);
  });

  test.each([
    [['--apply', 'missing.yaml'], 'cannot read missing.yaml: there is no such file'],
    [['--function', 'missing.ts'], 'missing.ts'],
    [['--bare', '--function', 'any.ts'], "cannot be used with option '--function"],
    [['--timeout', 'soon'], '"soon" is not a duration'],
  ])('is not touched by wrong flags: %j', async (args, message) => {
    expect(await resultOf(dev.start(args))).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(existsSync(join(dev.dir, 'hub'))).toBe(false);
  });
});
