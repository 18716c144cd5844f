import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { RUNNER_LIMITS } from '../contract/routes/runner.ts';
import { sha256 } from '../model/digest.ts';
import { PlumblineError } from '../model/error.ts';
import { MIB } from '../model/units.ts';

/*
 * What is too large for one request travels as a parcel: gzipped, cut into parts, and known by their digests.
 */

export const LARGEST_UNPACKED = 256 * MIB;

export function tooLarge(what: string): PlumblineError {
  const packed = (RUNNER_LIMITS.parts * RUNNER_LIMITS.partBytes) / MIB;
  return new PlumblineError(
    'limit_exceeded',
    `${what} is larger than the limit of ${LARGEST_UNPACKED / MIB} MiB, or ${packed} MiB when compressed`,
  );
}

export async function sendParcel(
  what: string,
  content: Uint8Array,
  put: (part: number, base64: string) => Promise<unknown>,
): Promise<string[]> {
  const { partBytes, parts } = RUNNER_LIMITS;
  if (content.length > LARGEST_UNPACKED) throw tooLarge(what);
  const packed = await promisify(gzip)(content, { level: 3 });
  if (packed.length > parts * partBytes) throw tooLarge(what);
  const digests: string[] = [];
  for (let from = 0; from < packed.length; from += partBytes) {
    const bytes = packed.subarray(from, from + partBytes);
    await put(digests.length, bytes.toString('base64'));
    digests.push(sha256(bytes));
  }
  return digests;
}

export async function receiveParcel(
  digests: readonly string[],
  get: (part: number) => Promise<string>,
): Promise<Buffer> {
  const parts: Buffer[] = [];
  for (const digest of digests) {
    const bytes = Buffer.from(await get(parts.length), 'base64');
    if (sha256(bytes) !== digest)
      throw new PlumblineError('plan_stale', "The plan's files are not those that were sealed; plan again");
    parts.push(bytes);
  }
  return promisify(gunzip)(Buffer.concat(parts), { maxOutputLength: LARGEST_UNPACKED });
}
