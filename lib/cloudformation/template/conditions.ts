import { isDeepStrictEqual } from 'node:util';
import type { SpecPath } from '../../documents/kind.ts';
import { isExpression } from '../../model/expression.ts';
import { isList, type Json } from '../../model/json.ts';
import { callIn, conditionIn } from './calls.ts';
import type { Evaluator, Truth } from './evaluator.ts';
import { Fault, formatError } from './fault.ts';
import type { Rule } from './template.ts';

/** CloudFormation compares everything as text, so `true` equals `"true"`. */
function asText(value: Json): Json {
  if (isList(value)) return value.map(asText);
  return typeof value === 'object' ? value : String(value);
}

const membersOf = (value: Json): readonly Json[] => (isList(value) ? value : [value]);

const COMPARISONS = new Map<string, (left: Json, right: Json) => boolean>([
  ['Fn::Equals', isDeepStrictEqual],
  ['Fn::Contains', (list, item) => membersOf(list).includes(item)],
  ['Fn::EachMemberEquals', (list, item) => membersOf(list).every((member) => member === item)],
  [
    'Fn::EachMemberIn',
    (list, others) => {
      const allowed = new Set(membersOf(others));
      return membersOf(list).every((member) => allowed.has(member));
    },
  ],
]);

export function truthOf(value: Json, path: SpecPath, evaluator: Evaluator): Truth {
  evaluator.context.weigh(null, path);
  const named = conditionIn(value);
  if (named !== undefined) return evaluator.scope.condition(named);
  const call = callIn(value, path);
  const known = (operand: Json, at: SpecPath): Json =>
    asText(evaluator.decisive(evaluator.value(operand, at) ?? '', at, 'A condition'));

  if (call?.name === 'Fn::And' || call?.name === 'Fn::Or' || call?.name === 'Fn::Not') {
    const truths = call.values.map((operand, index) => truthOf(operand, [...call.path, index], evaluator));
    if (truths.includes(call.name === 'Fn::Or')) return call.name !== 'Fn::And';
    return truths.find((truth) => typeof truth !== 'boolean') ?? call.name === 'Fn::And';
  }
  const compare = COMPARISONS.get(call?.name ?? '');
  if (call !== undefined && compare !== undefined) {
    const [left = '', right = ''] = call.values.map((operand, index) =>
      known(operand, [...call.path, index]),
    );
    return [left, right].find(isExpression) ?? compare(left, right);
  }
  const result = known(value, path);
  if (isExpression(result)) return result;
  if (result === 'true' || result === 'false') return result === 'true';
  throw formatError(path, 'Conditions can only be boolean operations on parameters and other conditions');
}

/** What can't be known passes. */
export function checkRule(name: string, { condition = true, assertions }: Rule, evaluator: Evaluator): void {
  if (truthOf(condition, ['Rules', name, 'RuleCondition'], evaluator) !== true) return;
  for (const [index, { assert, description }] of assertions.entries()) {
    const path = ['Rules', name, 'Assertions', index, 'Assert'];
    if (truthOf(assert, path, evaluator) === false)
      throw new Fault(
        path,
        `Parameter validation failed: ${description ?? 'an assertion does not hold'} (rule ${name})`,
      );
  }
}
