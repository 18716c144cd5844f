import { createHttpHandler } from '../lib/api/http-handler.ts';
import { consoleOperations } from '../lib/api/operations/console.ts';
import { withServices } from './environment.ts';

export const handler = withServices((services) => createHttpHandler(consoleOperations, services));
