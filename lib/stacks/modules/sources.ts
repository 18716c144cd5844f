import type { ModuleSource } from '../../model/module.ts';
import { SEALED } from '../../store/archive.ts';
import { Format } from '../../store/format.ts';
import type { Engine } from '../engine.ts';

const SOURCE = new Format<ModuleSource>('module-source', 1);
const sourceKey = (stackId: string, digest: string): string => `${SEALED}module-sources/${stackId}/${digest}`;

/** Kept like a revision's documents, for drift, rollback and destroy. Sealed, since a `.tfvars` file may be among them. */
export async function saveSources(
  { archive }: Engine,
  stackId: string,
  sources: ReadonlyMap<string, ModuleSource> = new Map(),
): Promise<void> {
  await Promise.all(
    [...sources].map(([digest, source]) => archive.put(SOURCE, sourceKey(stackId, digest), source)),
  );
}

export function findSource(
  { archive }: Engine,
  stackId: string,
  digest: string,
): Promise<ModuleSource | undefined> {
  return archive.find(SOURCE, sourceKey(stackId, digest));
}
