import type { Kind, Reference } from '../documents/kind.ts';
import { KINDS } from '../documents/kinds.ts';
import type { Desired } from '../model/desired.ts';
import type { JsonObject } from '../model/json.ts';
import { addressOf, appKey, hostKey, keyOf, type Key } from '../model/key.ts';
import { addTo } from '../model/lists.ts';

/** A resource, declared or live. */
export interface Keyed {
  readonly key: Key;
  readonly spec: JsonObject;
}

export function kindOf(key: Key): Kind {
  return KINDS[addressOf(key).kind];
}

export function referencesOf({ key, spec }: Keyed): readonly Reference[] {
  const { kind, name } = addressOf(key);
  return KINDS[kind].references?.(spec, name) ?? [];
}

export function parentOf({ key, spec }: Keyed): Key | undefined {
  const { kind, name } = addressOf(key);
  const app = KINDS[kind].parent?.of(spec, name);
  return app === undefined ? undefined : appKey(app);
}

export function hostKeysOf({ key, spec }: Keyed): Key[] {
  return kindOf(key).hosts?.of(spec).map(hostKey) ?? [];
}

/** The key that a child has under `app`. It holds the app's name: as its scope if it has one, else as its own name. */
export function keyUnder(app: Key, child: Key): Key {
  const { name } = addressOf(app);
  const address = addressOf(child);
  return keyOf(address.scope === undefined ? { ...address, name } : { ...address, scope: name });
}

/** The hosts that Domain documents add to each app. */
export function hostsByApp(desired: readonly Desired[]): Map<Key | undefined, string[]> {
  const hosts = new Map<Key | undefined, string[]>();
  for (const domain of desired) if (KINDS[domain.kind].isHost) addTo(hosts, parentOf(domain), domain.name);
  return hosts;
}
