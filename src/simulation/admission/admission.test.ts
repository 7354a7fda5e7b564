import { describe, expect, test } from 'vitest'
import {
  container,
  deployment,
  doubtCodes,
  dumped,
  HOST,
  hostPort,
  judged,
  limitRange,
  messagesOf,
  named,
  node,
  nodes,
  nodesOf,
  noteCodes,
  object,
  placed,
  planned,
  pod,
  priorityClass,
  simulated,
  stored,
  timeline,
  tolerating,
} from '../../../test/fixtures/objects.js'

const asking = (resources) => container({ resources })
const runtimeClass = (fields) => object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', { handler: 'sandbox', ...fields })
const SANDBOXED = { runtimeClassName: 'sandbox' }

describe('what a pod ends up requesting shows in how many fit a node of 4 CPUs', () => {
  test.each([
    ['a limit becomes the request', [], asking({ limits: { cpu: 2 } }), 2],
    ['a request beats the limit', [], asking({ requests: { cpu: 1 }, limits: { cpu: 2 } }), 4],
    ["the pod's own limit becomes its request", [], { ...container(), resources: { limits: { cpu: 2 } } }, 2],
    [
      "a LimitRange's default request",
      [limitRange({ defaultRequest: { cpu: 1 }, default: { cpu: 2 } })],
      container(),
      4,
    ],
    ['its default limit', [limitRange({ default: { cpu: 2 } })], container(), 2],
    ['its maximum', [limitRange({ max: { cpu: 4 } })], container(), 1],
    ['its minimum', [limitRange({ min: { cpu: 1 } })], container(), 4],
    ["the pod's limit before the range's", [limitRange({ default: { cpu: 1 } })], asking({ limits: { cpu: 2 } }), 2],
    ["a RuntimeClass's overhead", [runtimeClass({ overhead: { podFixed: { cpu: 1 } } })], SANDBOXED, 2],
    [
      "on the host's network, a port is the host's",
      [],
      { hostNetwork: true, ...container({ ports: [{ containerPort: 80 }] }) },
      1,
    ],
  ])('%s', (_, policies, spec, fitting) => {
    expect(planned([nodes(1), policies], deployment('web', 5, spec)).workloads).toMatchObject([{ placed: fitting }])
  })
})

describe('a pod is refused, not placed', () => {
  const selecting = runtimeClass({ scheduling: { nodeSelector: { pool: 'safe' } } })

  test.each([
    ['no PriorityClass with name gold was found', [], { priorityClassName: 'gold' }],
    ['priority 1 is not the 9', [priorityClass('gold', 9)], { priorityClassName: 'gold', priority: 1 }],
    [
      'preemptionPolicy Never is not',
      [priorityClass('gold', 9)],
      { priorityClassName: 'gold', preemptionPolicy: 'Never' },
    ],
    ['RuntimeClass sandbox was not found', [], SANDBOXED],
    ['pool=general conflicts with pool=safe', [selecting], { ...SANDBOXED, nodeSelector: { pool: 'general' } }],
    ['overhead is set', [], { overhead: { cpu: 1 } }],
    ['container app must request at least 2 cpu, but its request is 1', [limitRange({ min: { cpu: 2 } })], {}],
    ['at most 2 cpu, but its limit is 3', [limitRange({ max: { cpu: 2 } })], asking({ limits: { cpu: 3 } })],
    [
      'the pod must be limited to at most 2 cpu, but it has no limit',
      [limitRange({ type: 'Pod', max: { cpu: 2 } })],
      {},
    ],
    ['at most 2 times its request', [limitRange({ default: { cpu: 3 }, maxLimitRequestRatio: { cpu: 2 } })], {}],
    ['with the defaults of a LimitRange', [limitRange({ default: { cpu: '500m' } })], {}],
  ])('%s', (message, policies, spec) => {
    const cluster = [nodes(1), policies]
    const refused = {
      verdict: 'refused',
      placed: 0,
      pending: 0,
      problems: [{ message: expect.stringContaining(message) }],
    }
    expect(planned(cluster, [pod('one', spec), deployment('web', 2, spec)])).toMatchObject({
      ok: false,
      workloads: [refused, refused],
    })
    expect(judged(cluster, pod('one', spec)).verdict).toBe('refused')
  })

  test('unless its class comes with it, in whatever order', () => {
    expect(planned(nodes(1), [pod('one', { priorityClassName: 'gold' }), priorityClass('gold', 9)]).ok).toBe(true)
  })

  test('a controller tries again when the class comes, and nobody does for a bare pod', () => {
    const spec = { priorityClassName: 'gold' }
    const steps = [
      { apply: [pod('one', spec), deployment('web', 1, spec)] },
      { at: 60, apply: [priorityClass('gold', 9)] },
    ]
    expect(simulated(nodes(1), steps).workloads).toMatchObject([{ verdict: 'refused' }, { verdict: 'ok' }])
  })

  test('the system classes need not be in the dump', () => {
    expect(judged(nodes(1), pod('one', { priorityClassName: 'system-node-critical' })).verdict).toBe('fits')
  })

  test('stored pods are not put through admission', () => {
    const cluster = [nodes(1), limitRange({ min: { cpu: 2 } }), stored(deployment('web', 1), 'n1')]
    expect(planned(cluster, deployment('web', 1))).toMatchObject({ ok: true, events: [] })
  })
})

