import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { setUp, simulate, survive } from '../../test/fixtures/engine.js'
import {
  apart,
  applied,
  budget,
  GPU_KINDS,
  gpus,
  node,
  ONE_GPU,
  object,
  poolsOf,
  running,
  spread,
  stepsOf,
  stored,
  workload,
  ZONE,
} from '../../test/fixtures/running.js'
import { Devices } from '../cluster/devices/devices.js'
import { runSteps } from '../simulation/steps.js'
import { applyStep } from './simulate.js'
import { isFinding, WorkloadResults } from './workload-results.js'

const RUNS = { seed: 5, numRuns: 60 }
const NODES = ['n-0', 'n-1', 'n-2', 'n-3', 'n-4']
const nodeName = fc.constantFrom(...NODES)

const app = fc.record({
  kind: fc.constantFrom('Deployment', 'Deployment', 'StatefulSet', 'Pod'),
  on: fc.uniqueArray(nodeName, { minLength: 1, maxLength: 4 }),
  cpu: fc.constantFrom(0.5, 1, 2),
  priority: fc.constantFrom(0, 0, 100),
  rule: fc.constantFrom(() => ({}), apart, spread),
  budget: fc.constantFrom(undefined, { maxUnavailable: 1 }, { minAvailable: 2 }),
  hasScratchVolume: fc.boolean(),
})

const DISK = { storageClassName: 'disk', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
const SCRATCH = { volumes: [{ name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: DISK } } }] }
const INJECTOR = object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', 'mesh', {
  webhooks: [
    {
      name: 'inject.example.com',
      objectSelector: { matchLabels: { mesh: 'on' } },
      rules: [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }],
    },
  ],
})

/** A workload that `INJECTOR` sees, or a pod that it has added its container to. */
function inMesh(each) {
  const meshed = structuredClone(each)
  const { metadata } = meshed.spec.template ?? meshed
  metadata.labels.mesh = 'on'
  meshed.spec.containers?.push({ name: 'proxy', image: 'proxy:1' })
  return meshed
}

const linesOf = (notes) => [...new Set(notes.map(({ code, message }) => `${code}: ${message}`))].sort()

const world = fc
  .record({
    cpus: fc.array(fc.constantFrom(3, 4, 8), { minLength: NODES.length, maxLength: NODES.length }),
    apps: fc.array(app, { minLength: 1, maxLength: 4 }),
    hasOldTrouble: fc.boolean(),
    hasMesh: fc.boolean(),
    deleteDeadNodesAfter: fc.constantFrom(undefined, 101, 600),
    maxSize: fc.constantFrom(undefined, 6, 20),
    seed: fc.oneof(fc.constant(undefined), fc.nat(1000)),
  })
  .map(({ cpus, apps, hasOldTrouble, hasMesh, deleteDeadNodesAfter, maxSize, seed }) => ({
    cluster: stored([
      NODES.map((name, index) => node(name, { zone: 'abc'[index % 3], cpu: cpus[index] })),
      [...GPU_KINDS, gpus('n-0', 1), gpus('n-1', 2)],
      object('storage.k8s.io/v1', 'StorageClass', 'disk', { provisioner: 'csi.example.com' }),
      running('DaemonSet', 'logs', NODES, { cpu: 0 }),
      hasOldTrouble ? running('Deployment', 'huge', [undefined], { cpu: 99 }) : [],
      hasMesh ? [INJECTOR, ...running('StatefulSet', 'meshed', ['n-4'], { cpu: 0 }).map(inMesh)] : [],
      ...apps.map(({ kind, on, cpu, priority, rule, budget: limit, hasScratchVolume }, index) => [
        ...running(kind, `app${index}`, kind === 'Pod' ? on.slice(0, 1) : on, {
          cpu,
          priority,
          ...rule(`app${index}`),
          ...(hasScratchVolume && kind === 'Deployment' && SCRATCH),
        }),
        ...(limit ? [budget(`app${index}`, limit)] : []),
      ]),
    ]),
    settings: {
      seed,
      deleteDeadNodesAfter,
      nodePools: maxSize && poolsOf([{ name: 'more', like: 'pool=general', maxSize }]),
    },
  }))

const CHANGES = [
  workload('Deployment', 'app0', 5, { image: 'app:2' }),
  workload('Deployment', 'train', 3, ONE_GPU),
  workload('StatefulSet', 'db', 2, {}, { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: DISK }] }),
  workload('DaemonSet', 'logs', undefined, { cpu: 0.1 }),
  inMesh(workload('StatefulSet', 'meshed', 1, { cpu: 0, image: 'app:2' })),
  node('late'),
]

const step = fc.oneof(
  { weight: 2, arbitrary: fc.constantFrom(...CHANGES).map((change) => ({ apply: [change] })) },
  fc
    .tuple(fc.constantFrom('fail', 'recover', 'drain', 'cordon', 'uncordon'), nodeName)
    .map(([type, node]) => ({ [type]: { node } })),
  nodeName.map((node) => ({ taint: { node, key: 'broken', effect: 'NoExecute' } })),
  fc.constant({ fail: { selector: 'pool=general' } }),
  fc.constant({ delete: [{ kind: 'Deployment', name: 'app1' }] }),
)
const scenario = fc
  .array(fc.tuple(fc.constantFrom(0, 5, 100), step), { minLength: 1, maxLength: 5 })
  .map((steps) => stepsOf(steps.map(([at, action]) => ({ at, ...action }))))

