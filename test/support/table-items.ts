import { BatchWriteItemCommand, paginateScan, type WriteRequest } from '@aws-sdk/client-dynamodb';
import type { Stores } from '../../lib/store/stores.ts';
import type { Item } from './operations.ts';

type Table = Pick<Stores, 'dynamo' | 'tableName'>;

export async function itemsOf({ dynamo, tableName }: Table) {
  const found: Item[] = [];
  for await (const { Items = [] } of paginateScan({ client: dynamo }, { TableName: tableName }))
    found.push(...Items);
  return found;
}

/** Leaves exactly these items in the table. */
export async function restoreItems(table: Table, wanted: readonly Item[]) {
  const keyOf = ({ pk, sk }: Item) => `${pk?.S}\n${sk?.S}`;
  const present = new Map((await itemsOf(table)).map((item) => [keyOf(item), item]));
  const kept = new Set(wanted.map(keyOf));
  const requests: WriteRequest[] = [
    ...[...present.values()]
      .filter((item) => !kept.has(keyOf(item)))
      .map(({ pk, sk }) => ({ DeleteRequest: { Key: { pk, sk } } })),
    ...wanted
      .filter((item) => present.get(keyOf(item))?.['etag']?.S !== item['etag']?.S)
      .map((item) => ({ PutRequest: { Item: item } })),
  ];
  while (requests.length > 0)
    await table.dynamo.send(
      new BatchWriteItemCommand({ RequestItems: { [table.tableName]: requests.splice(0, 25) } }),
    );
}
