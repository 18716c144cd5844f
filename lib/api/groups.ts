import type { Group } from '../contract/route.ts';
import type { RouteIdIn } from '../contract/routes.ts';
import type { Operations } from './operation.ts';
import { applyOperations } from './operations/apply.ts';
import { approvalOperations } from './operations/approval.ts';
import { cloudFormationOperations } from './operations/cloudformation.ts';
import { consoleOperations } from './operations/console.ts';
import { controlPlaneOperations } from './operations/control-plane.ts';
import { planOperations } from './operations/plan.ts';
import { runnerOperations } from './operations/runner.ts';
import { stacksOperations } from './operations/stacks.ts';
import { stateOperations } from './operations/state.ts';
import { syncOperations } from './operations/sync.ts';

/** Every function's operations, for a process that serves them all. The types hold each route to its group. */
export const OPERATIONS: { readonly [In in Group]: Operations<RouteIdIn<In>> } = {
  plan: planOperations,
  apply: applyOperations,
  approval: approvalOperations,
  stacks: stacksOperations,
  'control-plane': controlPlaneOperations,
  sync: syncOperations,
  runner: runnerOperations,
  state: stateOperations,
  console: consoleOperations,
  cloudformation: cloudFormationOperations,
};
