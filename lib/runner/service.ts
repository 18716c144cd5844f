import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import pRetry from 'p-retry';
import type { InputOf, OutputOf } from '../contract/route.ts';
import { runnerRoutes, type Upload } from '../contract/routes/runner.ts';
import { PlumblineError, type ErrorBody } from '../model/error.ts';
import { receiveParcel, sendParcel } from './parcel.ts';
import { jobOf, statePassword } from './token.ts';

type Routes = typeof runnerRoutes;
type Body<Id extends keyof Routes> = InputOf<Routes[Id]> extends { body: infer Sent } ? Sent : undefined;

const REQUEST_MS = 30_000;
const PATIENCE_MS = 60_000;

/** The service, as one job's runner sees it. The typed client isn't used, as it loads every route. */
export class Service {
  readonly #url: string;
  readonly #token: string;
  /** It exists only in memory, so whoever finds the token in this process's environment can't use it. */
  readonly #key = randomBytes(24).toString('hex');

  constructor(url: string, token: string) {
    this.#url = url.replace(/\/+$/, '');
    this.#token = token;
  }

  get state(): { readonly address: string; readonly password: string } {
    return {
      address: this.#address(runnerRoutes.getRunnerState.path, {}),
      password: statePassword(this.#token, this.#key),
    };
  }

  call<Id extends keyof Routes>(
    id: Id,
    body: Body<Id>,
    params: Readonly<Record<string, string | number>> = {},
  ): Promise<OutputOf<Routes[Id]>> {
    const { method, path } = runnerRoutes[id];
    const send = async (): Promise<OutputOf<Routes[Id]>> => {
      const { status, text } = await this.#exchange(method, this.#address(path, params), body);
      if (status < 300) return JSON.parse(text);
      if (status >= 500 || status === 429) throw new Error(`The service answered HTTP ${status}`);
      const { code, error }: ErrorBody = JSON.parse(text);
      throw new PlumblineError(code, error, { status });
    };
    return pRetry(send, {
      retries: Infinity,
      maxRetryTime: PATIENCE_MS,
      minTimeout: 200,
      maxTimeout: 5000,
      shouldRetry: ({ error }) => !(error instanceof PlumblineError),
    });
  }

  download(digests: readonly string[]): Promise<Buffer> {
    return receiveParcel(
      digests,
      async (part) => (await this.call('getRunnerInput', undefined, { part })).data,
    );
  }

  upload(upload: Upload, content: Uint8Array): Promise<string[]> {
    return sendParcel(upload === 'rescued' ? 'The state' : 'The plan', content, (part, data) =>
      this.call('putRunnerUpload', { data }, { upload, part }),
    );
  }

  /** Loading `fetch` would take longer than all else that a small job asks of the runner. */
  async #exchange(method: string, url: string, body: unknown): Promise<{ status: number; text: string }> {
    const { request } = await (url.startsWith('https:') ? import('node:https') : import('node:http'));
    const headers = {
      authorization: `Bearer ${this.#token}`,
      'x-runner-key': this.#key,
      'content-type': 'application/json',
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method, headers, signal: AbortSignal.timeout(REQUEST_MS) }, resolve)
        .on('error', reject)
        .end(JSON.stringify(body));
    });
    return { status: response.statusCode ?? 500, text: await readText(response) };
  }

  #address(path: string, params: Readonly<Record<string, string | number>>): string {
    return (
      this.#url + path.replaceAll(/\{(\w+)\}/g, (_, name: string) => `${params[name] ?? jobOf(this.#token)}`)
    );
  }
}
