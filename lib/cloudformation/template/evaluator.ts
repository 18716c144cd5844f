import type { SpecPath } from '../../documents/kind.ts';
import { compute, type Computation } from '../../model/computations.ts';
import { expressionsIn, holdsSecretLookup, isExpression, type Expression } from '../../model/expression.ts';
import { isList, isObject, valueAt, type Json, type JsonObject } from '../../model/json.ts';
import { callIn, piecesOf, splitAttribute, type Call } from './calls.ts';
import type { Context } from './context.ts';
import { holdsDynamicReference } from './dynamic-references.ts';
import { Fault, templateError } from './fault.ts';
import { TEMPLATE_LIMITS } from './limits.ts';
import { MASK } from './secrets.ts';
import { concatenated, isTextual } from './text.ts';
import { unknown, unknownIn } from './unknown.ts';

/** A block of addresses takes far longer to work out than its text to copy, and counts as this much. */
const BLOCK_BYTES = 256;

/** True, false, or the unknown value that it hangs on. */
export type Truth = boolean | Expression;

/** What the names in one template stand for. */
export interface Scope {
  readonly mappings: JsonObject;
  /** `undefined` for `AWS::NoValue`. */
  ref(name: string, path: SpecPath): Json | undefined;
  attribute(logicalId: string, name: string, path: SpecPath): Json;
  condition(name: string): Truth;
}

/** Evaluates the functions that give values. What is known only at apply becomes an expression. */
export class Evaluator {
  readonly scope: Scope;
  readonly context: Context;

  constructor(scope: Scope, context: Context) {
    this.scope = scope;
    this.context = context;
  }

  /** `undefined` for `AWS::NoValue`, which lists and objects leave out. */
  value(value: Json | undefined, path: SpecPath): Json | undefined {
    if (typeof value !== 'object' || value === null) {
      this.context.weigh(value, path);
      return value;
    }
    const call = callIn(value, path);
    if (call !== undefined) {
      const result = this.#call(call);
      this.context.weigh(result, path);
      return result;
    }
    this.context.weigh(Object.keys(value), path);
    if (isList(value))
      return value
        .map((element, index) => this.value(element, [...path, index]))
        .filter((element) => element !== undefined);
    return Object.fromEntries(
      Object.entries(value)
        .map(([name, member]) => [name, this.value(member, [...path, name])] as const)
        .filter(([, member]) => member !== undefined),
    );
  }

  /** An evaluated value that is needed before anything is made, with `NoEcho` values in clear, or the unknown in it. */
  decisive(value: Json, path: SpecPath, what: string): Json {
    const clear = this.context.secrets.reveal(value);
    if (expressionsIn(clear).length === 0) return clear;
    const lacking = unknownIn(clear);
    if (lacking === undefined) throw templateError(path, `${what} must not depend on any resources`);
    return lacking;
  }

  /** As `decisive`, for a name that will be stored and shown. */
  name(value: Json | undefined, path: SpecPath, what: string): string | Expression {
    if (holdsSecretLookup(value)) throw templateError(path, `${what} must not depend on a NoEcho parameter`);
    const name = this.decisive(value ?? null, path, what);
    if (typeof name !== 'object') return String(name);
    if (isExpression(name)) return name;
    throw templateError(path, `${what} must be a string`);
  }

