import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Most tests wait on child processes, so more workers than cores still pays.
    maxWorkers: 4,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Projects run in the order of their names, so the short files come last and keep every core busy to the end.
    projects: [
      {
        extends: true,
        // What these test runs in child processes, so their files can share workers and the modules that are loaded.
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.{ts,tsx}'],
          isolate: false,
          globalSetup: 'test/support/precompile.ts',
        },
      },
      {
        extends: true,
        test: { name: 'unit', include: ['test/**/*.test.{ts,tsx}'], exclude: ['test/e2e/**', 'test/real-agents/**'] },
      },
    ],
  },
});
