import { afterFirstApplies } from './apps.ts';
import { megabytes, repeated, seconds, typical, type Figure } from './measure.ts';

const RUNS = 3;

const benchSize = (apps: number) =>
  afterFirstApplies(apps, RUNS, async ({ plan }) => ({ plans: await repeated(RUNS, plan) }));

export async function benchScale(): Promise<Figure[]> {
  const small = await benchSize(2000);
  const large = await benchSize(20_000);
  const growth = (name: string, work: 'applies' | 'plans'): Figure => {
    const [from, to] = [typical(small[work]).ms, typical(large[work]).ms];
    return {
      name: `${name}, 20,000 apps`,
      value: `${seconds(to)}; 2,000 apps ${seconds(from)}; ratio ${(to / from).toFixed(1)}`,
      aim: { text: 'at most 12 times the time', holds: to / from <= 12 },
    };
  };
  const command = typical([...large.applies, ...large.plans]).megabytes;
  const together = large.servicePeak + command;
  return [
    growth('First apply', 'applies'),
    growth('No-change plan', 'plans'),
    {
      name: 'Peak memory, 20,000 apps',
      value: `service ${megabytes(large.servicePeak)}, command ${megabytes(command)}`,
      aim: { text: 'under 1 GB together', holds: together > 0 ? together < 1024 : undefined },
    },
  ];
}
