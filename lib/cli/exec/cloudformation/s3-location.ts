import { unescape } from 'node:querystring';

export interface S3Location {
  readonly Bucket: string;
  readonly Key: string;
  readonly VersionId?: string;
}

/** With the bucket before `s3`, or else first in the path. */
const AWS_HOST = /^(?:(.+)\.)?s3(?:[.-][a-z\d-]+){0,3}\.amazonaws\.(?:com|com\.cn|eu)$/;
const LOOPBACK = /^(?:(.+)\.)?localhost$|^127\.0\.0\.1$/;

/** The object that a URL names, on AWS or on the emulator at `endpoint`. The URL itself is never called. */
export function s3Location(text: string, endpoint: string | undefined): S3Location | undefined {
  if (!URL.canParse(text)) return undefined;
  const { protocol, hostname, pathname, searchParams } = new URL(text);
  const inHost =
    protocol === 's3:' ? hostname : /^https?:$/.test(protocol) ? bucketIn(hostname, endpoint) : undefined;
  if (inHost === undefined) return undefined;
  const path = unescape(pathname.slice(1).replaceAll('+', protocol === 's3:' ? '+' : ' '));
  const [Bucket, Key] = inHost === '' ? path.split(/\/(.*)/s) : [inHost, path];
  return Bucket && Key ? { Bucket, Key, VersionId: searchParams.get('versionId') ?? undefined } : undefined;
}

/** Empty for a host of S3 that names no bucket. */
function bucketIn(host: string, endpoint = ''): string | undefined {
  const emulator = URL.canParse(endpoint) ? new URL(endpoint).hostname : undefined;
  if (host === emulator) return '';
  if (emulator !== undefined && host.endsWith(`.${emulator}`)) return host.slice(0, -emulator.length - 1);
  const found = AWS_HOST.exec(host) ?? LOOPBACK.exec(host);
  return found ? (found[1] ?? '') : undefined;
}
