export const KIB = 1024;
export const MIB = 1024 * KIB;

export const inMebibytes = (bytes: number): string => `${bytes / MIB} MiB`;

type Units = readonly (readonly [suffix: string, size: number])[];

const TIME_UNITS: Units = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
  ['ms', 1],
];
const MEMORY_UNITS: Units = [
  ['Ti', 2 ** 40],
  ['Gi', 2 ** 30],
  ['Mi', 2 ** 20],
  ['Ki', 2 ** 10],
];

export const DURATION_PATTERN = /^(?:0|(?:\d{1,16}(?:\.\d{1,9})?(?:ms|[smhd])){1,5})$/;
export const MEMORY_PATTERN = /^(?:0|\d{1,16}(?:\.\d{1,9})?[KMGT]i)$/;

/** Adds up terms like `1h30m`. Integer arithmetic keeps `1.1s` exact, and shows when a sum isn't whole. */
function total(text: string, units: Units): number | undefined {
  const scale = 10n ** 9n;
  let sum = 0n;
  for (const [, whole = '', fraction = '', suffix] of text.matchAll(/(\d+)(?:\.(\d+))?([A-Za-z]+)/g)) {
    const size = units.find(([name]) => name === suffix)?.[1] ?? 0;
    sum += BigInt(whole + fraction.padEnd(9, '0')) * BigInt(size);
  }
  const amount = Number(sum / scale);
  return sum % scale === 0n && Number.isSafeInteger(amount) ? amount : undefined;
}

function inLargestUnit(amount: number, units: Units): string {
  const [suffix, size] = units.find((unit) => amount % unit[1] === 0) ?? ['', 1];
  return `${amount / size}${suffix}`;
}

/** Milliseconds, from text like `90s`, `1h30m` or `30d`. */
export function parseDuration(text: string): number | undefined {
  return DURATION_PATTERN.test(text) ? total(text, TIME_UNITS) : undefined;
}

/** Never in days, which the programs that read durations like `24h` seldom know. */
export function formatDuration(milliseconds: number): string {
  return milliseconds === 0 ? '0s' : inLargestUnit(milliseconds, TIME_UNITS.slice(1));
}

/** Bytes, from text like `512Mi` or `1.5Gi` that comes to whole kibibytes. */
export function parseMemory(text: string): number | undefined {
  const bytes = MEMORY_PATTERN.test(text) ? total(text, MEMORY_UNITS) : undefined;
  return bytes !== undefined && bytes % 1024 === 0 ? bytes : undefined;
}

export function formatMemory(bytes: number): string {
  return bytes === 0 ? '0' : inLargestUnit(bytes, MEMORY_UNITS);
}
