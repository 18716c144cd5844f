// Fails if a limit doesn't hold. `ONLY=pattern` runs the cases whose names match.
import { seconds, type Figure } from '../measure.ts';
import { AWKWARD } from './awkward.ts';
import { runCapped, type Outcome } from './capped.ts';
import { EDGES, type Edge } from './edges.ts';

const QUICK_MS = 5000;
const AWKWARD_MS = 15_000;
/** Four times the input may cost this much more. The half is for the collector and the caches. */
const MOST_GROWTH = 4 * 1.5;

const shown = ({ ms, megabytes }: Outcome) => `${seconds(ms)}, ${megabytes} MB`;
const told = ({ code, message }: Outcome) => (code ? `${code}: ${message.slice(0, 100)}` : 'a result');

function judged(name: string, value: string, faults: (string | false)[]): Figure {
  const found = faults.filter((fault) => fault !== false);
  if (found.length > 0) process.exitCode = 1;
  return { name, value: [value, ...found.map((fault) => `FAILED: ${fault}`)].join('; ') };
}

async function tryEdge(edge: Edge): Promise<Figure> {
  const { name, limit, named, command } = edge;
  const quarter = await runCapped(command, edge.files(limit / 4));
  const at = await runCapped(command, edge.files(limit));
  const past = await runCapped(command, edge.files(limit + 1));
  return judged(name, `a quarter ${shown(quarter)}; at the limit ${shown(at)}; one past ${shown(past)}`, [
    ...[quarter, at].map((within) => within.code !== undefined && `within the limit, ${told(within)}`),
    at.ms > MOST_GROWTH * quarter.ms && 'time grows faster than the input',
    at.megabytes > MOST_GROWTH * quarter.megabytes && 'memory grows faster than the input',
    !(past.code === 'limit_exceeded' && named.test(past.message)) && `past the limit, ${told(past)}`,
    past.ms > QUICK_MS && 'the refusal is slow',
  ]);
}

export async function benchLimits(): Promise<Figure[]> {
  const only = new RegExp(process.env.ONLY ?? '', 'i');
  const figures: Figure[] = [];
  for (const edge of EDGES.filter(({ name }) => only.test(name))) figures.push(await tryEdge(edge));
  for (const [name, command, files] of AWKWARD.filter(([each]) => only.test(each))) {
    const outcome = await runCapped(command, files());
    figures.push(
      judged(name, `${shown(outcome)}; ${outcome.code ?? 'a result'}`, [
        (outcome.code === 'died' || outcome.code === 'internal_error') && told(outcome),
        outcome.ms > AWKWARD_MS && 'it is slow',
      ]),
    );
  }
  return figures;
}
