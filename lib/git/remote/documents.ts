import { posix } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import {
  hasContent,
  holdsDocuments,
  isComposeFile,
  isDocumentName,
  isPassedOver,
} from '../../documents/file-choice.ts';
import { gatherModuleFiles, type Tree } from '../../documents/modules/gather.ts';
import { surveyFiles } from '../../documents/survey.ts';
import type { SourceFile } from '../../model/desired.ts';
import { PlumblineError } from '../../model/error.ts';
import { LIMITS } from '../../model/limits.ts';
import { inMebibytes } from '../../model/units.ts';
import type { Commit, Entry } from './commit.ts';
import { GIT_LIMITS, pastLimit } from './limits.ts';

export interface CommitDocuments {
  /** Named from the repository's root. */
  readonly files: SourceFile[];
  readonly attachments: Record<string, string>;
  /** The files of Modules that aren't text, in base64. */
  readonly binaries?: Record<string, string>;
  readonly warnings: string[];
}

const LONGEST_PATH = 1024;

const invalidPath = (message: string): PlumblineError => new PlumblineError('sync_path_invalid', message);

/**
 * Reads what `-f PATH` would in a checkout. It is all or nothing, and so refuses links and submodules rather than
 * pass over them: a file that went missing from the set would look like a wish to prune.
 */
export async function readCommitDocuments(
  commit: Commit,
  path: string,
  vars: Readonly<Record<string, string>>,
): Promise<CommitDocuments> {
  const start = await commit.find(path);
  if (start === undefined) throw invalidPath(`The commit has no ${path}`);
  const found = new Map<string, SourceFile>();
  let bytes = 0;
  async function readBytes(entry: Entry): Promise<Uint8Array> {
    const blob = await commit.read(entry);
    bytes += blob.length;
    if (bytes > LIMITS.fileBytes) throw pastLimit(`${inMebibytes(LIMITS.fileBytes)} of documents`);
    return blob;
  }
  async function read(entry: Entry): Promise<SourceFile> {
    const known = found.get(entry.path);
    if (known) return known;
    const file = { name: entry.path, content: legacyHookDecode(await readBytes(entry)) };
    found.set(entry.path, file);
    return file;
  }
  for (const entry of await documentsUnder(commit, start)) await read(entry);

  const folder = start.kind === 'folder' ? path : posix.dirname(path);
  const attached = new Map<string, SourceFile>();
  const { composePaths, modulePaths } = surveyFiles([...found.values()], vars);
  const modules = await gatherModuleFiles(treeAt(commit, folder, readBytes), modulePaths);
  for (const [name, content] of modules.texts)
    attached.set(name, { name: posix.join(folder, name), content });
  for (const name of composePaths) {
    const entry = await commit.find(posix.join(folder, name));
    if (entry) requirePlain(entry);
    // A path that leads nowhere is left for validation, which reports it at its line.
    if (entry?.kind !== 'file') continue;
    const file = await read(entry);
    if (holdsDocuments(file.content))
      throw invalidPath(`${file.name} holds documents, but an App names it as its compose file`);
    attached.set(name, file);
  }

  for (const { name } of attached.values()) found.delete(name);
  for (const name of modules.binaries.keys()) found.delete(posix.join(folder, name));
  const files = [...found.values()].filter((file) => !isComposeFile(file));
  if (!files.some(({ content }) => hasContent(content)))
    throw invalidPath(`No documents in ${path || 'the repository'}`);
  return {
    // The planner takes a file that has an attachment's name for that attachment.
    files: files.map((file) => (attached.has(file.name) ? { ...file, name: `./${file.name}` } : file)),
    attachments: Object.fromEntries([...attached].map(([name, { content }]) => [name, content])),
    binaries: modules.binaries.size > 0 ? Object.fromEntries(modules.binaries) : undefined,
    warnings: [
      ...modules.warnings,
      ...[...found.values()]
        .filter(isComposeFile)
        .map(({ name }) => `${name} is passed over: it is a compose file that no App names`),
    ],
  };
}

/** The files around a folder of documents, for its Modules. */
function treeAt(commit: Commit, base: string, readBytes: (entry: Entry) => Promise<Uint8Array>): Tree {
  async function find(path: string): Promise<Entry | undefined> {
    const entry = await commit.find(posix.join(base, path).replace(/^\.\/?$/, ''));
    if (entry) requirePlain(entry);
    return entry;
  }
  return {
    async list(path) {
      const folder = await find(path);
      if (folder?.kind !== 'folder') return undefined;
      return (await commit.list(folder)).map(({ name, kind }) => ({ name, isFolder: kind === 'folder' }));
    },
    async read(path) {
      const file = await find(path);
      return file && readBytes(file);
    },
  };
}

async function documentsUnder(commit: Commit, start: Entry): Promise<Entry[]> {
  const documents: Entry[] = [];
  let listed = 0;
  async function visit(entry: Entry): Promise<void> {
    requirePlain(entry);
    if (entry.kind === 'file') {
      if (entry === start || isDocumentName(entry.name)) documents.push(entry);
      if (documents.length > LIMITS.files) throw pastLimit(`${LIMITS.files} files of documents`);
      return;
    }
    const entries = await commit.list(entry);
    listed += entries.length;
    if (listed > GIT_LIMITS.entries) throw pastLimit(`${GIT_LIMITS.entries} files and folders`);
    for (const inner of entries) if (!isPassedOver(inner.name)) await visit(inner);
  }
  await visit(start);
  return documents;
}

function requirePlain({ kind, path }: Entry): void {
  if (path.length > LONGEST_PATH) throw pastLimit(`${LONGEST_PATH} characters in a path`);
  if (kind !== 'file' && kind !== 'folder')
    throw invalidPath(`${path} is a ${kind}, which sync doesn't follow`);
}
