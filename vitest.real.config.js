import { defineConfig } from 'vitest/config'

// Each file starts a control plane of its own, so they take turns. Every wait in them has its own limit.
export default defineConfig({
  test: { include: ['test/real/**/*.test.ts'], fileParallelism: false, testTimeout: 0, hookTimeout: 0 },
})
