import type { SourceFile } from '../model/desired.ts';
import { PlumblineError } from '../model/error.ts';
import { isComposePath } from './kinds/app/compose.ts';
import { Variables, variablesIn } from './placeholders.ts';
import { parseFile } from './yaml/parse.ts';
import { parsedAt, typedText, type Parsed } from './yaml/parsed.ts';
import { cleanText, splitDocuments } from './yaml/syntax.ts';
import { cleanModulePath } from './modules/paths.ts';

export interface Survey {
  readonly stackName?: string;
  /** The compose files that documents refer to, where the path is a clean relative one. */
  readonly composePaths: string[];
  /** The folders of Modules, likewise. */
  readonly modulePaths: string[];
  /** The variables that the files mention, in comments too. */
  readonly variableNames: string[];
}

const WORTH_PARSING = /\b(?:Stack|Module)\b|\bcompose["']?\s*:/;

/** The text of a scalar, if its placeholders can be filled. */
function filledText(value: Parsed | undefined, variables: Variables): string | undefined {
  const text = typedText(value);
  let complete = true;
  try {
    const filled = text && variables.fill(text, () => (complete = false));
    return complete ? filled : undefined;
  } catch (error) {
    if (error instanceof PlumblineError) return undefined;
    throw error;
  }
}

/** What a client must know before it sends files. It parses only the documents that may say, and judges none. */
export function surveyFiles(
  files: readonly SourceFile[],
  vars: Readonly<Record<string, string>> = {},
): Survey {
  const variables = new Variables(vars);
  const documents = files
    .filter(({ content }) => WORTH_PARSING.test(content))
    .flatMap(({ content }) => splitDocuments(cleanText(content)))
    .filter((text) => WORTH_PARSING.test(text))
    .flatMap((text) => parseFile(text).documents.map(({ value }) => value));
  const textsAt = (kind: string, ...path: string[]): string[] =>
    documents.flatMap((document) =>
      parsedAt(document, 'kind') === kind ? (filledText(parsedAt(document, ...path), variables) ?? []) : [],
    );

  const [stackName] = textsAt('Stack', 'metadata', 'name');
  return {
    ...(stackName && { stackName }),
    composePaths: [...new Set(textsAt('App', 'spec', 'compose', 'path').filter(isComposePath))].toSorted(),
    modulePaths: [
      ...new Set(textsAt('Module', 'spec', 'path').flatMap((path) => cleanModulePath(path) ?? [])),
    ].toSorted(),
    variableNames: [...new Set(files.flatMap(({ content }) => variablesIn(content)))].toSorted(),
  };
}
