import { expect, test } from 'vitest';
import { Format } from '../../lib/store/format.ts';

const NOTE = new Format('note', 3, {
  1: (text) => ({ text }),
  2: ({ text }) => ({ lines: text.split('\n') }),
});

test.each([
  [1, 'a\nb'],
  [2, { text: 'a\nb' }],
  [3, { lines: ['a', 'b'] }],
])('a value of version %i is read in the present form', (version, value) => {
  expect(NOTE.decode('note', version, JSON.stringify(value))).toEqual({ lines: ['a', 'b'] });
});

test.each([
  ['note', 4],
  ['note', 0],
  ['memo', 1],
])('%s in format %i is refused', (name, version) => {
  expect(() => NOTE.decode(name, version, '""')).toThrow(`Found ${name} in format ${version}`);
});
