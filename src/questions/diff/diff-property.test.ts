// After one change that strands a pod, among others that do not, `diff` names that change and no other.
import { expect, test } from 'vitest'
import {
  apart,
  budget,
  deployment,
  hostPort,
  job,
  limitRange,
  node,
  object,
  priorityClass,
  quota,
  snapshotted,
  stored,
  withMetadata,
} from '../../../test/fixtures/objects.js'
import { GPU_KINDS, gpus, ONE_GPU } from '../../../test/fixtures/running.js'
import { bound, claim, mounting, storageClass, within } from '../../../test/fixtures/storage.js'
import { diff } from '../../index.js'
import { draw } from '../../kube/random.js'

function diceOf(seed) {
  let rolls = 0
  const below = (count) => Math.floor(draw(seed, rolls++) * count)
  return { below, pick: (items) => items[below(items.length)] }
}

/**
 * `web` has a pod of 2 CPUs on each node of pool `own`, beside a Job of one. So each node has one CPU free, and would
 * take another pod of `web` without its Job. `on` has a workload's node for each pod, and `undefined` for a Pending one.
 */
function worldOf(dice) {
  const pool = (name, count) =>
    Array.from({ length: count }, (_, at) => ({
      name: `${name}-${at}`,
      labels: { pool: name, disk: 'ssd' },
      taints: [],
    }))
  const [own, general] = [pool('own', 2 + dice.below(3)), pool('general', 4)]
  const spec = { cpu: 2, nodeSelector: { pool: 'own', disk: 'ssd' } }
  return {
    nodes: [...own, ...general],
    apps: [
      { name: 'web', spec, on: own.map(({ name }) => name) },
      ...own.map(({ name }, at) => ({ name: `job-${at}`, isJob: true, spec: {}, on: [name] })),
      { name: 'api', spec: {}, on: ['general-0', 'general-1'] },
      { name: 'cache', spec: {}, on: ['general-0', 'general-1'] },
      { name: 'hog', spec: {}, on: ['general-1'] },
    ],
    objects: { budget: budget('api', { minAvailable: 1 }) },
    podSuffix: '',
  }
}

function objectsOf({ nodes, apps, objects, podSuffix }) {
  const workloads = apps.flatMap(({ name, isJob, spec, on, replicas = on.length }) => {
    const owner = isJob ? job(name, { parallelism: replicas }, spec) : deployment(name, replicas, spec)
    return stored(owner, ...on).map((each) =>
      each.kind === 'Pod' ? withMetadata(each, { name: each.metadata.name + podSuffix }) : each,
    )
  })
  return [...nodes.map(({ name, ...options }) => node(name, options)), ...workloads, ...Object.values(objects).flat()]
}

const app = (world, name) => world.apps.find((each) => each.name === name)
const web = (world) => app(world, 'web')
const ownNodes = (world) => world.nodes.filter(({ name }) => name.startsWith('own'))
const general = (world, at) => world.nodes.find(({ name }) => name === `general-${at}`)

/** Makes the pods of `web` on these nodes Pending. */
function evict(world, nodes) {
  web(world).on = web(world).on.map((name) => (nodes.some((each) => each.name === name) ? undefined : name))
}

function remove(world, nodes) {
  evict(world, nodes)
  world.nodes = world.nodes.filter((each) => !nodes.includes(each))
  world.apps = world.apps.filter(({ isJob, on }) => !isJob || !nodes.some(({ name }) => name === on[0]))
}

const onNodes = (edit) => (world, nodes) => {
  for (const each of nodes) Object.assign(each, edit(each))
  evict(world, nodes)
}
const tainted = (key, effect) => (each) => ({ taints: [...each.taints, { key, effect }] })
const respecified = (more) => (world) => {
  Object.assign(web(world).spec, more)
  web(world).on[0] = undefined
}
const refused = (edit) => (world) => {
  Object.assign(web(world), { replicas: web(world).on.length, on: web(world).on.slice(1) })
  edit(world.objects)
}
const withGpus = (world) => {
  Object.assign(web(world).spec, ONE_GPU)
  Object.assign(world.objects, { GPU_KINDS, slices: ownNodes(world).map(({ name }) => gpus(name, 1)) })
}
const namespace = (labels) => withMetadata(object('v1', 'Namespace', 'default'), { labels })

