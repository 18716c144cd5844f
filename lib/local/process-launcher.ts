import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Logger } from 'pino';
import { EXIT, handedOn, launchVariables, type Environment } from '../runner/environment.ts';
import type { Launch, Launcher } from '../stacks/runner/access.ts';

export interface ProcessLauncherOptions {
  readonly log: Logger;
  readonly env: Environment;
  /** By default, the package's own. */
  readonly program?: string;
}

/** Runs each job in a child process with a clean environment. That is no sandbox: it runs as the service's user. */
export class ProcessLauncher implements Launcher {
  readonly sharesHost = true;
  readonly #options: ProcessLauncherOptions;
  readonly #running = new Map<ChildProcess, Promise<void>>();
  #closed = false;

  constructor(options: ProcessLauncherOptions) {
    this.#options = options;
  }

  get pids(): number[] {
    return [...this.#running.keys()].flatMap(({ pid }) => pid ?? []);
  }

  async launch(launch: Launch): Promise<void> {
    const { env, program = createRequire(import.meta.url).resolve('#runner') } = this.#options;
    const log = this.#options.log.child({ runnerJob: launch.job });
    const folder = await mkdtemp(join(tmpdir(), 'plumbline-'));
    if (this.#closed) {
      await rm(folder, { recursive: true });
      throw new Error('the service is stopping');
    }
    // In a process group of its own, it can be ended with all that it started, and Ctrl-C doesn't reach it.
    const child = spawn(process.execPath, [program], {
      cwd: folder,
      env: { ...handedOn(env), ...launchVariables(launch.url, launch.token) },
      stdio: ['ignore', 'ignore', 'pipe'],
      detached: true,
      windowsHide: true,
    });
    createInterface({ input: child.stderr }).on('line', (line) => log.info({ line }, 'the runner says'));
    const watched = watch(child, folder, launch)
      .catch((err: unknown) => log.error({ err }, 'could not clear up after a runner'))
      .finally(() => this.#running.delete(child));
    this.#running.set(child, watched);
  }

  /** Has every runner wind down, and waits. The service must answer until then, so that they can store their states. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const child of this.#running.keys()) child.kill('SIGTERM');
    await Promise.all(this.#running.values());
  }
}

async function watch(child: ChildProcess, folder: string, { onFailure }: Launch): Promise<void> {
  // A process that can't be started gives an error, and no exit.
  await once(child, 'exit').catch(() => undefined);
  const { pid, exitCode, signalCode } = child;
  try {
    if (pid !== undefined) process.kill(-pid, 'SIGKILL');
  } catch {
    // Nothing of its group is left.
  }
  if (exitCode !== EXIT.done && exitCode !== EXIT.notItsJob)
    await onFailure(
      signalCode
        ? `was killed by ${signalCode}`
        : `ended with the code ${exitCode}; the service's log says why`,
    );
  if (exitCode !== EXIT.holdsState) await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}
