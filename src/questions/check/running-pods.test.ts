import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { check, simulate } from '../../../test/fixtures/engine.js'
import { having } from '../../../test/fixtures/incidents.js'
import {
  apart,
  applied,
  budget,
  dumpOf,
  HOST,
  node,
  object,
  running,
  stepsOf,
  stored,
  workload,
  ZONE,
} from '../../../test/fixtures/running.js'
import { Notes } from '../../kube/notes.js'
import { checkAsGithub } from '../../report/check/github.js'
import { checkReport } from '../../report/check/report.js'
import { checkAsSarif } from '../../report/check/sarif.js'
import { asText } from '../../report/document/text.js'
import { applyStep } from '../simulate.js'

const ZONES = ['a', 'b', 'c']
const nodesWith = (more = {}) => ZONES.map((zone) => node(zone, { zone, cpu: 16, ...more[zone] }))
const NODES = nodesWith()
const spreadBy = (more = {}, app = 'web') => ({
  topologySpreadConstraints: [
    {
      maxSkew: 1,
      topologyKey: ZONE,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app } },
      ...more,
    },
  ],
})
const web = (on, spec = spreadBy(), kind = 'Deployment') => running(kind, 'web', [...on], spec)
const ask = (objects, more = {}) => check({ documents: [], cluster: stored(objects), ...more }, new Notes())
const edited = (objects, name, edit) =>
  objects.map((each) => (each.metadata.name === name ? { ...each, metadata: { ...each.metadata, ...edit } } : each))
const TAINTED = { c: { taints: [{ key: 'reserved', effect: 'NoSchedule' }] } }
const LEAVING = { deletionTimestamp: '2026-01-01T00:00:00Z' }
const ONLY_AB = { nodeSelector: { disk: 'ssd' } }
const SSD = nodesWith({ a: { labels: { disk: 'ssd' } }, b: { labels: { disk: 'ssd' } } })
const avoiding = (term) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: HOST, labelSelector: { matchLabels: { app: 'db' } }, ...term },
      ],
    },
  },
})
const elsewhere = (objects) => objects.map((each) => ({ ...each, metadata: { ...each.metadata, namespace: 'other' } }))
const db = (on) => running('Deployment', 'db', [...on])