/** All that can be seen from outside. What cannot shows in how the next run goes. */
function stateOf({ cluster, clock, workloads, timeline, drains, launcher }) {
  const { resources } = cluster.index
  return structuredClone({
    time: [cluster.now, clock.elapsed, clock.nextTimer],
    nodes: cluster.nodes.map((each) => ({
      ...each,
      // An index that was built again numbers its rows anew.
      index: cluster.index.has(each),
      pods: each.pods.map(({ key }) => key),
      nominees: each.nominees.length,
      free: resources.free('cpu', each),
    })),
    pods: Object.fromEntries(
      [...cluster.podsByKey].map(([key, pod]) => [
        key,
        { ...pod, shape: null, owner: pod.owner.title, node: pod.node?.name, nominatedNode: pod.nominatedNode?.name },
      ]),
    ),
    objects: cluster.objects.kinds.map((kind) => cluster.objects.list(kind)),
    devices: [...cluster.part(Devices).allocations],
    workloads: workloads
      .all()
      .map(({ title, desired, stages, serving, ownProblem, deleted }) => [
        title,
        desired,
        stages,
        serving,
        ownProblem,
        deleted,
      ]),
    logs: [timeline.events.items, drains.all.length, launcher.launched.items],
  })
}

function resultsOf(sim) {
  const results = new WorkloadResults(sim, 10)
  return [[...sim.workloads.involved].map((each) => results.of(each)), sim.doubts.items.map(({ code }) => code)]
}

const notesOf = ({ cluster }) => cluster.notes.list()

function started(inputs) {
  const sim = setUp(inputs)
  sim.start()
  return sim
}

it('undo restores the cluster exactly', () => {
  const raised = new Set()
  const property = fc.property(world, scenario, scenario, (inputs, undone, next) => {
    const [used, fresh] = [started(inputs), started(inputs)]
    used.cluster.journal.trial(() => {
      runSteps(used, undone)
      for (const { code } of notesOf(used).slice(notesOf(fresh).length)) raised.add(code)
    })
    expect([stateOf(used), notesOf(used)]).toEqual([stateOf(fresh), notesOf(fresh)])

    for (const sim of [used, fresh]) runSteps(sim, next)
    expect([stateOf(used), resultsOf(used)]).toEqual([stateOf(fresh), resultsOf(fresh)])
    expect(notesOf(used)).toEqual(notesOf(fresh))
  })
  fc.assert(property, RUNS)
  expect([...raised]).toEqual(expect.arrayContaining(['eviction-paused', 'immediate-volume', 'injected-sidecar']))
}, 180_000)

const LATER = 10_000
const outcome = ({ kind, name, desired, placed, pending, verdict, problems, zones }) => ({
  kind,
  name,
  desired,
  placed,
  pending,
  verdict,
  problems,
  zones,
})

it('each trial equals its own simulate', () => {
  const seen = new Set()
  const raised = new Set()
  let decidedBySeed = 0
  const property = fc.property(
    world,
    fc.constantFrom('node', 'node', 'zone', 'zone', 'pool'),
    fc.constantFrom('fail', 'drain'),
    (inputs, each, by) => {
      const { result: survival, sim } = survive({ ...inputs, each, by })
      // 0 for a cluster that is at rest.
      const at = sim.clock.elapsed
      const notes = []
      for (const trial of survival.trials) {
        const nodes =
          each === 'node' ? { node: trial.target } : { selector: `${each === 'zone' ? ZONE : each}=${trial.target}` }
        const { result } = simulate({ ...inputs, steps: stepsOf([{ at, [by]: nodes }]), fixes: false })
        expect(trial.survived).toBe(result.findings.length === 0)
        expect(trial.survived && trial.doubts.length === 0).toBe(result.ok)
        expect(trial.workloads.map(outcome)).toEqual(result.workloads.filter(isFinding).map(outcome))
        expect(
          trial.drains.map((drain) => ({ ...drain, startedAt: drain.startedAt + at, endedAt: drain.endedAt + at })),
        ).toEqual(result.drains.filter(({ completed }) => !completed))
        expect(trial.newNodes.map((added) => ({ ...added, at: added.at + at }))).toEqual(
          result.newNodes.filter((added) => added.at > at),
        )
        seen.add(`${by} ${trial.survived}`)
        notes.push(...result.notes)
      }
      expect(linesOf(survival.notes)).toEqual(linesOf(notes))

      const ofSetUp = notesOf(started(inputs)).map(({ code }) => code)
      for (const { code } of survival.notes) if (!ofSetUp.includes(code)) raised.add(code)
      if (inputs.settings.seed === undefined) return
      const byName = survive({ ...inputs, settings: { ...inputs.settings, seed: undefined }, each, by }).result
      if (!isDeepStrictEqual(byName.trials, survival.trials)) decidedBySeed++
    },
  )
  fc.assert(property, RUNS)
  expect(seen.size).toBe(4)
  expect([...raised]).toEqual(expect.arrayContaining(['eviction-paused', 'immediate-volume', 'dead-node-stays']))
  expect(decidedBySeed).toBeGreaterThan(2)
}, 180_000)

it('with changes, each trial equals a simulate that applies them and loses the node later', () => {
  const property = fc.property(world, fc.subarray(CHANGES.slice(1, 5)), (inputs, objects) => {
    const changes = applied(objects)
    const { trials, alreadyShort, notes } = survive({ ...inputs, each: 'node', changes }).result
    fc.pre(alreadyShort.length === 0)
    const simulated = []
    for (const trial of trials) {
      const steps = [applyStep(changes), ...stepsOf([{ at: LATER, fail: { node: trial.target } }])]
      const { result } = simulate({ ...inputs, steps, fixes: false })
      expect(trial.workloads.map(outcome)).toEqual(result.workloads.filter(isFinding).map(outcome))
      simulated.push(...result.notes)
    }
    expect(linesOf(notes)).toEqual(linesOf(simulated))
  })
  fc.assert(property, { ...RUNS, numRuns: 10 })
}, 180_000)
