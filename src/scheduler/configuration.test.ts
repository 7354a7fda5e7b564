import { describe, expect, it, vi } from 'vitest'
import { decodeStored, loadCluster } from '../../test/fixtures/engine.js'
import { PodShape } from '../cluster/pod-shape.js'
import { Notes } from '../kube/notes.js'
import { readProfiles } from './configuration.js'
import { defaultProfile } from './default-profile.js'
import { pendingReasonOf } from './pending-reason.js'
import { Scheduler } from './scheduler.js'

const source = { file: 'scheduler.yaml', line: 1, lineOf: (path) => path.length }
const HEADER = { apiVersion: 'kubescheduler.config.k8s.io/v1', kind: 'KubeSchedulerConfiguration' }
const read = (config, notes = new Notes()) => readProfiles({ value: { ...HEADER, ...config }, source }, notes)
const profileOf = (profile) => read({ profiles: [profile] })('default-scheduler')
const withArgs = (name, args) => ({ pluginConfig: [{ name, args }] })
const strategy = (scoringStrategy) => withArgs('NodeResourcesFit', { scoringStrategy })
const named = (...names) => names.map((name) => ({ name }))
const weights = ({ plugins }) =>
  Object.fromEntries(plugins.flatMap((p) => (p.weight ? [[p.plugin.name, p.weight]] : [])))

function schedulerOf(profile) {
  const node = (name, labels) => ({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels },
    status: { allocatable: { pods: '9', cpu: '4', memory: '4Gi' } },
  })
  const containers = [{ resources: { requests: { cpu: '1', memory: '1Gi' } } }]
  const running = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'old' }, spec: { nodeName: 'busy', containers } }
  const objects = [node('busy', { pool: 'a' }), node('idle', { pool: 'b' }), running]
  const cluster = loadCluster(objects.map((value) => decodeStored({ value, source })))
  const scheduler = new Scheduler(cluster, profile)
  const shape = (spec) => new PodShape({ namespace: 'default', labels: {}, spec: { containers, ...spec } })
  return {
    best: (spec) => scheduler.bestNode(shape(spec))?.name,
    message: (spec) => pendingReasonOf(scheduler.pluginsFor(shape(spec))).message,
  }
}

describe('scheduler names', () => {
  it('knows the default scheduler and no other without a configuration', () => {
    const profiles = readProfiles(undefined, new Notes())
    expect(weights(profiles('default-scheduler'))).toEqual(weights(defaultProfile()))
    expect(profiles('yunikorn')).toBeUndefined()
  })

  it("packs for GKE's optimize-utilization scheduler, and says so once it is asked for", () => {
    const notes = new Notes()
    const profiles = readProfiles(undefined, notes)
    expect(notes.list()).toEqual([])
    const packing = profiles('gke.io/optimize-utilization-scheduler')
    expect(profiles('gke.io/optimize-utilization-scheduler')).toBe(packing)
    expect(schedulerOf(packing).best()).toBe('busy')
    expect(notes.list()).toMatchObject([{ code: 'assumed-profile' }])
  })

  it('notes an assumed profile on each use, since a trial may have undone the note', () => {
    const notes = new Notes()
    const profiles = readProfiles(undefined, notes)
    profiles('gke.io/optimize-utilization-scheduler')
    const add = vi.spyOn(notes, 'add')
    profiles('gke.io/optimize-utilization-scheduler')
    expect(add).toHaveBeenCalledOnce()
  })

  it('keeps several profiles apart, beside a default scheduler that the file does not describe', () => {
    const profiles = read({
      profiles: [{ schedulerName: 'pack', ...strategy({ type: 'MostAllocated' }) }, { schedulerName: 'plain' }],
    })
    const places = ['pack', 'plain', 'default-scheduler'].map((name) => schedulerOf(profiles(name)).best())
    expect(places).toEqual(['busy', 'idle', 'idle'])
  })
})

