import type { CloudAddress } from '../../model/cloud.ts';
import type { Expression } from '../../model/expression.ts';
import type { Json, JsonObject } from '../../model/json.ts';

/** A logical id after those of the nested stacks that it is in, like `Network.Subnet`. */
export type LogicalPath = string;

export interface PseudoParameters {
  readonly accountId: string;
  readonly region: string;
  readonly stackName: string;
  readonly stackId: string;
}

/** What was found outside the template. `null` says that there is no such thing, and is refused in AWS's words. */
export interface Facts {
  /** The values of SSM parameters, by name. */
  readonly parameters?: ReadonlyMap<string, string | null>;
  readonly exports?: ReadonlyMap<string, string | null>;
  /** The names of availability zones, by region. */
  readonly zones?: ReadonlyMap<string, readonly string[] | null>;
  /** The text of nested templates, by URL. */
  readonly templates?: ReadonlyMap<string, string | null>;
}

/** The keys of the facts to fetch before compiling again. */
export type Lacking = Readonly<Record<keyof Facts, readonly string[]>>;

export interface Inputs {
  /** Those given for parameters, `NoEcho` ones in clear. */
  readonly values: ReadonlyMap<string, string>;
  readonly pseudo: PseudoParameters;
  /** The stack's own, for every resource that can take them. */
  readonly tags?: JsonObject;
  readonly facts: Facts;
  readonly addressOf: (resource: LogicalPath) => CloudAddress;
  /** What stands for the value of a `NoEcho` parameter. It is called for each, whether the value is used or not. */
  readonly secretOf: (parameter: LogicalPath, value: string) => Expression;
}

export type Capability = 'CAPABILITY_IAM' | 'CAPABILITY_NAMED_IAM';
export type UpdateReplacePolicy = 'Delete' | 'Retain' | 'Snapshot';
export type DeletionPolicy = UpdateReplacePolicy | 'RetainExceptOnCreate';

export interface CompiledResource {
  readonly logicalId: LogicalPath;
  readonly type: string;
  /** In their declared types. They may hold expressions. */
  readonly properties: JsonObject;
  /** All that it waits for, by `DependsOn` or by reference. Each is one of the compiled resources. */
  readonly dependsOn: readonly LogicalPath[];
  /** With the type's default, and what the nested stacks around it say. */
  readonly deletionPolicy: DeletionPolicy;
  readonly updateReplacePolicy: UpdateReplacePolicy;
  /** It may hold attributes, and never a lookup. */
  readonly metadata?: JsonObject;
}

export interface CompiledOutput {
  readonly key: string;
  /** Text, once `evaluate` has filled in attributes. It never holds a lookup. */
  readonly value: Json;
  readonly description?: string;
  readonly exportName?: string;
}

export interface ResolvedParameter {
  readonly key: string;
  /** Text, or `****` for `NoEcho`. That of a nested stack may hold attributes. */
  readonly value: Json;
  readonly noEcho: boolean;
  /** What SSM holds, for a parameter of an SSM type. */
  readonly resolvedValue?: string;
}

export interface NestedStack {
  readonly logicalId: LogicalPath;
  readonly templateUrl: string;
  readonly description?: string;
  readonly parameters: readonly ResolvedParameter[];
  readonly outputs: readonly CompiledOutput[];
}

export interface Compiled {
  /** Those whose condition holds, with those of nested stacks in place of the stacks themselves. */
  readonly resources: readonly CompiledResource[];
  /** The root's. Nested stacks export too. */
  readonly outputs: readonly CompiledOutput[];
  readonly parameters: readonly ResolvedParameter[];
  readonly nestedStacks: readonly NestedStack[];
  /** The names of the exports that it uses. */
  readonly imports: readonly string[];
  /** None or one. `CAPABILITY_NAMED_IAM` also grants `CAPABILITY_IAM`. */
  readonly capabilities: readonly Capability[];
  /** What the template asks for and won't get, to be told to its user. */
  readonly warnings: readonly string[];
}

export type Compilation =
  | { readonly compiled: Compiled; readonly lacking?: undefined }
  | { readonly compiled?: undefined; readonly lacking: Lacking };
