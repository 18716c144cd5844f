import { holdsSecret } from '../../documents/secret-scan.ts';
import type { Attributes } from '../../model/cloud.ts';
import { isObject, own, type Json } from '../../model/json.ts';
import { outputAttribute, outputText, type ModuleOutputs } from '../../model/module.ts';
import type { Keyring } from '../../store/keyring.ts';

const PURPOSE = 'module-output';

/** The named outputs as a step's attributes. The journal isn't sealed, so each sensitive one is. */
export function outputAttributes(
  keyring: Keyring,
  outputs: ModuleOutputs,
  names: readonly string[],
): Attributes {
  return Object.fromEntries(
    names.flatMap((name) => {
      const { value, sensitive } = own(outputs, name) ?? {};
      if (value === undefined || value === null) return [];
      const text = outputText(value);
      const sealed = (): Json => ({
        sealed: Buffer.from(keyring.seal(Buffer.from(text), PURPOSE)).toString('base64'),
      });
      return [[outputAttribute(name), sensitive || holdsSecret(text) ? sealed() : text]];
    }),
  );
}

/** The text of an output's attribute, sensitive or not. */
export function openOutput(keyring: Keyring, attribute: Json | undefined): string | undefined {
  if (typeof attribute === 'string') return attribute;
  const sealed = isObject(attribute) ? attribute['sealed'] : undefined;
  if (typeof sealed !== 'string') return undefined;
  return Buffer.from(keyring.open(Buffer.from(sealed, 'base64'), PURPOSE)).toString();
}
