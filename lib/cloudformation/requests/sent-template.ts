import type { Capability, Parameter, Tag } from '@aws-sdk/client-cloudformation';
import { PlumblineError } from '../../model/error.ts';
import { own } from '../../model/json.ts';
import { statedAccountId, UNKNOWN_ACCOUNT_ID } from '../arn.ts';
import { compileDeployment, requireCapabilities } from '../compilation.ts';
import { invalid } from '../error.ts';
import { Deployment, type Face, type Source } from '../records/deployment.ts';
import type { TemplateStack } from '../records/stack-record.ts';
import { readTemplate } from '../template/read.ts';
import { MASK } from '../template/secrets.ts';
import { summarize } from '../template/summary.ts';
import type { Template } from '../template/template.ts';
import { requireOnAccount, requireOnStack, type Call } from './caller.ts';
import { breach } from './members.ts';

export interface Fetched {
  /** By URL, the texts that the relay read: that of `TemplateURL`, and those of nested stacks. */
  readonly Templates?: Readonly<Record<string, string>>;
}

export interface TemplateInput extends Fetched {
  readonly TemplateBody?: string;
  readonly TemplateURL?: string;
  readonly UsePreviousTemplate?: boolean;
  readonly Parameters?: readonly Parameter[];
  readonly Capabilities?: readonly Capability[];
  readonly Tags?: readonly Tag[];
  readonly RoleARN?: string;
}

export const TEXT_MEMBERS = ['TemplateBody', 'TemplateURL', 'Templates'] as const;
export const TEMPLATE_MEMBERS = [...TEXT_MEMBERS, 'Parameters', 'Capabilities', 'Tags', 'RoleARN'] as const;

const ROLE_ARN = /^arn:aws[a-z-]{0,16}:iam::\d{12}:role\/[\w+=,.@/-]{1,576}$/;
const MOST_TAGS = 50;

export interface Checked {
  readonly source: Source;
  readonly face: Face;
  /** It is sure, without asking AWS, that the stack has this deployment already. */
  readonly isPresent: boolean;
}

export function textOf({ TemplateBody: body, TemplateURL: url, Templates }: TemplateInput): string {
  if (Boolean(body) === Boolean(url))
    throw invalid('Exactly one of TemplateBody or TemplateUrl must be specified.');
  const text = body || own(Templates, url ?? '');
  if (text === undefined)
    throw invalid('The TemplateURL was not read; run the client under plumbline exec, or send TemplateBody');
  return text;
}

/**
 * Naming a role takes `apply` on the whole account, which already commands the credentials that assume it. Whoever
 * may use the stack may use the role that it has.
 */
export function roleOf(call: Call, stack: TemplateStack, given: string | undefined): string | undefined {
  if (!given || given === stack.role) return stack.role;
  if (!ROLE_ARN.test(given)) throw breach('RoleARN', 'be the ARN of a role');
  requireOnAccount(call, 'apply', ', which it takes to give a stack a role');
  return given;
}

