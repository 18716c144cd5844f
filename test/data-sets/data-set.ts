// A data set on disk, and its way out of stores and back in. Sets are kept for good, so this form only grows.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { paginateScan, PutItemCommand } from '@aws-sdk/client-dynamodb';
import pMap from 'p-map';
import { parse, stringify } from 'yaml';
import { SEALED } from '../../lib/store/archive.ts';
import { Keyring } from '../../lib/store/keyring.ts';
import type { Stores } from '../../lib/store/stores.ts';

export const DATA_SETS = join('test', 'data-sets', 'fixtures');
/** The same contents as a local data folder, LevelDB's files and all. */
export const FOLDER_ARCHIVE = 'data-folder.tar.gz';

export interface Contents {
  /** Each item's attributes, exactly: a text is an `S`, and a number an `N`. */
  items: Record<string, string | number>[];
  /** Each blob's bytes in base64, and for the reader what they hold. */
  blobs: { key: string; text: string; bytes: string }[];
}

export interface DataSet extends Contents {
  /** The time at which it was taken, and its keys and secrets, which are all dummies. */
  notes: Record<string, string>;
  /** What the API said of it then, by request. */
  answers: Record<string, unknown>;
}

type DataStores = Omit<Stores, 'queue'>;

export async function itemsIn({ dynamo: client, tableName: TableName }: DataStores) {
  const items: Contents['items'] = [];
  for await (const { Items = [] } of paginateScan({ client }, { TableName })) {
    for (const item of Items)
      items.push(Object.fromEntries(Object.entries(item).map(([name, { S, N }]) => [name, S ?? Number(N)])));
  }
  const place = ({ pk, sk }: Contents['items'][number]) => Buffer.from(`${pk}\n${sk}`);
  return items.toSorted((a, b) => Buffer.compare(place(a), place(b)));
}

export async function blobsIn({ blobs }: DataStores, keys: readonly string[], masterKey: Uint8Array) {
  const keyring = new Keyring(masterKey);
  return pMap(keys.toSorted(), async (key) => {
    const bytes = Buffer.from((await blobs.get(key)) ?? []);
    const text = gunzipSync(key.startsWith(SEALED) ? keyring.open(bytes, key) : bytes).toString();
    return { key, text, bytes: bytes.toString('base64') };
  });
}

export async function fill({ dynamo, tableName: TableName, blobs }: DataStores, contents: Contents) {
  const attribute = (value: string | number) =>
    typeof value === 'string' ? { S: value } : { N: `${value}` };
  const put = (item: Contents['items'][number]) => {
    const Item = Object.fromEntries(Object.entries(item).map(([name, value]) => [name, attribute(value)]));
    return dynamo.send(new PutItemCommand({ TableName, Item }));
  };
  await pMap(contents.items, put, { concurrency: 16 });
  for (const { key, bytes } of contents.blobs) await blobs.put(key, Buffer.from(bytes, 'base64'));
}

export async function writeDataSet(folder: string, set: DataSet) {
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  for (const [part, value] of Object.entries(set))
    await writeFile(join(folder, `${part}.yaml`), stringify(value, { lineWidth: 0 }));
}

export async function readDataSet(folder: string): Promise<DataSet> {
  const [items, blobs, notes, answers] = await pMap(['items', 'blobs', 'notes', 'answers'], async (part) =>
    parse(await readFile(join(folder, `${part}.yaml`), 'utf8')),
  );
  return { items, blobs, notes, answers };
}

/** Like `stack 1`. */
export function formatsIn({ items, blobs }: Contents) {
  return [
    ...items.map(({ type, format }) => `${type} ${format}`),
    ...blobs.map(({ text }) => text.slice(0, text.indexOf('\n'))),
  ];
}
