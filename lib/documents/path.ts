import type { SpecPath } from './kind.ts';
import { secretShapeIn } from './secret-scan.ts';

/** A secret that starts in the part of a key that is shown ends within this. */
const SEARCHED = 1024;

/** A slip like `TOKEN=abc` in a map makes a key of a value, so only the part that reads as a name is shown. */
function shownKey(key: string): string {
  const name =
    secretShapeIn(key.slice(0, SEARCHED)) === undefined ? (/^[\w.$/[\]-]{0,128}/.exec(key)?.[0] ?? '') : '';
  return name === key ? key : `${name}…`;
}

/** A place as issues name it, like `spec.service.jobs[0].name`. */
export function formatPath(path: SpecPath): string {
  return path
    .map((step, index) =>
      typeof step === 'number' ? `[${step}]` : `${index > 0 ? '.' : ''}${shownKey(step)}`,
    )
    .join('');
}
