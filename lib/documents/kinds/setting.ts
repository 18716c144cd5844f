import { Type, type Static } from '@sinclair/typebox';
import { valueAt, type Json } from '../../model/json.ts';
import { GENERAL_NAME } from '../../model/names.ts';
import { closed } from '../../model/schema.ts';
import { settingNamed, SETTINGS, type SettingDefinition } from '../../model/settings.ts';
import { wholeField } from '../field.ts';
import type { Kind } from '../kind.ts';
import { flag, optional } from '../schema/types.ts';
import { didYouMean } from '../spelling.ts';

const SettingSpec = closed(
  {
    value: optional(Type.String({ description: 'The value to save.' })),
    reset: optional(flag('`true` returns the setting to its default.')),
  },
  { $id: 'SettingSpec' },
);

function valueInForce(definition: SettingDefinition, spec: Json | undefined): unknown {
  const saved = valueAt(spec, ['value']);
  return (typeof saved === 'string' ? definition.parse(saved) : undefined) ?? definition.default;
}

function textInForce(name: string, spec: Json): string {
  const definition = settingNamed(name);
  return definition?.format(valueInForce(definition, spec)) ?? '';
}

export const setting: Kind<Static<typeof SettingSpec>> = {
  name: 'Setting',
  description: "One of the service's own runtime settings.",
  stability: 'stable',
  naming: GENERAL_NAME,
  schema: SettingSpec,
  level: 'install',
  takesOutputs: () => false,
  onPrune: 'forget',
  renamable: false,
  implicit: { reset: true },
  fields: [
    {
      ...wholeField([], 'value'),
      rows: ({ path, value }, name) => [{ path, value: textInForce(name, value), visibility: 'shown' }],
    },
  ],
  refuseName: (name) =>
    settingNamed(name) ? undefined : `there is no such setting${didYouMean(name, Object.keys(SETTINGS))}`,
  check({ value, reset }, checker) {
    const definition = settingNamed(checker.name);
    if ((value !== undefined) === (reset === true))
      checker.report([], 'needs one of `value` and `reset: true`');
    if (value !== undefined && definition && definition.parse(value) === undefined) {
      checker.report(['value'], `must be ${definition.expects}`);
    }
  },
  canonical: (spec, name) =>
    spec.value === undefined ? { reset: true } : { value: textInForce(name, spec) },
  weakens({ name, live, next }) {
    const definition = settingNamed(name);
    return definition?.weakens?.(valueInForce(definition, live), valueInForce(definition, next))
      ? `relaxes ${name}`
      : undefined;
  },
};
