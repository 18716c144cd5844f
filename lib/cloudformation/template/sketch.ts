import { lookup } from '../../model/expression.ts';
import type { PseudoParameters } from './compiled.ts';
import { Context, type Settings } from './context.ts';
import { compileStack } from './stack.ts';
import type { Template } from './template.ts';
import { unknown } from './unknown.ts';

export interface GivenParameter {
  readonly key: string;
  /** Absent for a previous value, which only the stack knows. */
  readonly value?: string;
}

/** What is known of a stack away from its account. */
export interface Foreknown {
  readonly parameters: readonly GivenParameter[];
  readonly pseudo: Partial<PseudoParameters>;
  /** Those fetched so far, so that the stacks nested in them are found too. */
  readonly templates: ReadonlyMap<string, string | null>;
  readonly templateKey?: Settings['templateKey'];
}

/** A context in which what is lacking stays unknown, and a resource's address is its logical path. */
export function sketchContext({ templates, templateKey }: Foreknown): Context {
  return new Context({
    lenient: true,
    facts: { templates },
    templateKey,
    addressOf: (logicalId) => logicalId,
    secretOf: (parameter) => lookup('stored-secret', parameter, null),
  });
}

/** Compiles as much as can be known into the context. It throws as `compile` does. */
export function sketch(template: Template, { parameters, pseudo }: Foreknown, context: Context): void {
  const given = parameters.map(({ key, value }) => [key, value ?? unknown(`the parameter ${key}`)] as const);
  compileStack(template, new Map(given), { prefix: '', pseudo }, context);
}
