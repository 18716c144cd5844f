import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import type { BrowserContextOptions, Page } from 'playwright-core';
import type { StackApplyAnswer } from '../../lib/contract/answers.ts';
import { createHttpClient } from '../../lib/contract/http-client.ts';
import { untilEnded } from '../../lib/contract/polling.ts';
import type { StackRequest } from '../../lib/contract/requests.ts';
import { startLocalService } from '../../lib/local/service.ts';
import type { Grant } from '../../lib/model/grant.ts';
import { launchChromium, openPage } from '../support/browser.ts';
import { filesOf } from '../support/installation.ts';

/** The local service, as `plumbline serve` runs it, and a browser. The console must have been built. */
export async function openStage() {
  const dataDir = await mkdtemp(join(tmpdir(), 'plumbline-console-'));
  const [service, browser] = await Promise.all([
    startLocalService({ dataDir, port: 0, store: 'embedded', log: pino({ level: 'silent' }) }),
    launchChromium(),
  ]);

  function as(token: string) {
    const client = createHttpClient({ url: service.url, token });
    const begin = (stack: string, documents: readonly object[], options: Partial<StackRequest> = {}) =>
      client.call('applyStack', {
        params: { stack },
        headers: { prefer: 'respond-async' },
        body: { files: filesOf(documents), ...options },
      });
    const ended = async (answer: Promise<StackApplyAnswer>) => untilEnded(client, await answer);
    return {
      token,
      call: client.call.bind(client),
      begin,
      /** Waits for the run to end, but not for an approval. */
      apply: (...request: Parameters<typeof begin>) => ended(begin(...request)),
      approve: (stack: string, revision: number) =>
        ended(client.call('approve', { params: { stack, revision } })),
    };
  }
  const admin = as(service.adminToken);
  const visit = (options?: BrowserContextOptions) => openPage(browser, { baseURL: service.url, ...options });

  return {
    url: service.url,
    admin,
    visit,
    /** A new token's holder, who is an admin unless there are grants. */
    async person(name: string, ...grants: Grant[]) {
      const body = { name, grants, admin: grants.length === 0 };
      return as((await admin.call('createToken', { body })).token);
    },
    /** A page that a one-time link has signed in. */
    async visitAs(person: typeof admin, options?: BrowserContextOptions) {
      const opened = await visit(options);
      await opened.page.goto((await person.call('createSignInLink', {})).url);
      await opened.page.getByRole('button', { name: 'Sign out' }).waitFor();
      return opened;
    },
    async close() {
      await browser.close();
      await service.close();
      await rm(dataDir, { recursive: true, force: true });
    },
  };
}

export type Stage = Awaited<ReturnType<typeof openStage>>;
export type Person = Stage['admin'];

/** Opens an address, and waits until the view has all that it loads. */
export async function show(page: Page, address: string) {
  await page.goto(address);
  await page.waitForFunction(
    () => document.querySelector('h1, [role=alert]') && !document.querySelector('.loading'),
  );
}
