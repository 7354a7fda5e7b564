import fc from 'fast-check'
import { expect, test } from 'vitest'
import {
  apart,
  budget,
  daemonSet,
  node,
  priorityClass,
  quota,
  spread,
  stored,
  workload,
} from '../../../test/fixtures/objects.js'
import { nodesAddedBy, objectsDeletedBy, patched, withFix } from '../../../test/fixtures/patches.js'
import { plan, simulate, survive, why } from '../../index.js'

// Each fix is applied as its user would apply it, and the question is asked again from the start.

const RULES = {
  none: () => ({}),
  apart,
  spread,
  reserved: () => ({ nodeSelector: { pool: 'reserved' } }),
  misspelt: () => ({ nodeSelector: { pool: 'genral' } }),
  high: () => ({ priorityClassName: 'high' }),
}
const POOLS = {
  general: {},
  reserved: { labels: { pool: 'reserved' }, taints: [{ key: 'team', effect: 'NoSchedule' }] },
  broken: { taints: [{ key: 'example.com/unhealthy', effect: 'NoSchedule' }] },
}

const nodeSpec = fc.record({
  cpu: fc.constantFrom(2, 4),
  zone: fc.constantFrom('a', 'b'),
  pool: fc.constantFrom('general', 'general', 'general', 'reserved', 'broken'),
})
const workloadSpec = fc.record({
  kind: fc.constantFrom('Deployment', 'Deployment', 'StatefulSet'),
  replicas: fc.integer({ min: 1, max: 5 }),
  cpu: fc.constantFrom(0.5, 1, 1.5, 3),
  rule: fc.constantFrom('none', ...Object.keys(RULES)),
})
const situations = fc.record({
  nodes: fc.array(nodeSpec, { minLength: 2, maxLength: 4 }),
  running: fc.array(workloadSpec, { minLength: 1, maxLength: 3 }),
  applied: fc.oneof(workloadSpec, fc.constant({ kind: 'DaemonSet' })),
  cpuQuota: fc.option(fc.integer({ min: 4, max: 12 }), { freq: 2 }),
  hasBudget: fc.boolean(),
})

function objectOf({ kind, replicas, cpu, rule }, name) {
  return kind === 'DaemonSet'
    ? daemonSet(name, { cpu: 1 })
    : workload(kind, name, replicas, { cpu, ...RULES[rule](name) })
}

/** A dump in which each workload's pods are where a scheduler would have put them. */
function clusterOf({ nodes, running, cpuQuota, hasBudget }) {
  const cluster = [
    ...nodes.map(({ pool, ...rest }, at) => node(`n${at}`, { ...rest, ...POOLS[pool] })),
    priorityClass('high', 100),
  ]
  for (const [at, spec] of running.entries()) {
    const owner = objectOf({ ...spec, rule: spec.rule === 'high' ? 'none' : spec.rule }, `w${at}`)
    const made = plan({ cluster, changes: [owner], fixes: false }).pods.filter(({ name }) => name.startsWith(`w${at}`))
    cluster.push(...stored(owner, ...made.map((pod) => pod.node ?? undefined)))
  }
  return [
    ...cluster,
    ...(cpuQuota ? [quota({ cpu: cpuQuota })] : []),
    ...(hasBudget ? [budget('w0', { minAvailable: '100%' })] : []),
  ]
}

/** The cluster with the fix's new nodes, and the objects to apply: the user's own, and the stored ones that it patches. */
function withWholeFix(cluster, changes, fix) {
  const isOwn = ({ kind, name }) => changes.some((each) => each.kind === kind && each.metadata.name === name)
  const ofStored = fix.patches
    .filter((patch) => !isOwn(patch))
    .map(({ kind, name, patch }) =>
      patched(
        cluster.find((each) => each.kind === kind && each.metadata.name === name),
        patch,
      ),
    )
  const all = [...ofStored, ...withFix(changes, fix)]
  return { cluster: [...cluster, ...nodesAddedBy(fix, cluster)], changes: all.length > 0 ? all : undefined }
}

/** Follows the commands of a fix that moves pods, and then applies the changes. */
function runAfterMoves(cluster, changes, { actions }) {
  const namesAfter = (command) =>
    actions.flatMap(
      (action) =>
        action
          .match(new RegExp(`^kubectl ${command}((?: \\w[\\w-]*(?= |$))+)`))?.[1]
          .trim()
          .split(' ') ?? [],
    )
  const steps = [
    ...[...namesAfter('cordon'), ...namesAfter('drain')].map((node) => ({ at: 0, cordon: { node } })),
    {
      at: 0,
      delete: namesAfter('label pod -n default').map((name) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name } })),
    },
    ...namesAfter('uncordon').map((node) => ({ at: '10m', uncordon: { node } })),
    ...changes.map((change) => ({ at: '11m', apply: [change] })),
  ]
  return simulate({ cluster, steps, fixes: false })
}

