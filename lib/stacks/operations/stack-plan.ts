import type { StackPlanAnswer } from '../../contract/answers.ts';
import type { StackRequest } from '../../contract/requests.ts';
import type { Session } from '../engine.ts';
import { preview } from '../gate/preview.ts';
import { propose } from '../gate/propose.ts';
import { findStackWithLedger } from '../records/stack-store.ts';
import { requireNoCloudPending } from '../gate/stops.ts';

export async function planStack(
  session: Session,
  name: string,
  request: StackRequest,
  options: { readonly supersede?: boolean } = {},
): Promise<StackPlanAnswer> {
  const { engine } = session;
  const [settings, { stored, ledger }] = await Promise.all([
    engine.settings(),
    findStackWithLedger(engine.table, name),
  ]);
  const { stack, proposal, sources } = propose(
    session,
    'plan',
    { name, existing: stored?.value, settings },
    request,
  );
  requireNoCloudPending(stack, options.supersede);
  const { secrets, expected_plan_hash: expectedHash } = request;
  const submission = { proposal, sources, secrets, expectedHash, header: { operation: 'apply' } } as const;
  return preview(session, { stack, stored, ledger, settings }, submission, options);
}
