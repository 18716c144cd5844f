import { PlumblineError } from '../../model/error.ts';
import { capabilitiesFor } from './capabilities.ts';
import type { Compilation, Compiled, Inputs } from './compiled.ts';
import { Context } from './context.ts';
import { Fault, locating } from './fault.ts';
import { compileStack } from './stack.ts';
import type { Template } from './template.ts';

/** Throws as `readTemplate` does. While facts are lacking, fetch them, add them to the others, and call again. */
export function compile(template: Template, inputs: Inputs): Compilation {
  const context = new Context(inputs);
  const lacks = (): boolean => Object.values(context.lacking).some((keys) => keys.length > 0);
  try {
    const compiled = compiledWith(template, inputs, context);
    if (!lacks()) return { compiled };
  } catch (error) {
    // The fault may come of what is lacking. If not, it comes again.
    if (!(error instanceof PlumblineError && lacks())) throw error;
  }
  return { lacking: context.lacking };
}

function compiledWith(template: Template, inputs: Inputs, context: Context): Compiled {
  const given = locating(template.locate, () => givenValues(inputs));
  const { parameters, outputs } = compileStack(
    template,
    given,
    { prefix: '', pseudo: inputs.pseudo },
    context,
  );
  return {
    resources: context.resources,
    outputs: outputs.map(({ shown }) => shown),
    parameters,
    nestedStacks: context.nestedStacks,
    imports: [...context.imports],
    capabilities: capabilitiesFor(context.resources),
    warnings: [...context.warnings],
  };
}

function givenValues({ parameters, previous }: Inputs): Map<string, string> {
  const values = new Map<string, string>();
  for (const { key, value, usePreviousValue } of parameters) {
    const invalid = (why: string): Fault =>
      new Fault(['Parameters', key], `Invalid input for parameter key ${key}. ${why}`);
    if (values.has(key)) throw invalid('It is given twice');
    if (usePreviousValue && value)
      throw invalid('Cannot specify usePreviousValue as true and non empty value for a parameter');
    const chosen = usePreviousValue ? previous?.get(key) : value;
    if (chosen === undefined) {
      throw invalid(
        usePreviousValue
          ? 'Cannot specify usePreviousValue as true for a parameter key not in the previous template'
          : 'Need to specify either usePreviousValue as true or a value for the parameter',
      );
    }
    values.set(key, chosen);
  }
  return values;
}
