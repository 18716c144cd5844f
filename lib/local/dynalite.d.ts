declare module 'dynalite' {
  import type { Server } from 'node:http';

  export default function dynalite(options: { createTableMs?: number }): Server;
}

// These are dynalite's own parts, so package.json names its exact version.
declare module 'dynalite/db/index.js' {
  export interface Store {
    readonly db: {
      open(): Promise<void>;
      /** Waits for the operations in hand. */
      close(): Promise<void>;
      getSync(key: string): unknown;
      get: (key: string, done: (error: unknown, value?: unknown) => void) => void;
      values: (range: unknown) => { close(): Promise<void> };
    };
  }
  export interface Rules {
    readonly types: object;
    readonly custom: unknown;
  }

  const storage: { create(options: { path?: string; createTableMs?: number }): Store };
  export default storage;
}

declare module 'dynalite/validations/index.js' {
  const validations: {
    toLowerFirst(text: string): string;
    checkTypes(input: unknown, types: object): object;
    checkValidations(input: object, types: object, custom: unknown, store: object): void;
  };
  export default validations;
}
