import { readFileSync } from 'node:fs';
import { posix, sep } from 'node:path';
import { describe, expect, test } from 'vitest';
import { filesUnder } from '../scripts/files-under.ts';

/** A folder imports only from rows above its own. */
const LAYERS = [
  ['model'],
  ['contract', 'documents', 'store'],
  ['plan', 'access', 'cost', 'git'],
  ['policy', 'export', 'control-plane', 'runner'],
  ['targets'],
  ['apply'],
  ['stacks'],
  ['cloudformation'],
  ['api'],
  ['local', 'functions'],
  ['cli', 'console', 'index.ts'],
];
const PURE = ['model', 'documents', 'plan'];
const ONLY_FROM: Record<string, string[]> = {
  documents: PURE,
  plan: PURE,
  runner: ['model', 'contract', 'cost'],
  console: ['model', 'contract', 'console'],
};
const PURE_PACKAGES =
  /^(?:@exodus\/bytes|@sinclair\/typebox|ajv|croner|fastest-levenshtein|ipaddr\.js|lru-cache|safe-stable-stringify|yaml|node:(?:buffer|crypto|net|path|url|util))(?:\/|$)/;
const IMPURE_GLOBALS =
  /\bDate\.now\b|\bnew Date\(\)|\bperformance\.now\b|\bMath\.random\b|\brandom(?:UUID|Bytes|Int)\b|\bprocess\.[a-z]|\b(?:fetch|setTimeout|setInterval)\(/;

interface Module {
  path: string;
  code: string;
  packages: string[];
  imports: string[];
  /** What loads before the module does, which leaves out `import type` and `import()`. */
  loads: string[];
}

function moduleOf(path: string, text: string): Module {
  const code = text.replaceAll(/^\s*(?:\/\/.*|\/\*[^]*?\*\/)/gm, '');
  const statements = /^(?:import|export)( type)?[\w\s{},*$]*?(?: from)? '([^']+)'|\bimport\('([^']+)'\)/gm;
  const found = [...code.matchAll(statements)].map(([, type, eager, lazy]) => ({
    first: !type && !lazy,
    name: eager ?? lazy ?? '',
  }));
  const files = (names: typeof found) =>
    names
      .filter(({ name }) => /^\..*\.tsx?$/.test(name))
      .map(({ name }) => posix.join(posix.dirname(path), name));
  return {
    path,
    code,
    packages: found.map(({ name }) => name).filter((name) => !name.startsWith('.')),
    imports: files(found),
    loads: files(found.filter(({ first }) => first)),
  };
}

const folderOf = (path: string) => path.replace(/^lib\//, '').split('/')[0] ?? '';
const layerOf = (folder: string) => LAYERS.findIndex((layer) => layer.includes(folder));

function mayImport(from: string, to: string) {
  const below = layerOf(to) >= 0 && layerOf(to) < layerOf(from);
  return from === to || (below && (ONLY_FROM[from]?.includes(to) ?? true));
}

const upwardImports = (modules: Module[]) =>
  modules.flatMap(({ path, imports }) =>
    imports.filter((to) => !mayImport(folderOf(path), folderOf(to))).map((to) => `${path} imports ${to}`),
  );

const impurities = (modules: Module[]) =>
  modules
    .filter(({ path }) => PURE.includes(folderOf(path)))
    .flatMap(({ path, code, packages }) =>
      [...packages.filter((name) => !PURE_PACKAGES.test(name)), ...(IMPURE_GLOBALS.exec(code) ?? [])].map(
        (use) => `${path} uses ${use}`,
      ),
    );

function cycles(modules: Module[]) {
  const loads = new Map(modules.map((module) => [module.path, module.loads]));
  const visited = new Set<string>();
  const visit = (path: string, trail: string[]): string[] => {
    if (trail.includes(path)) return [[...trail.slice(trail.indexOf(path)), path].join(' → ')];
    if (visited.has(path)) return [];
    visited.add(path);
    return (loads.get(path) ?? []).flatMap((next) => visit(next, [...trail, path]));
  };
  return modules.flatMap(({ path }) => visit(path, []));
}

describe('the source', () => {
  const modules = ['lib', 'functions']
    .flatMap(filesUnder)
    .filter((path) => /\.tsx?$/.test(path))
    .map((path) => moduleOf(path.replaceAll(sep, '/'), readFileSync(path, 'utf8')));

  test('has every folder in a layer', () => {
    expect(modules.map(({ path }) => path).filter((path) => layerOf(folderOf(path)) < 0)).toEqual([]);
  });
  test('imports one way', () => expect(upwardImports(modules)).toEqual([]));
  test('has no cycle', () => expect(cycles(modules)).toEqual([]));
  test('does no I/O and reads no clock in model, documents and plan', () =>
    expect(impurities(modules)).toEqual([]));
});

test('the checks find what they look for', () => {
  const faulty = [
    moduleOf(
      'lib/plan/a.ts',
      "import {\n  b,\n} from '../store/b.ts';\nimport 'node:fs';\nexport const a = Date.now();",
    ),
    moduleOf('lib/store/b.ts', "export { a } from '../plan/a.ts';\nawait import('../cli/c.ts');"),
  ];
  expect(upwardImports(faulty)).toEqual([
    'lib/plan/a.ts imports lib/store/b.ts',
    'lib/store/b.ts imports lib/plan/a.ts',
    'lib/store/b.ts imports lib/cli/c.ts',
  ]);
  expect(cycles(faulty)).toEqual(['lib/plan/a.ts → lib/store/b.ts → lib/plan/a.ts']);
  expect(impurities(faulty)).toEqual(['lib/plan/a.ts uses node:fs', 'lib/plan/a.ts uses Date.now']);
});
