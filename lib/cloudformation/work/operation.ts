import { timestamp } from '../../model/clock.ts';
import type { Engine } from '../../stacks/engine.ts';
import { submit } from '../../stacks/gate/gate.ts';
import { situationOf } from '../../stacks/gate/situation.ts';
import { expireLater } from '../../stacks/jobs/expiry.ts';
import type { TemplateOperationTask } from '../../stacks/jobs/tasks.ts';
import { findStack } from '../../stacks/records/stack-store.ts';
import type { Pause } from '../../stacks/runs/runs.ts';
import { untilUncontended } from '../../store/contention.ts';
import type { Stored } from '../../store/table.ts';
import { CHANGE_SET, changeSetsOf, deleteChangeSet } from '../records/change-set-record.ts';
import { Deployment } from '../records/deployment.ts';
import { outcomeKey } from '../records/outcome.ts';
import {
  deletedStacksOf,
  isWhole,
  liveKey,
  nextRevision,
  plumblineName,
  retire,
  TEMPLATE_STACK,
  transition,
  type Operation,
  type TemplateStack,
} from '../records/stack-record.ts';
import { CLEANING, publishEvents, revisionOf } from '../run-events.ts';
import { afterStage, IN_PROGRESS } from './next-status.ts';
import { ensureStack, reasonOf, sessionFor } from './preparation.ts';
import { settle } from './settlement.ts';
import { submissionFor } from './submissions.ts';
import { judge, type StageEnd } from './verdict.ts';

/** The end of a revision wakes the job. This is in case that word is lost. */
const LOOK_AGAIN_MS = 10 * 60_000;
/** For a reader who has the stack's record from a moment ago. */
const BLOBS_LINGER_MS = 10 * 60_000;

/** Moves an operation on from wherever it stands. Every part can be repeated, so a worker may die anywhere in it. */
export async function workOnOperation(
  engine: Engine,
  task: TemplateOperationTask,
  deadline: number,
): Promise<Pause> {
  const { table, clock } = engine;
  for (;;) {
    const stored = await table.get(TEMPLATE_STACK, liveKey(task.account, task.name));
    const operation = stored?.value.operation;
    if (stored === undefined || operation?.id !== task.id) {
      await untilUncontended(() => clearUp(engine, task));
      return undefined;
    }
    if (clock.now() >= deadline) return { resumeAt: clock.now() };

    const stack = stored.value;
    const { revision, tally } = await publishEvents(engine, stack);
    if (revision?.header.status === 'pending_approval' || revision?.header.status === 'applying')
      return { resumeAt: clock.now() + LOOK_AGAIN_MS };
    const end = revision
      ? await judge(engine, stack, operation, revision, tally)
      : await begin(engine, stack, operation, deadline);
    if (end) await conclude(engine, stored, operation, end);
  }
}

/** Hands the stage to the gate. Gives its end if that made no revision and never will. */
async function begin(
  engine: Engine,
  stack: TemplateStack,
  operation: Operation,
  deadline: number,
): Promise<StageEnd | undefined> {
  const { stage, requester, job } = operation;
  if (stage.startsWith('undo') && !stack.dirty) return { succeeded: true, touched: false };
  const name = plumblineName(stack);
  let etag: string | undefined;
  try {
    const session = await sessionFor(engine, stack, { requester, verb: 'apply', deadline });
    await ensureStack(engine, stack);
    const submission = await submissionFor(session, stack, operation);
    const situation = await situationOf(engine, name);
    etag = situation.stored.etag;
    // Another worker has made the revision meanwhile.
    if ((situation.stack.head?.header.number ?? 0) >= operation.revision) return undefined;
    const { noop } = await submit(session, situation, { ...submission, follower: job });
    return noop ? { succeeded: true, touched: false } : undefined;
  } catch (error) {
    const reason = reasonOf(error);
    const overtaken = etag !== undefined && (await findStack(engine.table, name))?.etag !== etag;
    return overtaken || (await revisionOf(engine, stack, operation))
      ? undefined
      : { succeeded: false, touched: false, reason };
  }
}

async function conclude(
  engine: Engine,
  { value: stack, etag }: Stored<TemplateStack>,
  operation: Operation,
  end: StageEnd,
): Promise<void> {
  const { table } = engine;
  const at = timestamp(engine.clock);
  const dirty = stack.dirty || end.touched;
  const next = afterStage(stack, operation, end);
  if ('stage' in next) {
    await transition(table, { stack, etag }, at, {
      status: IN_PROGRESS[next.stage],
      reason: end.reason,
      operation: { ...operation, ...next, revision: await nextRevision(table, stack) },
      deployment: stack.stable?.deployment ?? stack.deployment,
      dirty,
    });
    return;
  }

  const { id, stage } = operation;
  const { status } = next;
  const notes = await settle(engine, stack, { id, at, status });
  const { deployment } = stack;
  const cleans = end.succeeded && !end.cleaned && (stage === 'update' || stage === 'undo-update');
  await transition(
    table,
    { stack, etag },
    at,
    {
      status,
      reason: [end.reason, ...notes].filter(Boolean).join(' ').slice(0, 2000) || undefined,
      operation: undefined,
      outcome: id,
      deletedAt: status === 'DELETE_COMPLETE' ? at : undefined,
      ...(isWhole(status) && deployment
        ? { stable: { deployment, outcome: id }, dirty: undefined }
        : { dirty }),
    },
    cleans ? [CLEANING[stage]] : [],
  );
}

/** After an operation, or in place of one whose request died: lets go of what the stack no longer names. */
async function clearUp(engine: Engine, task: TemplateOperationTask): Promise<void> {
  const { table, archive, clock } = engine;
  const live = await table.get(TEMPLATE_STACK, liveKey(task.account, task.name));
  const stack =
    live?.value.id === task.stackId
      ? live.value
      : (await table.get(TEMPLATE_STACK, { pk: deletedStacksOf(task.account), sk: task.stackId }))?.value;
  const isDeleted = stack?.status === 'DELETE_COMPLETE';
  if (isDeleted && live?.value === stack) await retire(table, live);
  if (isDeleted && stack.deployment) await new Deployment(archive, stack.deployment).eraseSecrets();

  const stable = isDeleted ? undefined : stack?.stable;
  const unnamed = task.blobs.flatMap((id) => [
    ...(id === stack?.deployment || id === stable?.deployment
      ? []
      : Object.values(new Deployment(archive, id).keys)),
    ...(id === stack?.outcome || id === stable?.outcome ? [] : [outcomeKey(id)]),
  ]);
  if (unnamed.length > 0) await expireLater(engine, unnamed, clock.now() + BLOBS_LINGER_MS);

  // Those that this operation has made obsolete are still shown as such.
  for (const changeSet of await table.all(CHANGE_SET, changeSetsOf(task.stackId)))
    if (isDeleted || changeSet.value.basis < (stack?.operations ?? 0) - 1)
      await deleteChangeSet(engine, changeSet);
}
