import { gunzipSync } from 'node:zlib';
import { paginateScan } from '@aws-sdk/client-dynamodb';
import type { Installation } from './installation.ts';

/** Keeps every blob that the installation writes from now on, and which of them still exist. */
export function watchBlobs({ configuration: { stores } }: Installation) {
  const written: { key: string; text: string }[] = [];
  const present = new Set<string>();
  const { blobs } = stores;
  const [put, remove] = [blobs.put.bind(blobs), blobs.delete.bind(blobs)];
  blobs.put = (key, bytes) => {
    const gzipped = bytes[0] === 0x1f && bytes[1] === 0x8b;
    written.push({ key, text: Buffer.from(gzipped ? gunzipSync(bytes) : bytes).toString('latin1') });
    present.add(key);
    return put(key, bytes);
  };
  blobs.delete = (key) => {
    present.delete(key);
    return remove(key);
  };
  return {
    written,
    keys: () => [...present],
    sealed: () => [...present].filter((key) => key.startsWith('sealed/')),
  };
}

/** Every item of the table as text, with ledger pages unpacked. */
export async function tableText({ configuration: { stores } }: Installation) {
  const texts: string[] = [];
  for await (const { Items = [] } of paginateScan(
    { client: stores.dynamo },
    { TableName: stores.tableName },
  )) {
    for (const item of Items) {
      texts.push(JSON.stringify(item));
      if (item['type']?.S === 'ledger-page')
        texts.push(gunzipSync(Buffer.from(item['body']?.S ?? '', 'base64')).toString());
    }
  }
  return texts.join('\n');
}
