// The layout that docs/architecture.md describes. Imports of types count like any other.
import { readdirSync, readFileSync } from 'node:fs'
import { join, posix, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'

const SOURCE = fileURLToPath(new URL('../src', import.meta.url))
const LIST = 'integrations/index'
const LARGEST_CIRCLE = 3

/** By folder, what it may import besides itself. `registry` is the file that puts the kinds and integrations together. */
const ENGINE = ['kube', 'cluster', 'scheduler', 'simulation', 'questions']
const ALLOWED = {
  ...Object.fromEntries(ENGINE.map((layer, at) => [layer, ENGINE.slice(0, at)])),
  kinds: ENGINE,
  integrations: ENGINE,
  registry: ['kube', 'kinds', 'integrations'],
  input: ['kube'],
  report: ['kube', 'questions'],
}
/** A thread cannot be handed the registry, since that holds functions. */
const EXCEPTIONS = ['input/yaml-worker -> registry']

/** By integration, the others that it builds on. */
const DECLARED = {
  ray: ['volcano'],
  spark: ['volcano'],
  'kubeflow-training': ['volcano'],
  'kubeflow-trainer': ['jobset', 'volcano'],
  jobset: ['volcano'],
  'leader-worker-set': ['volcano'],
}

const withoutExtension = (path) => path.replace(/\.[jt]sx?$/, '')

/** By file, the files that it imports. `sources` has the text of each. */
function importsIn(sources) {
  const ofFile = ([file, text]) => {
    const paths = Array.from(
      text.matchAll(/(?:from |import |import\(|declare module )'(\.[^']+)'/g),
      ([, path]) => path,
    )
    return [withoutExtension(file), paths.map((path) => withoutExtension(posix.join(posix.dirname(file), path)))]
  }
  return new Map(Object.entries(sources).map(ofFile))
}

function importsWhere(imports, isWrong) {
  return [...imports].flatMap(([from, all]) => all.filter((to) => isWrong(from, to)).map((to) => `${from} -> ${to}`))
}

function acrossLayers(imports) {
  const wrong = importsWhere(imports, (from, to) => {
    const [layer, other] = [from, to].map((file) => file.split('/')[0])
    return layer !== other && ALLOWED[layer]?.includes(other) === false
  })
  return wrong.filter((each) => !EXCEPTIONS.includes(each))
}

function intoIntegrations(imports) {
  const isInside = (file) => file.startsWith('integrations/')
  return importsWhere(imports, (from, to) => isInside(to) && !isInside(from) && !(from === 'registry' && to === LIST))
}

function betweenIntegrations(imports, declared = DECLARED) {
  return importsWhere(imports, (from, to) => {
    const [one, other] = [from, to].map((file) => /^integrations\/([^/]+)/.exec(file)?.[1])
    return from !== LIST && one && other && one !== other && !declared[one]?.includes(other)
  })
}

/** The sets of files of which each leads to all the others. */
function largeCircles(imports) {
  const reachOf = (file) => {
    const reached = new Set([file])
    for (const each of reached) for (const next of imports.get(each) ?? []) reached.add(next)
    return reached
  }
  const reach = new Map([...imports.keys()].map((file) => [file, reachOf(file)]))
  const circles = [...reach].map(([file, reached]) =>
    [...reached].filter((other) => reach.get(other)?.has(file)).sort(),
  )
  return [...new Set(circles.filter(({ length }) => length > LARGEST_CIRCLE).map((files) => files.join(' ')))]
}

describe('the source', () => {
  const files = readdirSync(SOURCE, { recursive: true }).filter((name) => /(?<!\.test)\.tsx?$/.test(name))
  const imports = importsIn(
    Object.fromEntries(files.map((name) => [name.replaceAll(sep, '/'), readFileSync(join(SOURCE, name), 'utf8')])),
  )

  test('imports in one direction', () => expect(acrossLayers(imports)).toEqual([]))
  test('knows the integrations only through the one list', () => expect(intoIntegrations(imports)).toEqual([]))
  test('has no integration that imports another undeclared', () => expect(betweenIntegrations(imports)).toEqual([]))
  test('has no circle of more than three files', () => expect(largeCircles(imports)).toEqual([]))
})

describe('these rules catch', () => {
  const ofType = (path) => `import type { T } from '${path}.js'`

  test('an import against the direction', () => {
    expect(acrossLayers(importsIn({ 'kube/a.ts': ofType('../cluster/b') }))).toEqual(['kube/a -> cluster/b'])
  })

  test.each(['cli/a.ts', 'simulation/a.ts', 'kinds/a.ts'])('an import of an integration by %s', (file) => {
    expect(intoIntegrations(importsIn({ [file]: ofType('../integrations/volcano/gang') }))).toHaveLength(1)
  })

  test('an import of one integration by another, unless it is declared', () => {
    const imports = importsIn({ 'integrations/ray/a.ts': "await import('../volcano/gang.js')" })
    expect(betweenIntegrations(imports, {})).toEqual(['integrations/ray/a -> integrations/volcano/gang'])
    expect(betweenIntegrations(imports, { ray: ['volcano'] })).toEqual([])
  })

  test.each([
    [3, []],
    [4, ['0 1 2 3']],
  ])('a circle of %i files that import only types: %j', (size, found) => {
    const sources = Array.from({ length: size }, (_, at) => [`${at}.ts`, ofType(`./${(at + 1) % size}`)])
    expect(largeCircles(importsIn(Object.fromEntries(sources)))).toEqual(found)
  })
})
