import { Buffer, isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { PlumblineError } from '../../model/error.ts';
import { LIMITS } from '../../model/limits.ts';
import { isDocumentName } from '../file-choice.ts';
import { calledFolders, isConfiguration } from './paths.ts';

/** A checkout or a commit. Paths start at the folder of the documents. */
export interface Tree {
  /** Gives nothing where there is no such folder. */
  list(folder: string): Promise<readonly { name: string; isFolder: boolean }[] | undefined>;
  /** Gives nothing for a file that must not travel. */
  read(path: string): Promise<Uint8Array | undefined>;
}

export interface ModuleFiles {
  readonly texts: Map<string, string>;
  /** In base64. */
  readonly binaries: Map<string, string>;
  readonly warnings: string[];
}

const LOCK_FILE = '.terraform.lock.hcl';
const STATE_FILE = /\.tfstate(?:\.|$)|^terraform\.tfstate\.d$/;

/**
 * The files of root modules and of the local modules that they call, byte for byte. The command line and Git sync both
 * use it, so that they agree. Hidden files, state and resource documents stay behind.
 */
export async function gatherModuleFiles(tree: Tree, roots: readonly string[]): Promise<ModuleFiles> {
  const files: ModuleFiles = { texts: new Map(), binaries: new Map(), warnings: [] };
  const entered = new Set<string>();
  let listed = 0;

  async function take(folder: string): Promise<void> {
    if (entered.has(folder)) return;
    entered.add(folder);
    for (const { name, isFolder } of (await tree.list(folder)) ?? []) {
      const path = posix.join(folder, name);
      if (name === 'terraform.tfstate' && roots.includes(folder)) files.warnings.push(localState(path));
      if ((name.startsWith('.') && name !== LOCK_FILE) || STATE_FILE.test(name)) continue;
      if (++listed > LIMITS.files)
        throw new PlumblineError('limit_exceeded', `${path} is past the limit of ${LIMITS.files} files`);
      if (isFolder) await take(path);
      else add(files, path, await tree.read(path));
    }
  }

  const folders = new Set(roots);
  for (const folder of folders) {
    const paths = ((await tree.list(folder)) ?? []).map(({ name }) => posix.join(folder, name));
    const configuration = paths.filter(isConfiguration);
    // A folder that is no module is left for validation, or the binary, to report.
    if (configuration.length === 0) continue;
    await take(folder);
    for (const path of configuration)
      for (const called of calledFolders(path, files.texts.get(path) ?? '')) folders.add(called);
  }
  return files;
}

function add({ texts, binaries }: ModuleFiles, path: string, bytes: Uint8Array | undefined): void {
  if (bytes === undefined || isResourceFile(path, bytes)) return;
  if (isUtf8(bytes)) texts.set(path, Buffer.from(bytes).toString());
  else binaries.set(path, Buffer.from(bytes).toString('base64'));
}

/** Among a module's files, tells our documents from its own YAML and JSON, such as a Kubernetes manifest. */
function isResourceFile(path: string, bytes: Uint8Array): boolean {
  if (!isDocumentName(path) || isConfiguration(path)) return false;
  const text = legacyHookDecode(bytes);
  return (
    /\bkind["']?\s*:/.test(text) && /\bmetadata["']?\s*:/.test(text) && !/\bapiVersion["']?\s*:/.test(text)
  );
}

function localState(path: string): string {
  return `${path} is not sent. If it is the module's state, move it here first, with plumbline state push`;
}
