import pMap from 'p-map';
import { PlumblineError } from '../../model/error.ts';
import { own } from '../../model/json.ts';
import { untilUncontended } from '../../store/contention.ts';
import { Format } from '../../store/format.ts';
import type { ItemKey, Table } from '../../store/table.ts';
import { nestedArn } from '../arn.ts';
import type { Output } from './outcome.ts';
import type { TemplateStack } from './stack-record.ts';

/** The exporter and the importers all write this one item, so none of them can miss another. */
export interface ExportRecord {
  readonly stackId: string;
  readonly stackName: string;
  /** Absent while the name is only claimed. */
  readonly published?: { readonly value: string; readonly stackArn: string };
  /** An operation is changing or deleting it, so it takes no new importer. */
  readonly withdrawn?: boolean;
  /** The names of the stacks that use it, by id. */
  readonly importers: Readonly<Record<string, string>>;
}

export const EXPORT = new Format<ExportRecord>('template-export', 1);
const PARALLEL_WRITES = 8;

/** A CloudAccount is one region of one account. */
export const exportsOf = (account: string): string => `cfn-exports#${account}`;
export const exportKey = (account: string, name: string): ItemKey => ({ pk: exportsOf(account), sk: name });

const each = <Item>(items: Iterable<Item>, act: (item: Item) => Promise<unknown>): Promise<unknown> =>
  pMap(items, act, { concurrency: PARALLEL_WRITES, stopOnError: false }).catch((error: unknown) => {
    // Every write has ended by now, so none can land after the operation has given its claims back.
    throw error instanceof AggregateError ? error.errors[0] : error;
  });

/** `null` for a name that no other stack exports. */
export async function readExports(
  table: Table,
  { account, id }: Pick<TemplateStack, 'account' | 'id'>,
  names: readonly string[],
): Promise<[string, string | null][]> {
  const found = await table.getMany(
    EXPORT,
    names.map((name) => exportKey(account, name)),
  );
  return names.map((name, index) => {
    const record = found[index]?.value;
    return [name, (record?.stackId === id ? undefined : record?.published?.value) ?? null];
  });
}

/**
 * Before an operation changes anything: claims the names that it will export, and withdraws the exports that it
 * changes or drops. A value is absent if it is known only afterwards. Refuses if another stack is in the way.
 */
export async function reserveExports(
  table: Table,
  stack: TemplateStack,
  wanted: ReadonlyMap<string, string | undefined>,
): Promise<void> {
  const held = (await table.all(EXPORT, exportsOf(stack.account))).filter(
    ({ value }) => value.stackId === stack.id,
  );
  await each(new Set([...wanted.keys(), ...held.map(({ sk }) => sk)]), (name) =>
    table.update(EXPORT, exportKey(stack.account, name), (record): ExportRecord | undefined => {
      if (record === undefined) return { stackId: stack.id, stackName: stack.name, importers: {} };
      if (record.stackId !== stack.id) {
        const message = `Export with name ${name} is already exported by stack ${record.stackName}`;
        throw new PlumblineError('already_exists', message);
      }
      if (record.published === undefined || record.published.value === wanted.get(name)) return undefined;
      const users = Object.values(record.importers).toSorted().join(', ');
      if (users === '') return { ...record, withdrawn: true };
      const deed = wanted.has(name) ? 'updated' : 'deleted';
      throw new PlumblineError(
        'resource_in_use',
        `Export ${name} cannot be ${deed} as it is in use by ${users}`,
      );
    }),
  );
}

/** Makes the stack an importer of each, if that still has the value that the template was compiled with. */
export async function reserveImports(
  table: Table,
  stack: TemplateStack,
  imports: Readonly<Record<string, string>>,
): Promise<void> {
  await each(Object.entries(imports), ([name, value]) =>
    table.update(EXPORT, exportKey(stack.account, name), (record) => {
      if (record?.published?.value !== value || record.withdrawn)
        throw new PlumblineError('plan_stale', `The export ${name} has changed, or is being changed`);
      return { ...record, importers: { ...record.importers, [stack.id]: stack.name } };
    }),
  );
}

/** After an operation: publishes these outputs, and gives back all else. Gives the names of those that can't change. */
export async function settleExports(
  table: Table,
  stack: TemplateStack,
  outputs: readonly Output[],
  imports: Readonly<Record<string, string>>,
): Promise<string[]> {
  const exported = new Map(outputs.map((output) => [output.exportName, output]));
  const concerned = (await table.all(EXPORT, exportsOf(stack.account))).filter(
    ({ sk, value }) =>
      value.stackId === stack.id || (stack.id in value.importers && own(imports, sk) === undefined),
  );
  const stuck: string[] = [];
  await each(concerned, (key) =>
    untilUncontended(async () => {
      const stored = await table.get(EXPORT, key);
      if (stored === undefined) return;
      const { [stack.id]: _own, ...others } = stored.value.importers;
      let record: ExportRecord = { ...stored.value, importers: others };
      if (record.stackId === stack.id) {
        const output = exported.get(key.sk);
        const published = output && { value: output.value, stackArn: nestedArn(stack, output.stack) };
        const inUse = Object.keys(others).length > 0;
        if (!inUse && !published) return table.remove(stored);
        if (inUse && published?.value !== record.published?.value) stuck.push(key.sk);
        else record = { ...record, published, withdrawn: undefined };
      }
      await table.swap(EXPORT, key, stored, record);
    }),
  );
  return stuck.toSorted();
}
