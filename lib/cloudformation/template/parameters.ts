import { holdsSecretLookup, lookup } from '../../model/expression.ts';
import type { Json } from '../../model/json.ts';
import type { ResolvedParameter } from './compiled.ts';
import type { Context } from './context.ts';
import { holdsDynamicReference } from './dynamic-references.ts';
import { Fault } from './fault.ts';
import { TEMPLATE_LIMITS } from './limits.ts';
import { isListType, itemsOf, typeInSsm } from './parameter-types.ts';
import { matches } from './patterns.ts';
import { MASK, masked } from './secrets.ts';
import type { Parameter, Template } from './template.ts';
import { unknown } from './unknown.ts';

const NUMBER = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;

export interface Binding {
  /** What `Ref` gives. */
  readonly value: Json;
  readonly shown: ResolvedParameter;
}

/** `given` holds text, or for a nested stack expressions too. `prefix` is that stack's path, with its dot. */
export function bindParameters(
  { parameters }: Template,
  given: ReadonlyMap<string, Json>,
  prefix: string,
  context: Context,
): Map<string, Binding> {
  const extra = [...given.keys()].filter((key) => !parameters.has(key));
  if (extra.length > 0)
    throw new Fault(['Parameters'], `Parameters: [${extra.join(', ')}] do not exist in the template`);
  const missing = [...parameters].flatMap(([key, parameter]) =>
    given.has(key) || parameter.default !== undefined ? [] : key,
  );
  if (missing[0] !== undefined && !context.settings.lenient)
    throw new Fault(['Parameters', missing[0]], `Parameters: [${missing.join(', ')}] must have values`);

  return new Map(
    [...parameters].map(([key, parameter]) => {
      const value = given.get(key) ?? parameter.default ?? unknown(`the parameter ${prefix}${key}`);
      context.weigh(value, ['Parameters', key]);
      return [key, bind(key, parameter, value, prefix, context)];
    }),
  );
}

function bind(key: string, parameter: Parameter, given: Json, prefix: string, context: Context): Binding {
  const { secrets, settings } = context;
  const { noEcho, type } = parameter;
  const ssmType = typeInSsm(type);
  const clear = secrets.reveal(given);
  let value = given;
  if (typeof clear === 'string') {
    if (!holdsDynamicReference(clear)) checkConstraints(key, parameter, clear, prefix, context);
    const tidy = isListType(type) ? itemsOf(clear).join() : clear;
    if (noEcho) value = secrets.keep(settings.secretOf(prefix + key, tidy), tidy);
  }
  if (ssmType !== undefined) value = fromSsm(key, value, prefix, context);
  const resolvedValue = ssmType !== undefined && typeof value === 'string' ? value : undefined;
  if (isListType(ssmType ?? type))
    value = typeof value === 'string' ? itemsOf(value) : { $compute: ['Fn::Split', ',', value] };
  return { value, shown: { key, value: noEcho ? MASK : masked(given), noEcho, resolvedValue } };
}

/** A name that is secret, or known only at apply, is looked up as the call is made. */
function fromSsm(key: string, name: Json, prefix: string, context: Context): Json {
  const clear = context.secrets.reveal(name);
  if (typeof clear !== 'string') return lookup('parameter', name);
  const value = context.fact('parameters', clear);
  if (value === undefined) return unknown(`the SSM value of the parameter ${prefix}${key}`);
  if (value === null) {
    const message = `Unable to fetch parameters [${holdsSecretLookup(name) ? MASK : clear}] from parameter store for this account.`;
    throw new Fault(['Parameters', key], message);
  }
  if (!holdsSecretLookup(name)) return value;
  context.secrets.keep(lookup('parameter', clear), value);
  return lookup('parameter', name);
}

function checkConstraints(
  key: string,
  parameter: Parameter,
  value: string,
  prefix: string,
  context: Context,
): void {
  const path = ['Parameters', key];
  const { type, allowedValues, allowedPattern, constraintDescription } = parameter;
  const { minLength = 0, maxLength = Infinity, minValue = -Infinity, maxValue = Infinity } = parameter;
  if (value.length > TEMPLATE_LIMITS.parameterLength)
    throw new Fault(
      path,
      `Parameter '${key}' is longer than the limit of ${TEMPLATE_LIMITS.parameterLength} characters`,
      'limit_exceeded',
    );

  const breach = (item: string): string | undefined => {
    context.weigh(allowedValues, path);
    if (type === 'Number' || type === 'List<Number>') {
      if (!NUMBER.test(item)) return 'must be a number.';
      if (Number(item) < minValue) return `must be a number not less than ${minValue}`;
      if (Number(item) > maxValue) return `must be a number not greater than ${maxValue}`;
    }
    if (type === 'String' && item.length < minLength) return `must contain at least ${minLength} characters`;
    if (type === 'String' && item.length > maxLength) return `must contain at most ${maxLength} characters`;
    if (allowedValues?.includes(item) === false && !allowedValues.includes(value))
      return 'must be one of AllowedValues';
    if (allowedPattern === undefined) return undefined;
    const matched = matches(allowedPattern, item, (steps) => context.spend(steps, path));
    if (matched === undefined)
      context.warnings.add(
        `The AllowedPattern of ${prefix}${key} is not checked: Plumbline can't match such a pattern`,
      );
    return matched === false ? `must match pattern ${allowedPattern}` : undefined;
  };
  for (const item of isListType(type) ? itemsOf(value) : [value]) {
    const why = breach(item);
    if (why === undefined) continue;
    throw new Fault(
      path,
      constraintDescription === undefined
        ? `Parameter '${key}' ${why}`
        : `Parameter ${key} failed to satisfy constraint: ${constraintDescription}`,
    );
  }
}
