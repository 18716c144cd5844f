import { PlumblineError } from '../../model/error.ts';
import { MIB } from '../../model/units.ts';

/** For one commit of a whole repository. The files that are read from it have the limits of any request. */
export const GIT_LIMITS = {
  packBytes: 64 * MIB,
  unpackedBytes: 256 * MIB,
  objects: 100_000,
  /** Files and folders under the path. A small tree may list one subtree many times over. */
  entries: 100_000,
} as const;

export function pastLimit(limit: string): PlumblineError {
  return new PlumblineError('sync_limits_exceeded', `The commit is past the limit of ${limit}`);
}
