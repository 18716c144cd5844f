import { printable, toned, type Line } from './text.ts';

type Cell = string | number | undefined;

/** Lines up cells in columns. A missing value shows as `-`. */
function columns(rows: readonly (readonly Cell[])[]): string[] {
  const texts = rows.map((row) => row.map((cell) => printable(String(cell ?? '-'))));
  const widths: number[] = [];
  for (const row of texts) {
    for (const [column, text] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, text.length);
  }
  return texts.map((row) =>
    row
      .map((text, column) => text.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function table<Row>(
  rows: readonly Row[],
  cells: Readonly<Record<string, (row: Row) => Cell>>,
  whenEmpty: string,
): Line[] {
  if (rows.length === 0) return [[whenEmpty]];
  const readers = Object.values(cells);
  const [header = '', ...body] = columns([
    Object.keys(cells),
    ...rows.map((row) => readers.map((read) => read(row))),
  ]);
  return [[toned('strong', header)], ...body.map((text) => [text])];
}

/** One `Label  value` line for each value that is present. */
export function facts(values: Readonly<Record<string, Cell>>): Line[] {
  return columns(Object.entries(values).filter(([, value]) => value !== undefined)).map((text) => [text]);
}
