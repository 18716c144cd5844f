import { Fenced } from '../../apply/journal.ts';
import type { Engine } from '../engine.ts';
import type { HeldJob, Pause } from './jobs.ts';

/** Does a job's work, and then finishes the job or hands it on. After an error, the job is tried again later. */
export async function work(
  engine: Engine,
  job: HeldJob,
  perform: (engine: Engine) => Promise<Pause>,
): Promise<void> {
  const { task } = job;
  const log = engine.log.child({
    job: job.id,
    ...('stack' in task && { stack: task.stack }),
    ...('revision' in task && { revision: task.revision }),
  });
  try {
    const pause = await perform({ ...engine, log });
    await (pause ? job.pause(pause.resumeAt) : job.finish());
  } catch (error) {
    // The lease lapses by itself, and the first error is the one that says why.
    await job.retryLater().catch((err: unknown) => log.warn({ err }, 'the job was not handed on'));
    if (!(error instanceof Fenced)) throw error;
    log.warn('another worker took the run over');
  }
}

/** For a request that has begun a job: the job outlives an error here, so the answer is to poll, not to fail. */
export async function workInRequest(
  engine: Engine,
  job: HeldJob,
  perform: (engine: Engine) => Promise<Pause>,
): Promise<void> {
  try {
    await work(engine, job, perform);
  } catch (error) {
    engine.log.error({ err: error, job: job.id }, 'the worker will continue this job');
  }
}
