import type { Refusal } from '../../model/error.ts';
import type { ModulePlan, ModulePlanRequest } from '../../model/module.ts';
import type { Settings } from '../../model/settings.ts';
import { NeedsWorker } from '../cloud/access.ts';
import type { Engine } from '../engine.ts';

/** Has a runner plan the module, and waits for it. */
export async function planModule(
  engine: Engine,
  _settings: Settings,
  request: ModulePlanRequest,
): Promise<ModulePlan | Refusal> {
  if (engine.cloud === undefined) throw new NeedsWorker('Only the worker starts runners');
  return { code: 'unavailable', message: `This installation has no runner for ${request.engine}` };
}
