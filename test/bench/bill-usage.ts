// What each thing that a team does uses, counted on the real handlers.
import { applyDeployment, planDeployment } from '../../lib/contract/deployment.ts';
import { stackFile } from './apps.ts';
import { repeated } from './measure.ts';
import type { Usage } from './meter.ts';
import { withMeteredService, type MeteredService } from './metered-service.ts';
import { withRepository, type Repository } from './served-repository.ts';

const APPS = 19;
const RUNS = 9;
const DRIFT_INTERVAL_MS = 900_000;

export type Used = Usage & { gitRequests: number };

const withOneChange = (project: string, tag: number) =>
  stackFile(project, APPS, (index) => (index ? 0 : tag));

async function count(service: MeteredService, repo: Repository) {
  const { admin, clock, messages, usageOf, deliver, tick } = service;
  /** The run of median time. `prepare` isn't counted, and gives the work that is. */
  async function typicalOf(prepare: (run: number) => Promise<() => Promise<unknown>>): Promise<Used> {
    const runs = await repeated(RUNS, async (run) => {
      const work = await prepare(run + 1);
      repo.exchanges.length = 0;
      return { ...(await usageOf(work)), gitRequests: repo.exchanges.length };
    });
    return runs.toSorted((a, b) => a.ms - b.ms)[Math.floor(RUNS / 2)];
  }
  async function nextJob(name: string) {
    clock.time += DRIFT_INTERVAL_MS;
    await tick();
    const due = messages.splice(0);
    const job = due.find((id) => id.includes(`#${name}.`));
    if (job === undefined) throw new Error(`No ${name} job is due`);
    await deliver(due.filter((id) => id !== job));
    return () => deliver([job]);
  }
  async function requireRevisions(stack: string, number: number) {
    const [latest] = (await admin.call('listRevisions', { params: { stack } })).revisions;
    if (latest?.number !== number || latest.status !== 'applied') throw new Error(`${stack} was not applied`);
  }

  const minute = await typicalOf(async () => tick);

  const client = await service.clientFor('shop');
  const deployment = (tag: number) => ({
    stack: 'shop',
    files: [{ name: 'shop.yaml', content: withOneChange('shop', tag) }],
  });
  await applyDeployment(admin, deployment(0));
  const plan = await typicalOf(async (run) => () => planDeployment(client, deployment(run)));
  const apply = await typicalOf(async (run) => async () => {
    const { hash } = (await planDeployment(client, deployment(run))).plan;
    await applyDeployment(client, { ...deployment(run), expected_plan_hash: hash });
    await deliver();
  });
  await requireRevisions('shop', RUNS + 1);
  const drift = await typicalOf(() => nextJob('drift'));

  await admin.call('putResource', { params: { key: 'Project/blog' }, body: { spec: {} } });
  const push = (tag: number) => repo.push({ 'blog.yaml': withOneChange('blog', tag) });
  push(0);
  await admin.call('createStack', { body: { name: 'blog', project: 'blog' } });
  await admin.call('putSync', {
    params: { stack: 'blog' },
    body: { repo_url: repo.url, apply: true, deploy: true },
  });
  await deliver();
  const commit = await typicalOf((run) => (push(run), nextJob('sync')));
  await requireRevisions('blog', RUNS + 1);
  const poll = await typicalOf(() => nextJob('sync'));
  return { plan, apply, commit, poll, drift, minute };
}

/** Each is for a stack of 20 resources, and each change is of one. */
export const countUsage = () =>
  withMeteredService((service) => withRepository(service, (repo) => count(service, repo)));

export type Activity = keyof Awaited<ReturnType<typeof countUsage>>;
