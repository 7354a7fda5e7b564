import { defineConfig } from 'vitest/config'

// Each file starts a control plane of its own and spends much of its time waiting. Every wait has its own limit.
export default defineConfig({
  test: {
    include: ['test/real/**/*.test.ts'],
    globalSetup: 'test/real/global-setup.ts',
    maxWorkers: 2,
    testTimeout: 0,
    hookTimeout: 0,
  },
})
