// --kinds, on every command and from every place that it can come from.
import { readFileSync } from 'node:fs'
import { dump, load } from 'js-yaml'
import { beforeAll, expect, test } from 'vitest'
import { bundledCli } from './bundled-cli.js'
import { declaring, herd, rowsOf, runningHerd, simpleHerd } from './fixtures/declared.js'
import { nodes, object, podSpec } from './fixtures/objects.js'
import { asList } from './fixtures/shop.js'

const cli = bundledCli()
const objects = [...nodes(2), ...runningHerd(['n1', 'n2'])]

beforeAll(() => {
  cli.write('nodes.json', asList(nodes(2)))
  cli.write('farm.json', asList(objects))
  cli.write('herd.yaml', dump(simpleHerd(3)))
  cli.write('two.json', asList([simpleHerd(3), { ...simpleHerd(2), kind: 'Flock', metadata: { name: 'flock' } }]))
  cli.write('kinds.yaml', dump({ version: 1, ...declaring() }))
})

test.each([
  ['text', (printed) => /^ +version: 1\n(.+\n)+/m.exec(printed)[0], 2],
  ['markdown', (printed) => /```yaml\n([^`]+)```/.exec(printed)[1], 2],
  ['json', (printed) => JSON.stringify(JSON.parse(printed).doubts[0].declaration), 1],
])('the declaration that is printed as %s gives an answer when it is saved', async (format, extract, settled) => {
  const { code, stdout } = await cli.run(`plan -c nodes.json -f two.json -o ${format}`)
  expect(code).toBe(3)
  cli.write(`saved-${format}`, extract(stdout))
  const { workloads } = await cli.json(`plan -c nodes.json -f two.json --kinds saved-${format}`)
  expect(workloads.filter(({ verdict, placed }) => verdict === 'ok' && placed > 0)).toHaveLength(settled)
})

test.each([
  'plan -c farm.json -f herd.yaml',
  'why -c farm.json -f herd.yaml',
  'fit -c farm.json -f herd.yaml',
  'check -c farm.json -f herd.yaml',
  'simulate -c farm.json --drain n1',
  'survive -c farm.json --each node --by drain',
  'diff farm.json farm.json',
])('%s takes it, and needs none for a snapshot that was taken with it', async (command) => {
  const snapshot = `${command.split(' ')[0]}.json`
  await cli.run(`snapshot ${snapshot} -c farm.json --kinds kinds.yaml`)
  expect(await cli.run(`${command} --kinds kinds.yaml`)).toMatchObject({ code: 0, stderr: '' })
  expect(await cli.run(command.replaceAll('farm.json', snapshot))).toMatchObject({ code: 0, stderr: '' })
})

test('the threads that parse a big YAML dump keep what it reads', async () => {
  const filler = Array.from({ length: 4000 }, (_, at) => object('v1', 'Event', `e${at}`, { note: 'x'.repeat(1000) }))
  cli.write('big.yaml', [...filler, ...objects].map((each) => dump(each)).join('---\n'))
  expect(rowsOf(await cli.json('simulate -c big.yaml --drain n1 --kinds kinds.yaml'))).toEqual(['Herd 2/2 ok'])
})

test('a clusters file may name it', async () => {
  const entry = { name: 'farm', cluster: 'nodes.json', filename: 'herd.yaml', kinds: 'kinds.yaml' }
  cli.write('clusters.yaml', dump({ version: 1, clusters: [entry] }))
  expect(await cli.run('plan --clusters clusters.yaml')).toMatchObject({ code: 0, stderr: '' })
})

test("the manual's larger example is a valid file", async () => {
  const [, example] = /```yaml\n([^`]+)```/.exec(readFileSync('docs/declaring-kinds.md', 'utf8'))
  const { apiVersion, kind } = load(example).kinds[0]
  const tiers = [{ name: 'hot', shards: 2, podTemplate: simpleHerd(1).spec.cow }]
  cli.write('example.yaml', example)
  cli.write('search.yaml', dump(object(apiVersion, kind, 'find', { spec: { tiers } })))
  expect(rowsOf(await cli.json('plan -c nodes.json -f search.yaml --kinds example.yaml'))).toEqual([`${kind} 4/4 ok`])
})

test("the pods that -o yaml lists have none of the object's own fields", async () => {
  cli.write(
    'inline-kinds.yaml',
    dump({ version: 1, ...declaring({ template: undefined, podSpec: 'spec' }) }, { skipInvalid: true }),
  )
  cli.write('inline.yaml', dump(herd({ size: 1, password: 'hunter2', ...podSpec() })))
  const { stdout } = await cli.run('plan -c nodes.json -f inline.yaml --kinds inline-kinds.yaml -o yaml')
  expect([stdout.includes('name: herd-1'), stdout.includes('hunter2')]).toEqual([true, false])
})