function runWith(cluster, changes, fix) {
  if (fix.summary.startsWith('move ')) return runAfterMoves(cluster, changes, fix)
  const inputs = withWholeFix(cluster, changes, fix)
  const before = simulate({ ...inputs, steps: [], fixes: false })
  // A user deletes the pods that are stuck once the rest has had its effect.
  const stuck = objectsDeletedBy(fix)
  return stuck.length > 0 ? simulate({ ...inputs, steps: [{ at: '1h', delete: stuck }], fixes: false }) : before
}

const troubles = ({ workloads, alreadyShort }) =>
  new Map([...workloads, ...alreadyShort].filter(({ verdict }) => verdict === 'short').map((each) => [each.name, each]))
const weaknessesOf = ({ weakest, withoutFinding }) => [...weakest, ...withoutFinding]
const preempted = ({ events }) => events.filter(({ type }) => type === 'Preempted').length

function expectClaimHolds(name, fix, before, after) {
  const [earlier, later] = [troubles(before), troubles(after)]
  expect([...later.keys()], fix.summary).not.toContain(name)
  for (const [other, { desired, placed }] of later) {
    expect([...earlier.keys()], fix.summary).toContain(other)
    expect(desired - placed, fix.summary).toBeLessThanOrEqual(earlier.get(other).desired - earlier.get(other).placed)
  }
  if (preempted(after) > preempted(before)) expect(fix.givesUp.join()).toContain('it preempts')
  const [, count] = /^(\d+) pods? (?:is|are) placed/.exec(fix.tried) ?? []
  const own = after.workloads.find((each) => each.name === name)
  if (count && own) expect(own.placed).toBe(Number(count))
  expect(JSON.stringify(fix.patches)).not.toContain('unhealthy')
}

/** Checks the property, which returns how many fixes it has applied, and that there were enough of those. */
function holdsForEachFix(property, numRuns, leastFixes) {
  let fixes = 0
  const check = (situation) => {
    fixes += property(situation, clusterOf(situation))
  }
  fc.assert(fc.property(situations, check), { seed: 16, numRuns })
  expect(fixes).toBeGreaterThanOrEqual(leastFixes)
}

test('each fix of why, applied to the whole workload, places it and harms nothing unsaid', () => {
  holdsForEachFix(
    (_, cluster) => {
      const before = simulate({ cluster, steps: [], fixes: false })
      const fixes = why({ cluster }).pods.flatMap(({ name, fixes = [] }) =>
        fixes.map((fix) => [name.split('-')[0], fix]),
      )
      for (const [name, fix] of fixes) expectClaimHolds(name, fix, before, runWith(cluster, [], fix))
      return fixes.length
    },
    60,
    60,
  )
}, 180_000)

test('each fix of plan gives the result that it claims, and harms nothing unsaid', () => {
  holdsForEachFix(
    ({ applied }, cluster) => {
      const changes = [objectOf(applied, 'new')]
      const before = plan({ cluster, changes })
      const fixes = before.workloads.flatMap(({ name, fixes }) => fixes.map((fix) => [name, fix]))
      for (const [name, fix] of fixes) expectClaimHolds(name, fix, before, runWith(cluster, changes, fix))
      return fixes.length
    },
    100,
    60,
  )
})

test.each(['fail', 'drain'])(
  'each fix of survive by %s ends its weakness, and adds none to the losses that it names',
  (by) => {
    holdsForEachFix(
      (_, cluster) => {
        const question = { each: 'node', by }
        const before = survive({ cluster, ...question })
        const isPatchOrNodes = ({ actions }) => actions.every((action) => action.startsWith('add '))
        const fixes = weaknessesOf(before).flatMap((weakness) =>
          weakness.fixes.filter(isPatchOrNodes).map((fix) => [weakness, fix]),
        )
        for (const [{ workload, cause, targets }, fix] of fixes) {
          const after = survive({ ...withWholeFix(cluster, [], fix), ...question, fixes: false })
          expect(
            weaknessesOf(after).filter((each) => each.workload === workload && each.cause === cause),
            fix.summary,
          ).toEqual([])
          const shortIn = ({ trials }, name) =>
            trials.find(({ target }) => target === name).workloads.map((each) => each.name)
          for (const name of targets)
            expect([...shortIn(before, name), ...before.alreadyShort.map((each) => each.name)], fix.summary).toEqual(
              expect.arrayContaining(shortIn(after, name)),
            )
        }
        return fixes.length
      },
      25,
      15,
    )
  },
)
