import { describe, expect, it } from 'vitest'
import { bundledCli } from './bundled-cli.js'
import { node, pod } from './fixtures/running.js'

const { run, json, write } = bundledCli()
const TIME = { timeout: 60_000 }

/** Files are named as from within the example's folder. */
const within = (example, args) => `${args} -c cluster.yaml`.replace(/\S+\.yaml/g, `examples/${example}/$&`)

describe('each example fails, and its fix works', TIME, () => {
  it.each([
    ['deadlocked-rollout', 'plan -f shop.yaml', 'rollout stalls', 'plan -f shop-fixed.yaml'],
    [
      'hanging-drain',
      'simulate --scenario upgrade.yaml',
      'budget shop/payments',
      'simulate --scenario upgrade.yaml -f budget-fixed.yaml',
    ],
    ['zone-outage', 'survive --each zone --node-pools pools.yaml', 'shop/api', 'survive --each zone -f api-fixed.yaml'],
    ['zone-outage', 'simulate --scenario outage.yaml', 'maxSkew', 'simulate --scenario outage.yaml -f api-fixed.yaml'],
  ])('%s: %s', async (example, broken, finding, fixed) => {
    expect(await run(within(example, broken))).toMatchObject({ code: 1, stdout: expect.stringContaining(finding) })
    expect(await run(within(example, fixed))).toMatchObject({ code: 0, stderr: '' })
  })
})

describe('flags', TIME, () => {
  it('--trials repeats a plan', async () => {
    const { luck } = await json(within('deadlocked-rollout', 'plan -f shop-fixed.yaml --trials 3'))
    expect(luck).toEqual({ trials: 3, depends: [] })
  })

  it('--add-node takes a file, and --node-pools names the line of a mistake', async () => {
    write('vast.json', JSON.stringify(pod('vast', { cpu: 500 })))
    write('vast-node.yaml', 'status: {allocatable: {cpu: 512}}')
    write('pools.yaml', 'pools:\n  - name: a\n    like: pool=a\n    maxSize: many\n')
    expect(await json('fit -c cluster.json -f vast.json --add-node vast-node.yaml')).toMatchObject({ nodesNeeded: 1 })
    const { code, stderr } = await run('plan -c cluster.json -f vast.json --node-pools pools.yaml')
    expect([code, stderr]).toEqual([
      2,
      expect.stringContaining('pools.yaml:4: pools[0].maxSize: expected a whole number'),
    ])
  })

  it('why points to --node-pools in a cluster with an autoscaler', async () => {
    write('karpenter.json', JSON.stringify(node('k', { labels: { 'karpenter.sh/nodepool': 'default' } })))
    write('nine.json', JSON.stringify(pod('nine', { cpu: 9 })))
    const { notes } = await json('why -c karpenter.json -f nine.json')
    expect(notes.map(({ code }) => code)).toContain('autoscaler')
  })
})
