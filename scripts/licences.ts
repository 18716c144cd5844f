import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Plugin } from 'esbuild';

/** Notes the packages that esbuild bundles, whose licences must travel with their code. */
export class Licences {
  readonly #folders = new Set<string>();

  readonly plugin: Plugin = {
    name: 'licences',
    setup: (build) => {
      build.initialOptions.metafile = true;
      build.onEnd(({ metafile }) => {
        for (const path of Object.keys(metafile?.inputs ?? {})) {
          const folder = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0];
          if (folder !== undefined) this.#folders.add(folder);
        }
      });
    },
  };

  /** Each text once, under the packages that share it. */
  async text(): Promise<string> {
    const packagesOf = new Map<string, string[]>();
    for (const folder of [...this.#folders].toSorted()) {
      const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
      const files = (await readdir(folder)).filter((file) => /^(?:licen[cs]e|notice)(?:\.\w+)?$/i.test(file));
      const texts = await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')));
      const text = texts.join('\n').trim() || `Licence: ${license}`;
      packagesOf.set(text, [...(packagesOf.get(text) ?? []), `${name} ${version}`]);
    }
    const sections = [...packagesOf].map(([text, packages]) => `${packages.join('\n')}\n\n${text}\n`);
    return ['The packages that are bundled here, and their licences.\n', ...sections].join(
      `\n${'='.repeat(80)}\n`,
    );
  }
}
