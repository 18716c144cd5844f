import { randomUUID } from 'node:crypto';
import type { Engine } from '../engine.ts';
import { jobId, type Pause } from './jobs.ts';
import type { ExpiryTask, ForgetPlanJobTask, ForgetSavedPlanTask } from './tasks.ts';

/** For this long, what has expired is told apart from what never was. */
const REMEMBERED_MS = 7 * 24 * 60 * 60 * 1000;

/** Called before the blobs are written, so that none outlives its time. */
export function expireLater({ jobs }: Engine, blobs: readonly string[], at: number): Promise<void> {
  return jobs.schedule(jobId(`expiry.${randomUUID()}`, at), { type: 'expiry', blobs });
}

export async function expire({ archive }: Engine, { blobs }: ExpiryTask): Promise<Pause> {
  await Promise.all(blobs.map((blob) => archive.delete(blob)));
  return undefined;
}

/** Called before the row is written. */
export function forgetLater(
  { jobs }: Engine,
  task: ForgetPlanJobTask | ForgetSavedPlanTask,
  expiresAt: number,
): Promise<void> {
  return jobs.schedule(jobId(`forget.${randomUUID()}`, expiresAt + REMEMBERED_MS), task);
}
