import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyOf, parseKey } from '../../lib/model/key.ts';

test('a key is a kind and one or two names, and nothing else is', () => {
  const part = fc.constantFrom('App', 'Apps', 'Ap', 'Environment', 'web', 'a.b', '');
  fc.assert(
    fc.property(fc.array(part, { maxLength: 5 }), (parts) => {
      const text = parts.join('/');
      const isKey =
        ['App', 'Environment'].includes(parts[0]) && [2, 3].includes(parts.length) && !parts.includes('');
      const address = parseKey(text);
      expect(address && [keyOf(address), address.name]).toEqual(isKey ? [text, parts.at(-1)] : undefined);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
