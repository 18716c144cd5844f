import { attribute, expressionsIn, type Expression } from '../../model/expression.ts';
import type { Json } from '../../model/json.ts';

/** No resource's address starts with this. */
const MARK = '?';

/** Stands for a value that is lacking, like "the parameter Size". It spreads to all that is made of it. */
export const unknown = (what: string): Expression => attribute(MARK + what);

/** What an address says is lacking, if it is that of an unknown value. */
export const lackedBy = (address: string): string | undefined =>
  address.startsWith(MARK) ? address.slice(MARK.length) : undefined;

export function unknownIn(value: Json | undefined): Expression | undefined {
  return expressionsIn(value).find((inner) => '$attribute' in inner && inner.$attribute[0].startsWith(MARK));
}
