import { browserHeaders, credentialIn } from '../../lib/contract/browser.ts';

/** What a browser does for the console's page: it keeps a cookie and a key, and says where a request is from. */
export function pageOf({ url }: { url: string }) {
  const storage = new Map<string, string>();
  const own = browserHeaders({
    getItem: (name) => storage.get(name) ?? null,
    setItem: storage.set.bind(storage),
  });

  const page = {
    cookie: '',
    /** A header that is given as `undefined` isn't sent. */
    async send(
      method: string,
      path: string,
      body?: object,
      changed: Record<string, string | undefined> = {},
    ) {
      const origin = method === 'GET' ? undefined : url;
      const headers = { ...own, origin, 'sec-fetch-site': 'same-origin', cookie: page.cookie, ...changed };
      const response = await fetch(`${url}/api/v1${path}`, {
        method,
        headers: Object.entries(headers).flatMap(([name, value]) => (value ? [[name, value]] : [])),
        body: body && JSON.stringify(body),
      });
      const [setCookie] = response.headers.getSetCookie();
      page.cookie = setCookie?.split(';')[0] ?? page.cookie;
      return { status: response.status, setCookie, body: JSON.parse(await response.text()) };
    },
    signIn: (body: object | undefined) => page.send('POST', '/session', body),
    whoAmI: () => page.send('GET', '/whoami'),
    /** Goes to the provider, and gives the address that it sends the browser back to. */
    async authorize(return_to?: string) {
      const { body } = await page.send('POST', '/session/authorizations', { provider: 'staff', return_to });
      return (await fetch(body.url, { redirect: 'manual' })).headers.get('location') ?? '';
    },
    open: (address: string) => page.signIn(credentialIn(address)),
  };
  return page;
}
