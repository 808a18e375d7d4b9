import { join } from 'node:path';
import { launchBrowser } from './browser.js';
import { until } from './until.js';

const SCREENS = {
  desktop: { viewport: { width: 1280, height: 800 } },
  phone: { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true },
};

/** One browser tab with the page, and what a test asks of it. */
class Tab {
  constructor(page, screen, url) {
    Object.assign(this, { page, screen, url });
  }

  open = (address = '') => this.page.goto(this.url + address);
  address = () => this.page.url().slice(this.url.length);
  texts = async (selector) => (await this.page.locator(selector).allTextContents()).map((text) => text.trim());
  text = async (selector) => (await this.texts(selector)).join('\n');

  /** Waits until the elements have these texts. */
  shows = (selector, texts, options) => until(async () => expect(await this.texts(selector)).toEqual(texts), options);
  /** Waits until the elements' text has this part. */
  says = (selector, part, options) => until(async () => expect(await this.text(selector)).toMatch(part), options);

  /** Each listed member's state, by its name without the namespace, in the list's order. */
  states = async () =>
    Object.fromEntries(
      await this.page.$$eval('.members tbody tr', (rows) =>
        rows.map((row) => [row.querySelector('.name').lastChild.data, row.querySelector('.badge').textContent]),
      ),
    );
  lists = (states, options) => until(async () => expect(await this.states()).toEqual(states), options);

  /** Clicks, or on a phone taps. */
  press = (selector) => this.page.locator(selector).first()[this.screen === 'phone' ? 'tap' : 'click']();

  focused = () => this.page.$eval(':focus', (element) => element.ariaLabel ?? element.textContent.trim());

  /** Presses Tab, or another key, until the element with this text has the focus. */
  async tabTo(text, key = 'Tab') {
    for (let presses = 0; presses < 120; presses++) {
      await this.page.keyboard.press(key);
      if ((await this.focused().catch(() => '')).includes(text)) return;
    }
    throw new Error(`Tab never reaches ${text}`);
  }

  /** The texts of the elements that a person would see as green. */
  green = () =>
    this.page.$$eval('body *', (elements) =>
      elements
        .filter((element) => {
          const { color, backgroundColor } = globalThis.getComputedStyle(element);
          return [color, backgroundColor].some((value) => {
            const [red, green, blue] = /^rgb\((.*)\)$/.exec(value)?.[1].split(',').map(Number) ?? [];
            return green > red + 40 && green > blue + 20;
          });
        })
        .map((element) => element.textContent || element.title),
    );

  /**
   * Checks that nothing reaches past the screen or its panel, and that no name is cut. Saves screenshots in the folder
   * that CLUSTERBUS_TEST_SCREENSHOTS names, if it is set.
   */
  async fits(name) {
    const folder = process.env.CLUSTERBUS_TEST_SCREENSHOTS;
    for (const colorScheme of folder ? ['dark', 'light'] : []) {
      await this.page.emulateMedia({ colorScheme });
      const fullPage = !this.address().includes('#');
      await this.page.screenshot({ path: join(folder, `${name}-${this.screen}-${colorScheme}.png`), fullPage });
    }
    const tooWide = await this.page.$$eval('html, header, .panel, .scroller, .members th', (elements) =>
      elements.filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.outerHTML.slice(0, 100)),
    );
    expect(tooWide).toEqual([]);
    expect(await this.page.evaluate('innerWidth')).toBe(SCREENS[this.screen].viewport.width);
  }
}

/**
 * Runs `clusterbus ui`, and a browser with the tabs `desktop` and `phone`. `requests` and `errors` collect what both
 * have loaded, and what they have thrown or been forbidden.
 */
export function usePage(stack) {
  const site = { requests: [], errors: [], each: (action) => Promise.all([site.desktop, site.phone].map(action)) };
  let browser;
  beforeAll(async () => {
    site.server = stack.role(['ui', '--port', '0']);
    browser = await launchBrowser();
    site.url = await until(() => /^http:\S+(?=\n)/.exec(site.server.stdout)?.[0]);
    for (const [screen, options] of Object.entries(SCREENS)) {
      const page = await browser.newPage({ ...options, permissions: ['clipboard-read', 'clipboard-write'] });
      page.on('request', (each) => site.requests.push(each.url()));
      page.on('pageerror', (error) => site.errors.push(error.message));
      page.on('console', (each) => /Content Security|Trusted/.test(each.text()) && site.errors.push(each.text()));
      site[screen] = new Tab(page, screen, site.url);
    }
  });
  afterAll(() => browser?.close());
  return site;
}
