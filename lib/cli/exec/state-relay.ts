import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { Client } from '../../contract/client.ts';
import type { Reply } from '../../contract/route.ts';
import { isSameSecret } from '../../model/digest.ts';
import { PlumblineError } from '../../model/error.ts';
import { followsRule, GENERAL_NAME } from '../../model/names.ts';
import type { Environment } from '../host.ts';
import type { Session } from '../session.ts';
import { serveOnLoopback } from './loopback.ts';

const USER = 'plumbline';

type Params = { readonly stack: string; readonly module: string };

/**
 * Points Terraform's HTTP backend at one state. It goes through this process, which renews a CI job's token
 * when an apply outlasts it, and gives the command only a password that opens this state while it runs.
 */
export async function relayState(session: Session, client: Client, params: Params): Promise<Environment> {
  if (!followsRule(params.module, GENERAL_NAME))
    throw new PlumblineError('invalid_name', `A module's name must ${GENERAL_NAME.requirement}`);
  await client.call('getStack', { params: { stack: params.stack } });

  const password = randomBytes(24).toString('hex');
  const expected = `Basic ${btoa(`${USER}:${password}`)}`;
  const url = await serveOnLoopback(session, async (request) => {
    if (!isSameSecret(request.headers.authorization, expected))
      throw new PlumblineError(
        'unauthenticated',
        'The backend was called with another password. Leave the block empty: backend "http" {}',
      );
    const { status, headers, body } = await forward(client, params, request);
    const checksum = headers?.['content-md5'];
    return { status, body, headers: checksum ? { 'content-md5': checksum } : undefined };
  });
  return {
    TF_HTTP_ADDRESS: `${url}/state`,
    TF_HTTP_UPDATE_METHOD: 'POST',
    TF_HTTP_LOCK_ADDRESS: `${url}/lock`,
    TF_HTTP_LOCK_METHOD: 'POST',
    TF_HTTP_UNLOCK_ADDRESS: `${url}/unlock`,
    TF_HTTP_UNLOCK_METHOD: 'POST',
    TF_HTTP_USERNAME: USER,
    TF_HTTP_PASSWORD: password,
  };
}

async function forward(client: Client, params: Params, request: IncomingMessage): Promise<Reply> {
  const { pathname, searchParams } = new URL(request.url ?? '', 'http://relay');
  const sent = {
    params,
    headers: { 'content-md5': request.headersDistinct['content-md5']?.[0] },
    raw: (await buffer(request)).toString('base64'),
  };
  switch (`${request.method} ${pathname}`) {
    case 'GET /state':
      return client.call('backendGet', { params });
    case 'POST /state':
      return client.call('backendPost', { ...sent, query: { ID: searchParams.get('ID') ?? undefined } });
    case 'POST /lock':
      return client.call('backendLock', sent);
    case 'POST /unlock':
      return client.call('backendUnlock', sent);
    default:
      throw new PlumblineError('invalid_request', `The backend has no ${request.method} ${pathname}`);
  }
}
