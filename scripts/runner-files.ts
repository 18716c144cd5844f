const PARSER = [
  'web-tree-sitter/package.json',
  'web-tree-sitter/web-tree-sitter.js',
  'web-tree-sitter/web-tree-sitter.wasm',
  '@tree-sitter-grammars/tree-sitter-hcl/tree-sitter-hcl.wasm',
].map((path) => `node_modules/${path}`);

/** All that the runner needs where the package isn't installed: each file's place there, and its place here. */
export const RUNNER_FILES: readonly (readonly [there: string, here: string])[] = [
  ['index.mjs', 'dist/runner/index.mjs'],
  ...PARSER.map((path) => [path, path] as const),
];
