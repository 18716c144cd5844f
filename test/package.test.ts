import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import manifest from '../package.json' with { type: 'json' };
import { filesUnder } from '../scripts/files-under.ts';
import { buildDist } from './support/build-dist.ts';

/** Read as a file, and not imported. */
const GRAMMAR = '@tree-sitter-grammars/tree-sitter-hcl';

test('`dependencies` are the packages that dist/ loads; what is bundled belongs in `devDependencies`', async () => {
  await buildDist();
  const { metafile } = await build({
    entryPoints: [manifest.bin.plumbline, manifest.exports['.'].default, manifest.imports['#runner']],
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    outdir: 'unwritten',
    write: false,
    metafile: true,
    logLevel: 'error',
  });
  const imported = Object.values(metafile.inputs)
    .flatMap(({ imports }) => imports)
    .filter(({ external, kind }) => external && kind !== 'require-call')
    .map(({ path }) => path);
  const types = await Promise.all(filesUnder('dist/types').map((path) => readFile(path, 'utf8')));
  const typed = types.join('').match(/(?<=(?:from |import\()['"])[\w@][^'"]*/g) ?? [];

  const packages = [...imported, ...typed, GRAMMAR]
    .filter((path) => !isBuiltin(path))
    .flatMap((path) => /^(?:@[\w-]+\/)?\w[\w.-]*/.exec(path) ?? []);
  expect([...new Set(packages)].toSorted()).toEqual(Object.keys(manifest.dependencies).toSorted());
});
