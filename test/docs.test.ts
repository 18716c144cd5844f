import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { programFor } from '../lib/cli/run.ts';
import { Session } from '../lib/cli/session.ts';
import { filesUnder } from '../scripts/files-under.ts';

const filesIn = (folder, ending) => filesUnder(folder).filter((path) => ending.test(path));

const EXAMPLES = readdirSync('examples').map((name) => join('examples', name, 'README.md'));
const PAGES = ['README.md', ...filesIn('docs', /\.md$/), ...EXAMPLES.filter((page) => existsSync(page))];

const proseOf = (page) => readFileSync(page, 'utf8').replaceAll(/^```[^]*?^```/gm, '');
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link of the manual leads to a file, and to a heading that is there', () => {
  const links = PAGES.flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([link, path, anchor]) => ({
      where: `${page}: ${link}`,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(100);
  const dead = links.filter(
    ({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(dead.map(({ where }) => where)).toEqual([]);
});

/** The words of a command line that the program doesn't have. */
function strayWords(program, line) {
  const words = line.split(' -- ')[0].trim().split(/ +/);
  let command = program;
  while (command.commands.length > 0 && /^[a-z][a-z-]*$/.test(words[0] ?? '')) {
    const name = words.shift();
    command = command.commands.find((member) => member.name() === name);
    if (command === undefined) return [name];
  }
  const known = ['--help', ...[...program.options, ...command.options].map(({ long }) => long)];
  return words.flatMap((word) => /^--[a-z-]+/.exec(word) ?? []).filter((flag) => !known.includes(flag));
}

test('every command that a page or a message names exists, with its options', () => {
  const program = programFor(new Session({ stdout: process.stdout, stderr: process.stderr }, 'text'));
  const named = [...PAGES, ...filesIn('lib', /\.tsx?$/)].flatMap((file) =>
    [...readFileSync(file, 'utf8').matchAll(/(?:^|[`'(]|: )plumbline ([^`'"\n|]+)/gm)].map(([, line]) => ({
      where: `${file}: plumbline ${line}`,
      stray: strayWords(program, line),
    })),
  );
  expect(named.length).toBeGreaterThan(200);
  expect(named.filter(({ stray }) => stray.length > 0)).toEqual([]);
});
