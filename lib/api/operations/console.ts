import { links } from '../../contract/links.ts';
import type { RouteIdIn } from '../../contract/routes.ts';
import { consoleFile } from '../console/page.ts';
import type { Operations } from '../operation.ts';
import { sessionOperations } from './session.ts';

export const consoleOperations: Operations<RouteIdIn<'console'>> = {
  ...sessionOperations,
  root: async () => ({ status: 302, headers: { location: links.stacks() } }),
  consoleRoot: () => consoleFile(''),
  consolePage: ({ input }) => consoleFile(input.params.path),
};
