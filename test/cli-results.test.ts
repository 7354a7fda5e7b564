import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { Ajv } from 'ajv'
import { expect, test } from 'vitest'
import { check, fit, plan, simulate, survive, why } from '../src/index.js'
import { bundledCli } from './bundled-cli.js'
import { cluster, large, node, refused, small } from './fixtures/shop.js'
import { scratchFolder } from './scratch.js'

const cli = bundledCli()
const stowage = { check, fit, plan, simulate, survive, why }

const readSchema = (name: string, folder = 'schemas') => JSON.parse(readFileSync(`${folder}/${name}`, 'utf8'))

function problemsWith(value: unknown, schema: object) {
  const ajv = new Ajv({ allowUnionTypes: true })
  return ajv.validate(schema, value) ? [] : ajv.errors
}

/** The schema with no room for fields that it does not name. */
function closed(schema: object): object {
  const close = (_, part) => (part?.type === 'object' ? { additionalProperties: false, ...part } : part)
  return JSON.parse(JSON.stringify(schema, close))
}

/** Only the command line knows files and lines. */
function withoutPlaces(result: object): object {
  return JSON.parse(JSON.stringify(result, (key, value) => (key === 'file' || key === 'line' ? undefined : value)))
}

const steps = [{ drain: { node: 'a-1' } }, { at: '5m', fail: { selector: 'kubernetes.io/hostname=b-1' } }]
const pools = [{ name: 'more', template: node('new', 'a'), maxSize: 1, bootTime: '1m' }]

test.each([
  ['plan', '-f large.yaml -f refused.yaml --startup 3', { changes: [large, refused], startup: 3 }, 'simulation'],
  [
    'plan',
    '-f large.yaml --node-pools pools.json --trials 3 --seed 7',
    { changes: [large], nodePools: pools, trials: 3, seed: 7 },
    'simulation',
  ],
  ['simulate', '--scenario steps.json --delete-dead-nodes 1m', { steps, deleteDeadNodesAfter: 60 }, 'simulation'],
  ['why', '', {}, 'why'],
  ['why', '-f small.yaml -f large.yaml', { changes: [small, large] }, 'why'],
  ['why', 'web-abc-0 -n shop', { names: ['web-abc-0'], namespace: 'shop' }, 'why'],
  ['survive', '--each zone -f small.yaml', { each: 'zone', changes: [small] }, 'survive'],
  ['survive', '--each node --by drain', { each: 'node', by: 'drain' }, 'survive'],
  ['fit', '-f small.yaml --max 3', { changes: [small], max: 3 }, 'fit'],
  ['fit', '-f large.yaml --add-node a-1', { changes: [large], addNode: 'a-1' }, 'fit'],
  ['check', '-f refused.yaml', { changes: [refused] }, 'check'],
])('%s %s prints what the library returns and its schema describes', async (question, args, options, name) => {
  cli.write('steps.json', JSON.stringify({ steps }))
  cli.write('pools.json', JSON.stringify({ pools }))
  const printed = await cli.json(`${question} -c cluster.json ${args}`)
  expect(withoutPlaces(stowage[question]({ cluster, ...options }))).toEqual(withoutPlaces(printed))

  const schema = readSchema(`${name}-result.json`)
  expect(problemsWith(printed, closed(schema))).toEqual([])
  expect(problemsWith({ ...printed, addedLater: 1 }, schema)).toEqual([])
  expect(problemsWith({ ...printed, notes: undefined }, schema)).toMatchObject([{ keyword: 'required' }])
})

test.each([
  ['scenario.json', { steps }, { steps: [{ drian: { node: 'a-1' } }] }],
  ['node-pools.json', { pools }, { pools: [{ ...pools[0], maxSize: -1 }] }],
])('%s takes a good file and not a bad one', (name, good, bad) => {
  expect(problemsWith(good, readSchema(name))).toEqual([])
  expect(problemsWith(bad, readSchema(name))).toHaveLength(1)
})

test('the schemas are current: if not, run `npm run schemas`', () => {
  const fresh = scratchFolder()
  execFileSync(process.execPath, ['scripts/schemas.js', fresh])
  const all = (folder) => Object.fromEntries(readdirSync(folder).map((name) => [name, readSchema(name, folder)]))
  expect(all('schemas')).toEqual(all(fresh))
})
