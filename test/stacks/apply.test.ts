import { describe, expect, it } from 'vitest';
import { app, doc, filesOf, install, refusal, SHOP } from '../support/installation.ts';

const web = app('web', { port: 80, domains: ['shop.example.com'], env: { MODE: 'live' } });
const stack = { stack: 'shop' };

describe('applying to a stack', () => {
  it('makes a revision that reads back, after which the plan is empty', async () => {
    const service = await install();
    const plan = await service.plan([SHOP, web]);
    expect(plan.summary).toEqual({ create: 2, update: 0, delete: 0, noop: 0, error: 0 });

    const answer = await service.apply([SHOP, web], {
      expected_plan_hash: plan.hash,
      git_sha: 'abc123',
      git_repo: 'https://ci:job-token@git.example.com/shop.git',
    });
    expect(answer).toMatchObject({ revision: 1, status: 'applied', result: { applied: 2, failed: 0 } });

    const revision = await service.call('getRevision', { params: { ...stack, revision: 1 } });
    expect(revision).toMatchObject({
      status: 'applied',
      plan_hash: plan.hash,
      actor: 'admin',
      git_sha: 'abc123',
      git_repo: 'https://git.example.com/shop.git',
    });
    expect((await service.plan(revision.files[0]?.content ?? '')).summary).toMatchObject({
      noop: 2,
      update: 0,
    });
    const { resources } = await service.call('listOwned', { params: stack });
    expect(resources.map(({ key }) => key)).toEqual(['Project/shop', 'App/web', 'Domain/shop.example.com']);
    expect(resources[1]?.live_id).toBe((await service.get('App/web')).id);
  });

  it.for([
    ['ssh://ci:job-token@git.example.com/shop.git', 'ssh://git.example.com/shop.git'],
    ['https://me:hun/t#e@r2@git.example.com/shop.git?token=hunter2', 'https://git.example.com/shop.git'],
    ['ci:job-token@git.example.com:shop.git', 'git.example.com:shop.git'],
    ['https://ci.example.com/results?buildId=7&sig=abc#logs', 'https://ci.example.com/results?buildId=7'],
    ['ssh://git@git.example.com:22/shop.git', 'ssh://git@git.example.com:22/shop.git'],
  ])('records the remote %s as %s', async ([given, kept]) => {
    const service = await install();
    await service.apply([SHOP], { git_repo: given });
    expect((await service.call('getRevision', { params: { ...stack, revision: 1 } })).git_repo).toBe(kept);
  });

  it("gives a new stack its own name as project if the documents name none, and doesn't choose among two", async () => {
    const service = await install();
    const two = [SHOP, doc('Project', 'blog')];
    expect((await refusal(service.apply(two))).message).toContain('needs one project');
    const loose = [doc('App', 'web', { service: { image: 'web:1' } })];
    const stranger = await service.grant('stranger', { project: 'blog', verbs: ['apply'] });
    expect((await refusal(stranger.apply(loose))).code).toBe('permission_denied');
    expect((await service.apply(loose)).status).toBe('applied');
    expect((await service.call('getStack', { params: stack })).project).toBe('shop');
  });

  it('makes no revision when nothing changes', async () => {
    const service = await install();
    await service.apply([SHOP, web]);
    const again = await service.apply([SHOP, web]);
    expect(again.noop).toBe(true);
    expect(again.revision).toBeUndefined();
  });

  it('numbers revisions, supersedes earlier ones, and pages newest first', async () => {
    const service = await install();
    for (const replicas of [1, 2, 3]) await service.apply([SHOP, app('web', { replicas })]);
    const first = await service.call('listRevisions', { params: stack, query: { limit: 2 } });
    const second = await service.call('listRevisions', {
      params: stack,
      query: { cursor: first.next_cursor },
    });
    expect([...first.revisions, ...second.revisions].map(({ number, status }) => [number, status])).toEqual([
      [3, 'applied'],
      [2, 'superseded'],
      [1, 'superseded'],
    ]);
    expect(second.next_cursor).toBeUndefined();
  });

  it('refuses a hash that live state has outdated, and one of the old form', async () => {
    const service = await install();
    await service.apply([SHOP, app('web')]);
    const wanted = [SHOP, app('web', { replicas: 2 })];
    const { hash } = await service.plan(wanted);
    await service.put('App/web', { project: 'shop', service: { image: 'web:hotfix' } });
    expect(await refusal(service.apply(wanted, { expected_plan_hash: hash }))).toMatchObject({
      code: 'plan_stale',
      status: 409,
    });
    expect((await refusal(service.apply(wanted, { expected_plan_hash: '0123456789abcdef' }))).code).toBe(
      'plan_hash_version',
    );
  });

  it('replays a known idempotency key, also after later revisions, and refuses it with another body', async () => {
    const service = await install();
    await service.apply([SHOP, web], { idempotency_key: 'one' });
    await service.apply([SHOP, web, app('worker')]);
    const replayed = await service.http(
      'POST',
      '/stacks/shop/apply',
      { files: filesOf([SHOP, web]) },
      { 'idempotency-key': 'one' },
    );
    expect(replayed.body).toMatchObject({ revision: 1, replayed: true, result: { applied: 2 } });
    expect((await refusal(service.apply([SHOP], { idempotency_key: 'one' }))).code).toBe(
      'idempotency_conflict',
    );
  });

  it('hands a run to the worker, and holds the lock until it ends', async () => {
    const service = await install();
    const begun = await service.begin([SHOP, web]);
    expect(begun).toMatchObject({ status: 'applying', poll_url: '/api/v1/stacks/shop/revisions/1' });
    expect((await service.call('getStack', { params: stack })).lock).toMatchObject({
      revision: 1,
      actor: 'admin',
    });
    expect((await refusal(service.apply([SHOP]))).code).toBe('stack_locked');

    await service.drain();
    const after = await service.call('getStack', { params: stack });
    expect(after.latest_status).toBe('applied');
    expect(after.lock).toBeUndefined();
  });

  it('finishes a run whose message was lost, when the schedule next fires', async () => {
    const service = await install();
    await service.begin([SHOP, web]);
    service.messages.length = 0;
    await service.tick();
    await service.drain();
    expect((await service.call('getStack', { params: stack })).latest_status).toBe('applied');
    await service.tick();
    expect(service.messages).toEqual([]);
  });

  it('pages through events one at a time, and stops at the last', async () => {
    const service = await install();
    await service.apply([SHOP, web]);
    const seen: string[] = [];
    let cursor: string | undefined;
    do {
      const page = await service.call('listEvents', {
        params: { ...stack, revision: 1 },
        query: { limit: 1, cursor },
      });
      seen.push(...page.events.map(({ type, key = '' }) => `${type} ${key}`.trim()));
      cursor = page.next_cursor;
    } while (cursor !== undefined);
    expect((await service.http('GET', '/stacks/shop/revisions/1/events?cursor=other')).status).toBe(400);
    expect(seen).toEqual([
      'started Project/shop',
      'applied Project/shop',
      'started App/web',
      'applied App/web',
      'ended',
    ]);
  });

  it('fails an item as stale when a hand edit lands between plan and write, and keeps the edit', async () => {
    const service = await install();
    await service.apply([SHOP, app('web')]);
    await service.begin([SHOP, app('web', { replicas: 2 })]);
    await service.put('App/web', { project: 'shop', service: { image: 'web:hotfix' } });
    await service.drain();
    const { status, result } = await service.call('getRevision', { params: { ...stack, revision: 2 } });
    expect(status).toBe('failed');
    expect(result?.results[1]).toMatchObject({ status: 'failed', code: 'plan_stale' });
    expect((await service.get('App/web')).spec).toMatchObject({ service: { image: 'web:hotfix' } });
  });

  it("runs with the requester's present rights, so a revoked token writes nothing more", async () => {
    const service = await install();
    const ci = await service.grant('ci', { project: 'shop', verbs: ['apply'] });
    await ci.begin([SHOP, web]);
    await service.call('revokeToken', { params: { id: (await ci.call('whoAmI', {})).id } });
    await service.drain();
    const { result } = await service.call('getRevision', { params: { ...stack, revision: 1 } });
    expect(result?.results.map(({ status }) => status)).toEqual(['denied', 'skipped']);
    expect((await service.call('listOwned', { params: stack })).resources).toEqual([]);
  });

  it('writes nothing for a plan with an error, unless told to continue', async () => {
    const service = await install();
    const broken = [
      SHOP,
      app('web', {}, {}, { environment: 'gone' }),
      doc('Pipeline', 'ci', { app: 'web', yaml: 'jobs: {a: {}}' }),
      app('worker'),
    ];
    const statuses = async (continue_on_error: boolean) => {
      const { status, result } = await service.apply(broken, { continue_on_error });
      return [status, ...(result?.results.map((item) => item.status) ?? [])];
    };
    expect(await statuses(false)).toEqual(['failed', 'skipped', 'failed', 'skipped', 'skipped']);
    expect((await service.call('listResources', {})).resources).toEqual([]);
    expect(await statuses(true)).toEqual(['partial', 'applied', 'failed', 'applied', 'skipped']);
  });

  it('lets exactly one of two stacks have a key that both claim at once', async () => {
    const service = await install();
    await service.put('Project/shop', {});
    await service.begin([app('web')], { stack: 'blue' });
    await service.begin([app('web')], { stack: 'green' });
    await Promise.all(service.messages.splice(0).map(service.deliver));
    const { owner } = await service.get('App/web');
    for (const name of ['blue', 'green']) {
      const { resources } = await service.call('listOwned', { params: { stack: name } });
      expect(resources.map(({ key }) => key)).toEqual(name === owner ? ['App/web'] : []);
    }
    expect(['blue', 'green']).toContain(owner);
  });

  it('logs each request and run with its ids', async () => {
    const service = await install();
    const { headers } = await service.http('POST', '/stacks/shop/apply', { files: filesOf([SHOP]) });
    expect(service.logs.map((line) => JSON.parse(line))).toContainEqual(
      expect.objectContaining({
        msg: 'revision ended',
        requestId: headers.get('x-request-id'),
        stack: 'shop',
        revision: 1,
      }),
    );
  });
});

