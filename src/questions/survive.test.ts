import { describe, expect, it } from 'vitest'
import { survive } from '../../test/fixtures/engine.js'
import {
  apart,
  applied,
  budget,
  GPU_KINDS,
  gpus,
  node,
  ONE_GPU,
  poolsOf,
  running,
  spread,
  stored,
  workload,
} from '../../test/fixtures/running.js'

const THREE = ['a', 'b', 'c'].map((zone) => node(`n-${zone}`, { zone }))
const ALL = ['n-a', 'n-b', 'n-c']

const ask = (objects, { changes = [], ...more } = {}) =>
  survive({ cluster: stored([THREE, ...objects]), each: 'node', changes: applied(changes), ...more }).result
const lost = ({ trials }) => trials.filter(({ survived }) => !survived).map(({ target }) => target)
const codes = ({ notes }) => notes.map(({ code }) => code)

describe('losing a node', () => {
  it.each([
    ['a bare pod', running('Pod', 'x', ['n-b']), 'it has no owner to replace it'],
    ['a StatefulSet', running('StatefulSet', 'x', ['n-b']), 'its pod stays Terminating on the dead node'],
    [
      'a pod that tolerates all',
      running('Deployment', 'x', ['n-b'], { tolerations: [{ operator: 'Exists' }] }),
      'its pod is never evicted from the dead node',
    ],
    [
      'a pinned pod',
      running('Deployment', 'x', ['n-b'], { nodeSelector: { 'kubernetes.io/hostname': 'n-b' } }),
      "no other node fits: node(s) didn't match Pod's node affinity/selector",
    ],
  ])('breaks %s', (_, objects, cause) => {
    const result = ask([objects])
    expect(result).toMatchObject({ ok: false, weakest: [{ cause, targets: ['n-b'] }] })
    expect(result.trials.map(({ target }) => target)).toEqual(['n-b', 'n-a', 'n-c'])
  })

  it.each(['fail', 'drain'])('by %s does not count daemons and mirror pods', (by) => {
    const result = ask([running('DaemonSet', 'logs', ALL), running('Node', 'proxy', ALL)], { by })
    expect(result.ok).toBe(true)
    expect(result.trials.flatMap(({ outages }) => outages)).toEqual([])
  })

  it('points to --delete-dead-nodes, which frees a StatefulSet', () => {
    const db = [running('StatefulSet', 'db', ['n-b'])]
    expect(codes(ask(db))).toContain('dead-node-stays')
    expect(ask(db, { settings: { deleteDeadNodesAfter: 600 } }).ok).toBe(true)
  })

  it('is an outage, and no finding, for a single replica', () => {
    const { ok, trials } = ask([running('Deployment', 'web', ['n-c'])])
    expect(ok).toBe(true)
    expect(trials[0]).toMatchObject({ target: 'n-c', outages: [{ workload: 'Deployment default/web', seconds: 360 }] })
  })

  it('sets old trouble apart', () => {
    const result = ask([running('Deployment', 'huge', [undefined], { cpu: 9 })])
    expect(result).toMatchObject({ ok: true, alreadyShort: [{ name: 'huge', preexisting: true }] })
  })

  it('ranks what breaks most often first', () => {
    const result = ask([running('Pod', 'a-pod', ['n-c']), running('Deployment', 'web', ALL, apart('web'))])
    expect(result.weakest.map(({ workload, targets }) => [workload, targets])).toEqual([
      ['Deployment default/web', ALL],
      ['Pod default/a-pod', ['n-c']],
    ])
    expect(result.trials[0].target).toBe('n-c')
  })

  it('by a drain names the budget in the way', () => {
    const result = ask([running('Deployment', 'web', ['n-a', 'n-b']), budget('web', { minAvailable: 2 })], {
      by: 'drain',
      fixes: false,
    })
    expect(result.weakest).toEqual([
      {
        workload: 'Deployment default/web',
        cause: 'budget default/web blocks the drain',
        targets: ['n-a', 'n-b'],
        finding: true,
        fixes: [],
      },
    ])
  })
})

describe('with changes', () => {
  it('loses nodes after the rollout, and counts time from the loss', () => {
    const result = ask([], { changes: [workload('Deployment', 'web', 3, apart('web'))] })
    expect(lost(result)).toEqual(ALL)
    expect(result.trials[0].workloads[0]).toMatchObject({
      fewestServing: 2,
      serving: [{ at: 0 }, { at: 0, serving: 2 }],
    })
  })

  it('is a finding if they do not run even with nothing lost', () => {
    const result = ask([], { changes: [workload('Deployment', 'web', 1, { cpu: 9 })] })
    expect(result).toMatchObject({ ok: false, alreadyShort: [{ name: 'web', preexisting: false }] })
    expect(lost(result)).toEqual([])
    expect(codes(result)).toContain('short-before-trials')
  })
})

describe('other targets', () => {
  it('loses a zone at once, and boots no node in it', () => {
    const objects = [node('n-a2'), running('Deployment', 'web', ['n-a', 'n-a2', 'n-b', 'n-c'], { cpu: 3 })]
    expect(lost(ask(objects, { each: 'zone' }))).toEqual(['a', 'b', 'c'])
    const settings = { nodePools: poolsOf([{ name: 'general', like: 'pool=general', maxSize: 9 }]) }
    const helped = ask(objects, { each: 'zone', settings })
    expect(helped.ok).toBe(true)
    expect(helped.trials.find(({ target }) => target === 'a').newNodes).toHaveLength(2)
    const strict = ask([running('Deployment', 'api', ALL, spread('api'))], { each: 'zone', settings })
    expect(strict.weakest).toMatchObject([
      { workload: 'Deployment default/api', cause: 'no node pool can grow for it' },
    ])
  })

  it('loses the values of a label, and says which nodes have none', () => {
    const result = ask([node('spot-1', { labels: { spot: 'true' } })], { each: 'spot' })
    expect(result.trials).toMatchObject([{ target: 'true', nodes: ['spot-1'] }])
    expect(codes(result)).toContain('unlabelled-nodes')
  })

  it.each(['fail', 'drain'])('loses a device pool by %s', (by) => {
    const changes = [workload('Deployment', 'train', 2, ONE_GPU)]
    const result = ask([GPU_KINDS, gpus('n-a', 1), gpus('n-b', 2)], { each: 'device-pool', by, changes })
    expect(result.trials.map(({ target, nodes, survived }) => [target, nodes, survived])).toEqual([
      ['gpu.example.com/n-b', ['n-b'], false],
      ['gpu.example.com/n-a', ['n-a'], true],
    ])
  })

  it.each([
    ['zones', 'no node has the label zones; did you mean "zone"?'],
    ['pol', 'did you mean "pool"?'],
    ['device-pool', 'the cluster has no device pools'],
  ])('refuses --each %s', (each, message) => {
    expect(() => ask([], { each })).toThrow(message)
  })
})
