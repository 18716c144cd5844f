import { createHash, randomBytes } from 'node:crypto';
import type { Clock } from '../model/clock.ts';
import { Contention } from '../store/contention.ts';
import type { Format } from '../store/format.ts';
import { sortable, type Stored, type Table } from '../store/table.ts';

export interface Pass {
  readonly secret: string;
  readonly expires: number;
}

/** What is stored for a pass. It has no holder once it is spent. */
export interface PassRecord<Holder> {
  readonly holder?: Holder;
}

const SECRET = /^(\d{1,14})\.[\w-]{43}$/;
const SWEPT_AT_ONCE = 10;

/**
 * Secrets that stand for their holder for a while. Only digests are stored, in the order in which they expire, and
 * each new pass clears some old ones away. One that is issued with a `binding` is found only with the same.
 */
export class Passes<Holder> {
  readonly #table: Table;
  readonly #clock: Clock;
  readonly #format: Format<PassRecord<Holder>>;
  readonly #partition: string;

  constructor(table: Table, clock: Clock, format: Format<PassRecord<Holder>>) {
    this.#table = table;
    this.#clock = clock;
    this.#format = format;
    this.#partition = `pass#${format.name}`;
  }

  async issue(holder: Holder, lifeMs: number, binding = ''): Promise<Pass> {
    await this.#sweep();
    const expires = this.#clock.now() + lifeMs;
    const secret = `${expires}.${randomBytes(32).toString('base64url')}`;
    await this.#table.put(this.#format, { pk: this.#partition, sk: placeOf(secret, binding) }, { holder });
    return { secret, expires };
  }

  async holderOf(secret: string, binding = ''): Promise<Holder | undefined> {
    return (await this.#find(secret, binding))?.value.holder;
  }

  /** Ends a pass. Of all who try at once, one learns its holder. */
  async spend(secret: string, binding = ''): Promise<Holder | undefined> {
    const stored = await this.#find(secret, binding);
    if (stored?.value.holder === undefined) return undefined;
    try {
      await this.#table.swap(this.#format, stored, stored, {});
      return stored.value.holder;
    } catch (error) {
      if (error instanceof Contention) return undefined;
      throw error;
    }
  }

  async #find(secret: string, binding: string): Promise<Stored<PassRecord<Holder>> | undefined> {
    if (expiryOf(secret) <= this.#clock.now()) return undefined;
    return this.#table.get(this.#format, { pk: this.#partition, sk: placeOf(secret, binding) });
  }

  async #sweep(): Promise<void> {
    const expired = { between: [sortable(0), sortable(this.#clock.now())] as const, limit: SWEPT_AT_ONCE };
    const { items } = await this.#table.query(this.#format, this.#partition, expired);
    await Promise.all(items.map((item) => this.#table.delete(item)));
  }
}

function expiryOf(secret: string): number {
  return Number(SECRET.exec(secret)?.[1] ?? 0);
}

function placeOf(secret: string, binding: string): string {
  const digest = createHash('sha256').update(`${secret}\n${binding}`).digest('hex');
  return `${sortable(expiryOf(secret))}#${digest}`;
}
