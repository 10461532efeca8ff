import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/real-agents/*.test.ts'],
    reporters: ['verbose'],
    testTimeout: 240_000,
  },
});
