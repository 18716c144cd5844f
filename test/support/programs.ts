import { existsSync, realpathSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

/** Where a program is on PATH. It is not run, as some take seconds to say their version. */
export function findProgram(name: string) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/** Whether to skip a suite that needs these programs. In CI nothing is skipped, so a missing one is a failure. */
export function lacksPrograms(suite: string, ...programs: string[]) {
  const missing = programs.filter((name) => !findProgram(name));
  if (process.env.CI || missing.length === 0) return false;
  process.stderr.write(`Skipping ${suite}: no ${missing.join(' or ')} is on PATH.\n`);
  return true;
}

/** conda-forge puts providers beside the folder of its programs. */
export function providerMirror() {
  const tofu = findProgram('tofu');
  const mirror = tofu && resolve(realpathSync(tofu), '..', '..', 'plugins');
  return mirror && existsSync(mirror) ? mirror : undefined;
}

export function lacksAwsProvider(suite: string) {
  if (process.env.CI || providerMirror()) return false;
  process.stderr.write(
    `Skipping ${suite}: conda-forge's terraform-provider-aws is not installed beside tofu.\n`,
  );
  return true;
}
