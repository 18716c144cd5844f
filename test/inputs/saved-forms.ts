// What editors, shells, chat windows and Git make of a file.

type Save = (text: string) => string | Buffer;

const crlf = (text: string) => text.replaceAll('\n', '\r\n');
const indentedWith = (unit: string) => (text: string) =>
  text.replaceAll(/^ +/gm, (indent) => unit.repeat(indent.length / 2));

/** Every reader gives the clean file's result for these. */
export const HARMLESS: Record<string, Save> = {
  CRLF: crlf,
  'mixed line ends': (text) => text.replace('\n', '\r\n'),
  'a byte order mark': (text) => `\uFEFF${text}`,
  "UTF-16, from PowerShell's >": (text) => Buffer.from(`\uFEFF${crlf(text)}`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
  'no final newline': (text) => text.trimEnd(),
  'blank lines around it': (text) => `\n \n${text}\n\n`,
  'spaces at the ends of lines': (text) => text.replaceAll('\n', '  \n'),
};

/** Every reader gives the clean file's result for these, or a refusal that names this cause. */
export const DOUBTFUL: Record<string, [Save, RegExp]> = {
  'CR alone': [(text) => text.replaceAll('\n', '\r'), /CR alone/],
  tabs: [indentedWith('\t'), /a tab/],
  'no-break spaces as indentation': [indentedWith('\u00A0\u00A0'), /no-break space/],
  'a no-break space before a value': [
    (text) => text.replace(/([:=]) (?=["\d])/, '$1\u00A0'),
    /no-break space/,
  ],
  'two byte order marks': [(text) => `\uFEFF\uFEFF${text}`, /invisible/],
  'a zero-width space': [(text) => `\u200B${text}`, /invisible/],
  'curly quotes': [(text) => text.replaceAll(/"(.*?)"/g, '“$1”'), /curly quote/],
  'Windows-1252': [(text) => Buffer.from(text, 'latin1'), /UTF-8/],
  'UTF-16 with no mark': [(text) => Buffer.from(text, 'utf16le'), /UTF-16/],
  'a merge conflict': [
    (text) => text.replace(/\n(.*\n)/, '\n<<<<<<< HEAD\n$1=======\n>>>>>>> main\n'),
    /conflict/,
  ],
  'a Markdown fence': [(text) => `\`\`\`\n${text}\`\`\`\n`, /Markdown/],
};
