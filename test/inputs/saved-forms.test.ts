import { expect, test } from 'vitest';
import { READERS } from './readers.ts';
import { readingWith } from './reading.ts';
import { DOUBTFUL, HARMLESS } from './saved-forms.ts';

test.for(READERS)('$name, as people save it', async (reader) => {
  const read = await readingWith(reader);
  const clean = await read(reader.sample);
  expect(clean.refusal).toBeUndefined();

  for (const [form, save] of Object.entries(HARMLESS))
    expect.soft(await read(save(reader.sample)), form).toEqual(clean);

  for (const [form, [save, cause]] of Object.entries(DOUBTFUL)) {
    const outcome = await read(save(reader.sample));
    if (outcome.refusal) expect.soft(JSON.stringify(outcome.refusal), form).toMatch(cause);
    else expect.soft(outcome, form).toEqual(clean);
  }

  // Terraform's own files may be empty. That must still not pass for the sample.
  expect(await read('')).not.toEqual(clean);
});
