import { readSlots } from '../../apply/journal.ts';
import { links } from '../../contract/links.ts';
import { costMove } from '../../model/cost.ts';
import type { Plan } from '../../model/plan.ts';
import { findingsOf, findingText } from '../../model/policy.ts';
import type { Engine } from '../../stacks/engine.ts';
import { findRevision, RevisionBlobs } from '../../stacks/records/revision-store.ts';
import { findStack, type RevisionRecord } from '../../stacks/records/stack-store.ts';
import { sortable } from '../../store/table.ts';
import { appendNews, appendPage, EVENTS_PER_PAGE, lastTally, type Tally } from '../records/event-log.ts';
import { plumblineName, type Operation, type TemplateStack } from '../records/stack-record.ts';
import { Teller } from './teller.ts';

/** How far the stage under way has come. */
export interface Progress {
  readonly revision?: RevisionRecord;
  /** Absent until the run has begun. */
  readonly tally?: Tally;
}

/**
 * Stores the events that the stack and its run's journal have come to. The worker and every reader call this, and
 * each page follows from the one before, so all agree on them and none is seen out of order.
 */
export async function publishEvents(engine: Engine, stack: TemplateStack): Promise<Progress> {
  const { table, archive } = engine;
  const { operation } = stack;
  await appendNews(table, stack);
  const revision = operation && (await revisionOf(engine, stack, operation));
  if (!operation || !revision) return {};

  let plan: Promise<Plan> | undefined;
  const planned = (): Promise<Plan> => (plan ??= new RevisionBlobs(archive, revision.id).plan());
  let tally = await lastTally(table, stack);
  if (tally === undefined && revision.header.expires_at !== undefined) {
    const reason = approvalWanted(engine, stack, revision, await planned());
    const event = {
      at: revision.header.created_at,
      path: '',
      status: stack.status,
      reason,
      token: operation.token,
    };
    await appendPage(table, stack, 'approval', 0, { events: [event] });
  }

  let teller: Teller | undefined;
  while (revision.run !== undefined) {
    const told = tally?.slots ?? 0;
    const { items } = await readSlots(table, revision.run, { after: sortable(told), limit: EVENTS_PER_PAGE });
    if (items.length === 0) break;
    teller ??= new Teller(operation, await planned());
    await appendPage(
      table,
      stack,
      'journal',
      told,
      teller.page(
        tally,
        items.map(({ value }) => value),
      ),
    );
    // A rival's page may have taken that place, and may end elsewhere.
    tally = await lastTally(table, stack);
  }
  return { revision, tally };
}

async function revisionOf(
  { table }: Engine,
  stack: TemplateStack,
  { revision }: Operation,
): Promise<RevisionRecord | undefined> {
  const found = (await findStack(table, plumblineName(stack)))?.value;
  return findRevision(table, found?.id === stack.id ? found : { id: stack.id }, revision);
}

export function approvalWanted(
  { publicUrl }: Engine,
  stack: TemplateStack,
  { header }: RevisionRecord,
  plan?: Plan,
): string {
  const bill = plan?.cost ? ` Monthly cost: ${costMove(plan.cost)}.` : '';
  const [asking] = findingsOf(plan ?? {}, 'require_approval');
  const why = asking ? ` ${findingText(asking).replace(/\.?$/, '.')}` : '';
  const name = plumblineName(stack);
  const where = `${publicUrl()}${links.revision(name, header.number)} or with: plumbline approve ${name} ${header.number}`;
  return `Awaiting approval until ${header.expires_at}.${bill}${why} Review it at ${where}`;
}
