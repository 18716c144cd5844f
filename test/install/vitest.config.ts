import { defineConfig } from 'vitest/config';
import { OFFLINE_AWS } from '../../scripts/offline-aws.ts';

export default defineConfig({
  test: { include: ['test/install/*.test.ts'], env: OFFLINE_AWS, testTimeout: 900_000 },
});
