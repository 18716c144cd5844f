// Files within the limits of size that would make a careless reader hang, or run out of memory or stack.
import type { Files } from './capped.ts';
import { appNumber, PROJECT, repeated } from './edges.ts';

type Case = [name: string, command: string, files: () => Files];

const LONG = 1_000_000;

const documents = (name: string, content: () => string, flags = '', more: () => Files = () => ({})): Case => [
  `Documents: ${name}`,
  `validate -f a.yaml ${flags}`.trim(),
  () => ({ 'a.yaml': content(), ...more() }),
];
const composeApp = (index: number) =>
  `version: 1\nkind: App\nmetadata: {name: app-${index}}\nspec: {compose: {path: c.yaml}}\n`;
const compose = (name: string, content: () => string, apps = 1): Case => [
  `Compose: ${name}`,
  'validate -f a.yaml',
  () => ({ 'a.yaml': repeated(apps, composeApp, '---\n'), 'c.yaml': content() }),
];
const variables = (name: string, file: string, content: () => string): Case => [
  `Variables: ${name}`,
  `validate -f a.yaml --var-file ${file}`,
  () => ({ 'a.yaml': PROJECT, [file]: content() }),
];
const code = (name: string, content: () => string, file = 'main.tf'): Case => [
  `Terraform: ${name}`,
  'cost .',
  () => ({ [file]: content() }),
];
const expression = (name: string, text: () => string): Case =>
  code(name, () => `resource "aws_instance" "a" {\n  instance_type = ${text()}\n}\n`);
const json = (name: string, value: () => unknown): Case => [
  name,
  'cost a.json',
  () => ({ 'a.json': JSON.stringify(value()) }),
];
const template = (name: string, Description: () => unknown, Parameters: () => unknown = () => ({})): Case =>
  json(`Template: ${name}`, () => ({
    Parameters: Parameters(),
    Resources: { Key: { Type: 'AWS::KMS::Key', Properties: { Description: Description() } } },
  }));

const mapOf = (count: number, entry: (index: number) => [string, unknown]) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));
const wrapped = (times: number, core: unknown, wrap: (inner: unknown) => unknown) =>
  Array.from({ length: times }).reduce(wrap, core);
