import { defineConfig } from 'vitest/config'

// Each test installs dependencies and builds.
export default defineConfig({
  test: { include: ['test/install/*.test.ts'], fileParallelism: false, testTimeout: 600_000, hookTimeout: 600_000 },
})
