import DataLoader from 'dataloader';
import type { AwsSession } from '../session.ts';

/** Long enough for the steps that began together to ask. */
const GATHER_MS = 2;

/**
 * Joins the questions of many resources into calls of up to `size` names. A session makes one such call at a time,
 * since the APIs that take many names allow few calls a second. No answer is kept.
 */
export function batching<Answer>(
  size: number,
  ask: (aws: AwsSession, names: string[]) => Promise<readonly Answer[]>,
): (aws: AwsSession, name: string) => Promise<Answer> {
  const loaders = new WeakMap<AwsSession, DataLoader<string, Answer>>();
  const loaderFor = (aws: AwsSession): DataLoader<string, Answer> => {
    let last: Promise<unknown> = Promise.resolve();
    const inTurn = (names: readonly string[]): Promise<readonly Answer[]> => {
      const answers = last.then(() => ask(aws, [...names]));
      last = answers.catch(() => undefined);
      return answers;
    };
    const batchScheduleFn = (dispatch: () => void): unknown => setTimeout(dispatch, GATHER_MS);
    return new DataLoader(inTurn, { cache: false, maxBatchSize: size, batchScheduleFn });
  };
  return (aws, name) => {
    const loader = loaders.get(aws) ?? loaderFor(aws);
    loaders.set(aws, loader);
    return loader.load(name);
  };
}
