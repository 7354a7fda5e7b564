import { describe, expect, test } from 'vitest'
import {
  changing,
  container,
  daemonSet,
  deployment,
  doubtCodes,
  dumped,
  findingCodes,
  HOST,
  limitRange,
  node,
  nodes,
  noteCodes,
  object,
  planned,
  pod,
  priorityClass,
  simulated,
  snapshotted,
  statefulSet,
  stored,
  withMetadata,
  without,
  workload,
} from '../../../../test/fixtures/objects.js'

const POD_CREATION = { rules: [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }] }
const webhook = (fields = {}, name = 'mesh') =>
  object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', name, {
    webhooks: [{ name: `${name}.example.com`, ...POD_CREATION, ...fields }],
  })
const selective = (matchLabels) => webhook({ namespaceSelector: { matchLabels } })
const namespace = (labels, annotations) => withMetadata(object('v1', 'Namespace', 'default'), { labels, annotations })
const eachPod = (objects, change) => objects.map((each) => (each.kind === 'Pod' ? change(each) : each))
const mutated = (objects, change) =>
  eachPod(objects, (each) => ({ ...each, spec: { ...each.spec, ...change(each.spec) } }))
const sidecar = (name, cpu = 2) => ({ name, image: 'proxy', resources: { requests: { cpu } } })
const adding =
  (...added) =>
  ({ containers }) => ({ containers: [...containers, ...added] })
const withProxy = adding(sidecar('proxy'))
const requesting = (cpu) => () => container({ resources: { requests: { cpu } } })
const tolerate =
  (key) =>
  ({ tolerations }) => ({ tolerations: [...tolerations, { key, operator: 'Exists', effect: 'NoSchedule' }] })
const annotated = (target, annotations) => {
  const copy = structuredClone(target)
  copy.spec.template.metadata.annotations = annotations
  return copy
}
const web = stored(deployment('web', 1), 'n1')
const meshed = mutated(web, withProxy)
const next = deployment('web', 1, { image: 'app:2' })
const api = deployment('api', 1)
const carriedIn = ({ notes }) =>
  notes.filter(({ code }) => code === 'injected-sidecar' || code === 'mutated-pod').map(({ message }) => message)
const outcome = (result) => [...findingCodes(result), ...doubtCodes(result)]

test.each([
  [{}, ['mutating-webhook']],
  [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'default' } } }, ['mutating-webhook']],
  [{ namespaceSelector: { matchLabels: { injection: 'on' } } }, []],
  [{ objectSelector: { matchLabels: { inject: 'yes' } } }, []],
  [{ rules: [{ apiGroups: ['*'], operations: ['UPDATE'], resources: ['*'] }] }, []],
  [{ rules: [{ apiGroups: ['*'], operations: ['*'], resources: ['*'], scope: 'Cluster' }] }, []],
])('a mutating webhook is a doubt only if it sees a new pod: %j', (fields, codes) => {
  expect(doubtCodes(planned([nodes(1), webhook(fields)], pod('app')))).toEqual(codes)
})

describe("what a workload's running pods have and its template lacks", () => {
  const nodeSelectorTerms = [{ matchExpressions: [{ key: HOST, operator: 'In', values: ['n1'] }] }]
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } }
  const big = stored(deployment('web', 1, { cpu: 3 }), 'n1')
  const bigger = deployment('web', 1, { cpu: 3, image: 'app:2' })

  test.each([
    ['container proxy', withProxy, 1],
    ['container setup', () => ({ initContainers: [sidecar('setup', 3)] }), 1],
    ['the cpu request of app', requesting(3), 1],
    ['container proxy', ({ containers: [app] }) => withProxy({ containers: [{ ...app, image: 'mirror/x' }] }), 1],
  ])('takes room in its new pods: %s', (what, change, count) => {
    const result = planned([nodes(count), webhook(), mutated(web, change)], next)
    expect(outcome(result)).toEqual(['stalled'])
    expect(carriedIn(result)).toEqual([expect.stringMatching(new RegExp(`Deployment default/web.*${what}`))])
  })

  test.each([
    ['a node selector', () => ({ nodeSelector: { [HOST]: 'n1' } }), ['stalled']],
    ['a node affinity', () => ({ affinity }), ['stalled']],
    ['a scheduler', () => ({ schedulerName: 'serverless' }), ['unknown-scheduler']],
  ])('decides where they go: %s', (_, change, codes) => {
    expect(outcome(planned([nodes(2), webhook(), mutated(big, change)], bigger))).toEqual(codes)
  })

  test('lets them onto a tainted node', () => {
    const tainted = node('n1', { taints: [{ key: 'team', effect: 'NoSchedule' }] })
    expect(planned([tainted, webhook(), mutated(web, tolerate('team'))], next).ok).toBe(true)
  })

  test('includes labels that all of them share', () => {
    const labelled = eachPod(stored(deployment('web', 2), 'n1', 'n1'), (each) =>
      withMetadata(each, { labels: { ...each.metadata.labels, tls: 'on', role: each.metadata.name } }),
    )
    expect(carriedIn(planned([nodes(2), webhook(), labelled], next))).toEqual([expect.stringContaining('(label tls)')])
  })

  test.each([
    ['written by hand', [nodes(1), meshed]],
    ['dumped without webhooks', dumped([nodes(1), meshed])],
    ['dumped without ReplicaSets', dumped([nodes(1), without(meshed, 'ReplicaSet')])],
    ['in a snapshot', snapshotted([nodes(1), webhook(), meshed])],
  ])('is carried in a cluster %s', (_, cluster) => {
    expect(findingCodes(planned(cluster, next))).toEqual(['stalled'])
  })

  test('is a doubt if the template changes a value that was overwritten', () => {
    const cluster = [nodes(2), webhook(), mutated(web, requesting(2))]
    expect(outcome(planned(cluster, deployment('web', 1, { cpu: 0.5 })))).toEqual(['mutating-webhook'])
  })

  test('is a doubt if the input has no template to compare the pods with', () => {
    const cluster = dumped([nodes(2), without(meshed, 'ReplicaSet', 'Deployment')])
    expect(outcome(planned(cluster, next))).toEqual(['mutating-webhook'])
  })

  test('is noted for a few workloads by name, and for the rest at once', () => {
    const names = Array.from({ length: 20 }, (_, at) => `w${at}`)
    const running = names.flatMap((name) => mutated(stored(deployment(name, 1), 'n1'), withProxy))
    const changes = names.map((name) => deployment(name, 1, { image: 'app:2' }))
    expect(carriedIn(planned([node('n1', { cpu: 200 }), running], changes))).toHaveLength(6)
  })
})

