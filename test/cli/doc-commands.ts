import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { promisify } from 'node:util';

export async function blocksOf(page, language) {
  const blocks = (await readFile(page, 'utf8')).matchAll(
    new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'),
  );
  return [...blocks].map(([, block]) => block);
}

export const commandsOf = async (page) => (await blocksOf(page, 'sh')).join('').trim().split('\n');

/** Runs commands in one shell, against the built command line. Each must exit 0, or as its comment says. */
export function runCommands(lines, { cwd, env, url }) {
  const script = lines.map((line) => `${line}\n[ $? = ${/# exits (\d)/.exec(line)?.[1] ?? 0} ] || exit 1`);
  return promisify(execFile)('sh', ['-c', ['plumbline() { "$NODE" "$CLI" "$@"; }', ...script].join('\n')], {
    cwd,
    env: { ...env, NODE: process.execPath, CLI: resolve('dist/cli.js'), SERVICE_URL: url },
  });
}

export const runCommandsOf = async (page, where) => runCommands(await commandsOf(page), where);
