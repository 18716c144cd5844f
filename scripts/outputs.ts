import { basename, dirname, join, relative } from 'node:path';
import { build, type BuildOptions } from 'esbuild';
import { GROUPS } from '../lib/contract/route.ts';
import { CONSOLE_APP } from './console-app.ts';
import { declarations } from './declarations.ts';

const WITH_DEPENDENCIES: BuildOptions = {
  // The AWS SDK's ES modules shake down to the commands in use; its CommonJS does not.
  mainFields: ['module', 'main'],
  // Bundled CommonJS packages still `require` Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  // Names are kept, so that a stack trace in a log can be read.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
};

async function bundle(options: BuildOptions): Promise<Map<string, string>> {
  const { outputFiles } = await build({
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    chunkNames: 'chunks/[name]-[hash]',
    ...options,
    write: false,
  });
  return new Map(outputFiles.map(({ path, text }) => [relative('.', path), text]));
}

export function runnerBundle(outdir: string): Promise<Map<string, string>> {
  return bundle({
    ...WITH_DEPENDENCIES,
    entryPoints: { index: 'lib/runner/main.ts' },
    outdir,
    outExtension: { '.js': '.mjs' },
    splitting: false,
    external: ['web-tree-sitter'],
  });
}

/** Everything that belongs in dist/, by path. */
export async function compile(): Promise<Map<string, string>> {
  const parts = await Promise.all([
    bundle({
      ...WITH_DEPENDENCIES,
      entryPoints: { cli: 'lib/cli/main.ts' },
      outdir: 'dist',
      // LevelDB is native code and tree-sitter is WebAssembly, each found from its package's folder.
      external: ['classic-level', 'dynalite', 'web-tree-sitter'],
    }),
    bundle({ entryPoints: { index: 'lib/index.ts' }, outdir: 'dist', packages: 'external' }),
    runnerBundle('dist/runner'),
    bundle(CONSOLE_APP),
    declarations(),
    ...[...GROUPS, 'worker', 'schedule'].map((name) =>
      bundle({
        ...WITH_DEPENDENCIES,
        entryPoints: { index: `functions/${name}.ts` },
        outdir: `dist/functions/${name}`,
        outExtension: { '.js': '.mjs' },
      }),
    ),
  ]);
  const outputs = parts.flatMap((part) => [...part]);
  return new Map([...outputs, ...appForLambda(outputs)]);
}

/** The console's function carries a copy of the app, and finds it as the package does. */
function appForLambda(outputs: readonly [string, string][]): [string, string][] {
  const folder = join('dist', 'functions', 'console');
  const app = outputs.filter(([path]) => dirname(path) === join('dist', 'console'));
  return [
    [join(folder, 'package.json'), JSON.stringify({ imports: { '#console/*': './app/*' } })],
    ...app.map(([path, text]): [string, string] => [join(folder, 'app', basename(path)), text]),
  ];
}