describe('running pods', () => {
  it.each([
    ['an even spread', [NODES, web('aabbc')]],
    ['a spread that is only preferred', [NODES, web('aaa', spreadBy({ whenUnsatisfiable: 'ScheduleAnyway' }))]],
    ['a zone that their selector rules out', [SSD, web('aabb', { ...spreadBy(), ...ONLY_AB })]],
    [
      'a tainted zone under nodeTaintsPolicy: Honor',
      [nodesWith(TAINTED), web('aabb', spreadBy({ nodeTaintsPolicy: 'Honor' }))],
    ],
    ['a terminating pod', [NODES, edited(web('aab'), 'web-0', LEAVING)]],
    ['a terminating neighbour', [NODES, edited(web('aa', apart('web')), 'web-0', LEAVING)]],
    ['pods of another namespace', [NODES, web('a'), elsewhere(web('a'))]],
    ['a neighbour in another namespace', [NODES, web('a', avoiding()), elsewhere(db('a'))]],
    [
      'revisions that matchLabelKeys tells apart',
      [
        NODES,
        edited(web('aa', spreadBy({ matchLabelKeys: ['track'] })), 'web-0', {
          labels: { app: 'web', track: 'new' },
        }).map((each) =>
          each.metadata.name === 'web-1' ? edited([each], 'web-1', { labels: { app: 'web', track: 'old' } })[0] : each,
        ),
      ],
    ],
  ])('break no rule with %s', (_, objects) => {
    expect(ask(objects)).toMatchObject({ ok: true, findings: [] })
  })

  it.each([
    ['one zone too full', [NODES, web('aaab')], 'is 3, past maxSkew 1: a has 3 pods, and c has 0', [1]],
    ['all in one zone', [NODES, web('aaaaaa')], 'is 6', [4]],
    ['two full zones', [NODES, web('aaabbb')], 'is 3', [2]],
    ['a budget that allows one at a time', [NODES, web('aaa'), budget('web', { maxUnavailable: 1 })], 'is 3', [1, 1]],
    [
      'replicas on one node',
      [NODES, web('aaa', apart('web'))],
      `3 pods share a ${HOST} with pods with app=web: a.`,
      [2],
    ],
    ['many beside one that they avoid', [NODES, web('aaa', avoiding()), db('ab')], '3 pods share', [1]],
    [
      'a neighbour of a namespace that they name',
      [NODES, web('ab', avoiding({ namespaces: ['other'] })), elsewhere(db('a'))],
      '1 pod shares',
      [1],
    ],
  ])('are mended from %s', (_, objects, message, batches) => {
    const [finding, ...others] = ask(objects).findings
    expect(others).toEqual([])
    expect(finding).toMatchObject({ severity: 'warning', name: 'web', file: null, evictions: { isFewest: true } })
    expect(finding.message).toContain(message)
    expect(finding.evictions.commands.map((command) => command.split('delete pod ')[1].split(' ').length)).toEqual(
      batches,
    )
  })

  const pinned = (name, zone) =>
    [
      object('v1', 'PersistentVolumeClaim', `data-${name}`, {
        spec: { volumeName: name, accessModes: ['ReadWriteOnce'] },
        status: { phase: 'Bound' },
      }),
      object('v1', 'PersistentVolume', name, {
        spec: {
          nodeAffinity: {
            required: { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }] },
          },
        },
      }),
    ].map((each) => edited([each], `data-${name}`, { annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } })[0])
  const onVolume = { ...spreadBy(), volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data-shared' } }] }
  const bare = (name) => edited(running('Pod', name, ['a'], apart('web')), name, { labels: { app: 'web' } })

  it.each([
    ['no room', [nodesWith({ c: { cpu: 0.5 } }), web('aabb')], 'would keep a pod Pending'],
    ['a tainted zone that counts', [nodesWith(TAINTED), web('aabb')], 'untolerated taint'],
    [
      'nodeAffinityPolicy: Ignore',
      [SSD, web('aabb', { ...spreadBy({ nodeAffinityPolicy: 'Ignore' }), ...ONLY_AB })],
      'Pending',
    ],
    ['too few domains', [NODES, web('aabbcc', spreadBy({ minDomains: 4 }))], 'Pending'],
    ['a volume', [NODES, web('aaa', onVolume), pinned('shared', 'a')], 'a volume pins the pod'],
    ['bare pods', [NODES, bare('one'), bare('two')], 'a pod without an owner is not replaced (one, two)'],
    ['a budget', [NODES, web('aaa'), budget('web', { minAvailable: 3 })], 'budget default/web allows no eviction'],
  ])('cannot be mended with %s', (_, objects, why) => {
    const [{ evictions, noFix }] = ask(objects).findings
    expect(evictions).toBeUndefined()
    expect(noFix).toMatch(/^No eviction mends it: /)
    expect(noFix).toContain(why)
  })

  it('are evicted in place of a bare pod beside them', () => {
    const { findings } = ask([NODES, web('ab', apart('web')), bare('one')])
    expect(findings).toMatchObject([{ pods: ['default/one', 'default/web-0'], evictions: { pods: ['default/web-0'] } }])
  })

  it('need no eviction if a Pending pod evens them out', () => {
    expect(ask([NODES, web(['a', 'a', 'b', undefined])]).findings).toMatchObject([{ evictions: { pods: [] } }])
  })
})

