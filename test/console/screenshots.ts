// `npm run screenshots` writes the README's picture. `npm run screenshots -- FOLDER` also puts every view there,
// wide and narrow, light and dark. It needs Chromium, moto and OpenTofu.
import { join } from 'node:path';
import type { Page } from 'playwright-core';

import { OFFLINE_AWS } from '../../scripts/offline-aws.ts';
import { NARROW, WIDE } from '../support/browser.ts';
import { startMoto } from '../support/emulators.ts';
import { startRelay } from '../support/moto-relay.ts';
import { fillShowcase, MOTO_SETTINGS, VIEWS } from './showcase.ts';
import { openStage, show } from './stage.ts';

/** As tall as the page, so that what sticks to the foot of the window hides nothing. */
async function wholePage(page: Page, width: number, path: string) {
  await page.setViewportSize({ width, height: 400 });
  await page.setViewportSize({
    width,
    height: await page.evaluate(() => document.documentElement.scrollHeight),
  });
  await page.screenshot({ path });
}

Object.assign(process.env, OFFLINE_AWS, MOTO_SETTINGS);
const folder = process.argv[2];
const [moto, stage] = await Promise.all([startMoto(), openStage()]);
const aws = await startRelay(moto.endpoint);
try {
  const { lead, holdRun } = await fillShowcase(stage, aws);
  const page = await stage.visitAs(lead, { viewport: { width: 1040, height: 860 } });
  await show(page, VIEWS.review);
  await page.screenshot({ path: 'docs/console.png' });

  if (folder !== undefined) {
    const { address: running, release } = await holdRun('clean-events');
    for (const [name, address] of Object.entries({ running, ...VIEWS })) {
      await show(page, address);
      for (const colorScheme of ['light', 'dark'] as const) {
        await page.emulateMedia({ colorScheme });
        for (const { width } of [WIDE, NARROW])
          await wholePage(page, width, join(folder, `${name}-${width}-${colorScheme}.png`));
      }
    }
    release();
  }
} finally {
  await stage.close();
  aws.close();
  await moto.close();
}
