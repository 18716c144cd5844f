import type { ErrorObject } from 'ajv';
import { isSafeNumber, LosslessNumber, parse } from 'lossless-json';
import { likelyCause, lineAt, offsetOfJsonError } from '../../documents/slips.ts';
import { messageOf, PlumblineError } from '../../model/error.ts';
import { isObject, type Json } from '../../model/json.ts';
import type { ModuleOutputs } from '../../model/module.ts';
import { conforms } from '../../model/validate.ts';
import type { Summary } from './records.ts';
import { objectsOf } from './state-objects.ts';
import { StateV3, StateV4 } from './state-schema.ts';

/** A state as its file has it, unknown members too. A number that a double would alter is a `LosslessNumber`. */
export type StateFile = StateV3 | StateV4;

const DEEPEST = 256;

/** Checks the structure. No message quotes the text, which holds secrets. */
export function parseState(text: string): StateFile {
  const document = parseExactly(text);
  if (!isObject(document)) throw notState('it is not a JSON object');
  if (nestsPast(document, DEEPEST)) throw notState(`it nests more than ${DEEPEST} levels deep`);
  if ('encrypted_data' in document)
    throw notState(
      'OpenTofu has encrypted it. Remove the `encryption` block: Plumbline seals what it stores',
    );
  if ('format_version' in document)
    throw notState('it is what `show -json` prints. Use what `state pull` prints');
  if ('backend' in document && !('modules' in document))
    throw notState("it holds only a backend's settings. Use what `state pull` prints");
  const { version } = document;
  if (version !== 3 && version !== 4)
    throw notState(
      typeof version === 'number'
        ? `its version is ${version}, not 3 or 4`
        : 'its version must be the plain number 3 or 4',
    );

  const errors: ErrorObject[] = [];
  if (conforms(version === 4 ? StateV4 : StateV3, document, errors)) return withoutDoubles(document);
  const { instancePath, message = 'is not valid' } = errors[0] ?? { instancePath: '' };
  throw notState(`${instancePath.slice(1, 200).replaceAll('/', '.') || 'it'} ${message}`);
}

/** For a text that needn't be a state. */
export function asState(text: string): StateFile | undefined {
  try {
    return parseState(text);
  } catch (error) {
    if (error instanceof PlumblineError) return undefined;
    throw error;
  }
}

/** The library's own printer would take any object with a member `isLosslessNumber` for a number. */
export function printState(file: StateFile): string {
  const mark = crypto.randomUUID();
  const marked = (_: string, value: unknown): unknown =>
    value instanceof LosslessNumber ? mark + value.value : value;
  return `${JSON.stringify(file, marked, 2).replaceAll(new RegExp(`"${mark}([^"]+)"`, 'g'), '$1')}\n`;
}

/** Those of the root module. */
export function outputsOf(file: StateFile): ModuleOutputs {
  const root = file.version === 4 ? file : file.modules?.find(({ path }) => path.length === 1);
  return Object.fromEntries(
    Object.entries(root?.outputs ?? {}).map(([name, { value, sensitive }]) => [
      name,
      { value: plain(value), sensitive: sensitive ?? false },
    ]),
  );
}

export function managedAddresses(file: StateFile): string[] {
  const managed = objectsOf(file).filter(({ mode }) => mode === 'managed');
  return [...new Set(managed.map(({ address }) => address))];
}

export function summaryOf(file: StateFile): Summary {
  const { lineage, serial, terraform_version: version } = file;
  return {
    lineage,
    serial,
    terraformVersion: version ?? undefined,
    resources: managedAddresses(file).length,
  };
}

/** A part of a state as ordinary JSON. A number that a double can't hold becomes text, with every digit. */
export function plain(value: unknown): Json {
  if (value instanceof LosslessNumber) return isSafeNumber(value.value) ? Number(value.value) : value.value;
  if (Array.isArray(value)) return value.map(plain);
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, plain(member)]));
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? value : null;
}

function parseExactly(text: string): unknown {
  if (text.trim() === '') throw notState('it is empty');
  try {
    return parse(text, undefined, (digits) =>
      String(Number(digits)) === digits ? Number(digits) : new LosslessNumber(digits),
    );
  } catch (error) {
    if (error instanceof RangeError) throw notState(`it nests more than ${DEEPEST} levels deep`);
    const position = offsetOfJsonError(text, error);
    const place = `at line ${lineAt(text, position)}${likelyCause(text, position)}`;
    const fault = messageOf(error).startsWith('Duplicate') ? 'a key is given twice' : 'it is not JSON';
    throw notState(position < text.length ? `${fault}, ${place}` : 'its JSON is cut short');
  }
}

function nestsPast(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => nestsPast(member, levels - 1));
}

function withoutDoubles(file: StateFile): StateFile {
  const seen = new Set<string>();
  for (const { address, deposed = '' } of objectsOf(file)) {
    if (seen.has(`${address} ${deposed}`)) throw notState(`it lists ${address.slice(0, 200)} twice`);
    seen.add(`${address} ${deposed}`);
  }
  return file;
}

function notState(why: string): PlumblineError {
  return new PlumblineError('invalid_request', `This is not a Terraform state that can be kept: ${why}`);
}
