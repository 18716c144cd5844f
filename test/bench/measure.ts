import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { OFFLINE_AWS } from '../../scripts/offline-aws.ts';

export interface Figure {
  name: string;
  value: string;
}

export const CLI = resolve('dist/cli.js');
export const TOKEN = 'the-admin-token-of-the-benchmark';
export const BASE_ENV = { PATH: process.env.PATH, CHECKPOINT_DISABLE: '1', ...OFFLINE_AWS };

export const seconds = (ms: number) => `${(ms / 1000).toFixed(2)} s`;

export async function inScratch<Result>(work: (folder: string) => Promise<Result>) {
  const folder = await mkdtemp(join(tmpdir(), 'plumbline-bench-'));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The wall-clock time of a whole command, which must exit 0, or with `status`. */
export async function timed(
  command: string,
  args: string[],
  options: { cwd: string; env?: object; status?: number },
) {
  const began = performance.now();
  await promisify(execFile)(command, args, {
    cwd: options.cwd,
    env: { ...BASE_ENV, ...options.env },
    maxBuffer: 2 ** 28,
  }).catch((error: { code: unknown }) => {
    if (options.status === undefined || error.code !== options.status) throw error;
  });
  return performance.now() - began;
}

export async function median(runs: number, run: (index: number) => Promise<number>) {
  const times: number[] = [];
  for (let index = 0; index < runs; index += 1) times.push(await run(index));
  return times.toSorted((a, b) => a - b)[Math.floor(runs / 2)] ?? NaN;
}

/** Runs `work` against `plumbline serve`, with the heap that a Lambda function of 512 MB would have. */
export async function withService<Result>(
  folder: string,
  work: (service: { env: object; url: string; peakMemory: () => string }) => Promise<Result>,
  env: object = {},
) {
  const args = [
    '--max-old-space-size=410',
    '--max-semi-space-size=16',
    CLI,
    'serve',
    '--data',
    join(folder, '.data'),
    '--port',
    '0',
    '--json',
  ];
  const child = spawn(process.execPath, args, {
    env: { ...BASE_ENV, PLUMBLINE_ADMIN_TOKEN: TOKEN, ...env },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(child, 'close');
  try {
    const { url } = JSON.parse(String((await once(child.stdout, 'data'))[0]));
    const status = `/proc/${child.pid}/status`;
    const peakMemory = () =>
      existsSync(status)
        ? `${Math.round(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(status, 'utf8'))?.[1]) / 1024)} MB`
        : 'measured only on Linux';
    return await work({ env: { PLUMBLINE_URL: url, PLUMBLINE_TOKEN: TOKEN, HOME: folder }, url, peakMemory });
  } finally {
    child.kill('SIGTERM');
    await exited;
  }
}
