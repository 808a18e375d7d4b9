// Each view of the page in a real browser, at both widths and by keyboard, over a fleet with real members and agents.
import { configMap, useBundles } from '../../support/bundles.js';
import { CONFIG_MAPS, configMaps, NAMESPACES, propagation, PROPAGATIONS } from '../../support/fleet.js';
import { usePage } from '../../support/page.js';
import { useStack } from '../../support/stack.js';
import { declareMember, MEMBERS } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const [EDGE, BERLIN, LISBON] = ['edge', 'store-berlin-alexanderplatz-1', 'store-lisbon-2'];
const KIND = { apiVersion: 'clusterbus.io/v1alpha1', kind: 'MemberCluster' };
const LABELS = {
  [EDGE]: { ring: 'canary', region: 'eu' },
  [BERLIN]: { ring: '1', region: 'eu' },
  [LISBON]: { ring: '10', region: 'eu' },
};
const all = (state) => ({ [EDGE]: state, [BERLIN]: state, [LISBON]: state });
const [SHOP, AGENT] = ['?view=propagations&name=shop', '?view=bundles&name=log-agent'];

const stack = useStack();
const fleet = useBundles(stack, {
  pushed: [EDGE],
  dialled: [BERLIN, LISBON],
  functions: ['provision', 'fan-out', 'bundles'],
});
const site = usePage(stack);

const applyAgent = (level) =>
  fleet.apply('log-agent', [configMap('logging', 'log-agent', { level })], {
    clusterSelector: { matchLabels: { region: 'eu' } },
    rules: [{ target: { kind: 'ConfigMap' }, failed: "self.data.level == 'loud'" }],
    rollout: {
      waves: [
        { name: 'canary', clusterSelector: { matchLabels: { ring: 'canary' } } },
        { name: 'stores', approval: true, maxConcurrent: '50%' },
      ],
    },
  });

/** Runs the command that the page shows, as it is shown. */
async function runShown(selector, ...more) {
  const [program, ...args] = (await site.desktop.text(`${selector} .command code`)).split(' ');
  expect(program).toBe('clusterbus');
  expect(await stack.cli([...args, ...more])).toMatchObject({ code: 0 });
}

beforeAll(async () => {
  await fleet.each(({ name }) =>
    stack.hub.patch(`${MEMBERS}/${name}`, { metadata: { labels: { ...LABELS[name], name: null } } }),
  );
  await stack.hub.post(NAMESPACES, { metadata: { name: 'payments', labels: { app: 'shop' } } });
  for (const name of ['prices', 'offers']) await stack.hub.post(configMaps('payments'), { metadata: { name } });
  await stack.hub.post(
    PROPAGATIONS,
    propagation('shop', {
      clusterNamespaces: ['default'],
      clusterSelector: { matchExpressions: [{ key: 'ring', operator: 'In', values: ['canary', '1'] }] },
      namespaceSelector: { matchLabels: { app: 'shop' } },
      resources: [CONFIG_MAPS],
      prune: 'Resources',
      pruneLimit: 0,
    }),
  );
  await applyAgent('info');
  await declareMember(stack, 'wrong', 'not a kubeconfig', { region: 'us' });
  await stack.hub.post(MEMBERS, { ...KIND, metadata: { name: 'awaited' }, spec: { agent: {} } });
});