const aliasBomb = () => `a0: &a0 x\n${repeated(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`)}`;

function planWith(module_calls: object, reference: string, address = 'aws_instance.a') {
  const resource = {
    address,
    type: 'aws_instance',
    expressions: { instance_type: { references: [reference] } },
  };
  return {
    resource_changes: [{ ...resource, change: { after: {}, after_unknown: { instance_type: true } } }],
    configuration: { root_module: { resources: [resource], module_calls } },
  };
}
const giving = (...references: string[]) => ({ out: { expression: { references } } });

export const AWKWARD: Case[] = [
  documents('aliases that double', aliasBomb),
  documents('one line of 30 MB', () => `a: ${'x '.repeat(15 * LONG)}`),
  documents('brackets', () => '['.repeat(30 * LONG)),
  documents('markers', () => 'Stack\n---\n'.repeat(3 * LONG)),
  documents('a fault in each of 20,000', () =>
    repeated(20_000, (n) => appNumber(n, '    prot: 1\n'), '---\n'),
  ),
  documents('placeholders under a long key', () =>
    appNumber(0, `    env: {${'K'.repeat(LONG)}: "${'${{'.repeat(LONG / 4)}"}`),
  ),
  documents('text that nearly is a secret', () =>
    appNumber(0, `    env: {A: "${'a://b:'.repeat(20_000)}", B: "${'eyJaaaa-'.repeat(15_000)}"}`),
  ),
  documents('a cycle of 20,000', () =>
    repeated(
      20_000,
      (n) => `version: 1\nkind: Tag\nmetadata: {name: t${n}, dependsOn: [Tag/t${(n + 1) % 20_000}]}\n`,
      '---\n',
    ),
  ),
  compose('open defaults', () => `services: {a: {image: "${'${A:-'.repeat(50_000)}"}}`),
  compose('variables under a long key', () => {
    const names = repeated(15_000, (n) => `$V${n}`);
    return `services: {a: {image: a}}\nx-a: {${'k'.repeat(120_000)}: "${names}"}`;
  }),
  compose('a mount of many parts', () => `services: {a: {image: a, volumes: ["c:/${':'.repeat(250_000)}"]}}`),
  compose(
    '5,000 apps of 2,000 services',
    () => `services:\n${repeated(2000, (n) => `  s${n}: {image: a}\n`)}`,
    5000,
  ),
  variables('a quote that is never closed', 'a.env', () => `A="${'\\x'.repeat(3 * LONG)}`),
  variables('spaces', 'a.env', () => `A=${' '.repeat(3 * LONG)}x\nexport${' '.repeat(3 * LONG)}`),
  variables('aliases that double', 'v.yaml', aliasBomb),
  variables('brackets', 'v.json', () => '['.repeat(6 * LONG)),
  expression('brackets', () => '['.repeat(4 * LONG)),
  expression('brackets that strings seem to close', () => '["]",'.repeat(LONG / 2)),
  expression('a long sum', () => `1${' + 1'.repeat(100_000)}`),
  expression('open templates', () => '"${'.repeat(100_000)),
  expression('a pattern that backtracks', () => `regex("^(a+)+$", "${'a'.repeat(50_000)}b")`),
  expression('loops in loops', () => `length(${'[for a in range(1000) : '.repeat(4)}1]]]])`),
  expression('a vast number', () => 'format("%d", 1e999999999)'),
  expression('a wide format', () => 'format("%999999999s", "a")'),
  code('a long heredoc', () => `locals {\n  a = <<E\n${'a $ % b\n'.repeat(100_000)}E\n}\n`),
  code('comments that never end', () => '/*'.repeat(50_000).replaceAll('*/', '* /')),
  code('brackets in JSON', () => `{"locals": ${'['.repeat(LONG)}${']'.repeat(LONG)}}`, 'main.tf.json'),
  json('Plan: modules that double', () => {
    const calls = wrapped(30, {}, (inner) => ({
      m: { module: { outputs: giving('module.m[0].out', 'module.m[1].out'), module_calls: inner } },
    }));
    return planWith(calls, 'module.m.out');
  }),
  json('Plan: a chain of 20,000 modules', () => {
    const link = (n: number) => ({
      expressions: { in: { references: [`module.m${n + 1}.out`] } },
      module: { outputs: giving('var.in') },
    });
    return planWith(
      mapOf(20_000, (n) => [`m${n}`, link(n)]),
      'module.m0.out',
    );
  }),
  json('Plan: an address of brackets', () => planWith({}, 'a.b', 'a['.repeat(LONG))),
  template('Fn::Sub that multiplies', () =>
    wrapped(15, 'x', (a) => ({ 'Fn::Sub': ['${a}'.repeat(40), { a }] })),
  ),
  template('Fn::Split and Fn::Join that multiply', () =>
    wrapped(12, 'a,a', (text) => ({ 'Fn::Join': [',a'.repeat(50), { 'Fn::Split': [',', text] }] })),
  ),
  template('Fn::Cidr, 10,000 times', () => ({
    'Fn::Join': [
      '',
      Array.from({ length: 10_000 }, () => ({
        'Fn::Select': [0, { 'Fn::Cidr': ['2001:db8::/32', 256, 64] }],
      })),
    ],
  })),
  template('open references', () => ({ 'Fn::Sub': '{{resolve:${!'.repeat(70_000) })),
  template(
    'patterns that backtrack, or are slow to compile',
    () => 'a',
    () =>
      mapOf(100, (n) => [
        `P${n}`,
        {
          Type: 'CommaDelimitedList',
          Default: 'a,'.repeat(2000),
          AllowedPattern: `(?i)(a+)+${'\\pL'.repeat(1000)}\\1`,
        },
      ]),
  ),
];
