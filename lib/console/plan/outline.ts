import { keyOf, type Key } from '../../model/key.ts';
import type { Change, ResourceChange } from '../../model/plan.ts';
import { matches } from '../format.ts';

/** What becomes of an item or a resource, the gravest first. */
export const FATES = [
  'error',
  'delete',
  'replace',
  'update',
  'create',
  'import',
  'move',
  'release',
  'noop',
] as const;
export type Fate = (typeof FATES)[number];

/** Something that exists and won't afterwards: a whole item, or one resource of an item that stays. */
export interface Loss {
  readonly key: Key;
  readonly fate: 'delete' | 'replace';
  readonly resource?: ResourceChange;
  /** For a whole item, the resources that go with it. */
  readonly along: number;
}

export interface Entry {
  readonly key: Key;
  readonly change: Change;
  readonly fate: Fate;
  readonly losses: readonly Loss[];
}

/** Every deploy replaces one, and it holds nothing. To warn of it would teach people to pass warnings. */
const DISPOSABLE = 'AWS::ECS::TaskDefinition';

export const resourceFate = ({ action }: ResourceChange): Fate => (action === 'forget' ? 'release' : action);

const graverFirst = (a: Fate, b: Fate): number => FATES.indexOf(a) - FATES.indexOf(b);

function entryOf(change: Change): Entry {
  const { action, released, resources = [] } = change;
  const key = keyOf(change);
  const deleted = resources.filter((resource) => resource.action === 'delete').length;
  // A destroy may release a record and still delete its AWS resources.
  if (released && deleted === 0) return { key, change, fate: 'release', losses: [] };
  if (action === 'delete')
    return { key, change, fate: action, losses: [{ key, fate: action, along: deleted }] };
  const losses = resources.flatMap((resource): Loss[] => {
    const { action: fate, type } = resource;
    return (fate === 'delete' || fate === 'replace') && type !== DISPOSABLE
      ? [{ key, fate, resource, along: 0 }]
      : [];
  });
  return { key, change, fate: action, losses };
}

/** An update that deletes or replaces a resource is as grave as that. */
export function gravityOf({ fate, losses }: Entry): Fate {
  return losses.reduce((worst, loss) => (graverFirst(loss.fate, worst) < 0 ? loss.fate : worst), fate);
}

/** Every item, the gravest first, and otherwise in the plan's order. */
export function outline(changes: readonly Change[]): Entry[] {
  return changes.map(entryOf).toSorted((a, b) => graverFirst(gravityOf(a), gravityOf(b)));
}

export function lossesOf(entries: readonly Entry[]): Loss[] {
  return entries.flatMap(({ losses }) => losses).toSorted((a, b) => graverFirst(a.fate, b.fate));
}

/** How many there are of each fate that occurs, the gravest first. */
export function tally(fates: readonly Fate[]): [Fate, number][] {
  const counts = new Map<Fate, number>();
  for (const fate of fates) counts.set(fate, (counts.get(fate) ?? 0) + 1);
  return [...counts].toSorted(([a], [b]) => graverFirst(a, b));
}

export function hasNews({ change: { action, kept, warnings, reason } }: Entry): boolean {
  return action !== 'noop' || reason !== undefined || Boolean(kept?.length) || Boolean(warnings?.length);
}

/** An item's resources that change, the gravest first. A search that the item's key doesn't meet narrows them. */
export function changedResources(change: Change, search = ''): ResourceChange[] {
  const key = keyOf(change);
  return (change.resources ?? [])
    .filter(({ action, name, type }) => action !== 'noop' && matches(search, key, name, type))
    .toSorted((a, b) => graverFirst(resourceFate(a), resourceFate(b)));
}

export function searched(entries: readonly Entry[], search: string): readonly Entry[] {
  if (search.trim() === '') return entries;
  return entries.filter(
    ({ key, change }) => matches(search, key) || changedResources(change, search).length > 0,
  );
}
