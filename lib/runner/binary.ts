import { spawn } from 'node:child_process';
import { addAbortListener, once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { PlumblineError } from '../model/error.ts';
import type { ModuleEngine } from '../model/module.ts';
import type { Environment } from './environment.ts';

const PROGRAMS = {
  opentofu: { name: 'tofu', guide: 'https://opentofu.org/docs/intro/install/' },
  terraform: { name: 'terraform', guide: 'https://developer.hashicorp.com/terraform/install' },
} as const;
/** How long a binary may wind down when the service no longer waits for it. */
const LAST_CHANCE_MS = 30_000;

export interface Surroundings {
  readonly cwd: string;
  readonly env: Environment;
  readonly stopped: AbortSignal;
  readonly lost: AbortSignal;
}

export interface Exit<Output> {
  /** `null` if a signal ended it. */
  readonly code: number | null;
  readonly output: Output;
  readonly errors: string;
}

export interface Binary {
  readonly name: string;
  readonly version: string;
  run<Output>(args: readonly string[], read: (stdout: Readable) => Promise<Output>): Promise<Exit<Output>>;
}

export function programOf(engine: ModuleEngine): string {
  return PROGRAMS[engine].name;
}

/** The first on PATH that has the wanted version, so that several can be installed side by side. */
export async function findBinary(
  engine: ModuleEngine,
  wanted: string | undefined,
  around: Surroundings,
): Promise<Binary> {
  const { name, guide } = PROGRAMS[engine];
  const folders = new Set((around.env['PATH'] ?? '').split(delimiter).filter((folder) => isAbsolute(folder)));
  const paths = [...folders].flatMap((folder) => [join(folder, name), join(folder, `${name}.exe`)]);
  const others = new Set<string>();
  for (const path of paths.filter((candidate) => existsSync(candidate))) {
    const exit = await run(path, ['version', '-json'], text, around).catch(() => undefined);
    around.stopped.throwIfAborted();
    const version = /"terraform_version": *"([^"]{1,100})"/.exec(exit?.output ?? '')?.[1];
    if (version !== undefined && (wanted === undefined || `${version}.`.startsWith(`${wanted}.`)))
      return { name, version, run: (args, read) => run(path, args, read, around) };
    others.add(version ?? "one that doesn't run");
  }
  const missing = wanted === undefined ? name : `${name} ${wanted}`;
  const found = others.size > 0 ? `, only ${[...others].join(' and ')}` : '';
  throw new PlumblineError(
    'unavailable',
    `The runner has no ${missing} on its PATH${found}. Install it there: ${guide}`,
  );
}

/** A stop is one SIGINT, on which the binary ends what it has begun and stores its state. A second would kill it. */
async function run<Output>(
  path: string,
  args: readonly string[],
  read: (stdout: Readable) => Promise<Output>,
  { cwd, env, stopped, lost }: Surroundings,
): Promise<Exit<Output>> {
  stopped.throwIfAborted();
  const child = spawn(path, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const listeners = [
    addAbortListener(stopped, () => child.kill('SIGINT')),
    addAbortListener(lost, () => setTimeout(() => child.kill('SIGKILL'), LAST_CHANCE_MS).unref()),
  ];
  try {
    const [output, errors] = await Promise.all([
      read(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    return { code: child.exitCode, output, errors };
  } finally {
    for (const listener of listeners) listener[Symbol.dispose]();
  }
}
