import {
  CreateSecretCommand,
  DeleteSecretCommand,
  DescribeSecretCommand,
  GetSecretValueCommand,
  PutSecretValueCommand,
  SecretsManagerClient,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateSecretCommand,
  type DescribeSecretResponse,
} from '@aws-sdk/client-secrets-manager';
import { Refused, type Driver, type DriverContext } from '../../driver.ts';
import { required, unlessMissing, visible } from '../absence.ts';
import { asGiven } from '../changes.ts';
import { createOrFind } from '../create-or-find.ts';
import { hasToken, readTags, syncTags, wantedTags, type Tagged } from '../tags.ts';
import { digestOf, generate, type Recipe } from './secret-value.ts';

type Properties = Tagged & {
  readonly Name?: string;
  readonly Description?: string;
  readonly KmsKeyId?: string;
  readonly SecretString?: string;
  readonly GenerateSecretString?: Recipe;
};

const MISSING = 'ResourceNotFoundException';

const secrets = (context: DriverContext): SecretsManagerClient => context.aws.client(SecretsManagerClient);
const nameOf = (context: DriverContext, { Name }: Properties): string => Name ?? context.generatedName(256);

/** One that is marked for deletion can't be read or changed, and counts as gone. */
async function describe(
  context: DriverContext,
  SecretId: string,
): Promise<DescribeSecretResponse | undefined> {
  const live = await unlessMissing(secrets(context).send(new DescribeSecretCommand({ SecretId })), MISSING);
  return live?.DeletedDate === undefined ? live : undefined;
}

function recipeOf({ SecretString, GenerateSecretString }: Properties): Recipe | undefined {
  if (SecretString === undefined || GenerateSecretString === undefined) return GenerateSecretString;
  throw new Refused('A secret takes SecretString or GenerateSecretString, and this one has both');
}

/** Writes a version only for another text, or for another recipe that hasn't been followed yet. */
async function setValue(
  client: SecretsManagerClient,
  live: DescribeSecretResponse,
  properties: Properties,
  before: Properties,
): Promise<void> {
  const SecretId = live.ARN;
  const { SecretString } = properties;
  const recipe = recipeOf(properties);
  if (SecretString !== undefined) {
    const current = await unlessMissing(client.send(new GetSecretValueCommand({ SecretId })), MISSING);
    if (current?.SecretString !== SecretString)
      await client.send(new PutSecretValueCommand({ SecretId, SecretString }));
  } else if (recipe !== undefined) {
    const digest = digestOf(recipe);
    const isUnchanged =
      before.GenerateSecretString !== undefined && digestOf(before.GenerateSecretString) === digest;
    const isFollowed = Object.entries(live.VersionIdsToStages ?? {}).some(
      ([version, stages]) => version.startsWith(digest) && stages.includes('AWSCURRENT'),
    );
    if (!isUnchanged && !isFollowed)
      await client.send(new PutSecretValueCommand({ SecretId, ...(await generate(client, recipe)) }));
  }
}

export const driver: Driver<Properties> = {
  properties: ['Name', 'Description', 'KmsKeyId', 'SecretString', 'GenerateSecretString', 'Tags'],
  repeatable: true,

  async create(context, properties) {
    const { Description, SecretString } = properties;
    const recipe = recipeOf(properties);
    const value = recipe ? await generate(secrets(context), recipe) : { SecretString };
    const input = {
      Name: nameOf(context, properties),
      Description,
      KmsKeyId: properties.KmsKeyId,
      Tags: wantedTags(context, properties),
      ...value,
    };
    const made = secrets(context).send(new CreateSecretCommand(input));
    return createOrFind(
      made.then(({ ARN }) => required(ARN)),
      'ResourceExistsException',
      () => driver.find(context, properties),
    );
  },

  async find(context, properties) {
    const live = await describe(context, nameOf(context, properties));
    return hasToken(context, live?.Tags) ? live?.ARN : undefined;
  },

  async update(context, SecretId, properties, before) {
    const client = secrets(context);
    const live = visible(await describe(context, SecretId), SecretId);
    const { Description = '' } = properties;
    if ((live.Description ?? '') !== Description)
      await client.send(new UpdateSecretCommand({ SecretId, Description }));
    const { KmsKeyId = before?.KmsKeyId && '' } = properties;
    if (KmsKeyId !== undefined && KmsKeyId !== (live.KmsKeyId ?? ''))
      await client.send(new UpdateSecretCommand({ SecretId, KmsKeyId }));
    if (before !== undefined) await setValue(client, live, properties, before);
    await syncTags(
      context,
      { live: live.Tags, properties, before },
      {
        set: (Tags) => client.send(new TagResourceCommand({ SecretId, Tags })),
        remove: (TagKeys) => client.send(new UntagResourceCommand({ SecretId, TagKeys })),
      },
    );
  },

  async read(context, id, applied) {
    const live = await describe(context, id);
    return (
      live && {
        id,
        properties: {
          Name: live.Name,
          Description: live.Description ?? '',
          KmsKeyId: asGiven(live.KmsKeyId ?? '', applied['KmsKeyId'], (key, given) => key.endsWith(given)),
          Tags: readTags(live.Tags),
        },
        attributes: { Id: id },
      }
    );
  },

  async delete(context, SecretId) {
    if ((await describe(context, SecretId)) === undefined) return;
    // A recovery window would hold on to its name for a week at least.
    await unlessMissing(
      secrets(context).send(new DeleteSecretCommand({ SecretId, ForceDeleteWithoutRecovery: true })),
      MISSING,
    );
  },
};
