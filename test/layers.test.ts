// The layout that docs/architecture.md describes.
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'

const SOURCE = fileURLToPath(new URL('../src', import.meta.url))
const ENGINE = ['kube', 'cluster', 'scheduler', 'simulation', 'questions']

/** The other layers that a layer imports. */
function importsOf(layer: string): string[] {
  const files = readdirSync(join(SOURCE, layer), { recursive: true }).filter((name) => /(?<!\.test)\.tsx?$/.test(name))
  const layers = files.flatMap((name) => {
    const file = join(SOURCE, layer, name)
    const paths = Array.from(readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g), ([, path]) => path)
    return paths.map((path) => relative(SOURCE, join(dirname(file), path)).split(sep)[0])
  })
  return [...new Set(layers)].filter((other) => other !== layer)
}

test.each([
  ...ENGINE.map((layer, at) => [layer, ENGINE.slice(0, at)]),
  ['input', ['kube']],
  ['report', ['kube', 'questions']],
])('%s imports only %j', (layer, allowed) => {
  expect(importsOf(layer).filter((other) => !allowed.includes(other))).toEqual([])
})
