import type { Reply } from '../../contract/route.ts';
import type { Output } from '../../contract/routes.ts';
import type { StateVersion } from '../../contract/states.ts';
import { timestamp } from '../../model/clock.ts';
import { PlumblineError } from '../../model/error.ts';
import { requireNoStop } from '../gate/stops.ts';
import { barrierTo, requireNoBarrier, type StateVisit } from '../state/access.ts';
import { toVersion } from '../state/lists.ts';
import { operationOf, unlockState } from '../state/lock.ts';
import {
  backendLock,
  backendPost,
  lockedReply,
  lockInfoIn,
  writeIn,
  type BackendInput,
} from '../state/protocol.ts';
import { parseState } from '../state/state-file.ts';
import { setAside, writeState } from '../state/write.ts';

// What an outside client, which is no run, may do to a state.

/** Operations that lock a state only to read it. */
const READING = new Set(['plan', 'migration source state']);

/** A client that couldn't write its result is stopped here, before it has made anything. */
export async function lockAsClient(visit: StateVisit, input: BackendInput): Promise<Reply> {
  const { engine, stack } = visit;
  const operation = operationOf(lockInfoIn(input)) ?? '';
  try {
    if (!READING.has(operation)) requireNoBarrier(visit);
    if (operation === 'apply') requireNoStop(await engine.settings(), stack, {}, engine.clock.now());
  } catch (error) {
    if (!(error instanceof PlumblineError)) throw error;
    // Terraform shows nothing of a refusal but the ID of a lock in its way.
    return lockedReply(
      { info: { ID: `(none) ${error.message}` }, actor: 'plumbline', at: timestamp(engine.clock) },
      error,
    );
  }
  return backendLock(engine, visit, input);
}

/** The gate may have closed during an apply, or the client didn't lock. Either way it has made things by now. */
export async function postAsClient(visit: StateVisit, input: BackendInput): Promise<Reply> {
  const barrier = barrierTo(visit);
  if (barrier === undefined) return backendPost(visit.engine, visit, input);
  const write = writeIn(visit, input);
  parseState(write.text);
  throw await setAside(visit.engine, visit.address, write, barrier);
}

export async function pushState(visit: StateVisit, text: string): Promise<StateVersion> {
  requireNoBarrier(visit);
  return toVersion(
    await writeState(visit.engine, visit.address, { text, actor: visit.actor, cause: 'push' }),
  );
}

export async function unlockById(
  { engine, address, principal }: StateVisit,
  id: string,
): Promise<Output<'unlockState'>> {
  await unlockState(engine, address, ({ info, job }) => {
    if (job !== undefined && !principal.admin)
      throw new PlumblineError(
        'permission_denied',
        'The runner holds this lock, and frees it when its job ends; only an admin may free it sooner',
      );
    return info.ID === id;
  });
  return { module: address.module, unlocked: true };
}
