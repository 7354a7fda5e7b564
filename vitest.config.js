import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  // The examples import the package by its name, as a user does.
  resolve: { alias: { stowage: fileURLToPath(new URL('src/index.ts', import.meta.url)) } },
  test: { include: ['src/**/*.test.{ts,tsx}', 'test/*.test.ts', 'examples/**/*.test.ts'], testTimeout: 60_000 },
})
