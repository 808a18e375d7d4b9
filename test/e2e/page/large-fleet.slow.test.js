// The page over more clusters than fit on it, which are simulated, and what its server refuses.
import { request } from 'node:http';
import { fileURLToPath } from 'node:url';
import { LiveFleet } from '../../../dist/src/inspect/status/live-fleet.js';
import { ownEndpoint } from '../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../dist/src/platform/kube/kube.js';
import { Bus } from '../../../dist/src/platform/nats/bus.js';
import { readSettings } from '../../../dist/src/platform/process/settings.js';
import { usePage } from '../../support/page.js';
import { useStack } from '../../support/stack.js';
import { MEMBERS } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const SURVEYOR = fileURLToPath(new URL('../../fixtures/surveyor.js', import.meta.url));
const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
const KIND = { apiVersion: 'clusterbus.io/v1alpha1', kind: 'MemberCluster' };

const SIZE = 300;

const stack = useStack({ env: { CLUSTERBUS_BACKOFF_MIN: '1m' } });
const site = usePage(stack);
let provision;

const ask = (path, { method, headers } = {}) =>
  new Promise((resolve, reject) => {
    request(new URL(path, site.url), { method, headers }, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end();
  });

beforeAll(async () => {
  stack.role(['watcher']);
  stack.role(['courier']);
  stack.role(['worker', SURVEYOR]);
  // This function is registered, and then has no worker.
  provision = stack.role(['worker', 'provision']);
  await site.desktop.open();
  await site.desktop.says('[data-function=provision]', '1 replica');
  await provision.stop();

  const stateOf = (index) => (index % 15 === 7 ? 'broken' : index % 30 === 3 ? 'unreachable' : 'well');
  let next = 0;
  const create = async () => {
    for (let index; (index = next++) < SIZE;) {
      const labels = { simulated: stateOf(index), region: ['eu', 'us', 'ap'][index % 3], ring: String(index % 15) };
      if (index % 100 === 0) labels.canary = '';
      await stack.hub.post(MEMBERS, { ...KIND, metadata: { name: `store-${index}`, labels }, spec: { imported: {} } });
    }
  };
  await Promise.all(Array.from({ length: 16 }, create));
  await site.desktop.shows('.filters button', ['300 all', '30 failing', '270 ready'], { timeout: 120_000 });
}, 180_000);

test('the failing lead the list, which has pages that the keyboard can turn', async () => {
  await site.phone.open();
  await site.each(async (tab) => {
    await tab.shows('.pager span', ['1–20 of 300']);
    await tab.shows('.members .badge', Array(20).fill('failing'));
    await tab.fits('large-fleet');
  });
  const { desktop: tab } = site;
  await tab.tabTo('Next');
  await tab.page.keyboard.press('Enter');
  await tab.shows('.pager span', ['21–40 of 300']);
  expect([tab.address(), await tab.focused()]).toEqual(['?page=2', 'Next']);
  await tab.page.fill('#search', 'store-299');
  await tab.lists({ 'store-299': 'ready' });
});

test.each(['ring=1', 'ring in (1, 12),region!=eu', 'canary', '!canary,ring==0'])(
  'the search %s finds what the API server selects',
  async (selector) => {
    const { items } = await stack.hub.get(`${MEMBERS}?${new URLSearchParams({ labelSelector: selector })}`);
    expect(items.length).toBeGreaterThan(0);
    await site.desktop.open(`?${new URLSearchParams({ q: selector })}`);
    await site.desktop.lists(Object.fromEntries(items.map(({ metadata }) => [metadata.name, expect.any(String)])));
  },
);

test('each function has its backlog, its latency and its failures by cause', async () => {
  const { desktop: tab } = site;
  await tab.says('[data-function=surveyor] .cause', / and 19 more: the quota of store-\d+ is used up/);
  await tab.says('[data-function=surveyor] .latency figcaption', /latency [\d.]+ m?s p95/);
  await tab.shows('[data-function=provision] .obstacle', ['no worker runs it']);
  await tab.says('#problems', 'Function provision: no worker runs it');
  await until(async () => {
    expect(Number(await tab.text('[data-function=provision] .backlog b'))).toBeGreaterThanOrEqual(SIZE);
    for (const plot of ['[data-function=provision] .backlog', '[data-function=surveyor] .latency'])
      expect((await tab.page.locator(`${plot} path`).boundingBox()).height).toBeGreaterThan(20);
  });
});

test('status fits one screen, and --all with a selector lists each', async () => {
  const [{ stdout }, all] = await Promise.all([
    stack.cli(['status']),
    stack.cli(['status', '--all', '-l', 'simulated in (well),region=ap']),
  ]);
  expect(stdout).toMatch(/^300 clusters: 30 failing, 270 ready$/m);
  expect(stdout).toMatch(/default\/store-7 \+19 +failing .* surveyor: the quota of store-7 is used up/);
  expect(stdout.split('\n').length).toBeLessThan(25);
  expect(all.stdout.match(/^default\/store-\d+ +ready/gm)).toHaveLength(100);
});

test("an object's text is shown as text, also at a released address", async () => {
  const { desktop: tab } = site;
  const failure = { type: 'Provisioned', status: 'False', reason: 'Sly', message: `${MARKUP}\u202e` };
  const conditions = [{ ...failure, lastTransitionTime: '2026-01-01T00:00:00Z' }];
  await stack.hub.post(MEMBERS, { ...KIND, metadata: { name: 'sly' }, spec: { imported: {} } });
  await stack.hub.patch(`${MEMBERS}/sly/status`, { status: { phase: 'Failed', conditions } });
  await tab.open('?q=sly');
  await tab.shows('.members .message', [`${MARKUP}\\u202e`]);
  await tab.open('#cluster/default/sly');
  await tab.says('#explanation', MARKUP);
  expect(await tab.page.locator('main img, main script, dialog img, dialog script').count()).toBe(0);
  await tab.press('[aria-label=Close]');
  await tab.shows('dialog', []);
  expect(tab.address()).toBe('');
  expect(site.errors).toEqual([]);
});

test('the released route /api/fleet still has every cluster', async () => {
  const { clusters, functions } = await (await fetch(`${site.url}api/fleet`)).json();
  expect(clusters.length).toBeGreaterThanOrEqual(SIZE);
  expect(clusters.find(({ name }) => name === 'store-1')).toMatchObject({
    namespace: 'default',
    health: 'ready',
    labels: ['region=us', 'ring=1', 'simulated=well'],
  });
  expect(functions.map(({ name }) => name)).toEqual(['provision', 'surveyor']);
});

test('it answers only to its own host names, only the page, and only reads', async () => {
  const { port } = new URL(site.url);
  expect(await ask('/api/fleet', { headers: { host: `localhost:${port}` } })).toBe(200);
  for (const host of [`example.com:${port}`, `127.0.0.1.example.com:${port}`]) {
    for (const path of ['/', '/api/fleet']) expect(await ask(path, { headers: { host } })).toBe(403);
  }
  expect(await ask('/api/fleet', { headers: { 'sec-fetch-site': 'cross-site' } })).toBe(403);
  expect(await ask('/api/fleet', { method: 'POST' })).toBe(405);
  expect(await ask('/..%2fpackage.json')).toBe(404);
  expect(await ask('/api/story?of=cluster')).toBe(400);
  expect(await ask('/api/story?of=service/default/kubernetes')).toBe(404);
  expect(await ask('/api/object?name=service/default/kubernetes')).toBe(404);
  expect(await ask('/api/bundle?name=none')).toBe(404);
  expect(await stack.cli(['ui', '--port', port])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('give another --port'),
  });
});

test('a bus that goes away while its records are read is reported, and not waited for', async () => {
  const [proxy, controller] = [await stack.busProxy(), new AbortController()];
  const hub = new Kube(ownEndpoint({ kubeconfig: stack.env.KUBECONFIG }));
  const bus = await Bus.connect(readSettings({ ...stack.env, ...proxy.env }), 'test');
  const { consumers } = bus.jsm;
  const add = consumers.add.bind(consumers);
  consumers.add = (...args) => (proxy.cut(), add(...args));
  let state;
  void new LiveFleet({ hub, bus }, { signal: controller.signal }).read().then((read) => (state = read));
  try {
    await until(() => expect(state?.problems).toEqual([expect.stringContaining('The bus cannot be read')]));
  } finally {
    controller.abort();
    hub.close();
    await bus.close();
  }
});
