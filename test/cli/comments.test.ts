import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pullRequestJob } from './ci-job.ts';
import { app, installedWorkspace, SHOP, STACK } from './workspace.ts';

test('--format markdown puts deletes first', async () => {
  const { plumbline, write } = await installedWorkspace({ ...SHOP, 'infra/old.yaml': app('old') });
  await plumbline('apply -f infra --yes');
  await plumbline('stack set shop --allow-prune');
  await write({ 'infra/old.yaml': app('new'), 'infra/web.yaml': app('web', 'image: nginx:2') });

  const { status, stdout } = await plumbline('plan -f infra --prune --format markdown');
  expect(status).toBe(2);
  expect(stdout).toMatch(/^### Plumbline: stack `shop`\n\n\*\*Plan: 1 to create, 1 to update, 1 to delete/);
  expect(stdout).toMatch(
    /```diff\n- {3}delete App\/old\n[^]*! {3}update App\/web.*\n +~ image = nginx:1 -> nginx:2\n\+ {3}create App\/new/,
  );
  expect((await plumbline('plan -f infra --format markdown --json')).json.code).toBe('invalid_request');
});

describe.each(['github', 'gitlab'])('--comment on %s', (kind) => {
  async function inJob(files) {
    const [folder, { host, env }] = await Promise.all([installedWorkspace(files), pullRequestJob(kind)]);
    const plan = (options = '', more = {}) =>
      folder.plumbline(`plan -f infra --comment ${options}`, { env: { ...env, ...more } });
    return { ...folder, host, plan, bodies: () => host.comments.map(({ body }) => body) };
  }

  test('keeps one comment a stack, through invalid documents and an empty plan', async () => {
    const { plumbline, plan, write, bodies } = await inJob();
    expect(await plan('--json')).toMatchObject({ status: 2, json: { stack: 'shop' } });
    expect(bodies()).toEqual([expect.stringMatching(/create App\/web[^]*Commit `c0ffee42`/)]);

    await write({ 'infra/web.yaml': app('web', 'image: nginx:1\nreplicass: 2 # quoted-line') });
    expect(await plan()).toMatchObject({ status: 1, stderr: expect.stringContaining('quoted-line') });
    expect(bodies()).toEqual([
      expect.stringMatching(/documents are invalid[^]*spec.service.replicass: [^]*at infra\/web.yaml:9:5/),
    ]);
    expect(bodies()[0]).not.toContain('quoted-line');

    await write(SHOP);
    await plumbline('apply -f infra --yes');
    expect((await plan()).status).toBe(0);
    await write({ 'infra/stack.yaml': STACK.replaceAll('shop', 'blog'), 'infra/web.yaml': '' });
    await plan();
    expect(bodies()).toEqual([
      expect.stringMatching(/`shop`[^]*No changes/),
      expect.stringContaining('`blog` (new)'),
    ]);
  });

  test('says when no plan could be made, in place of the last one', async () => {
    const { plan, bodies } = await inJob();
    await plan();
    expect((await plan('', { PLUMBLINE_TOKEN: 'revoked' })).status).toBe(1);
    expect(bodies()).toEqual([expect.stringMatching(/No plan could be made[^]*unauthenticated/)]);
  });

  test('still shows the plan, and fails, when the host refuses the comment', async () => {
    const { plan } = await inJob();
    expect(await plan('', { GITHUB_TOKEN: 'revoked', GITLAB_TOKEN: 'revoked' })).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('+ App/web'),
      stderr: expect.stringContaining('HTTP 401'),
    });
    expect((await plan('', { GITHUB_TOKEN: '', GITLAB_TOKEN: '' })).stderr).toMatch(
      /needs GIT(HUB|LAB)_TOKEN/,
    );
  });

  test('warns in a job that runs for no request', async () => {
    const { plan, host } = await inJob();
    const { status, stderr } = await plan('', { GITHUB_REF: 'refs/heads/main', CI_MERGE_REQUEST_IID: '' });
    expect([status, host.requests]).toEqual([2, []]);
    expect(stderr).toContain('No comment is written');
  });

  test("cuts a long plan only as far as the host's limit asks", async () => {
    const apps = Array.from({ length: 700 }, (_, index) => app(`${'long-'.repeat(10)}${index}`));
    const { plan, bodies } = await inJob({ 'infra/all.yaml': [STACK, ...apps].join('---\n') });
    expect((await plan()).status).toBe(2);
    expect(bodies()[0].includes('Cut to fit')).toBe(kind === 'github');
    expect(bodies()[0].length).toBeGreaterThan(65_000);
  });
});

test("a GitHub job on the base branch finds its request in the event's payload", async () => {
  const { plumbline, cwd } = await installedWorkspace({
    ...SHOP,
    'event.json': '{"pull_request": {"number": 1}}',
  });
  const { host, env } = await pullRequestJob('github');
  await plumbline('plan -f infra --comment', {
    env: { ...env, GITHUB_REF: 'refs/heads/main', GITHUB_EVENT_PATH: join(cwd, 'event.json') },
  });
  expect(host.comments).toHaveLength(1);
});
