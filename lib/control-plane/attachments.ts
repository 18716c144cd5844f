import pLimit, { type LimitFunction } from 'p-limit';
import type { Principal } from '../access/principal.ts';
import { KINDS } from '../documents/kinds.ts';
import { PlumblineError } from '../model/error.ts';
import type { JsonObject } from '../model/json.ts';
import { addressOf, appKey, type Key } from '../model/key.ts';
import { LIMITS } from '../model/limits.ts';
import type { Resource } from '../model/resource.ts';
import type { ResourceRecord, Slot } from './records.ts';
import { requireLive, sightRecord, type Registry } from './registry.ts';
import type { Write } from './write.ts';

/*
 * An app's record lists what hangs from it, so deleting the app needs no search. A child's create reads its own
 * record, rewrites the app's, and then swaps its own. The app's delete reads the app, fences each listed child,
 * and then swaps the app. If they overlap, one of the two swaps fails, so no child outlives its app.
 */

type Entry = Slot<ResourceRecord>;

export function requireParent(app: Entry): Resource {
  if (!app.value.live) throw new PlumblineError('ref_app_missing', `${app.key} doesn't exist`);
  return requireLive(sightRecord(app));
}

function parentOf(key: Key, spec: JsonObject): string | undefined {
  const { kind, name } = addressOf(key);
  return KINDS[kind].parent?.of(spec, name);
}

const turnsByCaller = new WeakMap<Principal, Map<string, LimitFunction>>();

/** A run writes an app's children one at a time. Side by side they would all swap its record, and all but one retry. */
export function inTurn<Result>(
  { principal }: Write,
  key: Key,
  spec: JsonObject,
  work: () => Promise<Result>,
): Promise<Result> {
  const parent = parentOf(key, spec);
  if (parent === undefined) return work();
  const turns = turnsByCaller.get(principal) ?? new Map<string, LimitFunction>();
  const turn = turns.get(parent) ?? pLimit(1);
  turnsByCaller.set(principal, turns.set(parent, turn));
  return turn(work);
}

/** The record of the app that a resource hangs from, if its kind has one. */
export async function readParent(write: Write, key: Key, spec: JsonObject): Promise<Entry | undefined> {
  const parent = parentOf(key, spec);
  if (parent === undefined) return undefined;
  const app = await write.registry.resources.read(appKey(parent));
  requireParent(app);
  return app;
}

/** The app gets no new version, so a plan that writes it stays valid. */
export async function attach(write: Write, app: Entry, child: Entry): Promise<void> {
  await write.requireConsent(app.key, app.value.live?.owner);
  if (child.value.live) return;
  const others = (app.value.attached ?? []).filter((key) => key !== child.key);
  const staying = others.length < LIMITS.attachedPerApp ? others : await liveOf(write.registry, others);
  if (staying.length >= LIMITS.attachedPerApp) {
    throw new PlumblineError(
      'limit_exceeded',
      `At most ${LIMITS.attachedPerApp} resources hang from one app`,
    );
  }
  await write.registry.resources.replace(app, { ...app.value, attached: [...staying, child.key].toSorted() });
}

export async function requireNothingAttached(registry: Registry, { key, value }: Entry): Promise<void> {
  const [child] = await liveOf(registry, value.attached ?? []);
  if (child) throw new PlumblineError('resource_in_use', `${key} is still used by ${child}`);
}

/** Those that are live. The rest are fenced, as their creates may be on the way. */
async function liveOf({ resources }: Registry, keys: readonly Key[]): Promise<Key[]> {
  const children = await Promise.all(keys.map((key) => resources.read(key)));
  await Promise.all(children.filter(({ value }) => !value.live).map((child) => resources.fence(child)));
  return children.filter(({ value }) => value.live).map(({ key }) => key);
}