describe('nothing is carried that comes from', () => {
  const gpu = container({ resources: { limits: { 'example.com/gpu': 1 } } })
  const scheduling = {
    nodeSelector: { [HOST]: 'n1' },
    tolerations: [{ key: 'vm', operator: 'Exists', effect: 'NoSchedule' }],
  }
  const sandbox = object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', { handler: 'a', scheduling })
  const spreadBy = (matchExpressions) => ({
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: HOST,
        whenUnsatisfiable: 'ScheduleAnyway',
        labelSelector: { matchLabels: { app: 'web' }, matchExpressions },
        matchLabelKeys: ['pod-template-hash'],
      },
    ],
  })

  test.each([
    ['a LimitRange', [limitRange({ defaultRequest: { cpu: 2 } })], container(), requesting(2)],
    [
      'a limit',
      [],
      container({ resources: { limits: { cpu: 1 } } }),
      () => container({ resources: { requests: { cpu: '1000m' }, limits: { cpu: 1 } } }),
    ],
    [
      'an extended resource',
      [],
      gpu,
      (spec) => ({
        ...tolerate('example.com/gpu')(spec),
        ...container({ resources: { requests: { 'example.com/gpu': 1 } } }),
      }),
    ],
    [
      'a RuntimeClass',
      [sandbox],
      { runtimeClassName: 'sandbox' },
      (spec) => ({ ...tolerate('vm')(spec), nodeSelector: scheduling.nodeSelector }),
    ],
    [
      'the default PriorityClass',
      [priorityClass('usual', 5, { globalDefault: true })],
      {},
      () => ({ priorityClassName: 'usual', priority: 5 }),
    ],
    ['matchLabelKeys', [], spreadBy(), () => spreadBy([{ key: 'pod-template-hash', operator: 'In', values: ['abc'] }])],
  ])('%s', (_, objects, spec, change) => {
    const before = deployment('web', 1, spec)
    const cluster = [nodes(2), webhook(), objects, mutated(stored(before, 'n1'), change)]
    const result = planned(cluster, annotated(before, { restarted: 'now' }))
    expect([result.workloads[0].rollout, carriedIn(result), doubtCodes(result)]).toEqual([expect.any(String), [], []])
  })

  test('the DaemonSet controller', () => {
    const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n1'] }] }]
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } }
    const running = mutated(stored(daemonSet('logs'), 'n1'), () => ({ affinity }))
    const result = planned([nodes(1), webhook(), running], daemonSet('logs', { image: 'app:2' }))
    expect([result.ok, carriedIn(result)]).toEqual([true, []])
  })

  test('a resize, which a replacement loses too', () => {
    const resized = eachPod(mutated(web, requesting(3)), (each) => withMetadata(each, { generation: 2 }))
    const cluster = [node('n1'), node('n2', { cpu: 1 }), webhook(), resized]
    expect([planned(cluster, next).ok, simulated(cluster, { drain: { node: 'n1' } }).ok]).toEqual([true, true])
  })

  const older = withProxy(container({ resources: { requests: { cpu: 1 } } }))
  test.each([
    [
      'the older revision of a StatefulSet',
      statefulSet('web', 1, older),
      statefulSet('web', 1, { image: 'app:2' }),
      statefulSet('web', 1, { image: 'app:3' }),
    ],
    [
      'the older template of a ReplicaSet',
      workload('ReplicaSet', 'web', 1, older),
      workload('ReplicaSet', 'web', 1, { image: 'app:2' }),
      workload('ReplicaSet', 'web', 2, { image: 'app:2' }),
    ],
  ])('%s', (_, first, present, change) => {
    const result = planned([nodes(1), changing(stored(first, 'n1'), 'web', () => present)], change)
    expect([result.ok, carriedIn(result)]).toEqual([true, []])
  })
})

