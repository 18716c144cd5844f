import { ID } from '../../../../model/expression.ts';
import type { Json, JsonObject } from '../../../../model/json.ts';
import { Refused, type Driver, type DriverContext } from '../../driver.ts';
import { unlessMissing } from '../absence.ts';
import { textOf } from '../values.ts';
import { iam, MISSING } from './iam.ts';
import { byKind, CALLS, identitiesIn, isAmong, KINDS, type Identities, type Identity } from './identities.ts';
import { isSamePolicy, inLatestVersion, readPolicy } from './policy-document.ts';

export type Properties = Identities & { readonly PolicyName: string; readonly PolicyDocument: Json };

async function documentOn(
  context: DriverContext,
  { kind, name }: Identity,
  PolicyName: string,
): Promise<string | undefined> {
  return (await unlessMissing(CALLS[kind].get(iam(context), name, { PolicyName }), MISSING))?.PolicyDocument;
}

async function remove(context: DriverContext, { kind, name }: Identity, PolicyName: string): Promise<void> {
  await unlessMissing(CALLS[kind].remove(iam(context), name, { PolicyName }), MISSING);
}

const taken = ({ name }: Identity, PolicyName: string): Refused =>
  new Refused(`The policy ${PolicyName} exists already on ${name}, and isn't this resource`);

/** Whether these properties put a policy of that name there. */
const places = (properties: JsonObject, identity: Identity, PolicyName: string): boolean =>
  textOf(properties, 'PolicyName').toLowerCase() === PolicyName.toLowerCase() &&
  isAmong(identitiesIn(properties), identity);

/** `AWS::IAM::Policy`: one inline policy on each of some groups, roles and users. Cloud Control doesn't serve it. */
export const driver: Driver<Properties> = {
  properties: ['PolicyDocument', 'PolicyName', ...KINDS],
  repeatable: true,

  async create(context, properties) {
    const { PolicyName } = properties;
    const identities = identitiesIn(properties);
    if (identities.length === 0) throw new Refused('A policy needs at least one of Groups, Roles and Users');
    for (const identity of identities)
      if ((await documentOn(context, identity, PolicyName)) !== undefined) throw taken(identity, PolicyName);
    return context.generatedName(128);
  },

  find: async () => undefined,

  // The new comes before the old goes, so that what both allow is never denied.
  async update(context, _, properties, before) {
    const { PolicyName, PolicyDocument: document } = properties;
    // While undoing, `before` doesn't tell which places are this resource's. The update that follows does.
    for (const identity of context.undoing ? [] : identitiesIn(properties)) {
      const live = await documentOn(context, identity, PolicyName);
      if (isSamePolicy(live, document)) continue;
      if (live !== undefined && before && !places(before, identity, PolicyName))
        throw taken(identity, PolicyName);
      await CALLS[identity.kind].put(iam(context), identity.name, {
        PolicyName,
        PolicyDocument: inLatestVersion(document),
      });
    }
    if (before === undefined) return;
    for (const identity of identitiesIn(before)) {
      if (places(properties, identity, before.PolicyName)) continue;
      const isOurs =
        !context.undoing ||
        isSamePolicy(await documentOn(context, identity, before.PolicyName), before.PolicyDocument);
      if (isOurs) await remove(context, identity, before.PolicyName);
    }
  },

  async read(context, id, applied) {
    const PolicyName = textOf(applied, 'PolicyName');
    const wanted = applied['PolicyDocument'];
    const found = new Map<Identity, Json>();
    for (const identity of identitiesIn(applied)) {
      const live = await documentOn(context, identity, PolicyName);
      if (live !== undefined) found.set(identity, readPolicy(live, wanted));
    }
    if (found.size === 0) return undefined;
    const PolicyDocument = [...found.values()].find((document) => document !== wanted) ?? wanted;
    return {
      id,
      properties: { PolicyName, PolicyDocument, ...byKind([...found.keys()]) },
      attributes: { [ID]: id, Id: id },
    };
  },

  async delete(context, _, applied) {
    for (const identity of identitiesIn(applied))
      await remove(context, identity, textOf(applied, 'PolicyName'));
  },
};