/** By what `diff` has to name: how to strand pods of `web` on some of its nodes, and what the cluster needs beforehand. */
const HARMFUL = [
  ['taint-added Node', onNodes(tainted('maintenance', 'NoExecute'))],
  [
    'cordoned Node',
    onNodes((each) => ({ unschedulable: true, ...tainted('node.kubernetes.io/unschedulable', 'NoSchedule')(each) })),
  ],
  ['not-ready Node', onNodes(tainted('node.kubernetes.io/unreachable', 'NoSchedule'))],
  ['label Node', onNodes(({ labels }) => ({ labels: { ...labels, disk: 'hdd' } }))],
  ['allocatable Node', onNodes(() => ({ cpu: '1500m' }))],
  ['removed Node', remove],
  ['template Deployment web', respecified({ cpu: 5 })],
  ['template Deployment web', respecified({ nodeSelector: { pool: 'gone' } })],
  [
    'template Deployment web',
    respecified(apart('web-friend')),
    (world) => world.apps.push({ name: 'web-friend', spec: { cpu: 0 }, on: ownNodes(world).map(({ name }) => name) }),
  ],
  ['scaled Deployment web', (world) => web(world).on.push(undefined)],
  [
    'added Deployment newcomer',
    (world) => world.apps.push({ name: 'newcomer', spec: { ...web(world).spec }, on: [undefined] }),
  ],
  [
    'added Deployment squatter',
    (world, nodes) => {
      world.apps.push({ name: 'squatter', spec: { cpu: 2 }, on: nodes.map(({ name }) => name) })
      evict(world, nodes)
    },
  ],
  [
    'scaled Deployment hog',
    (world, nodes) => {
      app(world, 'hog').on.push(...nodes.flatMap(({ name }) => [name, name]))
      evict(world, nodes)
    },
  ],
  [
    'template Deployment neighbour',
    (world) => {
      app(world, 'neighbour').spec.cpu = 2
      evict(world, ownNodes(world))
    },
    (world) => world.apps.push({ name: 'neighbour', spec: { cpu: 0 }, on: ownNodes(world).map(({ name }) => name) }),
  ],
  [
    'added Deployment loner',
    (world) => {
      world.apps.push({ name: 'loner', spec: { cpu: 0, ...apart('web') }, on: ownNodes(world).map(({ name }) => name) })
      evict(world, ownNodes(world))
    },
  ],
  [
    'added Deployment proxy',
    (world, nodes) => {
      world.apps.push({ name: 'proxy', spec: hostPort(80), on: nodes.map(({ name }) => name) })
      evict(world, nodes)
    },
    (world) => Object.assign(web(world).spec, hostPort(80)),
  ],
  [
    'changed ResourceQuota quota',
    refused((objects) => Object.assign(objects, { quota: quota({ pods: 1 }) })),
    ({ objects }) => Object.assign(objects, { quota: quota({ pods: 100 }) }),
  ],
  ['added ResourceQuota quota', refused((objects) => Object.assign(objects, { quota: quota({ pods: 1 }) }))],
  [
    'added LimitRange limits',
    refused((objects) => Object.assign(objects, { limits: limitRange({ min: { cpu: 3 } }) })),
  ],
  [
    'removed PriorityClass gold',
    refused((objects) => delete objects.gold),
    (world) => {
      web(world).spec.priorityClassName = 'gold'
      world.objects.gold = priorityClass('gold', 0)
    },
  ],
  [
    'changed Namespace default',
    (world) => {
      Object.assign(web(world), { replicas: web(world).on.length, on: [] })
      world.objects.namespace = namespace({ 'pod-security.kubernetes.io/enforce': 'baseline' })
    },
    (world) => {
      web(world).spec.hostPID = true
      world.objects.namespace = namespace({})
    },
  ],
  [
    'added DeviceTaintRule broken',
    (world) => {
      const spec = { deviceSelector: { driver: 'gpu.example.com' }, taint: { key: 'broken', effect: 'NoExecute' } }
      world.objects.rule = object('resource.k8s.io/v1alpha3', 'DeviceTaintRule', 'broken', { spec })
      evict(world, ownNodes(world))
    },
    withGpus,
  ],
  [
    'taint-added ResourceSlice',
    (world) => {
      for (const { spec } of world.objects.slices) spec.devices[0].taints = [{ key: 'xid', effect: 'NoExecute' }]
      evict(world, ownNodes(world))
    },
    withGpus,
  ],
  [
    'removed ResourceSlice',
    (world) => {
      world.objects.slices = []
      evict(world, ownNodes(world))
    },
    withGpus,
  ],
  [
    'removed PersistentVolume pv-data',
    (world, nodes) => {
      world.objects.volume.pop()
      evict(world, nodes)
    },
    (world) => {
      Object.assign(web(world).spec, mounting('data'))
      world.objects.volume = bound('data', { accessModes: ['ReadWriteMany'], ...within('pool', 'own') })
    },
  ],
  [
    'changed StorageClass fast',
    (world, nodes) => {
      world.objects.class.allowedTopologies = [{ matchLabelExpressions: [{ key: 'pool', values: ['general'] }] }]
      evict(world, nodes)
    },
    (world) => {
      Object.assign(web(world).spec, mounting('data'))
      Object.assign(world.objects, {
        claim: claim('data', { accessModes: ['ReadWriteMany'] }),
        class: storageClass('fast'),
      })
    },
  ],
]

