import { describe, expect, test } from 'vitest';
import { createParseCache } from '../../lib/documents/load.ts';
import { LIMITS } from '../../lib/model/limits.ts';
import { app, appWithEnv, doc, issueOf, joined, load, placeless, resourcesOf, specOf } from './loading.ts';

const CLEAN = joined(
  doc('Project', 'shop'),
  app('files:', '  - path: /a', '    content: |', '      one', '      two', 'port: 80'),
);
const envOf = (...lines: string[]) => Object(specOf(appWithEnv(...lines))).service.env;

describe('a file as people save it', () => {
  test.each([
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['a byte order mark', `\uFEFF${CLEAN}`],
    ['a mark on each of two joined files', `\uFEFF${CLEAN.replace('---', '\uFEFF---')}`],
    ['the version as 1.0', CLEAN.replace('version: 1', 'version: 1.0')],
    ['no last newline', CLEAN.trimEnd()],
  ])('with %s reads as the clean one', (_case, content) => {
    expect(resourcesOf(content)).toEqual(resourcesOf(CLEAN));
  });

  test.each([
    ['a note after the marker', CLEAN.replace('---', '--- # note')],
    ['end markers', `${CLEAN.replace('---', '...')}...\n`],
    ['a leading marker and a directive', `%YAML 1.2\n---\n${CLEAN}`],
    ['documents of comments only', `# one\n---\n# two\n---\n---\n${CLEAN}---\n# three\n`],
  ])('with %s loses and invents no document', (_case, content) => {
    expect(placeless(resourcesOf(content))).toEqual(placeless(resourcesOf(CLEAN)));
  });

  test.each([undefined, 2, '\t'])('as JSON indented by %j reads as YAML does', (indent) => {
    const json = {
      version: 1,
      kind: 'App',
      metadata: { name: 'web' },
      spec: { service: { image: 'nginx:1' } },
    };
    expect(specOf(JSON.stringify(json, null, indent))).toEqual(specOf(app()));
  });

  test('gives each resource the line of its first key', () => {
    expect(resourcesOf(`# note\n---\n\n${CLEAN}`).map(({ line }) => line)).toEqual([4, 9]);
  });

  test('takes a list or map with every entry commented out as omitted', () => {
    expect(specOf(app('env:', '#  A: b', 'volumes:'))).toEqual(specOf(app()));
  });
});

describe('a damaged file', () => {
  test.each([
    ['undecodable bytes', app('labels: {a: caf\uFFFD}'), 7, /valid UTF-8/],
    ['UTF-16 with no mark', 'v\0e\0r\0', 1, /UTF-16/],
    ['a tab', `${app()}\tport: 80\n`, 7, /tab/],
    ['a no-break space', `${app()}\u00A0\u00A0port: 80\n`, 7, /no-break space/],
    [
      'conflict markers',
      `${app()}<<<<<<< HEAD\n    port: 1\n=======\n    port: 2\n>>>>>>> b\n`,
      7,
      /merge conflict/,
    ],
    ['a duplicate key', app('port: 1', 'port: 2'), 8, /duplicate key/],
    ['a tag', appWithEnv('A: !Ref thing'), 8, /tags/],
    ['an alias with no anchor', appWithEnv('A: *base'), 8, /no anchor/],
    ['an alias of itself', app('labels: &a {b: *a}'), 7, /no anchor/],
    ['a bare placeholder in braces', app('labels: {a: ${{ env.A }}}'), 7, /must be quoted/],
    ['a Markdown fence', `\`\`\`yaml\n${app()}`, 1, /Markdown/],
    ['a // comment', '// note\n{"version": 1}', 1, /comment/],
    ['a no-break space after a key', app().replace(' 1', '\u00A01'), 1, /no-break space/],
    ['curly quotes', appWithEnv('A: “b”'), 8, /curly quotes/],
    ['a no-break space after a value', appWithEnv('A: b\u00A0'), 8, /no-break space/],
    [
      'a fault after other documents',
      `${CLEAN}...\n# note\n--- # c\n\n${doc('Tag', 'a', '{b: 1}')}`,
      CLEAN.split('\n').length + 7,
      /unknown field/,
    ],
    ['stray brackets', ']\n'.repeat(1_000_000), 1, /unexpected/],
    ['a list of documents', '[{"version": 1}]', 1, /separate documents/],
  ])('with %s gives the line and the cause', (_case, content, line, cause) => {
    expect(issueOf(content)).toMatchObject({ file: 'a.yaml', line, message: expect.stringMatching(cause) });
  });

  test.each([
    '"hunter2\\q"',
    'hunter2: x',
    '*hunter2',
    '!hunter2 x',
    '[hunter2',
    '@hunter2',
    '|hunter2',
    '[hunter2]',
    '{A=hunter2}',
  ])('never has the value %s quoted', (value) => {
    const { issues } = load(appWithEnv(`PASSWORD: ${value}`));
    expect(issues).not.toEqual([]);
    expect(JSON.stringify(issues)).not.toContain('hunter2');
  });

  test('with no document is an issue, so that nothing plans to prune everything', () => {
    expect(issueOf('# nothing\n---\n')).toMatchObject({ path: 'files' });
    expect(issueOf('', { files: [] })).toMatchObject({ path: 'files' });
  });
});

