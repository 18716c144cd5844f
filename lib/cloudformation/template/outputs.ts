import type { Json } from '../../model/json.ts';
import type { CompiledOutput } from './compiled.ts';
import type { Evaluator } from './evaluator.ts';
import { formatError, templateError } from './fault.ts';
import { TEMPLATE_LIMITS } from './limits.ts';
import { isSecret, masked } from './secrets.ts';
import type { Output } from './template.ts';
import { concatenated, isTextual, partsOf } from './text.ts';

export interface EvaluatedOutput {
  /** What the parent stack gets, which may stand for a secret. */
  readonly value: Json;
  readonly shown: CompiledOutput;
}

/** `undefined` if its condition is false. A dynamic reference stays the text that it is. */
export function evaluateOutput(
  key: string,
  output: Output,
  evaluator: Evaluator,
): EvaluatedOutput | undefined {
  const { context, scope } = evaluator;
  const truth = output.condition === undefined || scope.condition(output.condition);
  if (truth === false) return undefined;
  const path = ['Outputs', key, 'Value'];
  const given = truth === true ? evaluator.value(output.value, path) : truth;
  if (given === undefined) return undefined;
  if (!isTextual(given))
    throw formatError(path, 'The Value field of every Outputs member must evaluate to a String.');
  const value = concatenated([given]);
  const shown = { key, value: masked(value), description: output.description };
  if (output.exportName === undefined || truth !== true) return { value, shown };

  const at = ['Outputs', key, 'Export', 'Name'];
  const exportName = evaluator.name(evaluator.value(output.exportName, at), at, 'The Name field of Export');
  if (typeof exportName !== 'string') return { value, shown };
  if (isSecret(value))
    throw templateError(path, `The output ${key} is made of a secret, and can't be exported`);
  if (exportName === '')
    throw formatError(at, `Output ${key} is malformed. The Name field of Export must not be empty.`);
  const { exportNameLength: longestName, exportValueLength: longestValue } = TEMPLATE_LIMITS;
  const knownText = partsOf(value).filter((part) => typeof part === 'string');
  if (exportName.length > longestName || knownText.join('').length > longestValue) {
    const message = `Cannot export output ${key}. An export has a name of ${longestName} characters at most, and a value of ${longestValue}`;
    throw formatError(at, message, 'limit_exceeded');
  }
  if (context.exports.has(exportName))
    throw formatError(at, `The Outputs section contains duplicate Export names: [${exportName}]`);
  context.exports.add(exportName);
  return { value, shown: { ...shown, exportName } };
}
