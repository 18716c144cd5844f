import { isObject, valueAt, type JsonObject } from '../model/json.ts';
import type { Kind, SpecPath } from './kind.ts';
import { variablesIn } from './placeholders.ts';
import { whySecret } from './secret-scan.ts';
import { parsedAt, typedText, type Parsed } from './yaml/parsed.ts';
import { holdsMarker } from '../model/output.ts';

const ADVICE = "give it to an App as {secretRef: NAME}, or write {value: …, plain: true} if it isn't one";

/** Scans a spec's env maps, whether or not the spec is valid. `typed` is the spec before placeholders were filled. */
export function checkLiteralSecrets(
  kind: Kind,
  spec: JsonObject,
  typed: Parsed | undefined,
  report: (path: SpecPath, message: string) => void,
): void {
  for (const at of kind.envMaps ?? []) {
    const env = valueAt(spec, at);
    if (!isObject(env)) continue;
    for (const [key, entry] of Object.entries(env)) {
      const value = isObject(entry) && entry['plain'] !== true ? entry['value'] : entry;
      if (typeof value !== 'string' || whySecret(key, value) === undefined) continue;

      const typedEntry = parsedAt(typed, ...at, key);
      const filled =
        holdsMarker(value) ||
        variablesIn(typedText(parsedAt(typedEntry, 'value') ?? typedEntry) ?? '').length > 0;
      const reason = whySecret(key, value, filled);
      if (reason !== undefined) report([...at, key], `looks like a literal secret, as ${reason}; ${ADVICE}`);
    }
  }
}
