import { PlumblineError } from '../../model/error.ts';
import type { Settings } from '../../model/settings.ts';

/** Thrown, before anything is changed, by work that must ask AWS. The request is then done again by the worker. */
export class NeedsWorker extends Error {
  override readonly name = 'NeedsWorker';
}

/** Leaves a Lambda function of 15 minutes the time to say so. */
const LONGEST_PLAN_MS = 12 * 60_000;

/** How long the worker waits for AWS, or for a runner, during one plan. */
export function planTimeLimitMs(settings: Settings): number {
  return Math.min(settings.get('cloud.engine_timeout_seconds') * 1000, LONGEST_PLAN_MS);
}

export function planTimeout(): PlumblineError {
  return new PlumblineError('plan_timeout', 'The plan took longer than cloud.engine_timeout_seconds allows', {
    status: 504,
  });
}
