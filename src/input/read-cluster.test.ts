import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { dump } from 'js-yaml'
import { describe, expect, test } from 'vitest'
import { clusterObjects, jsonList, yamlList } from '../../bench/dump.js'
import { scratchFile, scratchFolder } from '../../test/scratch.js'
import { decodeStored } from '../kube/decode.js'
import { Notes } from '../kube/notes.js'
import { LARGEST_OBJECT } from './limits.js'
import { readCluster } from './read.js'

const nodes = ['a', 'b'].map((name) => ({ apiVersion: 'v1', kind: 'Node', metadata: { name } }))
const read = (content) => readCluster([scratchFile(content)], new Notes())
const decoded = (objects) => objects.flatMap((value) => decodeStored({ value, source: { file: '' } }) ?? [])
const print = (list, objects) => [...list(objects)].join('')
const lineWith = (text, word) => text.slice(0, text.indexOf(word)).split('\n').length

describe('a dump that is cut short is never taken for a smaller cluster', () => {
  test.each([
    ['JSON', Buffer.from(print(jsonList, nodes))],
    ['YAML', Buffer.from(print(yamlList, nodes))],
    ['gzip', gzipSync(nodes.map((node) => dump(node)).join('---\n'))],
  ])('%s', async (_, whole) => {
    for (let length = 0; length < whole.length; length++) {
      const outcome = await read(whole.subarray(0, length)).catch((error) => error.name)
      expect(['InputError', decoded(nodes)]).toContainEqual(outcome)
    }
  })

  test('in a folder', async () => {
    const folder = scratchFolder({ 'a.json': print(jsonList, nodes), 'b.yaml': print(yamlList, nodes).slice(0, 70) })
    await expect(readCluster([folder], new Notes())).rejects.toThrow(/b\.yaml.*cut short/)
  })

  test('a page without the ones after it', async () => {
    const page = (item, token) =>
      JSON.stringify({ apiVersion: 'v1', kind: 'NodeList', metadata: { continue: token }, items: [item] })
    await expect(read(page(nodes[0], 'more'))).rejects.toThrow(/one page of a longer list/)
    expect(await read(page(nodes[0], 'more') + page(nodes[1]))).toEqual(decoded(nodes))
  })

  test.each([
    ['lists', nodes.map((node) => print(yamlList, [node]))],
    ['objects', nodes.map((node) => dump(node))],
  ])('YAML %s appended with no --- between them', async (_, parts) => {
    await expect(read(parts.join(''))).rejects.toThrow(/input:\d+: .* comes twice/)
  })
})

test('keeps a label named __proto__', async () => {
  const [{ object }] = await read('apiVersion: v1\nkind: Node\nmetadata:\n  name: a\n  labels: {__proto__: x}\n')
  expect(Object.entries(object.metadata.labels)).toEqual([['__proto__', 'x']])
})

describe('a big dump', () => {
  const event = { apiVersion: 'v1', kind: 'Event', metadata: { name: 'e' }, message: 'x'.repeat(LARGEST_OBJECT / 8) }
  const objects = [...Array(9).fill(event), ...clusterObjects({ nodes: 10, pods: 700 })]
  const faulty = { ...nodes[0], status: { allocatable: { cpu: 'plenty' } } }

  test.each([
    ['JSON', jsonList],
    ['YAML', yamlList],
  ])('in %s is decoded in order, and a wrong field has its line', async (_, list) => {
    const counts = []
    const resources = await readCluster([scratchFile(print(list, objects))], new Notes(), (now) =>
      counts.push(now.objects),
    )
    expect(resources).toEqual(decoded(objects))
    expect(new Set(counts).size).toBeGreaterThan(1)
    expect(counts.at(-1)).toBe(resources.length)

    const text = print(list, [...objects, faulty])
    await expect(read(text)).rejects.toMatchObject({ line: lineWith(text, 'plenty'), field: 'status.allocatable.cpu' })
    await expect(read(text.slice(0, text.lastIndexOf('status')))).rejects.toThrow(/cut short/)
  })

  test('in YAML is read by worker threads from a bundle, to the same result', async () => {
    const text = print(yamlList, [...objects, faulty])
    const folder = scratchFolder({
      'package.json': '{"type": "module"}',
      'sound.yaml': print(yamlList, objects),
      'faulty.yaml': text,
      'main.js': `
        import { readCluster } from ${JSON.stringify(join(import.meta.dirname, 'read.ts'))}
        let answers = 0
        process.on('worker', (worker) => worker.on('message', (json) => json && answers++))
        const resources = await readCluster(['sound.yaml'])
        const { line } = await readCluster(['faulty.yaml']).catch((error) => error)
        console.log(JSON.stringify({ resources, line, answers }))`,
    })
    await build({
      entryPoints: { main: join(folder, 'main.js'), 'yaml-worker': join(import.meta.dirname, 'yaml-worker.ts') },
      outdir: join(folder, 'out'),
      bundle: true,
      splitting: true,
      format: 'esm',
      platform: 'node',
      banner: { js: "import { createRequire as from } from 'node:module'; const require = from(import.meta.url);" },
    })
    const output = JSON.parse(execFileSync(process.execPath, ['out/main.js'], { cwd: folder, maxBuffer: 1e8 }))
    expect(output.resources).toEqual(decoded(objects))
    expect(output.line).toBe(lineWith(text, 'plenty'))
    expect(output.answers).toBeGreaterThan(10)
  })
})
