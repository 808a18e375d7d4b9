import { request } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { LiveFleet } from '../../dist/src/inspect/status/live-fleet.js';
import { ownEndpoint } from '../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../dist/src/platform/kube/kube.js';
import { Bus } from '../../dist/src/platform/nats/bus.js';
import { readSettings } from '../../dist/src/platform/process/settings.js';
import { launchBrowser } from '../support/browser.js';
import { useStack } from '../support/stack.js';
import { declareMember, MEMBERS, setKubeconfig } from '../support/tasks.js';
import { until } from '../support/until.js';

const SURVEYOR = fileURLToPath(new URL('../fixtures/surveyor.js', import.meta.url));
const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
const KIND = { apiVersion: 'clusterbus.io/v1alpha1', kind: 'MemberCluster' };

const stack = useStack({ env: { CLUSTERBUS_BACKOFF_MIN: '1m' } });
const [requests, errors] = [[], []];
let browser, page, url, ui, roles;

const texts = (selector) => page.locator(selector).allTextContents();
const rows = () => texts('#clusters .name');
const timelineText = () => page.locator('#explanation').innerText();

/** Saves a screenshot in the folder that CLUSTERBUS_TEST_SCREENSHOTS names, if it is set. */
async function screenshot(name) {
  const folder = process.env.CLUSTERBUS_TEST_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

const ask = (path, { method, headers } = {}) =>
  new Promise((resolve, reject) => {
    request(new URL(path, url), { method, headers }, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end();
  });

beforeAll(async () => {
  stack.role(['watcher']);
  roles = [stack.role(['worker', 'provision', 'fan-out']), stack.role(['courier'])];
  ui = stack.role(['ui', '--port', '0']);
  const member = await stack.startMember('edge');
  await stack.hub.post('/api/v1/namespaces', { metadata: { name: 'payments' } });
  // The Secret comes first, or provision's first run may be skipped for the lack of it.
  await setKubeconfig(stack, 'edge', member.kubeconfig);
  await declareMember(stack, 'edge', member.kubeconfig, { region: 'eu' });
  await declareMember(stack, 'wrong', 'not a kubeconfig', { region: 'us' });
  await stack.hub.post(MEMBERS, { ...KIND, metadata: { name: 'awaited' }, spec: { agent: {} } });

  url = await until(() => /^http:\S+(?=\n)/.exec(ui.stdout)?.[0]);
  browser = await launchBrowser();
  page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
  page.on('request', (each) => requests.push(each.url()));
  page.on('pageerror', (error) => errors.push(error.message));
  await page.goto(url);
}, 180_000);
afterAll(() => browser?.close());

describe('with 3 clusters', () => {
  test('the failing come first, and search narrows by name and label', async () => {
    await until(async () => {
      expect(await rows()).toEqual(['default/wrong', 'default/awaited', 'default/edge']);
      expect(await texts('#clusters .state')).toEqual(['failing', 'pending', 'ready']);
      expect((await texts('#clusters .message'))[2]).toBe('The member has all that is meant for it.');
    });
    await screenshot('three');
    await page.keyboard.press('/');
    await page.keyboard.type('region=eu');
    expect(await rows()).toEqual(['default/edge']);
    await page.fill('#search', '');
  });

  test("G14: a cluster's timeline has its runs, their tasks and the member's answers", async () => {
    await page.click('#clusters >> text=edge');
    await until(async () => {
      const text = await timelineText();
      const [, task] = /sent task (\w+) to default\/edge: apply Namespace payments/.exec(text);
      expect(text).toContain(`to task ${task} from default/edge: 1 ok`);
      expect(text).toMatch(/provision \(added\): (done|requeued)/);
      expect(text).toContain('held by provision');
    });
    await screenshot('timeline');
    await page.keyboard.press('Escape');
    await until(() => page.url() === url);
  });

  test('G14: explain shows the task that waits for a member, and tail decodes it', async () => {
    await until(async () => {
      const { stdout } = await stack.cli(['explain', 'cluster/awaited']);
      expect(stdout).toMatch(
        /Unanswered tasks\n +\w+ +to default\/awaited, sent .*: POST \/api\/v1\/namespaces, 1 object/,
      );
      expect(stdout).toContain('waits for an answer from default/awaited');
    });
    const { stdout } = await stack.cli(['tail', 'clusters', '--since', '1h', '--no-follow', '--type', 'task,answer']);
    expect(stdout).toMatch(/task +to default\/awaited: POST \/api\/v1\/namespaces payments\n/);
    expect(stdout).toMatch(/answer +from default\/edge: 1 ok\n/);
  });

  test("it is live, and shows an object's text as text", async () => {
    await stack.hub.post(MEMBERS, { ...KIND, metadata: { name: 'sly' }, spec: { imported: {}, paused: true } });
    await until(async () => expect(await texts('#clusters .state')).toContain('paused'));
    await Promise.all(roles.map((role) => role.stop()));
    const conditions = [
      {
        type: 'Provisioned',
        status: 'False',
        reason: 'Sly',
        message: MARKUP,
        lastTransitionTime: '2026-01-01T00:00:00Z',
      },
    ];
    await stack.hub.patch(`${MEMBERS}/sly`, { spec: { paused: false } });
    await stack.hub.patch(`${MEMBERS}/sly/status`, { status: { phase: 'Failed', conditions } });
    await until(async () => expect(await texts('#clusters .message')).toContain(MARKUP));
    await page.mouse.move(0, 0);
    await until(async () => expect(await texts('#feed .text')).toContain('MemberCluster default/sly (spec)'));
    await page.goto(`${url}#cluster/default/sly`);
    await until(async () => expect(await timelineText()).toContain(MARKUP));
    expect(await page.locator('main img, main script, dialog img, dialog script').count()).toBe(0);
    await page.click('#close');
    await stack.hub.patch(`${MEMBERS}/sly`, { metadata: { finalizers: null } });
    await stack.hub.delete(`${MEMBERS}/sly`);
    await until(async () => expect(await rows()).toHaveLength(3));
  });
});

describe('with 1,000 clusters', () => {
  beforeAll(async () => {
    stack.role(['worker', SURVEYOR]);
    const stateOf = (index) => (index % 50 === 7 ? 'broken' : index % 100 === 3 ? 'unreachable' : 'well');
    let next = 0;
    const create = async () => {
      for (let index; (index = next++) < 997;) {
        const labels = { simulated: stateOf(index), region: ['eu', 'us', 'ap'][index % 3] };
        await stack.hub.post(MEMBERS, {
          ...KIND,
          metadata: { name: `store-${index}`, labels },
          spec: { imported: {} },
        });
      }
    };
    await Promise.all(Array.from({ length: 16 }, create));
    await until(
      async () => expect(await texts('#filters button')).toEqual(['1,000 all', '31 failing', '1 pending', '968 ready']),
      {
        timeout: 120_000,
        interval: 500,
      },
    );
  }, 240_000);

  test('each has a tile, the failing lead the table, and search finds any', async () => {
    await screenshot('thousand');
    expect(await page.locator('#tiles a').count()).toBe(1000);
    expect(new Set(await texts('#clusters .state'))).toEqual(new Set(['failing']));
    await page.click('#filters >> text=pending');
    expect(await rows()).toEqual(['default/awaited']);
    await page.click('#filters >> text=all');
    await page.fill('#search', 'store-996');
    expect(await rows()).toEqual(['default/store-996']);
  });

  test('each function has its backlog, its latency and its failures by cause', async () => {
    await until(async () => {
      expect(await texts('[data-function=surveyor] .cause')).toEqual([
        expect.stringMatching(/ and 19 more: the quota of store-\d+ is used up/),
      ]);
      expect((await texts('[data-function=surveyor] .latency figcaption'))[0]).toMatch(/latency [\d.]+ m?s p95/);
      // Its worker has stopped.
      expect(Number((await texts('[data-function=provision] .backlog b'))[0].replace(',', ''))).toBeGreaterThanOrEqual(
        997,
      );
      expect(await texts('[data-function=provision] .obstacle')).toEqual(['no worker runs it']);
    });
    for (const plot of ['[data-function=provision] .backlog', '[data-function=surveyor] .latency']) {
      expect((await page.locator(`${plot} path`).boundingBox()).height).toBeGreaterThan(20);
    }
  });

  test('status fits one screen, and --all with a selector lists each', async () => {
    const [{ stdout }, all] = await Promise.all([
      stack.cli(['status']),
      stack.cli(['status', '--all', '-l', 'simulated in (well),region=ap']),
    ]);
    expect(stdout).toMatch(/^1,000 clusters: 31 failing, 1 pending, 968 ready\n/);
    expect(stdout).toMatch(/default\/store-7 \+19 +failing .* surveyor: the quota of store-7 is used up/);
    expect(stdout.split('\n').length).toBeLessThan(25);
    expect(all.stdout.match(/^default\/store-\d+ +ready/gm)).toHaveLength(323);
  });
});

test('it answers only to its own host names, only the page, and only reads', async () => {
  const { port } = new URL(url);
  expect(await ask('/api/fleet', { headers: { host: `localhost:${port}` } })).toBe(200);
  for (const host of [`example.com:${port}`, `127.0.0.1.example.com:${port}`]) {
    for (const path of ['/', '/api/fleet']) expect(await ask(path, { headers: { host } })).toBe(403);
  }
  expect(await ask('/api/fleet', { headers: { 'sec-fetch-site': 'cross-site' } })).toBe(403);
  expect(await ask('/api/fleet', { method: 'POST' })).toBe(405);
  expect(await ask('/..%2fpackage.json')).toBe(404);
  expect(await ask('/api/story?of=cluster')).toBe(400);
  expect(await ask('/api/story?of=service/default/kubernetes')).toBe(404);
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

test('it says when the bus is away, and when its own server is', async () => {
  await stack.servers.nats.stop();
  await until(async () =>
    expect(await texts('#problems p')).toEqual([expect.stringContaining('The bus cannot be read')]),
  );
  expect(await ui.stop()).toBe(0);
  await until(async () => expect(await texts('#live')).toEqual(['offline']));
});

test('it loaded nothing from elsewhere, and threw no error', () => {
  expect(requests.length).toBeGreaterThan(10);
  expect(requests.filter((each) => !each.startsWith(url))).toEqual([]);
  expect(errors).toEqual([]);
});
