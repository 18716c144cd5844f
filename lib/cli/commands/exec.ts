import type { ExecOptions } from '../catalog/exec.ts';
import { connect } from '../connection.ts';
import { runChild } from '../exec/child.ts';
import { relayState } from '../exec/state-relay.ts';
import { invalid } from '../input/read.ts';
import type { Session } from '../session.ts';

/** Each option gives environment variables, and leaves its clean-up with the session. */
export async function exec({ stack, module, command }: ExecOptions, session: Session): Promise<void> {
  if (stack === undefined) throw invalid('Name the stack that keeps the state, with --stack');
  if (session.format === 'json')
    throw invalid("exec prints only what its command does. Put that command's options after --");
  const { client } = await connect(session);
  const env = {
    ...session.host.env,
    ...(await relayState(session, client, { stack, module: module ?? 'default' })),
  };
  session.exitStatus = await runChild(command, { ...session.host, env });
}
