const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = Buffer.from('"\\,[{');

/** Counts without parsing. Parsed, `[{},{},…]` takes twenty times the memory of its text, and gzip makes it tiny. */
export function holdsMoreValuesThan(most: number, json: Uint8Array): boolean {
  if (json.length <= most) return false;
  let values = 0;
  let inText = false;
  for (let at = 0; at < json.length && values <= most; at++) {
    const byte = json[at];
    if (byte === QUOTE) inText = !inText;
    else if (byte === BACKSLASH) at++;
    else if (!inText && (byte === COMMA || byte === BRACKET || byte === BRACE)) values++;
  }
  return values > most;
}
