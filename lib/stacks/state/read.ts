import type { ModuleOutputs, StateAddress, StatePosition } from '../../model/module.ts';
import { findRecord, STATE_TEXT, type StateStore } from './records.ts';
import { managedAddresses, outputsOf, parseState } from './state-file.ts';

/** The current state, exactly as it was sent. */
export async function readStateText(store: StateStore, address: StateAddress): Promise<string | undefined> {
  const { current } = await findRecord(store, address);
  return current && store.archive.get(STATE_TEXT, current.blob);
}

/** It opens no blob. */
export async function findPosition(
  store: StateStore,
  address: StateAddress,
): Promise<StatePosition | undefined> {
  const { current } = await findRecord(store, address);
  return current && { lineage: current.lineage, serial: current.serial };
}

export async function readOutputs(
  store: StateStore,
  address: StateAddress,
): Promise<ModuleOutputs | undefined> {
  const text = await readStateText(store, address);
  return text === undefined ? undefined : outputsOf(parseState(text));
}

export async function readManagedAddresses(store: StateStore, address: StateAddress): Promise<string[]> {
  const text = await readStateText(store, address);
  return text === undefined ? [] : managedAddresses(parseState(text));
}