describe('the clusters', () => {
  test('the failing come first, and each name is whole at both widths', async () => {
    await site.each(async (tab) => {
      await tab.open();
      await tab.lists({ wrong: 'failing', awaited: 'pending', ...all('ready') });
      await tab.shows(
        '.members .name',
        ['wrong', 'awaited', EDGE, BERLIN, LISBON].map((name) => `default/${name}`),
      );
      await tab.shows('#live', ['live']);
      expect(await tab.text('#age')).toMatch(/^\d+ s old$/);
      await until(async () => expect(await tab.green()).toContain('ready'));
      await tab.fits('clusters');
    });
  });

  test('a search is in the address, and a reload keeps it', async () => {
    const { desktop, phone } = site;
    await desktop.page.keyboard.press('/');
    await desktop.page.keyboard.type('ring=1');
    await desktop.lists({ [BERLIN]: 'ready' });
    expect(desktop.address()).toBe('?q=ring%3D1');
    await phone.open(desktop.address());
    await phone.lists({ [BERLIN]: 'ready' });
    expect(await phone.page.inputValue('#search')).toBe('ring=1');
    await phone.page.fill('#search', 'ring in (1');
    await phone.says('.reading.bad', 'is no label selector');
    await phone.fits('search-error');
  });

  test("G14: a cluster's timeline has its labels, its runs, their tasks and the answers, with dates", async () => {
    await site.each(async (tab) => {
      await tab.open();
      await tab.press(`.members >> text=${EDGE}`);
      await until(async () => {
        const text = await tab.text('#explanation');
        const [, task] = /sent task (\w+) to default\/edge: apply Namespace/.exec(text);
        expect(text).toContain(`to task ${task} from default/edge`);
        expect(text).toContain('held by provision');
      });
      expect(await tab.texts('dialog .labels li')).toEqual(['region=eu', 'ring=canary']);
      for (const time of await tab.texts('dialog time')) expect(time).toMatch(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/);
      await tab.fits('timeline');
    });
  });

  test('the close button stays in sight, and Back does not open a closed timeline', async () => {
    await site.each(async (tab) => {
      await tab.open('?view=bundles');
      await tab.press('header >> text=Clusters');
      await tab.press(`.members >> text=${EDGE}`);
      await tab.page.locator('.timeline li').last().scrollIntoViewIfNeeded();
      expect(await tab.page.$eval('.scroller', ({ scrollTop }) => scrollTop)).toBeGreaterThan(0);
      expect((await tab.page.locator('[aria-label=Close]').boundingBox()).y).toBeGreaterThanOrEqual(0);
      await tab.page.evaluate(
        "void (wentBack = new Promise((resolve) => addEventListener('popstate', () => resolve())))",
      );
      await tab.press('[aria-label=Close]');
      await tab.page.evaluate('wentBack');
      expect(tab.address()).toBe('');
      await tab.page.goBack();
      await tab.shows('main h1', ['Bundles']);
      expect(await tab.texts('dialog')).toEqual([]);
    });
  });

  test('the feed goes on after a tap and Back', async () => {
    const { phone } = site;
    await phone.open();
    await phone.press('[aria-label=Events] >> text=More');
    await phone.press('.feed a');
    await phone.page.waitForSelector('dialog');
    await phone.page.goBack();
    await stack.hub.post(NAMESPACES, { metadata: { name: 'after-the-tap' } });
    await phone.says('.feed', 'Namespace after-the-tap');
  });

  test('by keyboard: the focus stays on its cluster when the rows move, and never passes to another', async () => {
    const { desktop: tab } = site;
    await tab.open();
    await tab.says('.members', LISBON);
    await tab.tabTo(LISBON);
    await stack.hub.patch(`${MEMBERS}/${LISBON}`, { spec: { paused: true } });
    await until(async () => {
      const states = await tab.states();
      expect([states[LISBON], Object.keys(states).slice(2)]).toEqual(['paused', [LISBON, EDGE, BERLIN]]);
    });
    await tab.page.keyboard.press('Enter');
    await tab.shows('dialog h2', [`MemberCluster default/${LISBON}`]);
    await tab.page.keyboard.press('Escape');
    await until(async () => expect(await tab.focused()).toBe(`default/${LISBON}`));

    // Forwards, the way leads through the events, and one of those may have the word too.
    await tab.tabTo('paused', 'Shift+Tab');
    await tab.page.keyboard.press('Enter');
    await tab.lists({ [LISBON]: 'paused' });
    await tab.tabTo(LISBON);
    await stack.hub.patch(`${MEMBERS}/${LISBON}`, { spec: { paused: false } });
    await tab.lists({});
    expect(await tab.focused()).toBe('Clusters');
  });

  test('G14: explain shows the task that waits for a member, and tail decodes it', async () => {
    await until(async () => {
      const { stdout } = await stack.cli(['explain', 'cluster/awaited']);
      expect(stdout).toMatch(
        /Unanswered tasks\n +\w+ +to default\/awaited, sent .*: POST \/api\/v1\/namespaces, \d objects?/,
      );
      expect(stdout).toContain('waits for an answer from default/awaited');
    });
    const { stdout } = await stack.cli(['tail', 'clusters', '--since', '1h', '--no-follow', '--type', 'task,answer']);
    expect(stdout).toMatch(/task +to default\/awaited: POST \/api\/v1\/namespaces .*payments/);
    expect(stdout).toMatch(/answer +from default\/edge: 1 ok\n/);
  });
});

