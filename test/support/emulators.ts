import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Server } from 'node:net';
import { buildApp } from 'fauxqs';
import pRetry from 'p-retry';

export interface Emulator {
  endpoint: string;
  close(): Promise<unknown>;
}

export async function listenOnLoopback(server: Server, port = 0) {
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** S3 and SQS, in memory. */
export async function startFauxqs(): Promise<Emulator> {
  const app = buildApp({ logger: false });
  const endpoint = await app.listen({ host: '127.0.0.1', port: 0 });
  return {
    endpoint,
    close() {
      app.server.closeAllConnections();
      return app.close();
    },
  };
}

/** Whether to skip what needs moto. In CI nothing is skipped, so a missing moto is a failure there. */
export function lacksMoto(suite: string) {
  if (process.env.CI || spawnSync('moto_server', ['--help']).status === 0) return false;
  process.stderr.write(`Skipping ${suite} on moto: no working moto_server is on PATH.\n`);
  return true;
}

export async function startMoto(): Promise<Emulator> {
  const probe = createServer();
  const endpoint = await listenOnLoopback(probe);
  await once(probe.close(), 'close');

  const moto = spawn('moto_server', ['--host', '127.0.0.1', '--port', new URL(endpoint).port], {
    stdio: 'ignore',
  });
  await once(moto, 'spawn');
  const exited = once(moto, 'exit');
  const close = () => (moto.kill(), exited);
  try {
    await pRetry(() => fetch(`${endpoint}/moto-api/`), { retries: 250, factor: 1, minTimeout: 200 });
  } catch (error) {
    await close();
    throw error;
  }
  return { endpoint, close };
}
