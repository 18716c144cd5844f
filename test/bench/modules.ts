import { spawnSync } from 'node:child_process';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { CLI, inScratch, median, seconds, timed, withService, type Figure } from './measure.ts';

const RUNS = 5;
const SIZES = [10, 1000];

const DOCUMENT = 'version: 1\nkind: Module\nmetadata: { name: main }\nspec: { path: main }\n';
/** Each word changes every resource. */
const configuration = (size: number, word: string) => `variable "word" { default = "${word}" }
resource "terraform_data" "each" {
  count = ${size}
  input = "\${var.word}-\${count.index}"
}
`;

/** What the runner has the binary do. An apply starts in a fresh folder, so has an `init` of its own. */
const PLAN = [['init'], ['plan', '-json', '-out=plan'], ['show', '-json', 'plan']];
const COMMANDS = { plan: PLAN, apply: [...PLAN, ['init'], ['apply', '-json', 'plan']] };

/** Stands first on the service's PATH, and notes each call's seconds, but for the runner's look at the version. */
const stopwatch = (tofu: string, log: string) => `#!/usr/bin/env bash
[ "$1" = version ] && exec '${tofu}' "$@"
TIMEFORMAT=%R
{ time '${tofu}' "$@" 2>&3; } 3>&2 2>>'${log}'
`;

async function benchSize(folder: string, tofu: string, size: number): Promise<Figure[]> {
  const [ours, theirs, bin] = [join(folder, 'ours'), join(folder, 'theirs'), join(folder, 'bin')];
  const log = join(folder, 'calls');
  for (const path of [join(ours, 'main'), theirs, bin]) await mkdir(path, { recursive: true });
  await writeFile(join(ours, 'module.yaml'), DOCUMENT);
  await writeFile(join(bin, 'tofu'), stopwatch(tofu, log), { mode: 0o755 });

  async function alone(command: keyof typeof COMMANDS, word: string) {
    await writeFile(join(theirs, 'main.tf'), configuration(size, word));
    await rm(join(theirs, '.terraform'), { recursive: true, force: true });
    let total = 0;
    for (const args of COMMANDS[command])
      total += await timed(tofu, args, { cwd: theirs, env: { HOME: folder } });
    return total;
  }

  const work = async ({ env }: { env: object }) => {
    const run = (args: string[], status?: number) =>
      timed(process.execPath, [CLI, ...args], { cwd: ours, env, status });
    async function served(command: keyof typeof COMMANDS, word: string) {
      await writeFile(join(ours, 'main', 'main.tf'), configuration(size, word));
      await writeFile(log, '');
      const args = [command, '-f', '.', '--stack', 'bench'];
      const whole = await (command === 'plan' ? run(args, 2) : run([...args, '--yes']));
      const calls = (await readFile(log, 'utf8')).trim().split('\n').map(Number);
      if (calls.length !== COMMANDS[command].length) throw new Error(`tofu ran ${calls.length} times`);
      return { whole, outside: whole - calls.reduce((sum, call) => sum + call * 1000, 0) };
    }

    await run(['stack', 'create', 'bench', '--project', 'bench', '--allow-modules']);
    await served('apply', 'first');
    await alone('apply', 'first');
    const figures: Figure[] = [];
    for (const command of ['plan', 'apply'] as const) {
      const runs: Record<'whole' | 'outside' | 'alone', number>[] = [];
      for (let index = 0; index < RUNS; index += 1)
        runs.push({ ...(await served(command, `run${index}`)), alone: await alone(command, `run${index}`) });
      const middle = (part: keyof (typeof runs)[number]) => median(RUNS, async (at) => runs[at][part]);
      const [whole, own, outside] = [await middle('whole'), await middle('alone'), await middle('outside')];
      figures.push({
        name: `${command === 'plan' ? 'Plan' : 'Plan and apply'} of ${size} changes`,
        value: `${seconds(whole)}; tofu alone ${seconds(own)}; added ${seconds(whole - own)}; spent outside tofu ${seconds(outside)}`,
      });
    }
    return figures;
  };
  return withService(folder, work, { PATH: [bin, process.env.PATH].join(delimiter) });
}

export async function benchModules(): Promise<Figure[]> {
  const tofu = spawnSync('sh', ['-c', 'command -v tofu']).stdout.toString().trim();
  if (tofu === '') return [{ name: 'A Module', value: 'skipped: no tofu on PATH' }];
  const figures: Figure[] = [];
  for (const size of SIZES) figures.push(...(await inScratch((folder) => benchSize(folder, tofu, size))));
  return figures;
}
