import type { Engine } from '../../stacks/engine.ts';
import type { Pause } from '../../stacks/jobs/jobs.ts';
import type { TemplateTask } from '../../stacks/jobs/tasks.ts';
import { workOnChangeSet } from './change-set.ts';
import { workOnOperation } from './operation.ts';

export function workOnTemplate(engine: Engine, task: TemplateTask, deadline: number): Promise<Pause> {
  return task.type === 'change-set'
    ? workOnChangeSet(engine, task, deadline)
    : workOnOperation(engine, task, deadline);
}
