import { Type, type TObject, type TProperties, type TString, type TUnsafe } from '@sinclair/typebox';
import type { NameRule } from './names.ts';

/** An object that refuses unknown keys. */
export function closed<Properties extends TProperties>(
  properties: Properties,
  options: { readonly description?: string; readonly $id?: string } = {},
): TObject<Properties> {
  return Type.Object(properties, { ...options, additionalProperties: false });
}

/** A plain `enum`, which editors complete and validators report better than a union of constants. */
export function choice<const Values extends readonly string[]>(
  values: Values,
  options: { readonly description?: string; readonly default?: Values[number] } = {},
): TUnsafe<Values[number]> {
  return Type.Unsafe<Values[number]>({ ...options, type: 'string', enum: values });
}

/** A map of text to text, with any keys. */
export function textMap(description: string): TUnsafe<Record<string, string>> {
  return Type.Unsafe<Record<string, string>>({
    description,
    type: 'object',
    additionalProperties: { type: 'string' },
  });
}

/** Where a name's schema keeps its rule's wording. JSON leaves a symbol out. */
export const REQUIREMENT = Symbol('requirement');

export function named({ pattern, maxLength, requirement }: NameRule, description: string): TString {
  return Type.String({ description, pattern: pattern.source, maxLength, [REQUIREMENT]: requirement });
}
