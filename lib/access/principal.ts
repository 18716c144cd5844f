import type { Key } from '../model/key.ts';
import type { Rights } from '../model/rights.ts';
import type { StackBounds } from '../model/stack.ts';

/** Who someone is. Records keep this, and look the rights up again when they need them. */
export interface Identity {
  /** `ci` bore an OIDC token, `person` signed in with a provider, `sync` is a stack's Git sync, and `service` is Plumbline itself. */
  readonly kind: 'token' | 'ci' | 'person' | 'sync' | 'service';
  readonly id: string;
  readonly name: string;
  /** The ids of whoever made this token, and of whoever made theirs. */
  readonly makers: readonly string[];
  /** For CI and people: digests of the conditions of the trust rules that it met. */
  readonly trusted?: readonly string[];
}

export const NO_RIGHTS: Rights = { admin: false, grants: [] };

export const SERVICE: Identity = { kind: 'service', id: 'plumbline', name: 'plumbline', makers: [] };

/** Someone with their present rights. Only the server adds `within` and `run`; no request can. */
export interface Principal extends Rights {
  readonly identity: Identity;
  /** They sent the identity's own token, and not something that only stands for it, like a session. */
  readonly bearsToken?: true;
  /** The stack that is being planned or applied. A grant on it reaches what it may come to own. */
  readonly within?: StackBounds;
  /** The run that acts for them. It writes only the keys of its plan. */
  readonly run?: { readonly keys: ReadonlySet<Key> };
}

export function isHumanAdmin({ admin, identity }: Principal): boolean {
  return admin && identity.kind !== 'ci' && identity.kind !== 'sync';
}
