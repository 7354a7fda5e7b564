import { expect, test } from 'vitest'
import { simulate } from '../../test/fixtures/engine.js'
import { deployment, nodes, priorityClass } from '../../test/fixtures/objects.js'
import { healthy, NEXT, on, rollout, routed, steps } from '../../test/fixtures/rollouts.js'
import * as given from '../../test/fixtures/running.js'
import { applyStep } from '../questions/simulate.js'
import { asMarkdown } from './document/markdown.js'
import { asText } from './document/text.js'
import { WHOLE } from './document/views.js'
import { planReport, simulateReport } from './run.js'

const { apart, applied, budget, node, object, pod, running, stepsOf, stored } = given

const planOf = (cluster, ...changes) => simulate({ cluster: stored(cluster), steps: [applyStep(applied(changes))] })
const planText = (cluster, ...changes) => asText(planReport(planOf(cluster, ...changes)))
const simulateText = (cluster, ...steps) =>
  asText(simulateReport(simulate({ cluster: stored(cluster), steps: stepsOf(steps) })))
const firstLine = (text) => text.split('\n')[0]

test('a plan that works says where each pod lands', () => {
  expect(
    planText([node('n1'), node('n2', { zone: 'b' })], given.workload('StatefulSet', 'db', 2)),
  ).toMatchInlineSnapshot(`
    "Every pod finds a node.

    Cluster: 2 nodes and 0 pods.

    WORKLOAD                PODS  ZONES    RESULT
    statefulset default/db  2/2   a:1 b:1  runs

    Changes (1 created)
      created  statefulset default/db

    Requests: cpu +2
      POOL     NODES  FREE CPU     FREE MEMORY
      general  2      6 of 8 (-2)  32Gi of 32Gi

    Where pods land
      POD           NODE
      default/db-0  n1
      default/db-1  n2

    1 of 1 workload will run as asked.
    "
  `)
})

test('a stalled rollout has its cause, its worst moment and a fix as a diff', () => {
  const cluster = [nodes(2), running('Deployment', 'web', ['n1', 'n2'], apart('web'))]
  const text = planText(cluster, deployment('web', 2, { ...apart('web'), image: 'app:2' }))
  expect(text.slice(0, text.indexOf('\n  Or '))).toMatchInlineSnapshot(`
    "default/web will not run as asked.

    Cause: anti-affinity to pods with app=web, by kubernetes.io/hostname.

    Cluster: 2 nodes and 2 pods.

    WORKLOAD                PODS  ZONES  RESULT
    deployment default/web  2/2   a:2    rollout stalls: 0 of 2 updated

    deployment default/web
      The new pod fits none of 2 nodes, and maxUnavailable (25% of 2) rounds down to 0, so no old pod may leave.
        2 nodes  n1, n2  anti-affinity to pods with app=web, by kubernetes.io/hostname
                           on n1: default/web-0 is on this node
      All the while, 2 of 2 replicas would serve.

      Fix (tried: rolls out)  set maxUnavailable: 1
        Deployment default/web, in the cluster
         spec:
        +  strategy:
        +    rollingUpdate:
        +      maxUnavailable: 1
        Gives up: up to 1 of 2 pods may then be down during a rollout."
  `)
})

test("preemption shows what becomes of each victim's replacement", () => {
  const cluster = [
    node('n1'),
    node('n2', { cpu: 2 }),
    priorityClass('high', 9),
    running('Deployment', 'web', ['n1', 'n1'], { cpu: 2 }),
  ]
  const text = planText(cluster, pod('urgent', { cpu: 4, priorityClassName: 'high' }))
  expect(text).toMatch(/default\/urgent +default\/web-0 +n1 +web-\S+ on n2\n/)
  expect(text).toMatch(/default\/urgent +default\/web-1 +n1 +web-\S+ stays Pending\n/)
})

test('devices are named with their pods', () => {
  const text = planText([node('n1'), given.gpus('n1', 1), given.GPU_KINDS], pod('train', given.ONE_GPU))
  expect(text).toContain('default/train  n1    gpu.example.com/n1/gpu-0\n')
})

test('trouble that the cluster had is shown apart, and leaves the verdict alone', () => {
  const text = planText([node('n1'), running('Deployment', 'old', [undefined], { cpu: 9 })], pod('new'))
  expect(firstLine(text)).toBe('Every pod finds a node.')
  expect(text).toMatch(/Already in trouble.*\n {2}deployment default\/old {2}0\/1 {2}1 Pending\n/)
})

