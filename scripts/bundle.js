// Bundles the command line, because loading its dependencies file by file costs more than a small plan does.
import { createHash } from 'node:crypto'
import { chmod, rm } from 'node:fs/promises'
import { build } from 'esbuild'

const outdir = process.argv[2] ?? 'dist/cli'

/** One of the HTML report's own files, as the constants that src/report/html/document.tsx declares. */
async function pageAsset(name, entryPoint) {
  const { outputFiles } = await build({ entryPoints: [entryPoint], bundle: true, minify: true, write: false })
  const { text } = outputFiles[0]
  const hash = `sha256-${createHash('sha256').update(text).digest('base64')}`
  return { [name]: JSON.stringify(text), [`${name}_HASH`]: JSON.stringify(hash) }
}

await rm(outdir, { recursive: true, force: true })
await build({
  entryPoints: { stowage: 'src/cli/main.ts', 'yaml-worker': 'src/input/yaml-worker.ts' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  define: {
    ...(await pageAsset('PAGE_SCRIPT', 'src/report/html/app/main.tsx')),
    ...(await pageAsset('PAGE_STYLE', 'src/report/html/app/styles/index.css')),
  },
  external: ['@kubernetes/client-node'],
  // Bundled CommonJS dependencies still call `require` for Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
})
await chmod(`${outdir}/stowage.js`, 0o755)
