import { PlumblineError } from '../../model/error.ts';
import { sketch, sketchContext, type Foreknown } from './sketch.ts';
import type { Template } from './template.ts';

/**
 * The URLs of nested templates that are not fetched yet and can be known without the account. Call until none is left.
 * A fault ends the search, and is for `compile` to tell.
 */
export function templateUrls(template: Template, known: Foreknown): string[] {
  const context = sketchContext(known);
  try {
    sketch(template, known, context);
  } catch (error) {
    if (!(error instanceof PlumblineError)) throw error;
  }
  return [...context.lacking.templates];
}
