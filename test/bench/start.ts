import { resolve } from 'node:path';
import { CLI, measured, repeated, typical, type Figure } from './measure.ts';

const RUNS = 21;

/** Importing the handler builds its clients from these, and calls nothing. */
const env = {
  PLUMBLINE_TABLE: 'table',
  PLUMBLINE_BUCKET: 'bucket',
  PLUMBLINE_QUEUE_URL: 'http://127.0.0.1:1/queue',
  PLUMBLINE_PUBLIC_URL: 'http://127.0.0.1:1',
};

const STARTS = [
  { name: 'Cold import of the plan handler', args: [resolve('dist/functions/plan/index.mjs')], mostMs: 200 },
  { name: 'plumbline --help', args: [CLI, '--help'], mostMs: 60 },
];

export async function benchStart(): Promise<Figure[]> {
  const node = (args: string[]) => measured(process.execPath, args, { cwd: '.', env });
  const figures: Figure[] = [];
  for (const { name, args, mostMs } of STARTS) {
    // In turns, so that whatever else the machine does weighs on both alike.
    const pairs = await repeated(RUNS, async () => ({
      bare: await node(['-e', '0']),
      own: await node(args),
    }));
    const [bare, own] = [
      typical(pairs.map((pair) => pair.bare)).ms,
      typical(pairs.map((pair) => pair.own)).ms,
    ];
    figures.push({
      name,
      value: `${own.toFixed(0)} ms; node -e 0 ${bare.toFixed(0)} ms; ${(own - bare).toFixed(0)} ms more`,
      aim: { text: `at most ${mostMs} ms more`, holds: own - bare <= mostMs },
    });
  }
  return figures;
}
