import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { BASE_ENV, CLI, inScratch } from '../measure.ts';

export type Files = Record<string, string>;

/** The heap that fits the functions' 1,769 MB. The command line and its embedded service share it. */
const HEAP_MB = 1400;
const CPU_SECONDS = 120;
const DEADLINE_MS = 20 * 60_000;

const REPORT_USAGE = `data:text/javascript,import { writeSync } from 'node:fs';
process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

export interface Outcome {
  /** CPU time, which a busy machine changes little. */
  ms: number;
  megabytes: number;
  /** The code of a refusal, or `died` if the process met a cap. */
  code: string | undefined;
  message: string;
}

/** Runs the real command on some files, in a process with caps on its heap and its time. */
export function runCapped(command: string, files: Files): Promise<Outcome> {
  return inScratch(async (cwd) => {
    for (const [name, content] of Object.entries(files)) {
      await mkdir(dirname(join(cwd, name)), { recursive: true });
      await writeFile(join(cwd, name), content);
    }
    const node = [process.execPath, `--max-old-space-size=${HEAP_MB}`, '--import', REPORT_USAGE];
    const args = [...node, CLI, ...command.split(' '), '--json'];
    const child = spawn('sh', ['-c', `ulimit -c 0; ulimit -t ${CPU_SECONDS}; exec "$@"`, 'sh', ...args], {
      cwd,
      env: { ...BASE_ENV, HOME: cwd, AWS_REGION: 'us-east-1' },
      stdio: ['ignore', 'pipe', 'ignore', 'pipe'],
      timeout: DEADLINE_MS,
      killSignal: 'SIGKILL',
    });
    const [stdout, usage, [status, signal]] = await Promise.all([
      text(child.stdout),
      text(child.stdio[3]),
      once(child, 'close'),
    ]);
    if (usage === '' || stdout === '')
      return { ms: NaN, megabytes: NaN, code: 'died', message: `It ended with ${signal ?? status}` };
    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(usage);
    const { code, error = '', issues = [] } = status === 1 ? JSON.parse(stdout) : {};
    return {
      ms: (userCPUTime + systemCPUTime) / 1000,
      megabytes: Math.round(maxRSS / 1024),
      code: issues[0]?.code ?? code,
      message: issues[0]?.message ?? error,
    };
  });
}
