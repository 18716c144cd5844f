import { Type } from '@sinclair/typebox';
import { CONSOLE } from '../links.ts';
import { Nothing, Reply, type Route } from '../route.ts';

const page = {
  method: 'GET',
  group: 'console',
  access: 'public',
  protocol: 'a browser',
  output: Reply,
} as const;

/** What browsers load. None of it depends on who asks: the app learns that from the API. */
export const consoleRoutes = {
  root: { ...page, path: '/', summary: 'Redirects to the console', input: Nothing },
  consoleRoot: { ...page, path: CONSOLE, summary: "The console's page", input: Nothing },
  consolePage: {
    ...page,
    path: `${CONSOLE}/{path+}`,
    summary: 'The same page, at the address of any view, and its script and styles',
    input: Type.Object({ params: Type.Object({ path: Type.String() }) }),
  },
} as const satisfies Record<string, Route>;
