import type { SpecPath } from '../../documents/kind.ts';
import type { Position } from '../../documents/yaml/parse.ts';
import type { Code } from '../../model/codes.ts';
import { PlumblineError } from '../../model/error.ts';

/** What is wrong at a place in a template, in AWS's words where it has them. It never quotes a `NoEcho` value. */
export class Fault extends Error {
  override readonly name = 'Fault';
  readonly path: SpecPath;
  readonly code: Code;

  constructor(path: SpecPath, message: string, code: Code = 'invalid_document') {
    super(message);
    this.path = path;
    this.code = code;
  }

  at(position: Position): PlumblineError {
    const { code, message } = this;
    return new PlumblineError(code, message, {
      issues: [{ ...position, path: this.path.join('.'), message, code }],
    });
  }
}

export const formatError = (path: SpecPath, message: string, code?: Code): Fault =>
  new Fault(path, `Template format error: ${message}`, code);

export const templateError = (path: SpecPath, message: string, code?: Code): Fault =>
  new Fault(path, `Template error: ${message}`, code);

/** Gives the faults of some work their place in the text. */
export function locating<Value>(locate: (path: SpecPath) => Position, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    throw error instanceof Fault ? error.at(locate(error.path)) : error;
  }
}

/** Says in which nested template a fault is. The issue names the innermost. */
export function within<Value>(logicalId: string, file: string, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof PlumblineError)) throw error;
    throw new PlumblineError(error.code, `In the nested stack ${logicalId}: ${error.message}`, {
      issues: error.issues?.map((issue) => ({ file, ...issue })),
    });
  }
}
