import pMap, { pMapSkip } from 'p-map';
import type { Account, AwsView, LiveResource, TrackedResource } from '../../model/cloud.ts';
import { PlumblineError, type Refusal } from '../../model/error.ts';
import { expressionsIn, isSecretLookup } from '../../model/expression.ts';
import { own } from '../../model/json.ts';
import { driverFor } from './drivers.ts';
import { describeError } from './errors.ts';
import { Reach, type AwsEnvironment } from './reach.ts';

/** Below the rate at which EC2 refills its bucket of describe calls. */
const PARALLEL_READS = 16;
/** Their driver joins reads into calls, and paces those itself. */
const BATCHED_TYPES = new Set(['AWS::SSM::Parameter']);
const BATCHED_READS = 500;

/** Asks AWS who each account is, and how each resource stands. What can't be read is a refusal, never absent. */
export async function observeAws(
  environment: AwsEnvironment,
  questions: { readonly accounts: readonly Account[]; readonly resources: readonly TrackedResource[] },
): Promise<AwsView> {
  const reach = new Reach(environment, 'plan');
  const accounts = new Map(questions.accounts.map((account) => [account.name, account]));
  const identities = await pMap(accounts.values(), async (account) => {
    const identity = await reach
      .session(account)
      .then(({ accountId }) => ({ accountId }), unread(`The account ${account.name}`));
    return [account.name, identity] as const;
  });
  const reachable = new Map(
    identities.flatMap(([name, identity]) => ('code' in identity ? [] : [[name, identity.accountId]])),
  );

  const readAll = async (batched: boolean): Promise<[string, AwsView['resources'][string]][]> =>
    pMap(
      questions.resources.filter(({ type }) => BATCHED_TYPES.has(type) === batched),
      async (tracked) => {
        const account = accounts.get(tracked.account);
        if (account === undefined || reachable.get(account.name) !== tracked.accountId) return pMapSkip;
        return [
          tracked.token,
          await readResource(reach, account, tracked).catch(unread(`Its ${tracked.name}`)),
        ];
      },
      { concurrency: batched ? BATCHED_READS : PARALLEL_READS },
    );
  const resources = await Promise.all([readAll(false), readAll(true)]);
  return { accounts: Object.fromEntries(identities), resources: Object.fromEntries(resources.flat()) };
}

/** One whose creation never reported an id is looked for by its token. */
export async function readResource(
  reach: Reach,
  account: Account,
  tracked: TrackedResource,
): Promise<LiveResource | null> {
  const [driver, context] = await Promise.all([
    driverFor(tracked.type, tracked.properties),
    reach.context(account, tracked),
  ]);
  const id = tracked.id ?? (await driver.find(context, tracked.properties));
  const { exclusive } = tracked;
  const reading =
    id === undefined ? undefined : await driver.read({ ...context, exclusive }, id, tracked.properties);
  if (reading === undefined) return null;
  // A reading is stored and shown, and AWS tells a secret back like any other text.
  const told = Object.entries(reading.properties).filter(
    ([name]) => !expressionsIn(own(tracked.properties, name)).some(isSecretLookup),
  );
  return { id: reading.id, properties: Object.fromEntries(told), attributes: reading.attributes };
}

function unread(what: string): (error: unknown) => Refusal {
  return (error) =>
    error instanceof PlumblineError
      ? { code: error.code, message: error.message }
      : { code: 'read_failed', message: `${what} could not be read: ${describeError(error)}` };
}