/** Reads what a request deploys, and refuses at once whatever can be seen to be wrong without asking AWS. */
export async function checkDeployment(
  call: Call,
  stack: TemplateStack,
  input: TemplateInput,
): Promise<Checked> {
  const { engine, account } = call;
  const present =
    stack.deployment === undefined ? undefined : new Deployment(engine.archive, stack.deployment);
  const [before, shown] = await Promise.all([present?.source(), present?.face()]);
  // A template can test a value in many ways, and a plan would tell the result.
  if (shown?.parameters.some(({ noEcho }) => noEcho)) requireOnStack(call, 'apply', stack.name);

  const texts = textsOf(input, before);
  const template = readTemplate(texts.text);
  const source = { ...texts, values: valuesOf(template, input.Parameters ?? [], before, shown) };
  const face: Face = {
    description: template.description,
    parameters: [...template.parameters].map(([key, { noEcho }]) => ({
      key,
      value: noEcho ? MASK : (own(source.values, key) ?? ''),
      noEcho,
    })),
    tags: input.Tags ? tagsOf(input.Tags) : (shown?.tags ?? {}),
    capabilities: input.Capabilities ?? [],
    role: roleOf(call, stack, input.RoleARN),
  };

  const accountId = shown?.findings?.accountId ?? statedAccountId(account);
  const zones = new Map(Object.entries(shown?.findings?.zones ?? {}));
  const trial = await compileDeployment(
    engine,
    { stack, account, template, source, face, earlier: shown?.findings },
    async ({ parameters, regions }) =>
      parameters.length === 0 && regions.every((region) => zones.has(region))
        ? { accountId: accountId ?? UNKNOWN_ACCOUNT_ID, parameters: new Map(), zones }
        : undefined,
  ).catch((error: unknown) => {
    const usesId = [texts.text, ...Object.values(texts.templates)].some((text) =>
      text.includes('AWS::AccountId'),
    );
    if (accountId !== undefined || !usesId || !(error instanceof PlumblineError)) throw error;
    // The fault may come of the stand-in for the account's id. If not, the worker finds it again.
    if (error.issues?.[0]?.path.startsWith('Parameters')) throw error;
  });
  if (!trial) requireCapabilities(summarize(template).capabilities, face.capabilities);
  const digest = trial?.face.findings?.digest;
  return { source, face, isPresent: digest !== undefined && digest === shown?.findings?.digest };
}

function textsOf(input: TemplateInput, before: Source | undefined): Omit<Source, 'values'> {
  if (!input.UsePreviousTemplate) {
    const nested = Object.entries(input.Templates ?? {}).filter(([url]) => url !== input.TemplateURL);
    return { text: textOf(input), templates: Object.fromEntries(nested) };
  }
  if (input.TemplateBody || input.TemplateURL)
    throw invalid('UsePreviousTemplate cannot be specified with TemplateBody or TemplateURL');
  if (before === undefined)
    throw invalid('UsePreviousTemplate cannot be specified for a stack that has no template yet');
  return { text: before.text, templates: before.templates };
}

function valuesOf(
  { parameters }: Template,
  given: readonly Parameter[],
  before: Source | undefined,
  shown: Face | undefined,
): Record<string, string> {
  const hidden = new Set(shown?.parameters.flatMap(({ key, noEcho }) => (noEcho ? key : [])));
  const values = new Map<string, string>();
  for (const { ParameterKey: key = '', ParameterValue: value, UsePreviousValue: keeps } of given) {
    const refuse = (why: string): Error => invalid(`Invalid input for parameter key ${key}. ${why}`);
    if (values.has(key)) throw refuse('It is given twice');
    if (keeps && value)
      throw refuse('Cannot specify usePreviousValue as true and non empty value for a parameter');
    if (keeps && hidden.has(key) && parameters.get(key)?.noEcho === false)
      throw refuse('Its previous value is NoEcho, and would be shown; give a value');
    const chosen = keeps ? own(before?.values, key) : value;
    if (chosen === undefined) {
      throw refuse(
        keeps
          ? 'Cannot specify usePreviousValue as true for a parameter key not in the previous template'
          : 'Need to specify either usePreviousValue as true or a value for the parameter',
      );
    }
    values.set(key, chosen);
  }
  for (const [key, parameter] of parameters)
    if (!values.has(key) && parameter.default !== undefined) values.set(key, parameter.default);
  return Object.fromEntries(values);
}

function tagsOf(tags: readonly Tag[]): Record<string, string> {
  if (tags.length > MOST_TAGS) throw breach('Tags', `have length less than or equal to ${MOST_TAGS}`);
  const entries = tags.map(({ Key = '', Value = '' }) => {
    if (Key === '' || Key.length > 128 || Value.length > 256)
      throw breach('Tags', 'have keys of 1 to 128 characters, and values of 256 at most');
    if (/^(?:aws|plumbline):/i.test(Key)) throw invalid(`The tag ${Key} has a reserved prefix`);
    return [Key, Value] as const;
  });
  if (new Map(entries).size < entries.length) throw invalid('Duplicate tag keys are not allowed');
  return Object.fromEntries(entries);
}
