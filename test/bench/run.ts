// `npm run bench` runs every benchmark; `npm run bench -- NAME…` runs some.
import { availableParallelism, cpus } from 'node:os';
import { OFFLINE_AWS } from '../../scripts/offline-aws.ts';
import type { Figure } from './measure.ts';

Object.assign(process.env, OFFLINE_AWS);

const BENCHMARKS: Record<string, () => Promise<Figure[]>> = {
  stack: async () => (await import('./large-stack.ts')).benchLargeStack(),
  sync: async () => (await import('./sync.ts')).benchSync(),
  cloud: async () => (await import('./cloud.ts')).benchCloud(),
  modules: async () => (await import('./modules.ts')).benchModules(),
  cost: async () => (await import('./cost.ts')).benchCost(),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
process.stdout.write(`Node ${process.version}, ${availableParallelism()} cores, ${cpus()[0]?.model}\n`);
for (const name of names) {
  const benchmark = BENCHMARKS[name];
  if (benchmark === undefined) throw new Error(`The benchmarks are: ${Object.keys(BENCHMARKS).join(', ')}`);
  process.stdout.write(`\n${name}\n`);
  for (const figure of await benchmark()) process.stdout.write(`  ${figure.name}: ${figure.value}\n`);
}
