import type { BuildOptions } from 'esbuild';
import { endpointOf } from '../lib/contract/http-client.ts';
import { ROUTE_IDS } from '../lib/contract/routes.ts';

const endpoints = Object.fromEntries(ROUTE_IDS.map((id) => [id, endpointOf(id)]));

/** The console's `app.js` and `app.css`. */
export const CONSOLE_APP: BuildOptions = {
  entryPoints: ['lib/console/main.tsx', 'lib/console/styles/app.css'].map((path) => ({
    in: path,
    out: 'app',
  })),
  outdir: 'dist/console',
  platform: 'browser',
  target: ['chrome123', 'firefox128', 'safari17.5'],
  splitting: false,
  minify: true,
  define: { ENDPOINTS: JSON.stringify(endpoints) },
};
