import { randomBytes, randomUUID } from 'node:crypto';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import {
  CreateBucketCommand,
  ListObjectVersionsCommand,
  PutBucketVersioningCommand,
} from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Blobs } from '../../lib/store/blobs.ts';
import { directoryBlobs } from '../../lib/store/directory-blobs.ts';
import { s3Blobs, s3Client } from '../../lib/store/s3-blobs.ts';
import { lacksMoto, startFauxqs, startMoto, type Emulator } from '../support/emulators.ts';
import { memoryBlobs } from '../support/memory-blobs.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

const bytes = (text: string) => Buffer.from(text);

async function read(blobs: Blobs, key: string, encoding: BufferEncoding = 'utf8') {
  const found = await blobs.get(key);
  return found && Buffer.from(found).toString(encoding);
}

function blobsContract(open: () => Promise<Blobs>) {
  test.for([0, 1, 3_000_000])('gives back %i bytes as they were put', async (size) => {
    const blobs = await open();
    const content = randomBytes(size);
    await blobs.put('a/b.bin', content);
    expect(await read(blobs, 'a/b.bin', 'base64')).toBe(content.toString('base64'));
  });

  test('a blob that is missing or deleted is undefined, and deleting it is no error', async () => {
    const blobs = await open();
    await blobs.delete('never/there');
    await blobs.put('a', bytes('gone'));
    await blobs.delete('a');
    expect([await blobs.get('never/there'), await blobs.get('a')]).toEqual([undefined, undefined]);
  });

  test('keys that share a prefix, or differ only in case, are different blobs', async () => {
    const blobs = await open();
    const keys = ['a', 'a/b', 'a/B', 'ab', 'a.b'];
    for (const key of keys) await blobs.put(key, bytes(key));
    await blobs.delete('a');
    expect(await Promise.all(keys.map((key) => read(blobs, key)))).toEqual([undefined, ...keys.slice(1)]);
  });

  test('of writes at once, one is kept whole', async () => {
    const blobs = await open();
    const contents = ['a', 'b', 'c', 'd'].map((letter) => letter.repeat(200_000));
    await Promise.all(contents.map((content) => blobs.put('key', bytes(content))));
    expect(contents).toContain(await read(blobs, 'key'));
  });

  test.for(['', '../a', 'a/../b', '/a', 'a/', 'a b', 'a\\b'])('refuses the key %j', async (key) => {
    const blobs = await open();
    await expect(blobs.put(key, bytes('x'))).rejects.toThrow('is not a blob key');
    await expect(blobs.get(key)).rejects.toThrow('is not a blob key');
    await expect(blobs.delete(key)).rejects.toThrow('is not a blob key');
  });
}

function bucketsOn(start: () => Promise<Emulator>) {
  let emulator: Emulator;
  beforeAll(async () => void (emulator = await start()));
  afterAll(() => emulator.close());
  return async () => {
    const s3 = s3Client({ endpoint: emulator.endpoint });
    const Bucket = randomUUID();
    await s3.send(new CreateBucketCommand({ Bucket }));
    return { s3, Bucket, blobs: s3Blobs(s3, Bucket) };
  };
}

describe('in a directory', () => {
  blobsContract(async () => directoryBlobs(await scratchFolder()));

  test.skipIf(process.platform === 'win32')("nothing is open to anyone but the folder's owner", async () => {
    const root = await scratchFolder();
    await directoryBlobs(root).put('sealed/a', bytes('x'));
    const paths = await readdir(root, { recursive: true });
    const modes = await Promise.all(paths.map(async (path) => (await stat(join(root, path))).mode & 0o777));
    expect(modes).toEqual([0o700, 0o600]);
  });
});

describe('in memory, as other tests keep them', () => {
  blobsContract(async () => memoryBlobs());
});

describe('in S3, on fauxqs', () => {
  const newBucket = bucketsOn(startFauxqs);
  blobsContract(async () => (await newBucket()).blobs);
});

describe.skipIf(lacksMoto('the blob contract'))('in a versioned S3 bucket, on moto', () => {
  const newBucket = bucketsOn(startMoto);
  async function newVersionedBucket() {
    const bucket = await newBucket();
    const VersioningConfiguration = { Status: 'Enabled' } as const;
    await bucket.s3.send(new PutBucketVersioningCommand({ Bucket: bucket.Bucket, VersioningConfiguration }));
    return bucket;
  }
  blobsContract(async () => (await newVersionedBucket()).blobs);

  test('deleting leaves no earlier version', async () => {
    const { s3, Bucket, blobs } = await newVersionedBucket();
    for (const key of ['sealed/a', 'sealed/a', 'sealed/ab']) await blobs.put(key, bytes('secret'));
    await blobs.delete('sealed/a');
    const { Versions = [], DeleteMarkers = [] } = await s3.send(new ListObjectVersionsCommand({ Bucket }));
    expect([...Versions, ...DeleteMarkers].map(({ Key }) => Key)).toEqual(['sealed/ab']);
  });
});
