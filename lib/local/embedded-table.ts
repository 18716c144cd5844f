import { createRequire } from 'node:module';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import storage, { type Rules, type Store } from 'dynalite/db/index.js';
import validations from 'dynalite/validations/index.js';
import { isObject } from '../model/json.ts';

const load = createRequire(import.meta.url);

export interface EmbeddedTable {
  readonly dynamo: DynamoDBClient;
  close(): Promise<void>;
}

interface Request {
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Uint8Array;
}

/**
 * An SDK client whose requests go straight to dynalite's actions, in this process. Dynalite checks no
 * credentials, so it is safest with no socket, and HTTP would cost more than the work itself. Without a `path`,
 * the data is in memory.
 */
export async function openEmbeddedTable(path: string | undefined): Promise<EmbeddedTable> {
  const store = await openStore(path);
  // Everything is spelled out, so the user's own AWS settings have no say.
  const dynamo = new DynamoDBClient({
    endpoint: 'http://localhost',
    region: 'local',
    credentials: { accessKeyId: 'local', secretAccessKey: 'local' },
    defaultsMode: 'standard',
    useFipsEndpoint: false,
    useDualstackEndpoint: false,
    cacheMiddleware: true,
    signer: { sign: async (request) => request },
    requestHandler: {
      async handle(request: Request) {
        // A read ends at once, so a loop of them would otherwise keep timers and other requests waiting.
        await nextTurn();
        const { statusCode, body } = await perform(store, request).catch(refusalOf);
        return { response: { statusCode, headers: {}, body: Buffer.from(JSON.stringify(body)) } };
      },
    },
  });
  return { dynamo, close: () => store.db.close() };
}

async function openStore(path: string | undefined): Promise<Store> {
  const store = storage.create({ path, createTableMs: 0 });
  const { db } = store;
  await db.open();

  // Handing a read to another thread takes several times as long as the read.
  db.get = (key, done) => {
    let value: unknown;
    try {
      value = db.getSync(key);
    } catch (error) {
      return done(error);
    }
    return done(null, value);
  };

  // Dynalite ends a query by calling its iterator's `return`, which LevelDB's iterators lack. Each query would
  // then hold memory and a snapshot for good, and the schedule queries every few seconds.
  const values = db.values.bind(db);
  db.values = (range) => {
    const iterator = values(range);
    return Object.assign(iterator, { return: () => iterator.close() });
  };
  return store;
}

interface Answer {
  readonly statusCode: number;
  readonly body: unknown;
}

type Action = (store: Store, input: object) => Promise<unknown>;

const operations = new Map<string, { readonly rules: Rules; readonly act: Action }>();

async function perform(store: Store, { headers, body }: Request): Promise<Answer> {
  const name = validations.toLowerFirst(headers['x-amz-target']?.split('.')[1] ?? '');
  const operation = operations.get(name) ?? {
    rules: load(`dynalite/validations/${name}.js`),
    act: promisify(load(`dynalite/actions/${name}.js`)),
  };
  operations.set(name, operation);
  const { types, custom } = operation.rules;
  const input = validations.checkTypes(JSON.parse(new TextDecoder().decode(body)), types);
  validations.checkValidations(input, types, custom, store);
  return { statusCode: 200, body: await operation.act(store, input) };
}

/** What DynamoDB would refuse is an answer. Anything else is a fault of the store. */
function refusalOf(error: unknown): Answer {
  if (!isObject(error) || typeof error['statusCode'] !== 'number') throw error;
  return { statusCode: error['statusCode'], body: error['body'] };
}