describe('a bundle', () => {
  test('shows its waves, and the command that approves the next', async () => {
    await site.each(async (tab) => {
      await tab.open('?view=bundles');
      await tab.says('.deliveries', /log-agent.*1 healthy/);
      await tab.fits('bundles');
      await tab.press('.deliveries >> text=log-agent');
      await tab.shows('.waves .badge', ['passed', 'needs approval']);
      await tab.lists({ ...all('waiting'), [EDGE]: 'healthy' });
      expect(await tab.page.locator('.waves .squares span').count()).toBe(3);
      expect(await tab.text('.settings')).toContain('region=eu');
      await tab.shows('.objects a', ['Namespace logging', 'ConfigMap logging/log-agent']);
      await tab.fits('bundle-approval');
    });
  });

  test('by keyboard: a wave narrows the members, and the command is copied', async () => {
    const { desktop: tab } = site;
    await tab.open();
    for (const text of ['Bundles', 'log-agent', 'Copy', 'stores']) {
      await tab.says('body', text);
      await tab.tabTo(text);
      await tab.page.keyboard.press('Enter');
    }
    await tab.lists({ [BERLIN]: 'waiting', [LISBON]: 'waiting' });
    expect(tab.address()).toBe(`${AGENT}&wave=stores`);
    expect(await tab.page.evaluate('navigator.clipboard.readText()')).toBe(await tab.text('.heading .command code'));
  });

  test('an object of it is followed to the members that lack it', async () => {
    await site.each(async (tab) => {
      await tab.open(AGENT);
      await tab.press('.objects >> text=ConfigMap');
      await tab.lists({ ...all('pending'), [EDGE]: 'delivered', wrong: 'not sent', awaited: 'not sent' });
      await tab.says('.heading', 'Sent by FleetBundle log-agent');
      await tab.fits('object-of-bundle');
    });
  });

  test('shows a rollout to its end, and a bad revision that stops at the canary', async () => {
    await site.each((tab) => tab.open(AGENT));
    await site.desktop.says('.heading .command', 'approve');
    await runShown('.heading');
    await site.desktop.lists(all('healthy'));
    await fleet.ready('log-agent');
    await applyAgent('loud');
    await site.each(async (tab) => {
      await tab.shows('.waves .badge', ['failed', 'pending']);
      await tab.lists({ ...all('waiting'), [EDGE]: 'failed' });
      await tab.shows('.revisions .head', ['Revision 2halted', 'Revision 1completestable']);
      await tab.shows('header .count', ['2 failing', '1 failing']);
      await tab.fits('bundle-halted');
    });
    await applyAgent('warn');
    await site.desktop.says('.heading .command', '--revision 3');
    await runShown('.heading');
    await fleet.ready('log-agent');
  });
});

describe('a Propagation', () => {
  test('shows what it selects, and its members by state', async () => {
    await site.each(async (tab) => {
      await tab.open('?view=propagations');
      await tab.says('.deliveries', /shopready.*2 synced/);
      await tab.fits('propagations');
      await tab.press('.deliveries a >> text=shop');
      await tab.lists({ [EDGE]: 'synced', [BERLIN]: 'synced' });
      expect(await tab.texts('.settings dd')).toEqual(
        expect.arrayContaining(['ring in (canary,1)', 'app=shop', 'ConfigMap: all']),
      );
      await tab.says('.objects', 'ConfigMap payments/prices');
    });
  });

  test('by keyboard: an object is followed from it, and a namespace by its name', async () => {
    const { desktop: tab, phone } = site;
    await tab.open();
    for (const text of ['Propagations', 'shop', 'payments/prices']) {
      await tab.says('main, header nav', text);
      await tab.tabTo(text);
      await tab.page.keyboard.press('Enter');
    }
    await tab.lists({ ...all('delivered'), [LISBON]: 'not sent', wrong: 'not sent', awaited: 'not sent' });
    await phone.open(tab.address());
    await phone.says(`.members tr:has-text("${LISBON}")`, 'clusterSelector');
    await site.each((each) => each.fits('object'));

    await site.each(async (each) => {
      await each.open('?view=objects');
      await each.says('.objects', 'payments');
      await each.fits('finder');
      await each.page.keyboard.press('/');
      await each.page.keyboard.type('payments\n');
      await each.lists({ ...all('delivered'), wrong: 'pending', awaited: 'pending' });
    });
  });

  test('held deletions are above every view, with a command that releases them', async () => {
    await stack.hub.delete(configMaps('payments', 'offers'));
    await site.each(async (tab) => {
      await tab.open();
      await tab.says('.hold', 'Deletions are held on 2 members for Propagation shop');
      await tab.fits('clusters-hold');
      await tab.press('.hold a');
      await tab.lists({ [EDGE]: 'held', [BERLIN]: 'held' });
      expect(await tab.text('.hold')).toContain('ConfigMap payments/offers');
      await tab.fits('propagation-hold');
    });
    await runShown('.hold', '--yes');
    await site.desktop.shows('.hold', []);
    await site.desktop.lists({ [EDGE]: 'synced', [BERLIN]: 'synced' });
  });
});