describe('what else admission adds', () => {
  test('the default PriorityClass, which lets a pod preempt', () => {
    const cluster = [nodes(1), placed(pod('old', { cpu: 4 }), 'n1'), priorityClass('usual', 5, { globalDefault: true })]
    expect(judged(cluster, pod('new')).preemption).toEqual({ node: 'n1', victims: ['default/old'] })
  })

  test("a RuntimeClass's node selector and tolerations", () => {
    const safe = node('n2', { labels: { pool: 'safe' }, taints: [{ key: 'safe', effect: 'NoSchedule' }] })
    const scheduling = { nodeSelector: { pool: 'safe' }, tolerations: [{ key: 'safe', operator: 'Exists' }] }
    expect(judged([node('n1'), safe, runtimeClass({ scheduling })], pod('one', SANDBOXED)).feasible).toEqual(['n2'])
  })

  test.each([
    ['five minutes', {}, ['360 Evicted one n1']],
    ["the pod's own choice", tolerating({ key: 'node.kubernetes.io/not-ready', operator: 'Exists' }), []],
  ])('a toleration of not-ready nodes: %s', (_, spec, evictions) => {
    const taint = { node: 'n1', key: 'node.kubernetes.io/not-ready', effect: 'NoExecute' }
    const result = simulated(nodes(1), [{ apply: [pod('one', spec)] }, { at: 60, taint }])
    expect(timeline(result, 'Evicted')).toEqual(evictions)
  })

  test('matchLabelKeys, which lets a new revision sit beside the old', () => {
    const term = {
      topologyKey: HOST,
      labelSelector: { matchLabels: { app: 'web' } },
      matchLabelKeys: ['pod-template-hash'],
    }
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } }
    const steps = ['app:1', 'app:2'].map((image, turn) => ({
      at: turn * 60,
      apply: [deployment('web', 2, { image, affinity })],
    }))
    expect(simulated(nodes(2), steps).workloads).toMatchObject([{ rollout: 'complete', updated: 2 }])
  })

  test.each([
    ['off by default', {}, {}, false, []],
    ['on when asked for', {}, { admission: ['ExtendedResourceToleration'] }, true, []],
    [
      'on for EKS',
      { 'eks.amazonaws.com/nodegroup': 'a' },
      {},
      true,
      ['managed-cluster', 'extended-resource-toleration'],
    ],
    [
      'on for GKE',
      { 'cloud.google.com/gke-nodepool': 'a' },
      {},
      true,
      ['managed-cluster', 'extended-resource-toleration'],
    ],
  ])('ExtendedResourceToleration is %s', (_, labels, options, ok, notes) => {
    const gpuNode = node('n1', { labels, taints: [{ key: 'nvidia.com/gpu', value: 'present', effect: 'NoSchedule' }] })
    gpuNode.status.allocatable['nvidia.com/gpu'] = 1
    const result = planned([gpuNode], pod('one', asking({ limits: { 'nvidia.com/gpu': 1 } })), options)
    expect([result.ok, noteCodes(result)]).toEqual([ok, notes])
  })
})

