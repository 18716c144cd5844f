import { capabilitiesFor } from './capabilities.ts';
import type { Compilation, CompiledResource, Inputs } from './compiled.ts';
import type { Template } from './template.ts';

/** Throws as `readTemplate` does. While facts are lacking, fetch them, add them to the others, and call again. */
export function compile(template: Template, _inputs: Inputs): Compilation {
  const resources = [...template.resources].map(
    ([logicalId, { type, properties, dependsOn }]): CompiledResource => ({
      logicalId,
      type,
      properties,
      dependsOn,
      deletionPolicy: 'Delete',
      updateReplacePolicy: 'Delete',
    }),
  );
  const capabilities = capabilitiesFor(resources);
  return {
    compiled: {
      resources,
      outputs: [],
      parameters: [],
      nestedStacks: [],
      imports: [],
      capabilities,
      warnings: [],
    },
  };
}
