import { createHttpHandler } from '../lib/api/http-handler.ts';
import { stateOperations } from '../lib/api/operations/state.ts';
import { withServices } from './environment.ts';

export const handler = withServices((services) => createHttpHandler(stateOperations, services));