describe('a replacement for a stored pod', () => {
  const drained = (...objects) => named(simulated([nodes(2), ...objects], { drain: { node: 'n1' } }), 'web')
  const withSidecar = (each) => {
    if (each.kind !== 'Pod') return each
    const sidecar = { name: 'mesh', image: 'mesh:1', resources: { requests: { cpu: 2 } } }
    return { ...each, spec: { ...each.spec, containers: [...each.spec.containers, sidecar] } }
  }
  const bulky = () => [...stored(deployment('web', 1), 'n1').map(withSidecar), placed(pod('other', { cpu: 2 }), 'n2')]

  test('has the sidecar that a webhook gave that pod', () => {
    expect(drained(bulky())).toMatchObject({ pending: 1 })
  })

  test('keeps it when a class that has nothing to do with it is applied', () => {
    const steps = [{ apply: [priorityClass('gold', 9)] }, { drain: { node: 'n1' } }]
    expect(named(simulated([nodes(2), bulky()], steps), 'web')).toMatchObject({ pending: 1 })
  })

  test.each([
    ['gets its defaults', container(), limitRange({ default: { cpu: 9 } }), { verdict: 'short', pending: 1 }],
    ['is held to its bounds', {}, limitRange({ min: { cpu: 2 } }), { verdict: 'refused', pending: 0 }],
  ])('that is older than a LimitRange %s', (_, spec, range, outcome) => {
    expect(drained(stored(deployment('web', 1, spec), 'n1'), range)).toMatchObject(outcome)
  })

  test('needs no class that the dump lacks', () => {
    const spec = { ...SANDBOXED, priorityClassName: 'gold' }
    expect(drained(stored(deployment('web', 1, spec), 'n1'))).toMatchObject({ verdict: 'ok' })
  })
})

describe('a pod that names its node', () => {
  const taint = (effect) => ({ taints: [{ key: 'gpu', effect }] })

  test.each([
    ['a cordon', { unschedulable: true }],
    ['a NoSchedule taint', taint('NoSchedule')],
  ])('passes %s', (_, options) => {
    expect(nodesOf(planned([node('n1', options)], pod('one', { nodeName: 'n1' })))).toEqual(['n1'])
  })

  test.each([
    ['a NoExecute taint', taint('NoExecute'), {}, /kubelet of n1 rejects.*gpu/],
    ['a lack of room', {}, { cpu: 9 }, /kubelet of n1 rejects.*cpu/],
    ['its own node selector', {}, { nodeSelector: { pool: 'gpu' } }, /kubelet of n1 rejects.*pool/],
    ['a port in use', {}, hostPort(80), /kubelet of n1 rejects.*80/],
    ['there being no such node', {}, { nodeName: 'n9' }, /names node n9, which does not exist/],
  ])('is stopped by %s', (_, options, spec, message) => {
    const cluster = [
      node('n1', options),
      placed(pod('old', { ...hostPort(80), ...tolerating({ operator: 'Exists' }) }), 'n1'),
    ]
    const [result] = planned(cluster, pod('one', { nodeName: 'n1', ...spec })).workloads
    expect(messagesOf(result)).toEqual([expect.stringMatching(message)])
  })
})

describe('what admission cannot know is a doubt', () => {
  const rules = [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }]
  const webhook = (fields) =>
    object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', 'mesh', {
      webhooks: [{ rules, ...fields }],
    })

  test.each([
    ['a webhook that sees the pod', [webhook({})], {}, ['mutating-webhook']],
    ['but not one that does not', [webhook({ namespaceSelector: { matchLabels: { mesh: 'on' } } })], {}, []],
    ['a dump without PriorityClasses', [], { priorityClassName: 'gold' }, ['no-priority-classes']],
    ['a dump without RuntimeClasses', [], SANDBOXED, ['no-runtime-classes']],
    [
      'a RuntimeClass that only a pod shows',
      [placed(pod('old', SANDBOXED), 'n1')],
      SANDBOXED,
      ['inferred-runtime-class'],
    ],
  ])('%s', (_, objects, spec, codes) => {
    expect(doubtCodes(planned(dumped([nodes(1), objects]), pod('one', spec)))).toEqual(codes)
  })
})
