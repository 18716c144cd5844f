import { createHmac } from 'node:crypto';

const PREFIX = 'plb_run_';

export function runnerToken(job: string, proof: string): string {
  return `${PREFIX}${job}_${proof}`;
}

export function jobOf(token: string): string {
  return token.slice(PREFIX.length, token.lastIndexOf('_'));
}

/** All that a module's code is given. The token can't be worked out from it, nor it from the token alone. */
export function statePassword(token: string, runnerKey: string): string {
  return createHmac('sha256', token).update(`state\n${runnerKey}`).digest('hex');
}
