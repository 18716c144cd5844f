import { defineConfig } from 'vitest/config';
import { OFFLINE_AWS } from './scripts/offline-aws.ts';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // These need SST and the npm registry. `npm run test:infra` and `npm run test:install` run them.
    exclude: ['test/infra/**', 'test/install/**'],
    globalSetup: ['scripts/test-setup.ts'],
    env: OFFLINE_AWS,
    // By default one core is left idle, which on two cores doubles the time.
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