test('a rollout in steps names its peak, and the step at which it sticks', () => {
  const spec = routed({ steps: steps(25, 50) })
  const textWith = (pods) =>
    planText([node('n1', { cpu: pods }), ...healthy(rollout(4, spec), on('n1', 4))], rollout(4, spec, NEXT))
  expect(textWith(8)).toContain('rolls out, with 8 pods at its peak')
  expect(textWith(5)).toContain('It sticks at step 2 of 2 (setWeight: 50)')
  expect(textWith(5)).toContain('Its peak is 8 pods, at promotion.')
})

test('pods that a custom resource would make are not passed as safe', () => {
  const fleet = object('example.com/v1', 'Fleet', 'web', { spec: deployment('web', 1).spec })
  expect(firstLine(planText([node('n1')], fleet))).toMatch(/^Cannot tell/)
})

test('new nodes and luck are part of the result', () => {
  const run = planOf([node('n1')], pod('train'))
  run.result.workloads[0].newNodes = { gpu: 2 }
  run.result.luck = { trials: 20, depends: [{ subject: 'Pod default/train', failed: 3, seed: 7 }] }
  const text = asText(planReport(run))

  expect(text).toContain('runs after 2 new nodes in pool gpu')
  expect(text).toContain('pod default/train  fails in 3 of 20  see it with --seed 7')
})

test('a big plan is short, starts with its finding, and says what it leaves out', () => {
  const many = Array.from({ length: 300 }, (_, index) => deployment(`app-${index}`, 3, { cpu: '10m' }))
  const report = planReport(planOf(nodes(20), many, deployment('zoo', 1, { cpu: 99 })))
  const text = asText(report)
  expect(text.split('\n').length).toBeLessThan(100)
  expect(text.split('\n')[2]).toBe('Cause: too small for 99 cpu, even if empty.')
  expect(text.split('\n')[7]).toMatch(/^deployment default\/zoo +0\/1 +1 Pending$/)
  expect(text).toContain('... and 271 more workloads (running as asked); -o wide shows more')
  expect(asText(report, undefined, WHOLE)).toContain('... and 271 more workloads; -o json has all')
  expect(text).toContain('900 pods of 300 workloads, on 20 nodes')
  expect(asMarkdown(report)).toContain('<details><summary><b>Where pods land</b></summary>')
})

test.each([
  [
    'an object changes',
    [nodes(1)],
    object('v1', 'ResourceQuota', 'team'),
    '1 object changes, and no pod is added or moved.',
  ],
  [
    'a pod would not come back',
    [nodes(1), running('Deployment', 'web', ['n1'])],
    object('v1', 'ResourceQuota', 'team', { spec: { hard: { pods: 0 } } }),
    'default/web would not get a new pod.',
  ],
  [
    'there is a warning',
    [nodes(1), running('Deployment', 'web', ['n1'])],
    budget('web', { minAvailable: 1 }),
    '1 object changes, and no pod is added or moved. There is a warning.',
  ],
])('the headline of a plan that moves no pod says that %s', (_, cluster, change, headline) => {
  expect(firstLine(planText(cluster, change))).toBe(headline)
})

test('many objects that change alike share a row', () => {
  const names = Array.from({ length: 40 }, (_, index) => `app-${index}`)
  const cluster = [nodes(2), ...names.map((name) => running('Deployment', name, ['n1'], { cpu: '10m' }))]
  const text = planText(
    cluster,
    names.map((name) => deployment(name, 1, { cpu: '10m', image: 'app:2' })),
  )
  expect(text).toMatch(/\(40 restarted\)\n +restarted +deployment default\/app-0.* more +containers\[\]\.image\n\n/)
})

test('a Helm hook that has ended runs to its end', () => {
  const run = planOf(
    [nodes(1)],
    object('batch/v1', 'Job', 'migrate', { spec: { template: { spec: given.podSpec({ restartPolicy: 'Never' }) } } }),
  )
  Object.assign(run.result.workloads[0], { hook: 'pre-install,pre-upgrade', desired: 0, placed: 0, zones: {} })
  expect(asText(planReport(run))).toMatch(/job default\/migrate +- +runs to its end \(pre-install, pre-upgrade hook\)/)
})

test('a failure reads as a timeline, with like events together', () => {
  const cluster = [nodes(2), running('Deployment', 'web', ['n1', 'n1', 'n2'])]
  const text = simulateText(cluster, { fail: { node: 'n1' } })
  expect(text).toMatch(/deployment default\/web +3\/3 +a:3 +1 +for 6m +recovers\n/)
  expect(text).toContain('5m50s  evicted  default/web-0, default/web-1 from n1: tolerates')
})

test('a long timeline has a row for each kind of event, with its span of time', () => {
  const steps = Array.from({ length: 60 }, (_, index) => ({ at: index * 10, cordon: { node: `n${index + 1}` } }))
  expect(simulateText(nodes(60), ...steps)).toContain('0s to 9m50s  cordoned  60 nodes (n1, n2,')
})

