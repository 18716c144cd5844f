import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { filesUnder } from './files-under.ts';

/** Vitest's global set-up. */
export function setup(): void {
  // These would come before the dummy keys and the loopback endpoint.
  for (const name of Object.keys(process.env)) {
    if (/^AWS_(?:PROFILE|SESSION_TOKEN|ENDPOINT_URL_\w+)$/.test(name)) delete process.env[name];
  }
  // The code under test imports the compiled validators. `npm test` has made them, but `vitest` alone has not.
  if (generatedIsStale())
    execFileSync(process.execPath, ['--import', 'tsx', 'scripts/compile-schemas.ts'], { stdio: 'inherit' });
}

function generatedIsStale(): boolean {
  const madeAt = statSync('lib/model/validators.generated.js', { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return ['package-lock.json', ...filesUnder('lib'), ...filesUnder('scripts')].some(
    (path) => !path.includes('.generated.js') && statSync(path).mtimeMs > madeAt,
  );
}
