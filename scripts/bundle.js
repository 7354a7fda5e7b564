// Bundles the command line, because loading its dependencies file by file costs more than a small plan does.
import { chmod, rm } from 'node:fs/promises'
import { build } from 'esbuild'

const outdir = process.argv[2] ?? 'dist/cli'

await rm(outdir, { recursive: true, force: true })
await build({
  entryPoints: { stowage: 'src/cli/main.ts', 'yaml-worker': 'src/input/yaml-worker.ts' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: ['@kubernetes/client-node'],
  // Bundled CommonJS dependencies still call `require` for Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
})
await chmod(`${outdir}/stowage.js`, 0o755)
