import type { Verb } from '../../model/grant.ts';
import { parseReference } from '../arn.ts';
import { invalid, type CloudFormationError } from '../error.ts';
import { resourceStates } from '../records/outcome.ts';
import { deletedStacksOf, liveKey, TEMPLATE_STACK, type Standing } from '../records/stack-record.ts';
import { NESTED_STACK } from '../template/template.ts';
import { requireOnStack, type Call } from './caller.ts';
import { required } from './members.ts';

/** A stack as clients see it: a root, or with a path, one that is nested in it. */
export interface Found extends Standing {
  readonly path: string;
}

/** Clients match on these words. */
export const noSuchStack = (reference: string | undefined): CloudFormationError =>
  invalid(`Stack with id ${reference} does not exist`);

/** By name or ARN. Only an ARN finds one that is deleted. */
export async function findStack(
  call: Call,
  verb: Verb,
  reference: string | undefined,
): Promise<Found | undefined> {
  const { name, id } = parseReference('stack', required('StackName', reference));
  const found = await lookUp(call, name, id);
  requireOnStack(call, verb, found?.stack.name ?? name);
  return found;
}

export async function requireStack(call: Call, verb: Verb, reference: string | undefined): Promise<Found> {
  const found = await findStack(call, verb, reference);
  if (found === undefined) throw noSuchStack(reference);
  return found;
}

/** For a request that changes the stack. */
export function rootOf({ stack, etag, path }: Found): Standing {
  if (path !== '') throw invalid(`A nested stack changes only with its root stack, ${stack.name}`);
  return { stack, etag };
}

async function lookUp(
  { engine, account }: Call,
  name: string,
  id: string | undefined,
): Promise<Found | undefined> {
  // A nested stack's name is its root's and its path, so each beginning of the name may be the root.
  const parts = name.split('-');
  const roots = parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join('-')).filter(Boolean);
  const [live, deleted] = await Promise.all([
    engine.table.getMany(
      TEMPLATE_STACK,
      roots.map((root) => liveKey(account.name, root)),
    ),
    id === undefined
      ? undefined
      : engine.table.get(TEMPLATE_STACK, { pk: deletedStacksOf(account.name), sk: id }),
  ]);
  for (const stored of [...live, deleted]) {
    if (stored === undefined || !roots.includes(stored.value.name)) continue;
    const { value: stack, etag } = stored;
    if (id === undefined ? stack.status === 'DELETE_COMPLETE' : stack.id !== id) continue;
    const path = name.slice(stack.name.length + 1).replaceAll('-', '.');
    if (name === stack.name || id !== undefined) return { stack, etag, path };
    const state = (await resourceStates(engine, stack)).get(path);
    if (state?.type === NESTED_STACK && state.status !== 'DELETE_COMPLETE') return { stack, etag, path };
  }
  return undefined;
}
