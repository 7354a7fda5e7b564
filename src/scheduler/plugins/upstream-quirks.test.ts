// Each of these was first seen as a difference from the real kube-scheduler.
import { describe, expect, it } from 'vitest'
import { why } from '../../index.js'

const object = (kind, metadata, rest = {}) => ({ apiVersion: 'v1', kind, metadata, ...rest })
const node = (name) =>
  object('Node', { name, labels: { host: name } }, { status: { allocatable: { cpu: '1', pods: '110' } } })
const pod = (metadata, spec = {}, status = {}) =>
  object(
    'Pod',
    { labels: { app: 'web' }, ...metadata },
    { spec: { containers: [{ name: 'main', image: 'app' }], ...spec }, status },
  )
const WEB = { matchLabels: { app: 'web' } }

const ask = (cluster, spec, metadata = {}) =>
  why({ cluster: [node('a'), node('b'), ...cluster], changes: [pod({ name: 'new', ...metadata }, spec)] })

describe('a namespace selector that a namespace without labels would meet', () => {
  const namespaces = [object('Namespace', { name: 'prod', labels: { tier: 'prod' } })]
  const apartFrom = (operator, values) => {
    const namespaceSelector = { matchExpressions: [{ key: 'tier', operator, values }] }
    const term = { labelSelector: WEB, topologyKey: 'host', namespaceSelector }
    return { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } }
  }

  it.each([
    ['DoesNotExist', undefined, ['b']],
    ['NotIn', ['prod'], ['b']],
    ['In', ['test'], ['a', 'b']],
  ])('selects every namespace for the pod being placed: %s', (operator, values, feasible) => {
    const running = pod({ name: 'old', namespace: 'prod' }, { nodeName: 'a' })
    expect(ask([...namespaces, running], apartFrom(operator, values)).pods[0].feasible).toEqual(feasible)
  })

  it('means what it says on a pod that runs', () => {
    const running = pod({ name: 'old' }, { nodeName: 'a', ...apartFrom('DoesNotExist') })
    expect(ask([...namespaces, running], {}, { namespace: 'prod' }).pods[0].feasible).toEqual(['a', 'b'])
  })
})

describe('a pod that spread constraints do not count', () => {
  const spreadOver = (labelSelector) => ({
    topologySpreadConstraints: [{ labelSelector, topologyKey: 'host', maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
  })

  it('counts as a nominee, under an empty selector', () => {
    const others = [pod({ name: 'old' }, { nodeName: 'b' }), pod({ name: 'next' }, {}, { nominatedNodeName: 'a' })]
    expect(ask(others, spreadOver({})).pods[0].feasible).toEqual(['b'])
  })

  it('lowers the count as a victim, although it is terminating', () => {
    const others = [
      pod({ name: 'stays' }, { nodeName: 'a' }),
      pod({ name: 'leaves', deletionTimestamp: '2025-01-01T00:00:00Z' }, { nodeName: 'a', priority: -1 }),
    ]
    const [constraint] = spreadOver(WEB).topologySpreadConstraints
    const onA = {
      nodeSelector: { host: 'a' },
      topologySpreadConstraints: [{ ...constraint, nodeAffinityPolicy: 'Ignore' }],
    }
    expect(ask(others, onA).pods[0].preemption).toEqual({ node: 'a', victims: ['default/leaves'] })
  })
})

it.each([
  [[{ key: 'broken', effect: 'NoSchedule' }], undefined, true],
  [undefined, [{ matchAttribute: 'gpu.example.com/numa' }], true],
  [undefined, undefined, false],
])(
  'partitions with taints %j and constraints %j raise a doubt on leaking counters: %s',
  (taints, constraints, isDoubted) => {
    const dra = (kind, spec) => ({ apiVersion: 'resource.k8s.io/v1', kind, metadata: { name: 'gpu' }, spec })
    const counters = { memory: { value: '1' } }
    const cluster = [
      dra('DeviceClass', {}),
      dra('ResourceClaim', {
        devices: { requests: [{ name: 'r', exactly: { deviceClassName: 'gpu' } }], constraints },
      }),
      dra('ResourceSlice', {
        driver: 'gpu.example.com',
        pool: { name: 'a', resourceSliceCount: 1 },
        nodeName: 'a',
        sharedCounters: [{ name: 'card', counters }],
        devices: [{ name: 'half', taints }, { name: 'other' }].map((device) => ({
          ...device,
          attributes: { numa: { int: 0 } },
          consumesCounters: [{ counterSet: 'card', counters }],
        })),
      }),
    ]
    const { doubts } = ask(cluster, { resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }] })
    expect(doubts.some(({ code }) => code === 'devices-counters-leak')).toBe(isDoubted)
  },
)
