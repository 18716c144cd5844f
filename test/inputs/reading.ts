import { workspace } from '../cli/workspace.ts';
import { install } from '../support/installation.ts';
import type { Reader } from './readers.ts';

async function serviceForReaders() {
  const service = await install();
  await service.set('iac.compose_refs', true);
  await service.call('createStack', { body: { name: 'shop', project: 'shop' } });
  return { PLUMBLINE_URL: service.url, PLUMBLINE_TOKEN: service.token };
}

/** Gives a way to run the reader's command on some content. The outcome is its JSON, less the time and the lines. */
export async function readingWith({ file, beside, command }: Reader) {
  const { write, plumbline } = await workspace(beside);
  const env = command.startsWith('cost') ? {} : await serviceForReaders();
  return async (content: string | Buffer) => {
    await write({ [file]: content });
    const { json, stdout, stderr } = await plumbline(`${command} --json`, { env });
    if (json.error !== undefined) return { refusal: json, stderr };
    const placeless = (key: string, value: unknown) => (/^(?:line|time\w*)$/.test(key) ? undefined : value);
    return { result: JSON.parse(stdout, placeless), stderr };
  };
}
