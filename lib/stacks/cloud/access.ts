import type {
  Account,
  AccountFacts,
  AccountQuestions,
  AwsView,
  CloudCall,
  TrackedResource,
} from '../../model/cloud.ts';
import type { Settings } from '../../model/settings.ts';
import type { Target } from '../../targets/target.ts';

export interface Questions {
  readonly accounts: readonly Account[];
  readonly resources: readonly TrackedResource[];
}

/** The way into users' AWS accounts. Only the worker has one. */
export interface CloudAccess {
  observe(settings: Settings, questions: Questions): Promise<AwsView>;
  inquire(settings: Settings, account: Account, questions: AccountQuestions): Promise<AccountFacts>;
  target(settings: Settings, stack: string): Promise<Target<CloudCall>>;
}
