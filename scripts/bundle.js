// Bundles the command line and saves its bytecode, because loading and compiling cost more than a small plan does.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { chmod, copyFile, rm, writeFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { build } from 'esbuild'

const outdir = process.argv[2] ?? 'dist/cli'

/** One of the HTML report's own files, as the constants that src/report/html/document.tsx declares. */
async function pageAsset(name, entryPoint) {
  const { outputFiles } = await build({ entryPoints: [entryPoint], bundle: true, minify: true, write: false })
  const { text } = outputFiles[0]
  const hash = `sha256-${createHash('sha256').update(text).digest('base64')}`
  return { [name]: JSON.stringify(text), [`${name}_HASH`]: JSON.stringify(hash) }
}

/** Slow to set up and seldom used, so each is set up when one of these exports is first read. */
const DEFERRED = {
  '@marcbachmann/cel-js': ['Environment', 'EvaluationError'],
  'jsonc-parser': ['printParseErrorCode', 'visit'],
  'node:child_process': ['spawn'],
}

const deferred = {
  name: 'deferred',
  setup({ onResolve, onLoad }) {
    const filter = new RegExp(`^(${Object.keys(DEFERRED).join('|')})$`)
    onResolve({ filter, namespace: 'file' }, ({ path }) => ({ path, namespace: 'deferred' }))
    onLoad({ filter, namespace: 'deferred' }, ({ path }) => {
      const getters = DEFERRED[path].map((name) => `get ${name}() { return require('${path}').${name} }`)
      return { contents: `module.exports = { ${getters} }`, resolveDir: '.' }
    })
  },
}

// jsonc-parser's `main` is a UMD build whose own imports esbuild cannot follow.
const alias = { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' }
const forNode = { alias, bundle: true, format: 'cjs', platform: 'node', target: 'node20', minifyWhitespace: true }

await rm(outdir, { recursive: true, force: true })
await build({ ...forNode, entryPoints: ['src/input/yaml-worker.ts'], outdir })
const { outputFiles } = await build({
  ...forNode,
  entryPoints: ['src/cli/main.ts'],
  write: false,
  define: {
    'import.meta.url': 'bundleUrl',
    ...(await pageAsset('PAGE_SCRIPT', 'src/report/html/app/main.tsx')),
    ...(await pageAsset('PAGE_STYLE', 'src/report/html/app/styles/index.css')),
  },
  plugins: [deferred],
})

const body = outputFiles[0].text
  // A script that is started from bytecode cannot `import()`, so the launcher lends it its own.
  .replace(/\bimport\((?="node:)/g, 'importModule(')
if (/[\u0100-\uffff]/.test(body)) throw new Error('The bundle is not Latin-1, which the launcher reads.')
await writeFile(`${outdir}/main.js`, `(function (require, importModule, bundleUrl) {\n${body}})`, 'latin1')
await writeFile(`${outdir}/package.json`, '{ "type": "commonjs" }\n')
await copyFile('scripts/launcher.cjs', `${outdir}/stowage.js`)
await chmod(`${outdir}/stowage.js`, 0o755)

const example = (name) => resolve('examples/deadlocked-rollout', name)
const plan = ['plan', '-c', example('cluster.yaml'), '-f', example('shop.yaml')]
execFileSync(process.execPath, [resolve('scripts/warm-up.cjs'), ...plan], { cwd: outdir })
