import type { Static, TSchema } from '@sinclair/typebox';
import { compareText, isList, isObject, own, type Json, type JsonObject } from '../../model/json.ts';
import { childOf, REFINEMENT, type SchemaNode } from './node.ts';
import { holdsMarker } from '../../model/output.ts';

/** The canonical form of a valid value: defaults filled, members in one order, each part in one spelling. */
export function normalize<Schema extends TSchema>(schema: Schema, value: Static<Schema>): Static<Schema>;
export function normalize(schema: SchemaNode, value: Json): Json | undefined {
  return canonicalOf(schema, value);
}

/** As `normalize`, for a part of a value, which may be dropped. */
export function canonicalOf(node: SchemaNode | undefined, value: Json): Json | undefined {
  if (node === undefined || holdsMarker(value)) return value;
  let result = value;
  if (isList(value)) result = value.map((element) => canonicalOf(node.items, element) ?? element);
  else if (isObject(value))
    result = node.properties ? canonicalBlock(node.properties, value) : canonicalMap(node, value);
  const refinement = node[REFINEMENT];
  return refinement?.canonical === undefined ? result : refinement.canonical(result);
}

function canonicalBlock(members: Readonly<Record<string, SchemaNode>>, block: JsonObject): JsonObject {
  const result: Record<string, Json> = {};
  for (const name in members) {
    const given = own(block, name) ?? members[name]?.default;
    const value = given === undefined ? undefined : canonicalOf(members[name], given);
    if (value !== undefined) result[name] = value;
  }
  return result;
}

function canonicalMap(node: SchemaNode, map: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(map)
      .toSorted(([a], [b]) => compareText(a, b))
      .flatMap(([key, value]) =>
        value === undefined ? [] : [[key, canonicalOf(childOf(node, key), value)]],
      ),
  );
}
