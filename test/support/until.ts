import { vi } from 'vitest';

/** Waits for a condition. Vitest gives up after a second, which a busy machine can spend on anything. */
export const until = <Value>(condition: () => Value | Promise<Value>, interval = 10) =>
  vi.waitUntil(condition, { timeout: 100_000, interval });
