// `npm run screenshots` writes the README's picture. `npm run screenshots -- FOLDER` also puts every view there,
// wide and narrow, light and dark. It needs Chromium and moto.
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { links } from '../../lib/contract/links.ts';
import { OFFLINE_AWS } from '../../scripts/offline-aws.ts';
import { NARROW, WIDE } from '../support/browser.ts';
import { startMoto } from '../support/emulators.ts';
import { startRelay } from '../support/moto-relay.ts';
import { fillShowcase } from './showcase.ts';
import { openStage, show } from './stage.ts';

const VIEWS = {
  stacks: links.stacks(),
  review: links.revision('shop-prod', 4),
  result: links.revision('shop-prod', 2),
  failed: links.revision('data-lake', 1),
  running: links.revision('data-lake', 2),
  overview: links.stack('shop-prod'),
  history: links.history('shop-prod'),
  diff: links.diff('shop-prod', 1, 3),
  rollback: links.rollback('billing', 1),
  drift: links.drift('billing'),
  owned: links.stackResources('shop-prod'),
  states: links.state('billing'),
  state: links.moduleState('billing', 'dns'),
  settings: links.settings('shop-prod'),
  resources: links.resources(),
  audit: links.audit(),
  tokens: links.tokens(),
  'sign-in': links.signIn(),
};

/** As tall as the page, so that what sticks to the foot of the window hides nothing. */
async function wholePage(page: Page, width: number, path: string) {
  await page.setViewportSize({ width, height: 400 });
  await page.setViewportSize({
    width,
    height: await page.evaluate(() => document.documentElement.scrollHeight),
  });
  await page.screenshot({ path });
}

Object.assign(process.env, OFFLINE_AWS, { MOTO_ECS_SERVICE_RUNNING: '2' });
const folder = process.argv[2];
const [moto, stage] = await Promise.all([startMoto(), openStage()]);
const aws = await startRelay(moto.endpoint);
try {
  const { lead, holdRun } = await fillShowcase(stage, aws);
  const { page } = await stage.visitAs(lead, { viewport: { width: 1040, height: 860 } });
  await show(page, VIEWS.review);
  await page.screenshot({ path: 'docs/console.png' });

  if (folder !== undefined) {
    const release = await holdRun();
    for (const [name, address] of Object.entries(VIEWS)) {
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
