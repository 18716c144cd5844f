import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { Format } from '../../lib/store/format.ts';
import { filesUnder } from '../../scripts/files-under.ts';

/** Every format that lib/ declares, whether or not the service has had cause to load its module. */
export async function declaredFormats() {
  const formats: Format<unknown>[] = [];
  for (const path of filesUnder('lib').filter((file) => file.endsWith('.ts'))) {
    const declarations = [
      ...(await readFile(path, 'utf8')).matchAll(/new Format(?:<.*?>)?\(\s*'?([^',]*)/gs),
    ];
    if (declarations.length > 0) await import(resolve(path));
    for (const [, name] of declarations) {
      const format = Format.byName.get(name);
      if (format === undefined) throw new Error(`${path} must name each format with a literal, as it loads`);
      formats.push(format);
    }
  }
  return formats;
}
