import { timestamp } from '../../model/clock.ts';
import { PlumblineError } from '../../model/error.ts';
import type { StateAddress } from '../../model/module.ts';
import type { ItemKey } from '../../store/table.ts';
import { keepText, QUARANTINED, quarantineOf, type Quarantined, type StateStore } from './records.ts';
import { asState, summaryOf } from './state-file.ts';

const LONGEST_REASON = 1000;

const keyOf = (stackId: string, id: string): ItemKey => ({ pk: quarantineOf(stackId), sk: id });

/** Keeps a text, state or not, until someone accepts or discards it. The same text is kept once. Gives its id. */
export async function quarantine(
  store: StateStore,
  address: StateAddress,
  { text, reason, actor }: { readonly text: string; readonly reason: string; readonly actor: string },
): Promise<string> {
  const { stackId, module } = address;
  const id = store.keyring.digest(`quarantine/${stackId}/${module}`, text).slice(0, 16);
  if (await store.table.get(QUARANTINED, keyOf(stackId, id))) return id;
  const file = asState(text);
  await store.table.append(QUARANTINED, keyOf(stackId, id), {
    id,
    module,
    reason: reason.slice(0, LONGEST_REASON),
    summary: file && summaryOf(file),
    blob: await keepText(store, address, text),
    bytes: Buffer.byteLength(text),
    actor,
    at: timestamp(store.clock),
  });
  return id;
}

/** A plan that ignores the module's quarantine may make its resources a second time. */
export async function quarantineWarnings(
  { table }: StateStore,
  { stack, stackId, module }: StateAddress,
): Promise<string[]> {
  const entries = await table.all(QUARANTINED, quarantineOf(stackId));
  if (!entries.some(({ value }) => value.module === module)) return [];
  return [
    `A state in quarantine may record resources that this plan doesn't know of: see \`plumbline state quarantine list --stack ${stack}\``,
  ];
}

export async function requireQuarantined(
  { table }: StateStore,
  stackId: string,
  id: string,
): Promise<Quarantined> {
  const entry = await table.get(QUARANTINED, keyOf(stackId, id));
  if (entry === undefined) throw new PlumblineError('not_found', `The stack's quarantine holds no ${id}`);
  return entry.value;
}

export async function eraseQuarantined(
  store: StateStore,
  stackId: string,
  { id, blob }: Quarantined,
): Promise<void> {
  await store.table.delete(keyOf(stackId, id));
  await store.archive.delete(blob);
}
