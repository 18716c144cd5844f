import { createHash, timingSafeEqual } from 'node:crypto';

/** In hexadecimal. It has no key, so what could be guessed takes the keyring's digest instead. */
export function sha256(content: Uint8Array | string): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Takes the same time wherever the two differ. Comparing their digests hides their lengths too. */
export function isSameSecret(given: string | undefined, wanted: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(given ?? '')), Buffer.from(sha256(wanted)));
}
