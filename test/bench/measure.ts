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
  /** `holds` is absent when what it takes was not measured. */
  aim?: { text: string; holds: boolean | undefined };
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

/** On Linux, the most that a running process has held, in MB. */
function peakOf(pid: number | undefined) {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
  } catch {
    return NaN;
  }
}

export interface Sample {
  ms: number;
  /** NaN except on Linux. */
  megabytes: number;
}

export const megabytes = (peak: number) => (peak > 0 ? `${Math.round(peak)} MB` : 'memory not measured');

/** A whole command, which must exit 0. Its peak of memory is read every 20 ms. */
export async function measured(command: string, args: string[], options: { cwd: string; env?: object }) {
  const began = performance.now();
  const running = promisify(execFile)(command, args, {
    cwd: options.cwd,
    env: { ...BASE_ENV, ...options.env },
    maxBuffer: 2 ** 28,
  });
  let peak = NaN;
  const watch = setInterval(() => (peak = peakOf(running.child.pid) || peak), 20);
  const { stdout } = await running.finally(() => clearInterval(watch));
  return { ms: performance.now() - began, megabytes: peak, stdout };
}

/** The median time and the highest peak. */
export function typical(samples: Sample[]): Sample {
  return {
    ms: samples.map(({ ms }) => ms).toSorted((a, b) => a - b)[Math.floor(samples.length / 2)] ?? NaN,
    megabytes: Math.max(...samples.map((sample) => sample.megabytes)),
  };
}

export async function repeated<Result>(runs: number, run: (index: number) => Promise<Result>) {
  const results: Result[] = [];
  for (let index = 0; index < runs; index += 1) results.push(await run(index));
  return results;
}
