import type { FunctionCode } from '@aws-sdk/client-lambda';
import { strToU8, zipSync } from 'fflate';
import { Refused } from '../../driver.ts';

export const CODE_MEMBERS = [
  'ImageUri',
  'S3Bucket',
  'S3Key',
  'S3ObjectVersion',
  'SourceKMSKeyArn',
  'ZipFile',
] as const;

export type Code = { readonly [Member in (typeof CODE_MEMBERS)[number]]?: string };

/** A regular file that anyone may read, as Unix records it: a function runs as another user. */
const READABLE = { os: 3, attrs: 0o100644 * 2 ** 16 };

/** The file in which CloudFormation puts inline code. */
export function inlineFile(runtime = ''): string | undefined {
  if (runtime.startsWith('nodejs')) return 'index.js';
  return runtime.startsWith('python') ? 'index.py' : undefined;
}

/** In CloudFormation, `ZipFile` is the source itself. The same source always gives the same archive. */
export function codeOf({ ZipFile: source, ...elsewhere }: Code, runtime: string | undefined): FunctionCode {
  if (source === undefined) return elsewhere;
  const file = inlineFile(runtime);
  if (file === undefined) throw new Refused('Code.ZipFile can be used only with a Node.js or Python runtime');
  return {
    ...elsewhere,
    ZipFile: zipSync({ [file]: strToU8(source) }, { ...READABLE, mtime: new Date(2000, 0) }),
  };
}
