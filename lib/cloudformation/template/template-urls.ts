import type { GivenParameter, PseudoParameters } from './compiled.ts';
import { NESTED_STACK, type Template } from './template.ts';

export interface Foreknown {
  readonly parameters: readonly GivenParameter[];
  readonly pseudo: Partial<PseudoParameters>;
  /** Those fetched so far, so that the stacks nested in them are found too. */
  readonly templates: ReadonlyMap<string, string | null>;
}

/** The URLs of nested templates that are not fetched yet and can be known without the account. Call until none is left. */
export function templateUrls(template: Template, { templates }: Foreknown): string[] {
  return [...template.resources.values()].flatMap(({ type, properties: { TemplateURL: url } }) =>
    type === NESTED_STACK && typeof url === 'string' && !templates.has(url) ? url : [],
  );
}
