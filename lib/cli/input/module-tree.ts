import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Tree } from '../../documents/modules/gather.ts';
import { compareText } from '../../model/json.ts';
import { isWithin } from './find-files.ts';
import { invalid, reading, unlessMissing, type ByteBudget } from './read.ts';

interface Bounds {
  /** Nothing is read from outside these folders, whatever a module or a link says. */
  readonly within: readonly string[];
  /** Files that the command reads for another purpose, such as a secret. */
  readonly withheld: ReadonlySet<string>;
  readonly budget: ByteBudget;
}

/** The files around a folder of documents, for its Modules. */
export function moduleTree(folder: string, { within, withheld, budget }: Bounds): Tree {
  async function locate(path: string): Promise<string> {
    const real = await realpath(join(folder, path));
    if (within.some((bound) => isWithin(bound, real))) return real;
    throw invalid(
      `A Module needs ${path}, which lies outside the working folder. Run from a folder that holds both`,
    );
  }

  async function list(path: string): ReturnType<Tree['list']> {
    const names = await unlessMissing(readdir(join(folder, path)));
    if (names === undefined) return undefined;
    const real = await locate(path);
    // An editor's lock file is a hidden link that leads nowhere.
    const isFolder = async (name: string): Promise<boolean> =>
      !name.startsWith('.') && (await reading(`${path}/${name}`, stat(join(real, name)))).isDirectory();
    return Promise.all(
      names.toSorted(compareText).map(async (name) => ({ name, isFolder: await isFolder(name) })),
    );
  }

  async function read(path: string): ReturnType<Tree['read']> {
    const real = await locate(path);
    if (withheld.has(real)) return undefined;
    const stats = await stat(real);
    if (!stats.isFile()) throw invalid(`Can't read ${path}: it is not a regular file`);
    budget.spend(stats.size, path);
    return readFile(real);
  }

  return { list: (path) => reading(path, list(path)), read: (path) => reading(path, read(path)) };
}
