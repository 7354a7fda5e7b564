import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { dump, load } from 'js-yaml'
import { describe, expect, test } from 'vitest'
import { bundledCli } from './bundled-cli.js'
import { statefulSet } from './fixtures/objects.js'
import { asList, cluster, small, ZONE } from './fixtures/shop.js'

const cli = bundledCli()

test.each([
  ['plan -f small.yaml', 0],
  ['plan -f large.yaml', 1],
  ['plan -f refused.yaml', 1],
  ['why -f small.yaml', 0],
  ['why', 1],
  ['simulate --drain gpu-1', 0],
  ['simulate --drain a-1', 1],
  ['survive --each zone', 1],
  ['fit -f small.yaml', 0],
  ['fit -f large.yaml', 1],
  ['check -f small.yaml', 0],
  ['check -f refused.yaml', 1],
])('"%s" prints its result and exits %i', async (args, code) => {
  const { stdout, ...rest } = await cli.run(`${args} -c cluster.json`)
  expect(rest).toMatchObject({ code, stderr: '' })
  expect(stdout).toMatch(/\w/)
})

test.each(['plan -f large.yaml', 'why -f large.yaml', 'simulate -f large.yaml'])(
  '"%s" looks for fixes unless told not to',
  async (args) => {
    const fixesOf = ({ workloads, pods }) => (workloads ?? pods).flatMap(({ fixes }) => fixes)
    expect(fixesOf(await cli.json(`${args} -c cluster.json`))).not.toEqual([])
    expect(fixesOf(await cli.json(`${args} -c cluster.json --no-fixes`))).toEqual([])
  },
)

test('manifests and clusters may come from stdin', async () => {
  const piped = await cli.json('plan -f - -c cluster.json', { input: dump(small) })
  expect(piped.workloads).toMatchObject([{ name: 'cache', placed: 2, file: 'stdin', line: 1 }])
  const packed = await cli.json('why -c -', { input: gzipSync(asList(cluster)) })
  expect(packed.pods).toMatchObject([{ name: 'report-abc-0', verdict: 'pending' }])
})

test('YAML output holds what JSON output holds', async () => {
  expect(load((await cli.run('why -c cluster.json -o yaml')).stdout)).toEqual(await cli.json('why -c cluster.json'))
})

test('a warning fails check only with --strict, and not if it is disabled', async () => {
  const wildcard = structuredClone(small)
  wildcard.spec.template.spec.tolerations = [{ operator: 'Exists' }]
  const codeWith = async (flags) => (await cli.run(`check -f - ${flags}`, { input: dump(wildcard) })).code
  expect(await codeWith('')).toBe(0)
  expect(await codeWith('--strict')).toBe(1)
  expect(await codeWith('--strict --disable wildcard-toleration')).toBe(0)
})

test.each([
  ['--drain a-1', { drain: { node: 'a-1' } }],
  [`--fail ${ZONE}=a`, { fail: { selector: `${ZONE}=a` } }],
  ['--taint a-1:fix=kernel:NoExecute', { taint: { node: 'a-1', key: 'fix', value: 'kernel', effect: 'NoExecute' } }],
])('%s stands for one step of a scenario', async (flag, step) => {
  const short = await cli.json(`simulate -c cluster.json ${flag}`)
  expect(short.events).toContainEqual(expect.objectContaining({ type: 'Evicted', pod: 'shop/web-abc-0' }))
  expect(await cli.json('simulate -c cluster.json --scenario -', { input: dump({ steps: [step] }) })).toEqual(short)
})

test('--taint-device evicts the pod that holds the device', async () => {
  const args = '-c examples/unhealthy-gpu/cluster.yaml --taint-device gpu.example.com/node-b:broken:NoExecute'
  const { events } = await cli.json(`simulate ${args}`)
  expect(events).toContainEqual(expect.objectContaining({ type: 'Evicted', node: 'node-b' }))
})

