import { Type, type Static } from '@sinclair/typebox';
import { stringify } from 'safe-stable-stringify';
import { sha256 } from '../../../model/digest.ts';
import { expressionsIn } from '../../../model/expression.ts';
import type { JsonObject } from '../../../model/json.ts';
import { ANY_STACK_NAME } from '../../../model/names.ts';
import { choice, closed } from '../../../model/schema.ts';
import { memberFields, wholeField, wholeListField, type Field } from '../../field.ts';
import type { Kind } from '../../kind.ts';
import { accountReference } from './members.ts';

const anyMap = Type.Unsafe<JsonObject>({ type: 'object' });

export const TemplateResourceSpec = closed(
  {
    stack: Type.String(),
    account: Type.String(),
    type: Type.String(),
    properties: anyMap,
    metadata: Type.Optional(anyMap),
    /** The names of others of its stack. */
    dependsOn: Type.Optional(Type.Array(Type.String())),
    deletionPolicy: choice(['Delete', 'Retain', 'RetainExceptOnCreate', 'Snapshot']),
    updateReplacePolicy: choice(['Delete', 'Retain', 'Snapshot']),
  },
  { $id: 'TemplateResourceSpec' },
);
export type TemplateResourceSpec = Static<typeof TemplateResourceSpec>;

/** The plan of the AWS resource shows the properties, and knows which of them to hide. */
function digestField(member: string): Field {
  return {
    ...wholeField([member], member),
    rows: ({ path, value }) => [{ path, value: `sha256:${sha256(stringify(value)).slice(0, 16)}` }],
  };
}

export const templateResource: Kind<TemplateResourceSpec> = {
  name: 'TemplateResource',
  description: 'One resource of a CloudFormation template, named by its logical id.',
  stability: 'beta',
  naming: {
    pattern: /^[A-Za-z0-9][A-Za-z0-9.]*$/,
    maxLength: 700,
    requirement: 'be a logical id after those of its nested stacks, with 700 characters at most',
  },
  schema: TemplateResourceSpec,
  level: 'project',
  onPrune: 'delete',
  renamable: false,
  fields: [
    ...memberFields('account', 'type', 'deletionPolicy', 'updateReplacePolicy'),
    wholeListField(['dependsOn'], 'dependsOn'),
    digestField('properties'),
    digestField('metadata'),
  ],
  canonical: (spec) => spec,
  scope: ({ stack }) => stack,
  scopeMember: { name: 'stack', naming: ANY_STACK_NAME },
  references: ({ account }) => [accountReference(account)],
  secrets({ properties }) {
    const names = expressionsIn(properties).flatMap((expression) =>
      '$lookup' in expression && expression.$lookup[0] === 'stored-secret' ? expression.$lookup[1] : [],
    );
    return [...new Set(names)].map((name) => ({ name, existing: false }));
  },
};
