import { createHttpHandler } from '../lib/api/http-handler.ts';
import { cloudFormationOperations } from '../lib/api/operations/cloudformation.ts';
import { withServices } from './environment.ts';

export const handler = withServices((services) => createHttpHandler(cloudFormationOperations, services));