describe('injection', () => {
  const ON = { 'mesh-injection': 'enabled' }
  const quiet = webhook({}, 'identity')
  const elsewhere = stored(deployment('dns', 1, { cpu: 0 }), 'n1').map((each) =>
    withMetadata(each, { namespace: 'system' }),
  )

  test.each([
    ['no listed webhook sees the pod', [selective({ mesh: 'on' })], []],
    [
      "the change removes the namespace's label",
      [selective({ mesh: 'on' }), namespace({ mesh: 'on' })],
      [namespace({ mesh: 'off' })],
    ],
    [
      'that leaves only a harmless webhook',
      [selective({ mesh: 'on' }), namespace({ mesh: 'on' }), quiet, elsewhere],
      [namespace({ mesh: 'off' })],
    ],
    ['only the label showed it', [namespace(ON)], [namespace({ 'mesh-injection': 'disabled' })]],
  ])('has ended if %s, for replacements too', (_, objects, changes) => {
    const cluster = [node('n1'), node('n2', { cpu: 1 }), objects.flat(), meshed]
    expect(outcome(planned(cluster, [...changes, next]))).toEqual([])
    const steps = [...changes.map((each) => ({ apply: [each] })), { drain: { node: 'n1' } }]
    expect(outcome(simulated(cluster, steps))).toEqual([])
  })

  test('ends for a template that opts out', () => {
    expect(
      outcome(planned([nodes(1), webhook(), meshed], annotated(next, { 'sidecar.istio.io/inject': 'false' }))),
    ).toEqual([])
  })

  test('goes on for the injector that a template does not opt out of', () => {
    const running = mutated(web, adding(sidecar('mesh-proxy', 0.1), sidecar('secrets-agent')))
    const result = planned([nodes(1), webhook(), running], annotated(next, { 'mesh.io/inject': 'false' }))
    expect([outcome(result), carriedIn(result)]).toEqual([
      ['stalled'],
      [expect.stringContaining('(container secrets-agent)')],
    ])
  })

  test("of a namespace's node selector needs no webhook", () => {
    const pinned = namespace({}, { 'scheduler.alpha.kubernetes.io/node-selector': `${HOST}=n1` })
    const running = mutated(web, () => ({ nodeSelector: { [HOST]: 'n1' } }))
    const cluster = [nodes(2), selective(ON), pinned]
    expect(outcome(planned([...cluster, running], deployment('api', 1, { cpu: 4 })))).toEqual(['pending'])
    expect(outcome(planned(cluster, api))).toEqual(['mutating-webhook'])
  })

  const other = (cpu) => mutated(stored(deployment('shop', 1, { cpu: 0 }), 'n1'), adding(sidecar('proxy', cpu)))
  const optsIn = { 'secrets.io/agent-inject': 'true' }
  test.each([
    ['neighbours that were left alone', [webhook(), web], api, []],
    ['pods of other namespaces that were', [webhook(), elsewhere], api, []],
    ['neighbours that agree', [webhook(), meshed], api, ['pending']],
    ['neighbours that do not', [webhook(), meshed, other(0)], api, ['mutating-webhook']],
    [
      'no neighbour that opted in',
      [webhook(), mutated(stored(annotated(deployment('web', 1), optsIn), 'n1'), withProxy), elsewhere],
      api,
      [],
    ],
    ['nothing if it alone opts in', [webhook(), web], annotated(api, optsIn), ['mutating-webhook']],
    ["a namespace's label in a dump without webhooks", [namespace(ON)], api, ['mutating-webhook']],
    ['its annotation in such a dump', [], annotated(api, optsIn), ['mutating-webhook']],
    ['its opting out there', [namespace(ON)], annotated(api, { 'mesh.io/inject': 'false' }), []],
  ])('for a new workload is judged by %s', (_, objects, change, codes) => {
    expect(outcome(planned(dumped([nodes(1), objects.flat()]), change))).toEqual(codes)
  })

  test.each([
    ['a new label on the namespace', [selective(ON)], [namespace(ON), next]],
    [
      'that label, for a copy of a running pod',
      [selective({ mesh: 'on' })],
      [namespace({ mesh: 'on' }), deployment('web', 2)],
    ],
    ['a label that is newer than the pods', [selective(ON), namespace(ON)], [next]],
    ['a new annotation on the namespace', [webhook()], [namespace({}, { 'mesh.io/inject': 'enabled' }), next]],
    ['a new annotation on the template', [webhook()], [annotated(next, optsIn)]],
    ['a new webhook', [], [webhook(), next]],
  ])('that begins with %s is a doubt', (_, objects, changes) => {
    expect([...new Set(outcome(planned([nodes(1), objects, web], changes)))]).toEqual(['mutating-webhook'])
  })

  test('is noted only where a pod is changed', () => {
    expect(noteCodes(planned([nodes(1), webhook(), web], next))).toEqual([])
  })
})