  #call(call: Call): Json | undefined {
    const { name, subject, values, path } = call;
    const argument = (index: number): Json => this.value(values[index], [...path, index]) ?? '';
    switch (name) {
      case 'Ref':
        return this.scope.ref(subject, path);
      case 'Fn::GetAtt': {
        const attribute = this.name(argument(1), path, "The attribute's name in Fn::GetAtt");
        return typeof attribute === 'string' ? this.scope.attribute(subject, attribute, path) : attribute;
      }
      case 'Fn::If': {
        const truth = this.scope.condition(subject);
        const branch = truth ? 1 : 2;
        return typeof truth === 'boolean' ? this.value(values[branch], [...path, branch]) : truth;
      }
      case 'Fn::Sub':
        return this.#substitute(call);
      case 'Fn::FindInMap':
        return this.#findInMap([argument(0), argument(1), argument(2)], path);
      case 'Fn::GetAZs':
        return this.#zones(argument(0), path);
      case 'Fn::ImportValue':
        return this.#import(argument(0), path);
      case 'Fn::Join':
        return this.#join(argument(0), argument(1), path);
      case 'Fn::Select':
      case 'Fn::Split':
        return this.#compute([name, argument(0), argument(1)], path);
      case 'Fn::Base64':
        return this.#compute([name, argument(0)], path);
      case 'Fn::Cidr':
        return this.#compute([name, argument(0), argument(1), argument(2)], path);
      case 'Fn::RefAll':
      case 'Fn::ValueOf':
      case 'Fn::ValueOfAll':
        if (path[0] !== 'Rules') throw templateError(path, `${name} is only for the Rules block`);
        this.context.warnings.add(
          `The rule ${path[1]} is not checked where it uses ${name}, which searches the account`,
        );
        return unknown(name);
      default:
        throw templateError(path, `${name} gives a condition, and a value is needed here`);
    }
  }

  #substitute({ subject, values: [, variables], path }: Call): Json {
    this.context.weigh(subject, path);
    const bound = new Map(
      Object.entries(isObject(variables) ? variables : {}).map(([name, value]) => [
        name,
        this.value(value, [...path, 1, name]) ?? '',
      ]),
    );
    const valueOf = (variable: string): Json => {
      const [name, attribute] = splitAttribute(variable);
      const value =
        bound.get(variable) ??
        (attribute === undefined
          ? (this.scope.ref(name, path) ?? '')
          : this.scope.attribute(name, attribute, path));
      if (!isTextual(value))
        throw templateError(path, `variable ${variable} in Fn::Sub expression does not resolve to a string`);
      this.context.weigh(value, path);
      return value;
    };
    return concatenated(piecesOf(subject).map((piece, index) => (index % 2 === 0 ? piece : valueOf(piece))));
  }

  #findInMap(given: readonly Json[], path: SpecPath): Json {
    const keys = this.decisive(given, path, 'The keys of Fn::FindInMap');
    if (!isList(keys)) return keys;
    const names = keys.map((key) => (typeof key === 'object' ? JSON.stringify(key) : String(key)));
    const found = valueAt(this.scope.mappings, names) ?? undefined;
    if (found !== undefined) return found;
    const shown = names.map((name, index) => (holdsSecretLookup(given[index]) ? MASK : name));
    throw templateError(path, `Unable to get mapping for ${shown.join('::')}`);
  }

  #zones(given: Json, path: SpecPath): Json {
    const region = this.name(
      given === '' ? this.scope.ref('AWS::Region', path) : given,
      path,
      'The region in Fn::GetAZs',
    );
    if (typeof region !== 'string') return region;
    const zones = this.context.fact('zones', region);
    if (zones === null) throw templateError(path, `Fn::GetAZs finds no region ${region}`);
    return zones ?? unknown('the list of availability zones');
  }

  #import(given: Json, path: SpecPath): Json {
    const name = this.name(given, path, 'The name in Fn::ImportValue');
    if (typeof name !== 'string') return name;
    const { exportNameLength: longest } = TEMPLATE_LIMITS;
    if (name === '' || name.length > longest)
      throw templateError(path, `The name in Fn::ImportValue must have 1 to ${longest} characters`);
    this.context.imports.add(name);
    const value = this.context.fact('exports', name);
    if (value === null) throw new Fault(path, `No export named ${name} found.`);
    return value ?? unknown(`the export ${name}`);
  }

  #join(delimiter: Json, list: Json, path: SpecPath): Json {
    if (!isTextual(delimiter) || !isList(list) || !list.every(isTextual))
      return this.#compute(['Fn::Join', delimiter, list], path);
    return concatenated(
      list.flatMap((part, index) => {
        this.context.weigh(delimiter, path);
        return index === 0 ? [part] : [delimiter, part];
      }),
    );
  }

  /** A function of a dynamic reference waits too, so that it is given the value and not the reference. */
  #compute(what: Computation, path: SpecPath): Json {
    const [name, ...values] = what;
    const waits = (value: Json, index: number): boolean =>
      isExpression(value) || (holdsDynamicReference(value) && !(name === 'Fn::Select' && index === 1));
    if (values.some(waits)) return { $compute: what };
    const result = compute(what);
    if ('fault' in result) throw templateError(path, result.fault);
    if (name === 'Fn::Cidr' && isList(result.value))
      this.context.spend(BLOCK_BYTES * result.value.length, path);
    return result.value;
  }
}
