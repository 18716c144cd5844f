import { createHash } from 'node:crypto';
import type { Cluster, Process } from './cluster.ts';
import type { Fault, Operation } from './operations.ts';

/** CI has time for more points and seeds than `npm test`. */
export const IN_CI = Boolean(process.env['CI']);

/** The nth operation of a name, like `put App/web #1`. */
export type Point = string;
export type Side = 'before' | 'after';

export function seededRandom(seed: number | string) {
  let drawn = 0;
  return () => createHash('sha256').update(`${seed}/${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

export function shuffled<Value>(values: readonly Value[], random: () => number): Value[] {
  return values
    .map((value) => ({ value, rank: random() }))
    .toSorted((a, b) => a.rank - b.rank)
    .map(({ value }) => value);
}

export function sample<Value>(
  values: readonly Value[],
  seed: string,
  count: { quick: number; inCi: number },
): Value[] {
  return shuffled(values, seededRandom(seed)).slice(0, IN_CI ? count.inCi : count.quick);
}

function pointCounter() {
  const counts = new Map<string, number>();
  return ({ names }: Operation): Point[] =>
    names.map((name) => `${name} #${counts.set(name, (counts.get(name) ?? 0) + 1).get(name)}`);
}

/** Runs `act` undisturbed, and lists the points that it passes. */
export async function rehearse(cluster: Cluster, act: (process: Process) => Promise<unknown>) {
  const pointsOf = pointCounter();
  const passed: { point: Point; writes: boolean }[] = [];
  await act(
    cluster.spawn(async (operation, perform) => {
      const answer = await perform();
      passed.push(...pointsOf(operation).map((point) => ({ point, writes: operation.writes })));
      return answer;
    }),
  );
  // Sorted, as steps that run side by side come in any order, and a seed must always draw the same sample.
  const listed = (some: typeof passed) => some.map(({ point }) => point).toSorted();
  return {
    writes: listed(passed.filter(({ writes }) => writes)),
    /** Reads and writes. */
    after: (first: Point) => listed(passed.slice(passed.findIndex(({ point }) => point === first) + 1)),
  };
}

/**
 * Runs `act` in a process that freezes at a point: from then on no request leaves it, and no answer or error
 * reaches it, so not even a `finally` block has an effect. Unless it is woken, that is its death.
 */
export async function freezeAt(
  cluster: Cluster,
  side: Side,
  point: Point,
  act: (process: Process) => Promise<unknown>,
) {
  const pointsOf = pointCounter();
  const inFlight: Promise<unknown>[] = [];
  const landed = new Set<Point>();
  const [frozen, woken] = [signal(), signal()];
  let gate: Promise<void> | undefined;
  const freeze = () => ((gate = woken.promise), frozen.give());

  const ended = act(
    cluster.spawn(async (operation, perform) => {
      const points = pointsOf(operation);
      if (side === 'before' && points.includes(point)) freeze();
      if (gate) await gate;
      const answer = perform();
      const settled = answer.then(
        () => points.forEach((passed) => landed.add(passed)),
        () => undefined,
      );
      inFlight.push(settled);
      await settled;
      if (side === 'after' && points.includes(point)) freeze();
      await gate;
      return answer;
    }),
  );
  await Promise.race([frozen.promise, ended]);
  await Promise.all(inFlight);
  // Only a repeat may stay away: how often a write is tried depends on which of two steps came first.
  if (!gate && point.endsWith(' #1')) throw new Error(`The process never came to ${point}`);
  return { landed, wake: () => (woken.give(), ended) };
}

export function signal() {
  let give!: () => void;
  const promise = new Promise<void>((resolve) => (give = resolve));
  return { promise, give };
}

const errorNamed = (name: string) => Object.assign(new Error(`Injected ${name}`), { name });

/** One operation fails in a way that the SDK doesn't retry, and the process lives to handle it. */
export function failAt(side: Side, point: Point): Fault {
  const pointsOf = pointCounter();
  return async (operation, perform) => {
    if (!pointsOf(operation).includes(point)) return perform();
    if (side === 'after') await perform();
    throw errorNamed('Outage');
  };
}

/** A table that throttles, loses the answers to requests that it has carried out, and reads batches in part. */
export function unreliableTable(random: () => number, seen: Set<string>): Fault {
  // Few enough in a row that the SDK's retries get through.
  const strikes = new Map<string, number>();
  return async (operation, perform) => {
    const name = operation.names.join();
    const struck = strikes.get(name) ?? 0;
    const roll = operation.store === 'table' && struck < 3 ? random() : 1;
    if (roll < 0.3) strikes.set(name, struck + 1);
    if (roll < 0.15) throw (seen.add('throttled'), errorNamed('ProvisionedThroughputExceededException'));
    const answer = await perform();
    if (roll < 0.3) throw (seen.add('answer lost'), errorNamed('TimeoutError'));
    if (roll < 0.6 && leaveHalfUnread(answer)) seen.add('batch partly done');
    return answer;
  };
}

function leaveHalfUnread(answer: unknown) {
  type Batch = { Responses?: Record<string, { pk: unknown; sk: unknown }[]>; UnprocessedKeys?: object };
  const { output } = (answer ?? {}) as { output?: Batch };
  const [table, items] = Object.entries(output?.Responses ?? {})[0] ?? [];
  if (!output || table === undefined || !items?.length) return false;
  const Keys = items.splice(Math.floor(items.length / 2)).map(({ pk, sk }) => ({ pk, sk }));
  output.UnprocessedKeys = { [table]: { Keys } };
  return true;
}
