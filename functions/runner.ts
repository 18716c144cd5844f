import { createHttpHandler } from '../lib/api/http-handler.ts';
import { runnerOperations } from '../lib/api/operations/runner.ts';
import { withServices } from './environment.ts';

export const handler = withServices((services) => createHttpHandler(runnerOperations, services));
