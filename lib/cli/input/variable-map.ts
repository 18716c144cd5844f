import { locatorFor, parseFile } from '../../documents/yaml/parse.ts';
import { isParsedMap, typedText } from '../../documents/yaml/parsed.ts';
import { PlumblineError } from '../../model/error.ts';
import { invalid } from './read.ts';

/** Reads a flat YAML or JSON map. Every value is the text typed: `1.10`, `NO`, `007`. */
export function parseVariableMap(content: string, file: string): Map<string, string> {
  const {
    documents: [document, second],
    faults: [fault],
  } = parseFile(content);
  const refusal = (line: number, cause: string): Error => invalid(`${file}, line ${line}: ${cause}`);
  if (fault !== undefined)
    throw new PlumblineError(fault.code, `${file}, line ${fault.line}: ${fault.message}`);
  if (second !== undefined)
    throw refusal(second.line, 'a second document starts here, and variables take one');
  if (document === undefined) return new Map();
  if (!isParsedMap(document.value)) throw refusal(document.line, 'expected a map of names to values');

  return new Map(
    Object.entries(document.value).map(([name, value]) => {
      const text = typedText(value);
      if (text !== undefined) return [name, text];
      throw refusal(
        locatorFor(content)(0, [name]).line,
        value === null
          ? 'a variable has no value. Write "" for no text, and put quotes around the word null'
          : 'a variable holds one value, not a list or a map',
      );
    }),
  );
}
