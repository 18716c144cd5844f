// Many clients at once against `plumbline serve`. No request is tried again, so nothing hides a fault.
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { seededRandom } from '../support/faults.ts';
import { stackFile } from './apps.ts';
import { inScratch, megabytes, TOKEN, withService, type Figure } from './measure.ts';

const CLIENTS = 50;
const STACKS = Array.from({ length: 200 }, (_, index) => `team-${index}`);
const APPS = 5;
const DURATION_MS = 60_000;
const SETTLING_MS = 60_000;

/** An apply that the service accepted. Its mark is its Git ref and the tag of all its images. */
interface Accepted {
  revision: number;
  mark: string;
}

function caller(url: string, token: string) {
  return async (path: string, body?: object, headers = {}) => {
    const response = await fetch(`${url}/api/v1/${path}`, {
      headers: { authorization: `Bearer ${token}`, ...headers },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    return { status: response.status, body: JSON.parse(await response.text()) };
  };
}
type Call = ReturnType<typeof caller>;

const filesOf = (stack: string, mark: string) => [
  { name: 'stack.yaml', content: stackFile(stack, APPS, () => mark) },
];

class Traffic {
  readonly accepted = new Map(STACKS.map((stack) => [stack, [] as Accepted[]]));
  readonly times: number[] = [];
  readonly faults: string[] = [];
  locked = 0;

  /** Half are applies, and a third of those are left to the worker. */
  async send(call: Call, stack: string, mark: string, roll: number) {
    const began = performance.now();
    const files = filesOf(stack, mark);
    const applies = roll < 0.5;
    const request = applies
      ? call(
          `stacks/${stack}/apply`,
          { files, git_ref: mark },
          roll < 1 / 6 ? { prefer: 'respond-async' } : {},
        )
      : roll < 0.8
        ? call(`stacks/${stack}/plan`, { files })
        : call(`stacks/${stack}/revisions`);
    const { status, body } = await request.catch((error) => ({ status: 0, body: { code: String(error) } }));
    this.times.push(performance.now() - began);

    if (applies && body.code === 'stack_locked') this.locked += 1;
    else if (status !== 200 && status !== 202) this.faults.push(`${status} ${body.code}`);
    else if (applies) this.accepted.get(stack)?.push({ revision: body.revision, mark });
  }
}

/** What is wrong with a stack once its runs have ended, given the applies that were accepted. */
async function lossesOf(call: Call, stack: string, accepted: Accepted[], deadline: number) {
  const history = async (): Promise<{ number: number; status: string; git_ref?: string }[]> =>
    (await call(`stacks/${stack}/revisions?limit=1000`)).body.revisions;
  let revisions = await history();
  while (revisions[0]?.status === 'applying' && performance.now() < deadline)
    revisions = await sleep(200).then(history);

  const losses = accepted.flatMap(({ revision, mark }) => {
    const found = revisions.find(({ number }) => number === revision);
    const status = revision === accepted.length ? 'applied' : 'superseded';
    return found?.status === status && found.git_ref === mark ? [] : `${stack}: revision ${revision}`;
  });
  if (revisions.length !== accepted.length || revisions[0]?.number !== accepted.length)
    losses.push(`${stack}: ${revisions.length} revisions from ${accepted.length} applies`);
  const last = accepted.find(({ revision }) => revision === accepted.length);
  for (let index = 0; index < APPS; index += 1) {
    const { spec, owner, version } = (await call(`resources/App/${stack}-${index}`)).body;
    // Each apply writes each app once.
    if (owner !== stack || version !== accepted.length || !spec.service.image.endsWith(`:${last?.mark}`))
      losses.push(`App/${stack}-${index}`);
  }
  return losses;
}

const listed = (texts: string[]) => `${texts.length} ${[...new Set(texts)].slice(0, 5).join(', ')}`.trim();

export function benchLoad(): Promise<Figure[]> {
  return inScratch((folder) =>
    withService(folder, async ({ url, peakMemory }) => {
      const admin = caller(url, TOKEN);
      const setUp = new Traffic();
      await pMap(STACKS, (stack) => setUp.send(admin, stack, 'first', 0.4), { concurrency: 8 });

      const traffic = new Traffic();
      const end = performance.now() + DURATION_MS;
      await pMap(Array.from({ length: CLIENTS }).keys(), async (client) => {
        const call = caller(
          url,
          (await admin('tokens', { name: `client-${client}`, admin: true })).body.token,
        );
        const random = seededRandom(client);
        for (let turn = 0; performance.now() < end; turn += 1)
          await traffic.send(
            call,
            STACKS[Math.floor(random() * STACKS.length)],
            `c${client}-${turn}`,
            random(),
          );
      });

      const acceptedOn = (stack: string) =>
        [setUp, traffic].flatMap(({ accepted }) => accepted.get(stack) ?? []);
      const readBack = (stack: string) => lossesOf(admin, stack, acceptedOn(stack), end + SETTLING_MS);
      const losses = (await pMap(STACKS, readBack, { concurrency: 8 })).flat();
      const faults = [...setUp.faults, ...traffic.faults];
      const times = traffic.times.toSorted((a, b) => a - b);
      const percentile = (share: number) => `${times[Math.floor(times.length * share)].toFixed(0)} ms`;
      const applied = [...traffic.accepted.values()].flat().length;
      return [
        {
          name: '50 clients on 200 stacks for a minute',
          value: `${times.length} requests; ${applied} applies accepted, and ${traffic.locked} refused as the stack was locked`,
        },
        {
          name: 'Time to an answer',
          value: `median ${percentile(0.5)}, 99th percentile ${percentile(0.99)}`,
        },
        { name: 'Peak memory of the service', value: megabytes(peakMemory()) },
        {
          name: 'Other refusals, 5xx, and requests with no answer',
          value: listed(faults),
          aim: { text: 'none', holds: faults.length === 0 },
        },
        {
          name: 'Revisions and apps that read back wrong',
          value: listed(losses),
          aim: { text: 'none', holds: losses.length === 0 },
        },
      ];
    }),
  );
}