describe('the verdict', () => {
  const SKEWED = [NODES, web('aaa')]
  const policy = { failOn: ['warning'] }
  const other = workload('Deployment', 'other', 1)
  const documents = [{ value: other, source: { file: 'other.yaml' } }]

  it('fails under --strict only if the cluster is what was asked about', () => {
    expect([ask(SKEWED).ok, ask(SKEWED, { policy }).ok]).toEqual([true, false])
    expect(ask(SKEWED, { policy, documents })).toMatchObject({ ok: true, findings: [{ preexisting: true }] })
    const steps = [applyStep(applied([other]))]
    expect(simulate({ cluster: stored(SKEWED), steps, policy }).result.ok).toBe(true)
  })

  it('leaves out a warning that is switched off', () => {
    expect(ask(SKEWED, { disable: ['running-past-max-skew'] }).findings).toEqual([])
  })

  it('is narrowed to a namespace that has pods', () => {
    expect(ask([...SKEWED, elsewhere(db('a'))], { onlyNamespace: 'other' })).toMatchObject({
      runningPods: 1,
      findings: [],
    })
    expect(() => ask(SKEWED, { onlyNamespace: 'defualt' })).toThrow('did you mean "default"?')
  })

  it.each([
    [[NODES], 'no-pods'],
    [[web('aaa')], 'no-nodes'],
    [[NODES, web('abx'), having(running('Pod', 'dns', ['a']), { namespace: 'kube-system' })], 'absent-node'],
  ])('is a doubt if the dump could hide a broken rule: %#', (objects, code) => {
    expect(ask(objects, { provenance: dumpOf(objects) })).toMatchObject({ ok: false, doubts: [{ code }] })
  })

  it('has the command in every format, though it has no file', () => {
    const result = ask([NODES, web('aaab')])
    const command = 'kubectl -n default delete pod web-2'
    expect(asText(checkReport(result)).split('\n').slice(0, 6)).toEqual([
      '1 spread or anti-affinity rule is broken among 4 running pods, and evictions mend it.',
      '',
      'warning: Deployment default/web [running-past-max-skew]',
      `  The skew by ${ZONE} is 3, past maxSkew 1: a has 3 pods, and c has 0.`,
      '  Evicting 1 pod mends it (tried; no fewer do):',
      `    ${command}`,
    ])
    expect(checkAsGithub(result)).toMatch(new RegExp(`^::warning title=running-past-max-skew::.*${command}\n`))
    expect(JSON.parse(checkAsSarif(result)).runs[0].results).toMatchObject([
      {
        message: { text: expect.stringContaining(command) },
        locations: [{ physicalLocation: { artifactLocation: { uri: 'cluster/default/Deployment/web' } } }],
      },
    ])
  })
})

it('names as few evictions as trying every set of pods does', () => {
  const NAMES = ['a1', 'a2', 'b1', 'b2', 'c1']
  const world = fc.record({
    on: fc.array(fc.constantFrom('a1', 'a1', ...NAMES), { minLength: 3, maxLength: 6 }),
    cordoned: fc.subarray(NAMES, { maxLength: 1 }),
    maxSkew: fc.constantFrom(1, 1, 2, undefined),
  })
  const seen = new Set()
  const property = fc.property(world, ({ on, cordoned, maxSkew }) => {
    const nodes = NAMES.map((name) => node(name, { zone: name[0], cpu: 8, unschedulable: cordoned.includes(name) }))
    const objects = [nodes, web(on, maxSkew ? spreadBy({ maxSkew }) : apart('web'))]
    const holds = (places) => {
      const counts = ZONES.map((zone) => places.filter((name) => name[0] === zone).length)
      return maxSkew ? Math.max(...counts) - Math.min(...counts) <= maxSkew : new Set(places).size === places.length
    }
    const mends = (ordinals) => {
      const steps = stepsOf([{ at: 0, delete: ordinals.map((each) => ({ kind: 'Pod', name: `web-${each}` })) }])
      const { sim } = simulate({ cluster: stored(objects), steps, fixes: false })
      const places = [...sim.cluster.podsByKey.values()].map((pod) => pod.node?.name)
      return places.every(Boolean) && holds(places)
    }
    const [finding] = ask(objects).findings
    expect(finding === undefined).toBe(holds(on))
    if (!finding) return
    // One pod always stays to serve, and pods on one node are alike.
    const sets = on
      .reduce((all, _, ordinal) => all.flatMap((set) => [set, [...set, ordinal]]), [[]])
      .filter((set) => set.length > 0 && set.length < on.length)
      .filter((set) =>
        set.every((each) => on.every((name, other) => other > each || name !== on[each] || set.includes(other))),
      )
    const fewest = sets.sort((a, b) => a.length - b.length).find(mends)?.length
    expect(finding.evictions?.pods.length).toBe(fewest)
    if (fewest) expect(mends(finding.evictions.pods.map((key) => Number(key.split('-')[1])))).toBe(true)
    seen.add(`${finding.code} ${Math.min(fewest ?? 0, 2)}`)
  })
  fc.assert(property, { seed: 3, numRuns: 80 })
  expect(seen.size).toBe(6)
}, 120_000)

it.each([
  [undefined, ['one-namespace']],
  ['default', []],
])('a dump of one namespace is a doubt unless that is what is checked: %s', (onlyNamespace, codes) => {
  const objects = [NODES, web('abc')]
  expect(ask(objects, { provenance: dumpOf(objects), onlyNamespace }).doubts.map(({ code }) => code)).toEqual(codes)
})
