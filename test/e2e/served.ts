import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished, vi } from 'vitest';

/** Starts the built `plumbline serve`, and talks to it as `curl` would. It is stopped when the test ends. */
export async function serve(
  dataDir: string,
  store: string,
  env: Record<string, string> = {},
  program = 'dist/cli.js',
) {
  const args = [program, 'serve', '--data', dataDir, '--port', '0', '--store', store, '--json'];
  const child = spawn(process.execPath, args, {
    env: { ...process.env, PLUMBLINE_ADMIN_TOKEN: '', ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (text) => (output.stdout += text));
  child.stderr.on('data', (text) => (output.stderr += text));
  const exited = once(child, 'close');
  const stop = async (signal: NodeJS.Signals) => (child.kill(signal), (await exited)[0]);
  onTestFinished(() => stop('SIGTERM'));

  const started = await vi.waitFor(() => JSON.parse(output.stdout), { timeout: 100_000 });
  if (started.url === undefined) throw new Error(`${started.error}\n${output.stderr}`);

  const as =
    (token: string) =>
    async (method: string, path: string, body?: unknown, headers = {}) => {
      const answer = await fetch(new URL(path, `${started.url}/api/v1/`), {
        method,
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
        ...(body !== undefined && { body: JSON.stringify(body) }),
      });
      return { status: answer.status, body: JSON.parse(await answer.text()) };
    };
  return { url: started.url as string, newAdminToken: started.admin_token as string, as, stop, output };
}
