import { browserHeaders } from '../contract/browser.ts';
import type { Client } from '../contract/client.ts';
import { createFetchClient, type Endpoint } from '../contract/fetch-client.ts';
import type { RouteId } from '../contract/routes.ts';
import { PlumblineError } from '../model/error.ts';

/** The build fills this in from the route table, which would bring every schema with it. */
declare const ENDPOINTS: Readonly<Record<RouteId, Endpoint>>;

/** Sent to `window` when the service no longer knows the session. */
export const SIGNED_OUT = 'plumbline-signed-out';

const client = createFetchClient({
  base: location.origin,
  endpointOf: (id) => ENDPOINTS[id],
  headers: browserHeaders(localStorage),
});

export const api: Client = {
  call: (route, input) =>
    client.call(route, input).catch((error: unknown) => {
      if (error instanceof PlumblineError && error.status === 401) dispatchEvent(new Event(SIGNED_OUT));
      throw error;
    }),
};
