import { connect } from '../connection.ts';
import { invalid } from '../input/read.ts';
import type { Session } from '../session.ts';

export async function signInLink(_options: object, session: Session): Promise<void> {
  const { client } = await connect(session);
  if (session.serviceUrl === undefined)
    throw invalid('No service is running. Start one with `plumbline serve`');
  const link = await client.call('createSignInLink', {});
  session.note([['This link signs one browser in as you, within ten minutes.']]);
  session.answer({ json: link, text: [[link.url]] });
}
