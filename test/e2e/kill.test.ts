import { beforeAll, expect, test } from 'vitest';
import { buildDist } from '../support/build-dist.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { shopOf } from '../support/shop-request.ts';
import { until } from '../support/until.ts';
import { serve } from './served.ts';

beforeAll(buildDist);

const APPS = 999;

test(
  'kill -9 in the middle of a 1,000-item apply is followed by an applied revision',
  { timeout: 240_000 },
  async ({ annotate }) => {
    const dataDir = await scratchFolder();
    const request = shopOf(APPS);
    const first = await serve(dataDir, 'embedded');
    let call = first.as(first.newAdminToken);
    const answer = call('POST', 'stacks/shop/apply', request).catch(() => 'none');
    // The middle of the keys, in the order in which they are written.
    const halfway = async () => (await call('GET', 'resources/App/web-500')).status === 200;
    await until(halfway, 5);
    await first.stop('SIGKILL');
    await answer;

    const killedAt = performance.now();
    call = (await serve(dataDir, 'embedded')).as(first.newAdminToken);
    const unlocked = async () => (await call('GET', 'stacks/shop')).body.lock === undefined;
    await until(unlocked, 100);
    await annotate(
      `Applied ${Math.round(performance.now() - killedAt)} ms after the kill, the restart included`,
    );

    const { body: revision } = await call('GET', 'stacks/shop/revisions/1');
    expect(revision).toMatchObject({ status: 'applied', result: { applied: APPS + 1, failed: 0 } });
    const types: string[] = [];
    for (let cursor = ''; cursor !== undefined;) {
      const { body } = await call('GET', `stacks/shop/revisions/1/events?limit=1000&cursor=${cursor}`);
      types.push(...body.events.map(({ type }: { type: string }) => type));
      cursor = body.next_cursor;
    }
    expect(types.filter((type) => type === 'applied')).toHaveLength(APPS + 1);
    expect(types.indexOf('resumed')).toBeGreaterThan(types.indexOf('applied'));
    expect(types.lastIndexOf('resumed')).toBeLessThan(types.lastIndexOf('applied'));

    const { resources: apps } = (await call('GET', 'resources?kind=App&limit=1000')).body;
    expect(apps).toEqual(
      Array(APPS).fill(expect.objectContaining({ owner: 'shop', version: 1, deploys: 1 })),
    );
    expect((await call('GET', 'stacks/shop/resources?limit=1000')).body.resources).toHaveLength(APPS + 1);
    expect((await call('POST', 'stacks/shop/plan', request)).body.plan.summary).toMatchObject({
      noop: APPS + 1,
    });
  },
);
