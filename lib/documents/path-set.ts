import type { SpecPath } from './kind.ts';

/** A set of places. It is a tree, so that many places under a long key don't each cost that key's length. */
export class PathSet {
  #below: Map<string | number, PathSet> | undefined;
  #isMember = false;

  get isEmpty(): boolean {
    return !this.#isMember && this.#below === undefined;
  }

  add(path: SpecPath): void {
    path.reduce<PathSet>((node, step) => {
      const next = node.#below?.get(step) ?? new PathSet();
      (node.#below ??= new Map()).set(step, next);
      return next;
    }, this).#isMember = true;
  }

  has(path: SpecPath): boolean {
    const end = path.reduce<PathSet | undefined>((node, step) => node && node.#below?.get(step), this);
    return end !== undefined && end.#isMember;
  }
}
