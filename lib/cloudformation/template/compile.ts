import { PlumblineError } from '../../model/error.ts';
import { capabilitiesFor } from './capabilities.ts';
import type { Compilation, Compiled, Inputs } from './compiled.ts';
import { Context } from './context.ts';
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
  const { parameters, outputs } = compileStack(
    template,
    inputs.values,
    { prefix: '', pseudo: inputs.pseudo, tags: inputs.tags },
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
