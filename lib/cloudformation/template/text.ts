import { isExpression } from '../../model/expression.ts';
import type { Json } from '../../model/json.ts';

/** Whether it is text, or may be once it is known. A number or a boolean reads as its text. */
export const isTextual = (value: Json | undefined): value is Json =>
  value !== undefined && (typeof value !== 'object' || isExpression(value));

export function partsOf(value: Json): readonly Json[] {
  if (isExpression(value)) return '$join' in value ? value.$join : [value];
  return [typeof value === 'object' ? value : String(value)];
}

/** Text if every part is known, and else one flat join, with the text between its expressions in one piece. */
export function concatenated(values: readonly Json[]): Json {
  const parts: Json[] = [];
  for (const part of values.flatMap(partsOf)) {
    const last = parts.at(-1);
    if (typeof part === 'string' && typeof last === 'string') parts[parts.length - 1] = last + part;
    else if (part !== '') parts.push(part);
  }
  return parts.length > 1 ? { $join: parts } : (parts[0] ?? '');
}
