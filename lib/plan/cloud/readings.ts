import type { AwsView, CloudRecord, TrackedResource } from '../../model/cloud.ts';
import type { Refusal } from '../../model/error.ts';
import { own } from '../../model/json.ts';
import { firstRefusal } from '../context.ts';
import type { Existing } from './resource-plan.ts';

/** What can't be read, or was read in the wrong account, must not pass for gone. */
export function unread({ resources }: CloudRecord, view: AwsView): Refusal | undefined {
  return firstRefusal(resources, ({ token, account, accountId }) => {
    const identity = own(view.accounts, account);
    if (identity && 'code' in identity) return identity;
    if (identity && identity.accountId !== accountId) {
      const message = `Its resources are in the AWS account ${accountId}, which ${account} no longer leads to`;
      return { code: 'permission_denied', message };
    }
    const seen = own(view.resources, token);
    if (seen === undefined)
      return { code: 'plan_stale', message: 'It has resources that the saved plan never saw' };
    return seen && 'code' in seen ? seen : undefined;
  });
}

/** For a resource of a record that isn't `unread`, or one that is to be retained whatever it is. */
export function existingOf(tracked: TrackedResource, view: AwsView): Existing {
  const seen = own(view.resources, tracked.token);
  const live = seen && 'properties' in seen ? seen : undefined;
  return {
    tracked: { ...tracked, id: live?.id ?? tracked.id },
    live,
    unread: seen !== null && live === undefined,
  };
}