describe('no false green', () => {
  const SLOWLY = { timeout: 75_000 };
  const synced = { [EDGE]: 'synced', [BERLIN]: 'synced' };
  const unknown = { [EDGE]: 'unknown', [BERLIN]: 'unknown' };
  const isWell = () => Promise.all([site.desktop.lists(synced, SLOWLY), site.phone.lists(all('healthy'), SLOWLY)]);
  const knowsNothing = () =>
    Promise.all([site.desktop.lists(unknown, SLOWLY), site.phone.lists(all('unknown'), SLOWLY)]);
  beforeAll(async () => {
    await Promise.all([site.desktop.open(SHOP), site.phone.open(AGENT)]);
    await isWell();
  });

  test.each(['watcher', 'worker', 'courier'])(
    'with the %s stopped, nothing is shown as well',
    async (role) => {
      await fleet.roles[role].stop();
      await knowsNothing();
      await site.each(async (tab) => {
        await tab.says('.members', role);
        await tab.shows('#live', ['degraded']);
        expect(await tab.green()).toEqual([]);
        await tab.fits(`no-${role}`);
      });
      fleet.start(role);
      await isWell();
    },
    160_000,
  );

  describe('with an agent stopped', () => {
    // Its silence runs out during the first of these tests.
    beforeAll(() => fleet.roles[BERLIN].stop());

    /** Each keeps its connections open, and answers nothing. */
    const HUNG = {
      "the page's server": [() => site.server.pid, 'offline', 'does not answer'],
      'the hub': [() => stack.servers.apiServer.pid(), 'stale', 'The hub cannot be read'],
      'the bus': [() => stack.servers.nats.pid(), 'stale', 'The bus cannot be read'],
    };
    test.each(Object.keys(HUNG))(
      'while %s hangs, the view and an open timeline stay, marked as stale',
      async (name) => {
        const [pidOf, badge, problem] = HUNG[name];
        await site.desktop.open();
        await site.phone.open(`#cluster/default/${EDGE}`);
        await site.each((tab) => until(async () => expect(await tab.green()).toContain('ready'), SLOWLY));
        await site.phone.says('#explanation', 'held by provision');
        const pid = await pidOf();
        process.kill(pid, 'SIGSTOP');
        try {
          await site.each(async (tab) => {
            await tab.shows('#live', [badge]);
            await tab.says('#problems', problem);
            await tab.says('main .last-known', /Last known state, \d+ s old/);
            expect(await tab.green()).toEqual([]);
            expect(await tab.states()).toHaveProperty(EDGE);
            await tab.fits(`hung-${name.split(' ').at(-1)}`);
          });
          expect(await site.phone.text('dialog')).toMatch(/Last known state.*held by provision/s);
        } finally {
          process.kill(pid, 'SIGCONT');
        }
        await site.each((tab) => tab.shows('.last-known', []));
      },
    );

    test('its member is not shown as well', async () => {
      await Promise.all([site.desktop.open(SHOP), site.phone.open(AGENT)]);
      await site.desktop.lists({ ...synced, [BERLIN]: 'offline' }, SLOWLY);
      await site.phone.lists({ ...all('healthy'), [BERLIN]: 'offline' }, SLOWLY);
    });
  });

  test('when its server has ended, an open timeline keeps its content', async () => {
    await site.phone.press(`.members >> text=${EDGE}`);
    await site.phone.says('#explanation', 'held by provision');
    expect(await site.server.stop()).toBe(0);
    await site.phone.says('dialog', /Last known state.*held by provision/s);
    await site.phone.shows('#live', ['offline']);
  });
});

test('it loaded nothing from elsewhere, and threw no error', () => {
  expect(site.requests.length).toBeGreaterThan(10);
  expect(site.requests.filter((each) => !each.startsWith(site.url))).toEqual([]);
  expect(site.errors).toEqual([]);
});
