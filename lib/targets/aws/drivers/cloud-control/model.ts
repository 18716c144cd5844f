import { isDeepStrictEqual } from 'node:util';
import type { LiveResource } from '../../../../model/cloud.ts';
import { expressionsIn, ID, isSecretLookup } from '../../../../model/expression.ts';
import { isList, isObject, own, valueAt, type Json, type JsonObject } from '../../../../model/json.ts';
import { TYPES, type TypeFacts } from '../../../../plan/cloud/type-table.generated.js';
import type { DriverContext } from '../../driver.ts';
import { isSecretAttribute } from '../../secret-attributes.ts';
import { TOKEN_TAG } from '../tags.ts';

type Operation = { op: 'add'; path: string; value: Json } | { op: 'remove'; path: string };

/** A private or very new type isn't in the table. It gets no owner tags. */
const factsOf = (type: string): TypeFacts =>
  own(TYPES, type) ?? { fixed: [], identifier: [], attributes: [] };

export function tagProperty(type: string): string | undefined {
  const { tagList, tagMap } = factsOf(type);
  return tagList ?? tagMap;
}

function tagsIn(type: string, model: JsonObject | undefined): JsonObject {
  const name = tagProperty(type);
  const tags = name === undefined ? undefined : model?.[name];
  if (!isList(tags)) return isObject(tags) ? tags : {};
  return Object.fromEntries(
    tags.filter(isObject).flatMap(({ Key, Value }) => (typeof Key === 'string' ? [[Key, Value ?? '']] : [])),
  );
}

export const isOurs = (context: DriverContext, model: JsonObject): boolean =>
  tagsIn(context.type, model)[TOKEN_TAG] === context.token;

/** The properties with the owner tags among their tags. */
export function desiredState(
  context: DriverContext,
  properties: JsonObject,
  otherTags: JsonObject = {},
): JsonObject {
  const { tagList, tagMap } = factsOf(context.type);
  const tags = { ...otherTags, ...tagsIn(context.type, properties), ...context.tags };
  if (tagMap !== undefined) return { ...properties, [tagMap]: tags };
  if (tagList === undefined) return properties;
  return { ...properties, [tagList]: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) };
}

/** The JSON Patch, by top-level properties, from the live model to the desired one. */
export function patchFor(
  context: DriverContext,
  live: JsonObject,
  properties: JsonObject,
  before: JsonObject = {},
): Operation[] {
  const { type } = context;
  const liveTags = Object.entries(tagsIn(type, live)).filter(([key]) => !key.startsWith('aws:'));
  const ownTags = tagsIn(type, before);
  const desired = desiredState(
    context,
    properties,
    Object.fromEntries(liveTags.filter(([key]) => !Object.hasOwn(ownTags, key))),
  );
  const isAsDesired = (name: string): boolean =>
    name === tagProperty(type)
      ? isDeepStrictEqual(Object.fromEntries(liveTags), tagsIn(type, desired))
      : isDeepStrictEqual(live[name], desired[name]);

  // What is write-only is never in the live model, so it is sent every time: Cloud Control would drop it otherwise.
  return Object.keys({ ...before, ...desired })
    .filter((name) => !factsOf(type).fixed.includes(name) && !isAsDesired(name))
    .map((name) => {
      const value = desired[name];
      return value === undefined
        ? { op: 'remove', path: `/${name}` }
        : { op: 'add', path: `/${name}`, value };
    });
}

/** Tells only of the properties that were applied, and not of one that was given a secret. */
export function resourceOf(type: string, id: string, model: JsonObject, applied: JsonObject): LiveResource {
  const { attributes, ref } = factsOf(type);
  const isSecret = (name: string): boolean => expressionsIn(applied[name]).some(isSecretLookup);
  const told = Object.entries(model).filter(
    ([name]) => (Object.hasOwn(applied, name) || name === tagProperty(type)) && !isSecret(name),
  );
  const known = attributes
    .filter((name) => !isSecretAttribute(name) && !isSecret(name))
    .flatMap((name): [string, Json][] => {
      const value = valueAt(model, name.split('.'));
      return value === undefined || isObject(value) ? [] : [[name, value]];
    });
  const refParts = ref?.map((name) => model[name]);
  if (refParts?.every((part) => typeof part === 'string')) known.push([ID, refParts.join('|')]);
  return { id, properties: Object.fromEntries(told), attributes: Object.fromEntries(known) };
}
