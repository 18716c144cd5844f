import type * as Aws from '@aws-sdk/client-cloudformation';
import type { Session } from '../stacks/engine.ts';

export { CloudFormationError } from './error.ts';

/** Who calls, and the name of the CloudAccount that they call on. */
export type Caller = Session & { readonly account: string };

export interface Fetched {
  /** By URL, the texts that the relay read: that of `TemplateURL`, and those of nested stacks. */
  readonly Templates?: Readonly<Record<string, string>>;
}

/** It authorizes, checks its input, answers at once, and refuses with a `CloudFormationError`. */
type Action<Input, Output> = (caller: Caller, input: Input) => Promise<Output>;

/** The type of `ACTIONS`, the table of all that is served. */
export interface Actions {
  CreateStack: Action<Aws.CreateStackInput & Fetched, Aws.CreateStackOutput>;
  UpdateStack: Action<Aws.UpdateStackInput & Fetched, Aws.UpdateStackOutput>;
  DeleteStack: Action<Aws.DeleteStackInput, object>;
  RollbackStack: Action<Aws.RollbackStackInput, Aws.RollbackStackOutput>;
  ContinueUpdateRollback: Action<Aws.ContinueUpdateRollbackInput, Aws.ContinueUpdateRollbackOutput>;
  UpdateTerminationProtection: Action<
    Aws.UpdateTerminationProtectionInput,
    Aws.UpdateTerminationProtectionOutput
  >;
  DescribeStacks: Action<Aws.DescribeStacksInput, Aws.DescribeStacksOutput>;
  ListStacks: Action<Aws.ListStacksInput, Aws.ListStacksOutput>;
  GetTemplate: Action<Aws.GetTemplateInput, Aws.GetTemplateOutput>;
  GetTemplateSummary: Action<Aws.GetTemplateSummaryInput & Fetched, Aws.GetTemplateSummaryOutput>;
  ValidateTemplate: Action<Aws.ValidateTemplateInput & Fetched, Aws.ValidateTemplateOutput>;
  CreateChangeSet: Action<Aws.CreateChangeSetInput & Fetched, Aws.CreateChangeSetOutput>;
  DescribeChangeSet: Action<Aws.DescribeChangeSetInput, Aws.DescribeChangeSetOutput>;
  ExecuteChangeSet: Action<Aws.ExecuteChangeSetInput, Aws.ExecuteChangeSetOutput>;
  DeleteChangeSet: Action<Aws.DeleteChangeSetInput, Aws.DeleteChangeSetOutput>;
  ListChangeSets: Action<Aws.ListChangeSetsInput, Aws.ListChangeSetsOutput>;
  DescribeStackResource: Action<Aws.DescribeStackResourceInput, Aws.DescribeStackResourceOutput>;
  DescribeStackResources: Action<Aws.DescribeStackResourcesInput, Aws.DescribeStackResourcesOutput>;
  ListStackResources: Action<Aws.ListStackResourcesInput, Aws.ListStackResourcesOutput>;
  DescribeStackEvents: Action<Aws.DescribeStackEventsInput, Aws.DescribeStackEventsOutput>;
  ListExports: Action<Aws.ListExportsInput, Aws.ListExportsOutput>;
  ListImports: Action<Aws.ListImportsInput, Aws.ListImportsOutput>;
}

export type ActionName = keyof Actions;
