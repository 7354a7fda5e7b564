import { mkdirSync, readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { Ajv } from 'ajv'
import { beforeAll, describe, expect, test } from 'vitest'
import { diff } from '../src/index.js'
import { bundledCli } from './bundled-cli.js'
import { container, deployment, dumped, KEY, node, object, stored, withMetadata } from './fixtures/objects.js'
import { asList } from './fixtures/shop.js'

const cli = bundledCli()
const POOLS = Array.from({ length: 12 }, (_, at) => `pool-${at}`)

/** In each pool a workload with a secret, which a taint of the pool's own strands. */
function clusterOf(isBroken) {
  const env = [{ name: 'TOKEN', value: `CANARY-${isBroken}` }]
  const inPool = (pool) => {
    const taints = isBroken ? [{ key: `repair-${pool}`, effect: 'NoExecute' }] : []
    const spec = { nodeSelector: { pool }, ...container({ env, resources: { requests: { cpu: isBroken ? 2 : 1 } } }) }
    return [
      node(pool, { labels: { pool, [`label-of-${pool}`]: `${isBroken}` }, taints }),
      ...stored(deployment(pool, 1, spec), isBroken ? undefined : pool),
    ]
  }
  return dumped([
    ...POOLS.flatMap(inPool),
    withMetadata(object('v1', 'Namespace', 'kube-system'), { uid: 'one' }),
    object('v1', 'ConfigMap', 'settings', { data: { password: `CANARY-${isBroken}` } }),
  ])
}

const [before, after] = [clusterOf(false), clusterOf(true)]

describe('stowage diff', { timeout: 120_000 }, () => {
  beforeAll(() => {
    cli.write('before.json', asList(before))
    cli.write('after.json', asList(after))
  })

  test('prints what the library returns, which fits its schema', async () => {
    const result = await cli.json('diff before.json after.json')
    expect(result).toEqual(diff({ before, after }))
    expect(result.stranded).toHaveLength(POOLS.length)
    const validate = new Ajv({ strict: false }).compile(JSON.parse(readFileSync('schemas/diff-result.json', 'utf8')))
    expect([validate(result), validate.errors]).toEqual([true, null])
  })

  test('-A overrides -n', async () => {
    expect(await cli.json('diff before.json after.json -n kube-system -A')).toEqual(diff({ before, after }))
  })

  test('gives one answer for a snapshot, a folder, gzip and stdin', async () => {
    cli.write('key', KEY)
    mkdirSync(cli.path('later'))
    cli.write('later/all.json.gz', gzipSync(asList(after)))
    await cli.run('snapshot before.snapshot.gz -c before.json --snapshot-key key')
    const expected = diff({ before, after })
    expect(await cli.json('diff before.snapshot.gz later --snapshot-key key')).toEqual(expected)
    expect(await cli.json('diff before.snapshot.gz -', { input: asList(after) })).toEqual(expected)
  })

  test('fits two screens with the answer first, and -o wide has the rest', async () => {
    const { code, stdout } = await cli.run('diff before.json after.json')
    expect(code).toBe(1)
    expect(stdout).toMatch(/^12 pods of 12 workloads became Pending. Main cause: taint repair-pool-0/)
    expect(stdout.trimEnd().split('\n').length).toBeLessThanOrEqual(48)
    const wide = (await cli.run('diff before.json after.json -o wide')).stdout
    for (const pool of POOLS) expect(wide).toContain(`Cause: taint repair-${pool}:`)
  })

  test('-o brief has the causes in under 10 KB', async () => {
    const { stdout } = await cli.run('diff before.json after.json -o brief')
    const { stranded, leftOut } = JSON.parse(stdout)
    expect(stdout.length).toBeLessThan(10_000)
    expect(stranded[0].changes).toEqual([{ id: 0, summary: 'taint repair-pool-0:NoExecute added to node pool-0' }])
    expect(stranded.length + (leftOut.stranded ?? 0)).toBe(POOLS.length)
  })

  test.each(['text', 'wide', 'markdown', 'json', 'yaml', 'brief'])(
    '-o %s has no env or ConfigMap value',
    async (format) => {
      const { stdout, stderr } = await cli.run(`diff before.json after.json --notes -o ${format}`)
      expect(stdout).toContain('repair-pool-0')
      expect(stdout + stderr).not.toContain('CANARY')
    },
  )

  test.each([
    ['before.json before.json', 0, 'No pod became Pending. Nothing has changed'],
    ['after.json before.json', 0, 'No longer Pending: 12 pods'],
    ['before.json after.json --allow pending', 0, 'Every finding is allowed'],
    ['before.json after.json -l app=pool-3', 1, '1 pod of deployment default/pool-3 became Pending. Cause: taint'],
    ['before.json nodes.json', 3, 'AFTER: The dump has no pods'],
    ['before.json other.json', 2, 'two clusters'],
    ['- -', 2, 'only once'],
    ['before.json', 2, "argument 'after'"],
    ['before.json after.json -l =', 2, 'label selector'],
  ])('%s exits %i', async (args, exitCode, words) => {
    cli.write('nodes.json', asList(before.filter(({ kind }) => kind === 'Node')))
    cli.write('other.json', asList(before).replace('"one"', '"two"'))
    const { code, stdout, stderr } = await cli.run(`diff ${args}`)
    expect([code, stdout + stderr]).toEqual([exitCode, expect.stringContaining(words)])
  })
})
