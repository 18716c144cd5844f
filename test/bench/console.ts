import { readFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import type { Page } from 'playwright-core';
import { links } from '../../lib/contract/links.ts';
import { button, openStage } from '../console/stage.ts';
import { lacksChromium, NARROW } from '../support/browser.ts';
import { app, SHOP } from '../support/installation.ts';
import { median, seconds, type Figure } from './measure.ts';

const ITEMS = 5000;
const RUNS = 5;
const MOST_MS = 1000;
const MOST_BYTES = 100_000;

/** From the last byte of the revision, to the first frame after the review and its decision are in the page. */
async function untilUsable(page: Page) {
  await page.goto(links.revision('shop', 1));
  await button(page, 'Approve').waitFor();
  return page.evaluate(async () => {
    const shown: number = await Reflect.get(window, 'shown');
    const [answer] = performance.getEntriesByName(`${location.origin}/api/v1/stacks/shop/revisions/1`);
    return shown - (answer as PerformanceResourceTiming).responseEnd;
  });
}

const NOTE_WHEN_SHOWN = `window.shown = new Promise((resolve) => {
  new MutationObserver(() => {
    if (document.querySelector('.decision')) requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  }).observe(document, { childList: true, subtree: true });
})`;

async function untilFound(page: Page, name: string) {
  const began = performance.now();
  await page.getByLabel('Search the changes').fill(name);
  await page.locator('summary', { hasText: name }).waitFor();
  return performance.now() - began;
}

async function timings(): Promise<Figure[]> {
  const stage = await openStage();
  try {
    await stage.admin.call('createStack', {
      body: { name: 'shop', project: 'shop', require_approval: true },
    });
    const apps = Array.from({ length: ITEMS - 1 }, (_, index) =>
      app(`app-${index}`, { port: 8080, env: { SHARD: `${index}` } }),
    );
    const { plan } = await stage.admin.apply('shop', [SHOP, ...apps]);
    if (plan?.summary.create !== ITEMS) throw new Error('The plan lacks items');

    const page = await stage.visitAs(stage.admin, { viewport: NARROW });
    await page.addInitScript(NOTE_WHEN_SHOWN);
    const usable = await median(RUNS, () => untilUsable(page));
    const search = await median(RUNS, (index) => untilFound(page, `app-${4990 + index}`));
    const devTools = await page.context().newCDPSession(page);
    await devTools.send('Emulation.setCPUThrottlingRate', { rate: 4 });
    const slowed = await median(RUNS, () => untilUsable(page));
    return [
      {
        name: 'A plan of 5,000 items, from its arrival until usable',
        value: seconds(usable),
        aim: { text: `within ${seconds(MOST_MS)}`, holds: usable < MOST_MS },
      },
      { name: 'The same, with the processor slowed 4 times', value: seconds(slowed) },
      { name: 'A search of it', value: seconds(search) },
    ];
  } finally {
    await stage.close();
  }
}

export async function benchConsole(): Promise<Figure[]> {
  const files = await Promise.all(['app.js', 'app.css'].map((name) => readFile(`dist/console/${name}`)));
  // At the level that the service sends them with.
  const bytes = files.reduce((sum, file) => sum + gzipSync(file, { level: 3 }).length, 0);
  const size = {
    name: 'The script and styles, gzipped',
    value: `${(bytes / 1000).toFixed(1)} KB`,
    aim: { text: `under ${MOST_BYTES / 1000} KB`, holds: bytes < MOST_BYTES },
  };
  return [size, ...(lacksChromium("the console's timings") ? [] : await timings())];
}
