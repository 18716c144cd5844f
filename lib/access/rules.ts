import { PlumblineError } from '../model/error.ts';
import type { Grant, Verb } from '../model/grant.ts';
import { accountOfStack } from '../model/names.ts';
import type { Subject } from '../model/resource.ts';
import type { StackBounds } from '../model/stack.ts';
import type { Principal } from './principal.ts';

/** For each verb, those that include it. */
const INCLUDED_IN: Readonly<Record<Verb, readonly Verb[]>> = {
  read: ['read', 'plan', 'apply', 'approve'],
  plan: ['plan', 'apply'],
  apply: ['apply'],
  jobs: ['jobs'],
  approve: ['approve'],
};

function holds(principal: Principal, verb: Verb, covers: (grant: Grant) => boolean): boolean {
  return (
    principal.admin ||
    principal.grants.some(
      (grant) => covers(grant) && grant.verbs.some((held) => INCLUDED_IN[verb].includes(held)),
    )
  );
}

export function mayOnProject(principal: Principal, verb: Verb, project: string | undefined): boolean {
  return holds(principal, verb, (grant) => project !== undefined && grant.project === project);
}

export function mayOnAccount(principal: Principal, verb: Verb, account: string | undefined): boolean {
  return holds(principal, verb, (grant) => account !== undefined && grant.account === account);
}

export function mayOnStack(
  principal: Principal,
  verb: Verb,
  stack: Pick<StackBounds, 'name' | 'project'>,
): boolean {
  return (
    mayOnProject(principal, verb, stack.project) ||
    mayOnAccount(principal, verb, accountOfStack(stack.name)) ||
    holds(principal, verb, (grant) => grant.stack === stack.name)
  );
}

/** Whether a right on the stack is a right on the resource, while that stack is planned or applied. */
function reaches(stack: StackBounds, verb: Verb, { level, project, owner }: Subject): boolean {
  if ((level === 'install') !== (stack.scope === 'install')) return false;
  if (project !== undefined) return project === stack.project;
  // A plan may learn that another stack owns a resource with no project, but may not use that resource.
  return verb === 'read' || owner === undefined || owner === stack.name;
}

export function mayOnResource(principal: Principal, verb: Verb, subject: Subject): boolean {
  const { within } = principal;
  if (within && reaches(within, verb, subject) && mayOnStack(principal, verb, within)) return true;
  const { level, project, owner } = subject;
  if (level === 'install' && verb !== 'read') return principal.admin;
  if (level === 'shared' && (verb === 'read' || owner === undefined))
    return holds(principal, verb, () => true);
  return (
    mayOnProject(principal, verb, project) ||
    (owner !== undefined && mayOnStack(principal, verb, { name: owner }))
  );
}

export function denied(verb: Verb, what: string): PlumblineError {
  return new PlumblineError('permission_denied', `You lack the verb "${verb}" on ${what}`);
}
