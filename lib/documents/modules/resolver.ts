import { posix } from 'node:path';
import { stringify } from 'safe-stable-stringify';
import { own } from '../../model/json.ts';
import { addTo } from '../../model/lists.ts';
import type { ModuleSource } from '../../model/module.ts';
import type { Reporter } from '../schema/check.ts';
import { calledFolders, cleanModulePath, isConfiguration, isUnder } from './paths.ts';

type Files = Readonly<Record<string, string>>;

/** Finds the files of each Module among the attachments of one request. */
export class ModuleResolver {
  /** By digest. */
  readonly sources = new Map<string, ModuleSource>();
  readonly #texts: Files;
  readonly #binaries: Files;
  readonly #digest: (text: string) => string;
  /** The files of configuration in each folder that has some. */
  readonly #configuration = new Map<string, string[]>();
  /** The files in each such folder, however deep. */
  readonly #contents = new Map<string, string[]>();
  readonly #digests = new Map<string, string>();
  readonly #used = new Set<string>();

  constructor(texts: Files, binaries: Files, digest: (text: string) => string) {
    this.#texts = texts;
    this.#binaries = binaries;
    this.#digest = digest;
    const paths = [...Object.keys(texts), ...Object.keys(binaries)].filter(
      (path) => cleanModulePath(path) === path,
    );
    for (const path of paths.filter(isConfiguration)) addTo(this.#configuration, posix.dirname(path), path);
    for (const path of paths)
      for (const folder of this.#modulesAround(path)) addTo(this.#contents, folder, path);
  }

  /** The attachments that lie in no module's folder. */
  others(): Files {
    return Object.fromEntries(
      Object.entries(this.#texts).filter(([path]) => this.#modulesAround(path).length === 0),
    );
  }

  isUsed(path: string): boolean {
    return this.#used.has(path);
  }

  /** The digest of the root module's files and of those that it calls. It gives nothing after reporting an issue. */
  resolve(root: string, reporter: Reporter): string | undefined {
    if (!this.#configuration.has(root)) {
      reporter.report(
        ['path'],
        'is no folder with a .tf file in it, or its files were not sent in `attachments`',
      );
      return undefined;
    }
    const digest = this.#digests.get(root) ?? this.#collect(root);
    this.#digests.set(root, digest);
    return digest;
  }

  #collect(root: string): string {
    const folders = new Set([root]);
    for (const folder of folders) {
      for (const path of this.#configuration.get(folder) ?? []) {
        for (const called of calledFolders(path, own(this.#texts, path) ?? ''))
          if (this.#configuration.has(called)) folders.add(called);
      }
    }
    const paths = new Set([...folders].flatMap((folder) => this.#contents.get(folder) ?? []));
    for (const path of paths) this.#used.add(path);

    // What lies above the documents' folder gets a place by moving everything down.
    const depth = [...folders].reduce((most, folder) => Math.max(most, ups(folder)), 0);
    const placed = (path: string): string => posix.join('_/'.repeat(depth), path).replace(/\/$/, '');
    const picked = (files: Files): Files =>
      Object.fromEntries(
        [...paths]
          .filter((path) => Object.hasOwn(files, path))
          .map((path) => [placed(path), files[path] ?? '']),
      );
    const source = { root: placed(root), texts: picked(this.#texts), binaries: picked(this.#binaries) };
    const digest = this.#digest(stringify(source));
    this.sources.set(digest, source);
    return digest;
  }

  #modulesAround(path: string): string[] {
    const parts = path.split('/');
    return parts
      .map((_, length) => parts.slice(0, length).join('/') || '.')
      .filter((folder) => this.#configuration.has(folder) && isUnder(folder, path));
  }
}

function ups(folder: string): number {
  return folder.split('/').filter((part) => part === '..').length;
}
