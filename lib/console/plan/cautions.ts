import type { Plan } from '../../model/plan.ts';
import type { Effect } from '../../model/policy.ts';
import { resourceFate, type Entry } from './outline.ts';

/** Something that an approver must read, besides the losses. */
export interface Caution {
  readonly kind: Effect | 'weakens' | 'release';
  readonly message: string;
  readonly rule?: string;
  /** The items and resources that it is said of. */
  readonly places: readonly string[];
}

const GRAVEST_FIRST: readonly Caution['kind'][] = ['deny', 'weakens', 'require_approval', 'release', 'warn'];
const RELEASED = 'The stack stops tracking these, and deletes none of them';

/** What is said of many places is one caution, so that it can't push another off the first screen. */
export function cautionsOf(plan: Plan, entries: readonly Entry[], warnings: readonly string[]): Caution[] {
  const all: Caution[] = [
    ...(plan.policy ?? []).map(({ effect, message, rule, resource }) => ({
      kind: effect,
      message,
      rule,
      places: resource === undefined ? [] : [resource],
    })),
    ...entries.filter(({ fate }) => fate !== 'noop').flatMap(cautionsAbout),
    ...[...(plan.warnings ?? []), ...warnings].map((message): Caution => ({
      kind: 'warn',
      message,
      places: [],
    })),
  ];
  const merged = new Map<string, Caution & { places: string[] }>();
  for (const caution of all) {
    const id = JSON.stringify([caution.kind, caution.rule, caution.message]);
    const same = merged.get(id) ?? { ...caution, places: [] };
    same.places.push(...caution.places);
    merged.set(id, same);
  }
  return GRAVEST_FIRST.flatMap((wanted) => [...merged.values()].filter(({ kind }) => kind === wanted));
}

function cautionsAbout({ key, fate, change, sole }: Entry): Caution[] {
  const { reason = '', warnings = [], resources = [] } = change;
  const about = (kind: Caution['kind'], message: string, place: string = key): Caution => ({
    kind,
    message,
    places: [place],
  });
  const released =
    fate === 'release'
      ? [key]
      : resources
          .filter((resource) => resourceFate(resource) === 'release')
          .map(({ name }) => `${key}#${name}`);
  return [
    // A plan tells of a weakened safeguard only in its item's reason.
    ...(fate !== 'error' && reason.includes('allow_weaken') ? [about('weakens', reason)] : []),
    ...released.map((place) => about('release', RELEASED, sole ? change.name : place)),
    ...warnings.map((warning) => about('warn', warning)),
  ];
}
