import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/real-agents/*.test.ts'],
    // Some files have tests for one agent only, which may not have been chosen.
    passWithNoTests: true,
    reporters: ['verbose'],
    testTimeout: 240_000,
  },
});
