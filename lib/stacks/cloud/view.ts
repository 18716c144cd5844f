import pTimeout from 'p-timeout';
import type { AwsView } from '../../model/cloud.ts';
import { PlumblineError } from '../../model/error.ts';
import type { Settings } from '../../model/settings.ts';
import { Format } from '../../store/format.ts';
import { NeedsWorker, type Questions } from './access.ts';
import type { Engine } from '../engine.ts';
import { SavedPlans } from '../planning/saved-plans.ts';

/** A saved cloud plan is what AWS said. */
export const SAVED_VIEWS = new SavedPlans('cloud-plans', new Format<AwsView>('aws-view', 1));

/** Leaves a Lambda function of 15 minutes the time to say so. */
const LONGEST_READ_MS = 12 * 60_000;

export function planTimeout(): PlumblineError {
  return new PlumblineError('plan_timeout', 'The plan took longer than cloud.engine_timeout_seconds allows', {
    status: 504,
  });
}

export function askAws({ cloud }: Engine, settings: Settings, questions: Questions): Promise<AwsView> {
  if (cloud === undefined) throw new NeedsWorker('Only the worker reaches AWS accounts');
  const milliseconds = Math.min(settings.get('cloud.engine_timeout_seconds') * 1000, LONGEST_READ_MS);
  return pTimeout(cloud.observe(settings, questions), { milliseconds, message: planTimeout() });
}
