import type { Input, Output, RouteId } from '../contract/routes.ts';
import type { Session } from '../stacks/engine.ts';
import type { Browser } from './console/browser.ts';
import type { Services } from './services.ts';

/** A request that has passed its route's access rule and schema. */
export interface Request<Id extends RouteId> extends Session {
  readonly engine: Services;
  readonly input: Input<Id>;
  /** Absent in process. */
  readonly browser?: Browser;
}

/** What each route does. */
export type Operations<Ids extends RouteId = RouteId> = {
  readonly [Id in Ids]: (request: Request<Id>) => Promise<Output<Id>>;
};