test('drains that hang name their flags, and once the budget that blocks their pods', () => {
  const cluster = [
    nodes(3),
    running('Deployment', 'web', ['n1', 'n2']),
    running('DaemonSet', 'agent', ['n1', 'n2', 'n3']),
    budget('web', { minAvailable: 2 }),
  ]
  const text = simulateText(cluster, { drain: { node: 'n1' } }, { drain: { node: 'n2' } })
  expect(firstLine(text)).toBe('The drains of n1, n2 would hang.')
  expect(text).toContain('n1     hangs on 1 pod  --ignore-daemonsets\n')
  expect(text).toContain('drains of n1, n2\n  default/web-0, default/web-1  budget default/web allows no eviction')
})

test('a workload that recovers after having no pod is no clean bill', () => {
  const text = simulateText([nodes(2), running('Deployment', 'web', ['n1'])], { drain: { node: 'n1' } })
  expect(firstLine(text)).toBe(
    'The drain completes. Everything recovers, but for a while default/web has no pod serving.',
  )
})

test('a fix that a drain and a workload share is shown once', () => {
  const cluster = [nodes(2), running('Deployment', 'web', ['n1', 'n1', 'n2', 'n2'], { cpu: 2 })]
  const roomy = node('spare', { cpu: 16, taints: [{ key: 'team', effect: 'NoSchedule' }] })
  const text = simulateText([...cluster, roomy, budget('web', { maxUnavailable: 1 })], { drain: { node: 'n1' } })
  expect(text.match(/tolerate team:NoSchedule/g)).toHaveLength(1)
  expect(text).toContain('For fixes, see the drain of n1')
})

test('the timeline leaves out a pod that was Pending before and still is', () => {
  const text = simulateText([nodes(2), running('Deployment', 'big', [undefined], { cpu: 9 })], {
    drain: { node: 'n1' },
  })
  expect(text).toMatch(/Timeline\n {2}0s +cordoned/)
  expect(text).toMatch(/Already in trouble.*\n +deployment default\/big/)
})

test('a DaemonSet that loses a node is not said to keep running as it was', () => {
  const text = simulateText([nodes(2), running('DaemonSet', 'logs', ['n1', 'n2'])], { fail: { node: 'n1' } })
  expect(text).toMatch(/daemonset default\/logs +1\/1 .* runs on the nodes that are left/)
})

test('a PodGroup and the owner of its pods are explained once', () => {
  const group = object('scheduling.k8s.io/v1alpha2', 'PodGroup', 'ring', {
    spec: { schedulingPolicy: { gang: { minCount: 3 } } },
  })
  const text = planText(nodes(2), group, deployment('ring', 3, { cpu: 3, schedulingGroup: { podGroupName: 'ring' } }))
  expect(firstLine(text)).toBe('default/ring will not run as asked.')
  expect(text.match(/Gang needs 3/g)).toHaveLength(1)
  expect(text).toContain('set minCount: 2')
})

test('a step whose device taint selects nothing is refused', () => {
  const rule = object('resource.k8s.io/v1alpha3', 'DeviceTaintRule', 'bad', {
    spec: { deviceSelector: { driver: 'gpu.example.com' }, taint: { key: 'bad', effect: 'NoExecute' } },
  })
  expect(() => simulateText(nodes(1), { apply: [rule] })).toThrow('DeviceTaintRule bad selects no device')
})

test('a node that is named without its domain is suggested', () => {
  expect(() => simulateText([node('ip-7.ec2.internal')], { drain: { node: 'ip-7' } })).toThrow(
    'did you mean ip-7.ec2.internal?',
  )
})

const shortOfOne = running('Deployment', 'web', ['n1'], apart('web')).map((each) =>
  each.kind === 'Pod' ? each : { ...each, spec: { ...each.spec, replicas: 2 } },
)

test.each([
  ['a new workload', [node('n1'), node('n2')], { apply: [deployment('web', 1)] }],
  ['one that was short already', [node('n1'), shortOfOne], { apply: [object('v1', 'ConfigMap', 'a')] }],
])('the outage of %s is in the verdict', (_, cluster, first) => {
  const steps = [first, { at: 100, drain: { node: 'n1' } }, { at: 600, uncordon: { node: 'n1' } }]
  expect(firstLine(simulateText(cluster, ...steps))).toMatch(/for a while default\/web has no pod serving/i)
})

test("a new workload's start-up is no dip", () => {
  const text = simulateText(nodes(2), { apply: [deployment('web', 2)] })
  expect(text).toMatch(/^No workload loses a serving pod\..*default\/web +2\/2 +a:2 +2 +never/s)
})