describe('applying without a stack', () => {
  it('tags apps with the source, and prunes only those', async () => {
    const service = await install();
    const apply = (documents: object[], prune = false) =>
      service.call('applySource', { body: { files: filesOf(documents), source: 'repo', prune } });
    await apply([SHOP, app('web'), app('old')]);
    await service.put('App/by-hand', { project: 'shop', service: { image: 'x' } });
    const { result } = await apply([SHOP, app('web')], true);
    expect(result?.results.map(({ name, action }) => `${action} ${name}`)).toEqual([
      'noop shop',
      'noop web',
      'delete old',
    ]);
    const { resources } = await service.call('listResources', { query: { kind: 'App' } });
    expect(resources.map(({ key, owner }) => [key, owner])).toEqual([
      ['App/by-hand', undefined],
      ['App/web', undefined],
    ]);
  });

  it('hands a run to the worker, and shows it only to its requester', async () => {
    const service = await install();
    const [mine, theirs] = await Promise.all(
      ['a', 'b'].map((name) => service.grant(name, { project: 'shop', verbs: ['apply'] })),
    );
    const begun = await mine?.http(
      'POST',
      '/apply',
      { files: filesOf([SHOP, web]) },
      { prefer: 'respond-async' },
    );
    expect(begun?.status).toBe(202);
    await service.drain();
    const path = `/apply/runs/${begun?.body.run}`;
    expect((await mine?.http('GET', path))?.body.result.applied).toBe(2);
    expect((await theirs?.http('GET', path))?.status).toBe(404);
  });
});
