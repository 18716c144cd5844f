// What editors, word processors, chat windows and Git do to a file, in any format. No message quotes the text.
import { messageOf } from '../model/error.ts';

export interface Slip {
  readonly offset: number;
  readonly message: string;
}

const NO_BREAK_SPACE = 'a no-break space stands here; use an ordinary space';
const INVISIBLE = 'an invisible character stands here; remove it';
const CURLY_QUOTES = 'curly quotes stand here; use straight ones';

const DAMAGE: readonly (readonly [RegExp, string])[] = [
  [
    /\0/,
    'the file holds a NUL character, so it is binary, or UTF-16 with no byte order mark; save it as UTF-8',
  ],
  [/\uFFFD/, "the file holds bytes that aren't valid UTF-8; save it as UTF-8"],
  [/^(?:<{7}|={7}|>{7})(?: |$)/m, 'the file holds a merge conflict marker; resolve the conflict'],
];

/** Damage that makes the rest of a file not worth reading. */
export function findDamage(text: string): Slip | undefined {
  for (const [pattern, message] of DAMAGE) {
    const offset = text.search(pattern);
    if (offset >= 0) return { offset, message };
  }
  return undefined;
}

/** Text in straight quotes and comments may hold anything, so they match first. */
const SLIP = /"(?:[^"\\\n]|\\.)*"?|#.*|(\u00A0)|([\u200B\u2060\uFEFF])|([“”‘’])|(^```)/gm;
const SLIP_MESSAGES = [NO_BREAK_SPACE, INVISIBLE, CURLY_QUOTES, 'a Markdown fence stands here; remove it'];
/** A parser may blame the start of a long block for a fault within it. */
const SEARCHED = 8192;

/** What may be why a parser stopped at the offset. */
export function slipNear(text: string, offset: number): Slip | undefined {
  const damage = findDamage(text);
  if (damage !== undefined) return damage;
  const start = offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
  const from = offset - start > SEARCHED ? offset : start;
  for (const match of text.slice(from, offset + SEARCHED).matchAll(SLIP)) {
    const message = SLIP_MESSAGES.find((_message, group) => match[group + 1] !== undefined);
    if (message !== undefined) return { offset: from + match.index, message };
  }
  return undefined;
}

/** Where quotes are optional a slip is no syntax error, and would become part of the value. */
export function slipInBareText(text: string): string | undefined {
  if (!/[\u00A0\u200B\u2060“”‘’]/.test(text)) return undefined;
  if (/^\u00A0|\u00A0$|^[^\s:]+:\u00A0/.test(text)) return NO_BREAK_SPACE;
  if (/^[\u200B\u2060]|[\u200B\u2060]$/.test(text)) return INVISIBLE;
  return /^[“”‘’].*[“”‘’]$/s.test(text) ? `${CURLY_QUOTES}, or put straight ones around them` : undefined;
}

export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let end = text.indexOf('\n'); end >= 0 && end < offset; end = text.indexOf('\n', end + 1)) line++;
  return line;
}

/** The end of a message about a syntax error at the offset: its likely cause, or nothing. */
export function likelyCause(text: string, offset: number): string {
  const slip = slipNear(text, offset);
  return slip === undefined ? '' : ` (line ${lineAt(text, slip.offset)}: ${slip.message})`;
}

const SHOWN_BEFORE_TOKEN = 10;

/** Where a JSON parser stopped. Of a stray token, V8 tells only the text around it. */
export function offsetOfJsonError(text: string, error: unknown): number {
  const message = messageOf(error);
  const [, token = '', cut, around] =
    /^Unexpected token '(.)', (\.{3})?"(.*)"(?:\.{3})? is/s.exec(message) ?? [];
  if (around === undefined) return Number(/position (\d+)[^']*$/.exec(message)?.[1] ?? text.length);
  return Math.max(0, text.indexOf(around) + (cut ? SHOWN_BEFORE_TOKEN : around.indexOf(token)));
}
