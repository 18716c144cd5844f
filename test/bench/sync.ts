import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import pMap from 'p-map';
import { pino } from 'pino';
import { SERVICE } from '../../lib/access/principal.ts';
import { inProcessClient } from '../../lib/api/dispatch.ts';
import { OPERATIONS } from '../../lib/api/groups.ts';
import { createServices } from '../../lib/api/services.ts';
import { openEmbeddedStores } from '../../lib/local/embedded-stores.ts';
import { wake } from '../../lib/stacks/jobs/worker.ts';
import { gitServer, lacksGit } from '../support/git-server.ts';
import { inScratch, median, seconds, type Figure } from './measure.ts';

const FILES = 1000;
const STACKS = 1000;
const DUE = 10;

const appFile = (index: number) =>
  `version: 1\nkind: App\nmetadata: {name: web-${index}}\nspec: {project: shop, service: {image: "web:1"}}\n`;

/** The real use cases on the embedded stores, with a clock that stands still. It counts the items that are read. */
async function installation() {
  const embedded = await openEmbeddedStores(undefined);
  const messages: string[] = [];
  const read: string[] = [];
  embedded.dynamo.middlewareStack.add(
    (next) => async (call) => {
      const answer = await next(call);
      const { Item, Items = [], Responses = {} } = answer.output as Record<string, never>;
      const items = [Item ?? [], Items, ...Object.values(Responses)].flat() as Record<
        string,
        { S: string }
      >[];
      read.push(...items.map(({ pk, sk }) => `${pk.S} ${sk.S}`));
      return answer;
    },
    { step: 'initialize' },
  );
  const clock = { time: Date.now(), now: () => clock.time };
  const services = createServices({
    stores: { ...embedded, queue: { send: async (sent) => void messages.push(...sent) } },
    masterKey: randomBytes(32),
    log: pino({ level: 'silent' }),
    publicUrl: () => 'http://127.0.0.1',
    clock,
  });
  const operations = Object.assign({}, ...Object.values(OPERATIONS));
  const client = inProcessClient(operations, services, { identity: SERVICE, admin: true, grants: [] });
  const key = 'Setting/network.allow_private_addresses';
  await client.call('putResource', { params: { key }, body: { spec: { value: 'true' } } });

  return {
    client,
    clock,
    read,
    jobs: services.jobs,
    messages,
    close: () => embedded.close(),
    async follow(stack: string, config: { repo_url: string; path: string; interval_seconds: number }) {
      await client.call('createStack', { body: { name: stack, project: 'shop' } });
      await client.call('putSync', { params: { stack }, body: config });
    },
    async drain() {
      const began = performance.now();
      for (const id of messages.splice(0)) await wake(services, id, Infinity);
      return performance.now() - began;
    },
  };
}

type Service = Awaited<ReturnType<typeof installation>>;
type Repository = ReturnType<typeof gitServer>;

async function oneStack(service: Service, url: string, repo: Repository): Promise<Figure[]> {
  const params = { stack: 'shop' };
  await service.follow('shop', { repo_url: url, path: 'infra', interval_seconds: 60 });
  const first = await service.drain();
  const { status } = await service.client.call('getSync', { params });
  if (status.summary?.create !== FILES + 1)
    throw new Error(`The sync didn't plan: ${JSON.stringify(status)}`);
  const fetches = repo.count('fetch');

  repo.exchanges.length = 0;
  const turns = 5;
  const quiet = await median(turns, async () => {
    service.clock.time += 60_000;
    await service.jobs.wakeDue();
    return service.drain();
  });
  const traffic = `${repo.count('fetch')} fetches and ${repo.count('ls-refs')} looks at the head in ${turns} checks`;
  return [
    {
      name: 'Sync of a new commit of 1,000 files, to its plan',
      value: `${seconds(first)}, ${fetches} fetch`,
    },
    { name: 'Sync with no new commit', value: `${seconds(quiet)}; ${traffic}` },
  ];
}

/** Ten stacks are checked every minute. The others are checked daily, so one of them may fall in the minute too. */
async function manyStacks(service: Service, url: string): Promise<Figure[]> {
  const follow = (index: number) =>
    service.follow(`s-${index}`, {
      repo_url: url,
      path: 'infra/shop.yaml',
      interval_seconds: index < DUE ? 60 : 86_400,
    });
  await pMap(Array.from({ length: STACKS }).keys(), follow, { concurrency: 8 });
  // The first check of each is dropped, which leaves only the schedules.
  for (const id of service.messages.splice(0)) await (await service.jobs.take(id, 60_000))?.finish();

  service.clock.time += 60_000;
  service.read.length = 0;
  const woken = await service.jobs.wakeDue();
  const rows = service.read.length;
  await service.drain();
  const stacks = new Set(service.read.filter((key) => key.startsWith('stacks '))).size;
  const value = `${rows} rows read, ${woken} checks woken, ${stacks} stacks read`;
  return [{ name: 'Scheduled pass over 1,000 synced stacks, 10 of them on a one-minute interval', value }];
}

export async function benchSync(): Promise<Figure[]> {
  if (lacksGit('the sync benchmark')) return [{ name: 'Sync', value: 'not measured, as it needs git' }];
  return inScratch(async (folder) => {
    const repo = gitServer(folder);
    const apps = Array.from({ length: FILES }, (_, index) => [`infra/web-${index}.yaml`, appFile(index)]);
    repo.push({
      'infra/shop.yaml': 'version: 1\nkind: Project\nmetadata: {name: shop}\n',
      ...Object.fromEntries(apps),
    });
    const server = createServer(repo.listener);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/acme/shop.git`;
    const figures: Figure[] = [];
    try {
      for (const measure of [oneStack, manyStacks]) {
        const service = await installation();
        figures.push(...(await measure(service, url, repo).finally(service.close)));
      }
    } finally {
      server.close().closeAllConnections();
    }
    return figures;
  });
}