function replace(world, old) {
  if (!old || world.objects.slices) return
  const name = `${old.name}-new`
  for (const each of world.apps) each.on = each.on.map((at) => (at === old.name ? name : at))
  old.name = name
}

const HARMLESS = [
  // Undoing one of the next three would make room, or seem to.
  (world) => {
    for (const each of world.apps) if (each.isJob) each.name += '-next'
  },
  (world, dice) => replace(world, dice.pick(ownNodes(world))),
  (world) => {
    const [on] = web(world).on.filter(Boolean)
    if (on) world.apps.push({ name: 'small', spec: { cpu: '500m' }, on: [on] })
  },
  (world) => Object.assign(world, { podSuffix: '-x' }),
  (world) => Object.assign(web(world).spec, { image: 'app:2' }),
  (world) => ownNodes(world).map((each) => Object.assign(each, tainted('prefer-not', 'PreferNoSchedule')(each))),
  (world) => world.nodes.map(({ labels }) => Object.assign(labels, { team: 'a' })),
  (world) => Object.assign(general(world, 0), tainted('dedicated', 'NoSchedule')(general(world, 0))),
  (world) => Object.assign(general(world, 1), { cpu: 8 }),
  (world) => Object.assign(general(world, 2), { labels: { pool: 'general' } }),
  (world) => world.nodes.push({ name: 'extra', labels: { pool: 'extra' }, taints: [] }),
  (world) => app(world, 'api').on.push('general-2'),
  (world) => Object.assign(app(world, 'api').spec, { cpu: '1100m' }),
  (world) => app(world, 'cache').on.pop(),
  (world) => world.apps.push({ name: 'fresh', spec: {}, on: ['general-2', 'general-2'] }),
  ({ objects }) => Object.assign(objects, { budget: budget('api', { minAvailable: 2 }) }),
  ({ objects }) => Object.assign(objects, { silver: priorityClass('silver', 10) }),
  ({ objects }) => Object.assign(objects, { roomy: withMetadata(quota({ pods: 500 }), { name: 'roomy' }) }),
  (world) => replace(world, general(world, 3)),
]

const SEEDS = 8

function generated(seed, strand, prepare) {
  const dice = diceOf(seed)
  const before = worldOf(dice)
  prepare?.(before)
  const after = structuredClone(before)
  const own = ownNodes(after)
  strand(after, own.slice(dice.below(own.length)))
  for (const change of HARMLESS) if (dice.below(2) === 0) change(after, dice)
  return { before: objectsOf(before), after: objectsOf(after) }
}

const titleOf = ({ type, kind, name }) => [type, kind, name].filter(Boolean).join(' ')

test.each(HARMFUL.map(([title, strand, prepare], at) => [title, at, strand, prepare]))(
  'diff names %s, and none of the harmless changes beside it (%i)',
  (title, at, strand, prepare) => {
    for (let seed = at * SEEDS; seed < (at + 1) * SEEDS; seed++) {
      const { before, after } = generated(seed, strand, prepare)
      const result = diff({ before, after })
      const blamed = result.stranded.map(({ changes }) => changes.map(({ id }) => titleOf(result.changes[id])))
      expect({ seed, blamed, ok: result.ok }).toEqual({ seed, blamed: [[title]], ok: false })
      if (seed % SEEDS > 0) continue
      expect(diff({ before: snapshotted(before), after })).toEqual(result)
      expect(diff({ before, after: snapshotted(after) })).toEqual(result)
    }
  },
)

test('the harmless changes alone strand nothing', () => {
  for (let seed = 0; seed < SEEDS; seed++)
    expect(diff(generated(seed, () => {}))).toMatchObject({ ok: true, stranded: [] })
})