describe('tolerations', () => {
  const pod = { key: 'gpu', operator: 'Exists', effect: 'NoSchedule' }
  const gke = { key: 'gpu', keyOperator: 'KEY_OPERATOR_EXISTS', effect: 'EFFECT_NO_SCHEDULE' }
  const wire = Buffer.from('0a0367707518022001', 'hex')

  test('convert between JSON and wire bytes', async () => {
    expect(await cli.json('convert -f - --from pod --to gke-json', { input: dump([pod]) })).toEqual([gke])
    expect((await cli.run('convert -f - --to gke-proto', { input: dump(pod) })).bytes).toEqual(wire)
    expect(await cli.json('convert -f - --to pod', { input: wire })).toEqual(pod)
  })

  test('are refused if their wire bytes are cut short', async () => {
    const cut = await cli.run('convert -f - --from gke-proto --to pod', { input: wire.subarray(0, 4) })
    expect(cut).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(/^stowage: stdin: /) })
  })

  test('lose what the target cannot say only with --lossy', async () => {
    const input = dump({ ...pod, effect: 'NoExecute', tolerationSeconds: 60 })
    const stderr = expect.stringContaining('tolerationSeconds')
    expect(await cli.run('convert -f - --to gke-json', { input })).toMatchObject({ code: 2, stdout: '', stderr })
    const lossy = await cli.run('convert -f - --to gke-json --lossy', { input })
    expect(lossy).toMatchObject({ code: 0, stderr })
    expect(JSON.parse(lossy.stdout)).toEqual({ ...gke, effect: 'EFFECT_NO_EXECUTE' })
  })

  test.each([
    ['wire bytes', wire, ['a-1', 'b-1', 'gpu-1']],
    ['an AttachedCluster', JSON.stringify({ systemComponentsConfig: { tolerations: [gke] } }), ['a-1', 'b-1', 'gpu-1']],
    ['another key', dump([{ ...pod, key: 'other' }]), ['a-1', 'b-1']],
  ])('tell why which nodes they open: %s', async (_, input, feasible) => {
    expect((await cli.json('why -c cluster.json --tolerations -', { input })).pods).toMatchObject([{ feasible }])
  })
})

describe('a snapshot', () => {
  test('is a List without environment values', async () => {
    const saved = await cli.run('snapshot slim.json -c cluster.json')
    expect(saved).toMatchObject({ code: 0, stdout: '', stderr: 'Saved 3 nodes, 3 pods and 5 other objects.\n' })
    const text = readFileSync(cli.path('slim.json'), 'utf8')
    expect(JSON.parse(text).items).toHaveLength(cluster.length)
    expect(text).not.toContain('hunter2')
  })

  test.each([
    ['with a key', { STOWAGE_SNAPSHOT_KEY: 'ab'.repeat(32) }, ['unchanged', 'changed']],
    ['without one', {}, ['unknown', 'unknown']],
  ])('tells a changed environment value from an unchanged one only with a key: %s', async (_, env, changes) => {
    const web = dump(cluster.find(({ metadata }) => metadata.name === 'web'))
    await cli.run('snapshot web.json.gz -c cluster.json', { env })
    const changeOf = async (input) => (await cli.json('plan -c web.json.gz -f -', { input, env })).workloads[0].change
    expect([await changeOf(web), await changeOf(web.replace('hunter2', 'hunter3'))]).toEqual(changes)
  })

  const gpus = 'examples/unhealthy-gpu'
  test.each([
    [
      'cluster.json',
      [
        'plan -f small.yaml -f large.yaml',
        'plan -f small.yaml -o yaml',
        'why',
        'simulate --drain a-1 --fail b-1',
        'survive --each node',
        'fit -f small.yaml',
        'check -f refused.yaml',
      ],
    ],
    [`${gpus}/cluster.yaml`, [`plan -f ${gpus}/train.yaml`, 'survive --each device-pool']],
  ])('of %s answers every command as its source does', async (source, questions) => {
    await cli.run(`snapshot same.json.gz -c ${source}`)
    for (const question of questions) {
      const ask = (path) => cli.run(`${question} -c ${path} ${question.includes('-o') ? '' : '-o json'}`)
      const [original, saved] = await Promise.all([ask(source), ask('same.json.gz')])
      expect(original.stderr, question).toBe('')
      expect([saved.code, saved.stdout], question).toEqual([original.code, original.stdout])
    }
  })
})

test('a node that fails after -f has settled is offered to be taken out of service', async () => {
  const input = asList([statefulSet('db', 1)])
  const { pods } = await cli.json('plan -c cluster.json -f -', { input })
  const { node } = pods.find(({ name }) => name === 'db-0')
  const { stdout } = await cli.run(`simulate -c cluster.json -f - --fail ${node}`, { input })
  expect(stdout).toContain(`taint ${node} out-of-service`)
})
