import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

let built: Promise<unknown> | undefined;

/** `npm test` has built already, but `vitest` alone must not test a stale dist/. */
export async function buildDist() {
  await (built ??= promisify(execFile)(process.execPath, ['--import', 'tsx', 'scripts/build.ts']));
}
