import { isDeepStrictEqual } from 'node:util';
import pMap from 'p-map';
import { applyDeployment, planDeployment } from '../../lib/contract/deployment.ts';
import { stackFile } from './apps.ts';
import type { Figure } from './measure.ts';
import { sum } from './meter.ts';
import { withMeteredService } from './metered-service.ts';

const ITEMS = 20;
const APPS_A_PROJECT = 99;

/** What a plan of 20 items, with one change, asks of the stores. The others are projects of 99 apps, each with a stack. */
export function footprintBeside(others: number) {
  return withMeteredService(async ({ admin, clientFor, usageOf }) => {
    const addProject = async (index: number) => {
      const project = `other-${index}`;
      const files = [{ name: 'stack.yaml', content: stackFile(project, APPS_A_PROJECT, () => 1) }];
      const { result } = await applyDeployment(admin, { stack: project, files });
      if (result?.applied !== APPS_A_PROJECT + 1) throw new Error(`${project} was not applied`);
    };
    await pMap(Array.from({ length: others / (APPS_A_PROJECT + 1) }).keys(), addProject, { concurrency: 4 });

    const client = await clientFor('shop');
    const deployment = (firstTag: number) => ({
      stack: 'shop',
      files: [
        { name: 'shop.yaml', content: stackFile('shop', ITEMS - 1, (index) => (index ? 1 : firstTag)) },
      ],
    });
    await applyDeployment(admin, deployment(1));
    const usage = await usageOf(async () => {
      const { summary } = (await planDeployment(client, deployment(2))).plan;
      if (summary.update !== 1 || summary.noop !== ITEMS - 1) throw new Error(JSON.stringify(summary));
    });
    return {
      requests: usage.tableRequests + usage.blobGets + usage.blobPuts + usage.blobDeletes,
      items: usage.itemsRead.length,
      units: sum(usage.reads.values()) + sum(usage.writes.values()),
    };
  });
}

export async function benchFootprint(): Promise<Figure[]> {
  const [empty, full] = [await footprintBeside(0), await footprintBeside(50_000)];
  const show = ({ requests, items }: typeof empty) => `${requests} store requests for ${items} items`;
  return [
    {
      name: 'A 20-item plan beside 50,000 other resources',
      value: `${show(full)}; in an empty installation ${show(empty)}`,
      aim: { text: 'the same number', holds: isDeepStrictEqual(full, empty) },
    },
  ];
}