describe('scalars and keys', () => {
  test.each([
    'NO',
    '012345678901',
    '12345678901234567890',
    '1.10',
    '2026-01-02',
    '0755',
    '0x1F',
    '1e3',
    'True',
    '-0',
    '.inf',
    '8080',
    'false',
  ])('%s stays the text typed', (typed) => expect(envOf(`V: ${typed}`)).toEqual({ V: typed }));

  test('curly quotes within text or straight quotes are text', () => {
    expect(envOf('A: "“b”"', 'B: it’s “b”')).toEqual({ A: '“b”', B: 'it’s “b”' });
  });

  test('a YAML 1.1 directive changes nothing', () => {
    expect(specOf(`%YAML 1.1\n---\n${appWithEnv('A: NO', 'B: 2026-01-02')}`)).toEqual(
      specOf(appWithEnv('A: NO', 'B: 2026-01-02')),
    );
  });

  test('a variable with no value is an issue, not a guess', () => {
    expect(issueOf(appWithEnv('A:'))?.message).toContain('write ""');
  });

  test('constructor and __proto__ are ordinary keys', () => {
    expect(JSON.stringify(envOf('constructor: a', '__proto__: b'))).toBe(
      '{"__proto__":"b","constructor":"a"}',
    );
    expect(issueOf(app('__proto__: {port: 1}'))?.code).toBe('schema_unknown_field');
  });

  test('an explicit key wins over a merged one, and an earlier source over a later', () => {
    const content = app(
      'labels: &base {A: base, B: base, C: base}',
      'env:',
      '  A: own',
      '  <<: [{B: first}, *base]',
    );
    expect(specOf(content)).toMatchObject({ service: { env: { A: 'own', B: 'first', C: 'base' } } });
  });
});

describe('placeholders', () => {
  test.each(['yes', 'a\nkind: App', '${{ env.X }}', '$& $1', ''])(
    'the value %j stays one string, filled once',
    (V) => {
      expect(specOf(appWithEnv('A: <${{ env.V }}>'), { vars: { V, X: 'no' } })).toMatchObject({
        service: { env: { A: `<${V}>` } },
      });
    },
  );

  test('give numbers and booleans where those are wanted', () => {
    const content = app('replicas: ${{env.N}}', 'security:', '  read_only_rootfs: ${{ env.B }}');
    expect(specOf(content, { vars: { N: '3', B: 'true' } })).toMatchObject({
      service: { replicas: 3, security: { read_only_rootfs: true } },
    });
    expect(issueOf(content, { vars: { N: '', B: 'true' } })?.path).toBe('spec.service.replicas');
  });

  test.each([
    ['${{ env.N }}', /N is not set/],
    ['${{ env.constructor }}', /constructor is not set/],
    ['${{ vars.N }}', /unknown placeholder/],
    ['${{ env.N }', /unknown placeholder/],
    ['${{ secrets.N }}', /whole value/],
  ])('%s is one issue', (text, message) => {
    expect(issueOf(app(`replicas: ${text}`))).toMatchObject({
      line: 7,
      message: expect.stringMatching(message),
    });
  });

  test("are left alone in a Pipeline's yaml", () => {
    const yaml = 'jobs: {a: "${{ secrets.X }}"}';
    expect(specOf(doc('Pipeline', 'ci', `{app: web, yaml: '${yaml}'}`))).toMatchObject({ yaml });
  });

  test('are filled anew for a cached file', () => {
    const cache = createParseCache();
    const content = app('replicas: ${{ env.N }}');
    expect(cache.parse(content)).toBe(cache.parse(content));
    for (const N of [1, 2])
      expect(specOf(content, { cache, vars: { N: String(N) } })).toMatchObject({ service: { replicas: N } });
  });
});

describe('limits', () => {
  const refusal = (message: RegExp) =>
    expect.objectContaining({ code: 'limit_exceeded', message: expect.stringMatching(message) });
  const bomb = Array.from({ length: 30 }, (_, n) => `l${n + 1}: &l${n + 1} [${`*l${n}, `.repeat(9)}]`).join(
    '\n',
  );

  test.each([
    ['aliases without bound', `l0: &l0 x\n${bomb}`, /aliases/],
    ['flow nesting', '['.repeat(500_000), /64 levels/],
    ['block nesting', '- '.repeat(500_000), /64 levels/],
    [
      'nesting through aliases',
      `a: &a ${'['.repeat(40)}${']'.repeat(40)}\nb: ${'['.repeat(40)}*a${']'.repeat(40)}`,
      /64 levels/,
    ],
    ['a large resource', app(`labels: {a: ${'x'.repeat(LIMITS.resourceBytes)}}`), /256 KiB/],
    ['endless blank lines', `${'\n'.repeat(1_000_000)}${app()}`, /250,000 tokens/],
    ['a huge document', app(`labels: {a: ${'x'.repeat(3_000_000)}}`), /2 MiB/],
  ])('%s is an issue that names the limit', (_case, content, message) => {
    expect(issueOf(content)).toEqual(refusal(message));
  });

  test('a request past a limit is refused whole', () => {
    const files = Array.from({ length: LIMITS.files + 1 }, (_, n) => ({ name: `${n}.yaml`, content: '' }));
    expect(() => load('', { files })).toThrow(refusal(/10,000 files/));
    expect(() => load('é'.repeat(LIMITS.fileBytes / 2 + 1))).toThrow(refusal(/32 MiB/));
    expect(() => load('a: 1\n---\n'.repeat(LIMITS.documents + 1))).toThrow(refusal(/50,000 documents/));
    expect(() => load(`a: &a ${'x'.repeat(1000)}\nb: [${'*a,'.repeat(900)}]\n---\n`.repeat(40))).toThrow(
      refusal(/aliases/),
    );
    expect(() =>
      load(appWithEnv(`A: ${'${{ env.V }}'.repeat(1000)}`), { vars: { V: 'x'.repeat(1e6) } }),
    ).toThrow(refusal(/Variables/));
  });
});