describe('plugin sets', () => {
  const standard = weights(defaultProfile())
  const { ImageLocality: _, ...withoutImages } = standard

  it.each([
    ['nothing', {}, standard],
    [
      'a weight at score',
      { score: { enabled: [{ name: 'ImageLocality', weight: 7 }] } },
      { ...standard, ImageLocality: 7 },
    ],
    [
      'a default named again',
      { multiPoint: { enabled: named('TaintToleration') } },
      { ...standard, TaintToleration: 1 },
    ],
    ['one off everywhere', { multiPoint: { disabled: named('ImageLocality') } }, withoutImages],
    ['one off at score', { score: { disabled: named('ImageLocality') } }, withoutImages],
    ['all off but one', { score: { disabled: named('*'), enabled: named('NodeAffinity') } }, { NodeAffinity: 1 }],
    [
      'weights in both places',
      {
        multiPoint: { enabled: [{ name: 'NodeAffinity', weight: 5 }] },
        score: { enabled: [{ name: 'NodeAffinity', weight: 9 }] },
      },
      { ...standard, NodeAffinity: 9 },
    ],
  ])('weighs with %s', (_name, plugins, expected) => {
    expect(weights(profileOf({ plugins }))).toEqual(expected)
  })

  it('runs a filter that is named again first, which changes the message', () => {
    const spec = { nodeSelector: { pool: 'c' }, containers: [{ resources: { requests: { cpu: '9' } } }] }
    const reordered = profileOf({ plugins: { filter: { enabled: named('NodeResourcesFit') } } })
    expect(schedulerOf(profileOf({})).message(spec)).toContain('node affinity')
    expect(schedulerOf(reordered).message(spec)).toContain('2 Insufficient cpu')
  })

  it('passes over a filter that is off, but not over its preFilter', () => {
    const off = named('NodeAffinity', 'VolumeRestrictions', 'VolumeBinding')
    const scheduler = schedulerOf(profileOf({ plugins: { filter: { disabled: off } } }))
    expect(scheduler.best({ nodeSelector: { pool: 'c' } })).toBe('idle')
    expect(scheduler.best({ volumes: [{ persistentVolumeClaim: { claimName: 'absent' } }] })).toBeUndefined()
  })

  it.each(['multiPoint', 'postFilter'])('stops preempting if DefaultPreemption is off at %s', (point) => {
    expect(profileOf({}).preempts).toBe(true)
    expect(profileOf({ plugins: { [point]: { disabled: named('DefaultPreemption') } } }).preempts).toBe(false)
  })
})

describe('plugin arguments', () => {
  const shape = [{ utilization: 0 }, { utilization: 100, score: 10 }]
  const term = { matchExpressions: [{ key: 'pool', operator: 'In', values: ['a'] }] }

  it.each([
    ['a rising shape', strategy({ type: 'RequestedToCapacityRatio', requestedToCapacityRatio: { shape } })],
    [
      'added affinity',
      withArgs('NodeAffinity', {
        addedAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } },
      }),
    ],
  ])('%s sends the pod to the busy node', (_name, profile) => {
    expect(schedulerOf(profileOf(profile)).best()).toBe('busy')
  })
})

it('notes what it cannot model', () => {
  const notes = new Notes()
  const plugins = { score: { enabled: named('NodeResourceFit') } }
  read({ extenders: [{ urlPrefix: 'http://extender' }], percentageOfNodesToScore: 10, profiles: [{ plugins }] }, notes)
  expect(notes.list().map(({ code }) => code)).toEqual(['scheduler-extender', 'unknown-plugin', 'node-sampling'])
  expect(notes.list()[1].message).toContain('did you mean "NodeResourcesFit"?')
})

it.each([
  [{ kind: 'Pod' }, 'scheduler.yaml:1: kind: expected one of KubeSchedulerConfiguration'],
  [{ profile: [] }, 'profile: unknown field'],
  [{ profiles: [{ schedulerName: 'a' }, {}] }, 'scheduler.yaml:3: profiles[1].schedulerName: each of several'],
  [{ profiles: [{ schedulerName: 'a' }, { schedulerName: 'a' }] }, 'an earlier profile is named a too'],
  [{ profiles: [{ plugins: { score: { enabled: named('NodePorts') } } }] }, 'NodePorts is no score plugin'],
  [
    { profiles: [{ plugins: { filter: { enabled: named('NodePorts', 'NodePorts') } } }] },
    'enabled[1].name: this plugin',
  ],
  [
    { profiles: [strategy({ type: 'Most' })] },
    'profiles[0].pluginConfig[0].args.scoringStrategy.type: expected one of',
  ],
  [{ profiles: [strategy({ type: 'RequestedToCapacityRatio' })] }, 'needs at least one point'],
  [{ profiles: [withArgs('InterPodAffinity', { hardPodAffinityWeight: 101 })] }, 'a whole number from 0 to 100'],
  [
    {
      profiles: [
        withArgs('PodTopologySpread', {
          defaultConstraints: [{ maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule' }],
        }),
      ],
    },
    'defaultingType: must be List',
  ],
])('refuses %j', (config, message) => {
  expect(() => read(config)).toThrow(message)
})
