import { describe, expect, test } from 'vitest'
import { hpa } from '../../test/fixtures/autoscalers.js'
import {
  apart,
  changing,
  container,
  daemonSet,
  deployment,
  doubtCodes,
  job,
  KEY,
  messagesOf,
  named,
  node,
  nodes,
  nodesOf,
  object,
  ownedBy,
  placed,
  planned,
  pod,
  settled,
  simulated,
  snapshotted,
  statefulSet,
  stored,
  timeline,
  tolerating,
  withMetadata,
  without,
  workload,
} from '../../test/fixtures/objects.js'

const withTemplate = (owner, change) => ({ ...owner, spec: { ...owner.spec, template: change(owner.spec.template) } })
const annotated = (owner, annotations) =>
  withTemplate(owner, (template) => ({ ...template, metadata: { ...template.metadata, annotations } }))

const WRITTEN = container({
  resources: { requests: { cpu: 0.5, memory: '1024Mi' } },
  env: [{ name: 'MODE', value: 'fast' }],
  readinessProbe: { httpGet: { port: 80 } },
})

/** As kube-apiserver 1.34 stores it. */
const DEFAULTED = {
  dnsPolicy: 'ClusterFirst',
  restartPolicy: 'Always',
  schedulerName: 'default-scheduler',
  securityContext: {},
  terminationGracePeriodSeconds: 30,
  ...container({
    resources: { requests: { cpu: '500m', memory: '1Gi' } },
    env: [{ name: 'MODE', value: 'fast' }],
    readinessProbe: {
      httpGet: { port: 80, path: '/', scheme: 'HTTP' },
      ...{ timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 },
    },
    imagePullPolicy: 'IfNotPresent',
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
  }),
}

const DUMPS = {
  'a whole dump': (objects) => objects,
  'a snapshot with a key': (objects) => snapshotted(objects, { key: KEY }),
  'a dump without revisions': (objects) => without(objects, 'ReplicaSet', 'ControllerRevision'),
}

describe.each(['Deployment', 'StatefulSet', 'DaemonSet'])('a %s that runs', (kind) => {
  const app = (spec, replicas = 2) => workload(kind, 'app', kind === 'DaemonSet' ? undefined : replicas, spec)
  const restarted = annotated(app(DEFAULTED), { 'kubectl.kubernetes.io/restartedAt': '2025-01-01T00:00:00Z' })
  const running = [...nodes(2), ...stored(restarted, 'n1', 'n2')]

  describe.each(Object.entries(DUMPS))('in %s', (_, dump) => {
    const apply = (change) => planned(dump(running), change, { snapshotKey: KEY })

    test('stays as it is when it is applied as written, without its defaults, replicas and restartedAt', () => {
      const written = app(WRITTEN)
      expect(apply({ ...written, spec: { ...written.spec, replicas: undefined } })).toMatchObject({
        ok: true,
        events: [],
        pods: [],
        workloads: [{ change: 'unchanged', rollout: null, desired: 2, placed: 2, updated: 2 }],
      })
    })

    test.each([
      ['a field that scheduling does not read', app(container({ ...WRITTEN.containers[0], env: [] }))],
      ['an annotation', annotated(app(WRITTEN), { checksum: 'abc' })],
      ['the time of its restart', annotated(app(WRITTEN), { 'kubectl.kubernetes.io/restartedAt': 'now' })],
    ])('rolls out for %s', (_, changed) => {
      expect(apply(changed).workloads).toMatchObject([{ change: 'changed', rollout: 'complete', updated: 2 }])
    })
  })

  describe('in a dump of only pods', () => {
    const podsOnly = running.filter((each) => each.kind === 'Node' || each.kind === 'Pod')

    test.each([
      ['an image', container({ ...WRITTEN.containers[0], image: 'app:2' })],
      ['a request', container({ resources: { requests: { cpu: 1 } } })],
      ['a node selector', { ...WRITTEN, nodeSelector: { pool: 'general' } }],
    ])('rolls out for %s that its pods lack', (_, spec) => {
      expect(planned(podsOnly, app(spec)).workloads).toMatchObject([{ change: 'changed', rollout: 'complete' }])
    })

    test('is not called unchanged when its pods could have come from the template', () => {
      expect(planned(podsOnly, app(WRITTEN))).toMatchObject({
        ok: true,
        events: [],
        workloads: [{ change: 'unknown' }],
      })
    })

    test('replaces a pod that is deleted', () => {
      const result = simulated(podsOnly, { delete: [pod('app-1')] })
      expect(result.workloads).toMatchObject([{ kind, name: 'app', desired: 2, placed: 2 }])
      expect(timeline(result, 'Scheduled')).toHaveLength(1)
    })

    test('grows by the difference', () => {
      expect(nodesOf(planned(podsOnly, [app(WRITTEN, 3), node('n3')]))).toEqual(['n3'])
    })
  })
})

describe('partial dumps', () => {
  test('pods of two revisions are left as they were found', () => {
    const pods = (hash, ...nodeNames) =>
      without(stored(deployment('web', 1, apart('web')), ...nodeNames), 'Deployment', 'ReplicaSet').map((each) =>
        JSON.parse(
          JSON.stringify(each)
            .replaceAll('abc', hash)
            .replace(/"web-(\d)"/, `"web-${hash}-$1"`),
        ),
      )
    const result = planned([nodes(2), pods('old', 'n1', 'n2'), pods('new', undefined)], pod('other'))
    expect(timeline(result, 'Deleted')).toEqual([])
    expect(result).toMatchObject({ ok: true, alreadyShort: [{ name: 'web', placed: 2, pending: 1 }] })
  })

  test('an owner of an unknown kind is taken to replace its pods, with a doubt', () => {
    const worker = placed(ownedBy(object('example.com/v1', 'Swarm', 'ray'), pod('worker')), 'n1')
    const result = simulated([nodes(2), worker], { drain: { node: 'n1' } })
    expect(result.workloads).toMatchObject([{ kind: 'Swarm', verdict: 'unknown' }])
    expect([nodesOf(result), doubtCodes(result)]).toEqual([['n2'], ['unknown-controller']])
  })

  test('finished pods take no room', () => {
    const done = ['Succeeded', 'Failed'].map((phase) => placed(pod(phase.toLowerCase(), { cpu: 4 }), 'n1', { phase }))
    expect(planned([nodes(1), done], pod('one', { cpu: 4 })).ok).toBe(true)
  })

  test('a namespace that neither input has is assumed', () => {
    expect(planned(nodes(1), pod('one'), { namespace: 'shop' })).toMatchObject({
      pods: [{ namespace: 'shop', node: 'n1' }],
      notes: [{ code: 'assumed-namespace' }],
    })
  })
})

describe('trouble that the cluster already had', () => {
  const cluster = [nodes(1), stored(deployment('big', 1, { cpu: 9 }), undefined)]

  test('is shown apart, and is no finding', () => {
    expect(planned(cluster, pod('one'))).toMatchObject({ ok: true, alreadyShort: [{ name: 'big' }] })
  })

  test.each([
    [1, true],
    [2, false],
  ])('with %i replicas applied, ok is %s', (replicas, ok) => {
    expect(planned(cluster, deployment('big', replicas, { cpu: 9 }))).toMatchObject({
      ok,
      workloads: [{ preexisting: ok }],
    })
  })
})

describe('an applied Pod', () => {
  const cluster = [nodes(2), placed(pod('one'), 'n2')]

  test('that runs already stays', () => {
    expect(planned(cluster, pod('one'))).toMatchObject({ events: [], workloads: [{ change: 'unchanged' }] })
  })

  test('with another image is edited in place', () => {
    expect(planned(cluster, pod('one', { image: 'app:2' }))).toMatchObject({
      ok: true,
      events: [],
      workloads: [{ change: 'changed' }],
    })
  })

  test.each([
    [{ cpu: 2 }, 'spec.containers: cannot change'],
    [{ nodeName: 'n1' }, 'spec.nodeName: cannot change'],
    [{ nodeSelector: { disk: 'ssd' } }, 'spec.nodeSelector: cannot change'],
    [{ schedulingGates: [{ name: 'example.com/wait' }] }, 'spec.schedulingGates'],
    [container({ args: ['--verbose'] }), 'only images, tolerations and gates can change'],
  ])('with %j is refused, and runs on', (spec, message) => {
    const result = planned(cluster, pod('one', spec))
    expect(result).toMatchObject({ events: [], workloads: [{ verdict: 'refused', placed: 1 }] })
    expect(messagesOf(result.workloads[0])).toEqual([expect.stringContaining(message)])
  })

  test('keeps what admission gave it', () => {
    const injected = placed(
      pod('one', { nodeSelector: { pool: 'general' }, ...tolerating({ key: 'spot', operator: 'Exists' }) }),
      'n2',
    )
    injected.spec.containers.push({ name: 'proxy', image: 'proxy:1' })
    expect(planned([nodes(2), injected], pod('one'))).toMatchObject({ ok: true, workloads: [{ change: 'unchanged' }] })
  })

  test('waits for a deleted namesake to go', () => {
    const result = simulated(cluster, [{ delete: [pod('one')] }, { at: 5, apply: [pod('one')] }])
    expect(timeline(result, 'Scheduled')).toEqual(['30 Scheduled one n1'])
  })

  test('is never made if it is deleted at once', () => {
    expect(simulated(nodes(1), [{ apply: [pod('one')] }, { delete: [pod('one')] }]).pods).toEqual([])
  })

  test('that belongs to a controller is left to it', () => {
    const running = stored(deployment('web', 1), 'n1')
    const result = planned([nodes(1), running], running.at(-1))
    expect(result).toMatchObject({
      events: [],
      workloads: [{ name: 'web', placed: 1 }],
      notes: [{ code: 'owned-pod' }],
    })
  })
})

describe('an object that the API server would refuse', () => {
  test('makes no pods', () => {
    const [result] = planned(nodes(1), deployment('web', 2, { tolerations: [{ operator: 'Sometimes' }] })).workloads
    expect(result).toMatchObject({ verdict: 'refused', desired: 2, placed: 0 })
    expect(messagesOf(result)).toEqual([expect.stringContaining('spec.template.spec.tolerations[0].operator')])
  })

  test('leaves the stored one running', () => {
    const running = changing(stored(deployment('web', 1), 'n1'), 'web', (each) => ({
      ...each,
      spec: { ...each.spec, selector: { matchLabels: { app: 'web', tier: 'front' } } },
    }))
    expect(planned([nodes(1), running], deployment('web', 3))).toMatchObject({
      events: [],
      workloads: [{ verdict: 'refused', desired: 1, placed: 1 }],
    })
  })

  test('is forgotten once a later step applies it again', () => {
    const steps = [deployment('web', -1), deployment('web', -2), deployment('web', 1)].map((each) => ({
      apply: [each],
    }))
    expect(simulated(nodes(1), steps).workloads).toMatchObject([{ verdict: 'ok' }])
  })
})

test('an applied Node keeps its status and the labels that others gave it', () => {
  const labelled = withMetadata(object('v1', 'Node', 'n1'), { labels: { disk: 'ssd' } })
  const result = planned(nodes(1), [labelled, pod('one', { nodeSelector: { disk: 'ssd', pool: 'general' } })])
  expect(nodesOf(result)).toEqual(['n1'])
})

test.each([
  [
    'a custom resource with a pod template',
    object('example.com/v1', 'Swarm', 'a', { spec: { head: container() } }),
    ['custom-resource'],
  ],
  ['one that is known to make pods', object('tekton.dev/v1', 'PipelineRun', 'a'), ['custom-resource']],
  ['an autoscaler of pods', hpa(deployment('a', 1), 1, 2), []],
  ['a scheduler that is not modelled', pod('one', { schedulerName: 'other' }), ['unknown-scheduler']],
  ['a Role', object('rbac.authorization.k8s.io/v1', 'Role', 'a'), []],
])('%s is no finding, and raises the doubts that it needs', (_, applied, codes) => {
  const result = planned(nodes(1), applied)
  expect([result.ok, result.findings, doubtCodes(result)]).toEqual([codes.length === 0, [], codes])
})

describe('limits', () => {
  const BILLIONS = 2_000_000_000

  describe.each([
    ['Deployment', deployment('a', BILLIONS)],
    ['ReplicaSet', workload('ReplicaSet', 'a', BILLIONS)],
    ['StatefulSet', statefulSet('a', BILLIONS)],
    ['Job', job('a', { parallelism: BILLIONS })],
  ])('a %s of two billion pods', (kind, huge) => {
    const refusal = `${kind} default/a wants 2000000000 pods: past the limit of 1000000 in one run`

    test('is refused when it is applied', () => {
      expect(() => planned(nodes(1), huge)).toThrow(`changes[0]: ${refusal}`)
    })

    test('is refused when it is in the dump', () => {
      expect(() => planned([nodes(1), huge], daemonSet('b'))).toThrow(refusal)
    })
  })

  test('workloads that only together pass the limit are refused', () => {
    const many = Array.from({ length: 30 }, (_, at) => deployment(`app-${at}`, 100_000))
    expect(() => planned(nodes(1), many)).toThrow('app-10 wants 100000 pods, which makes 1100000 with other workloads')
    expect(() => planned([nodes(1), many], pod('one'))).toThrow('past the limit of 1000000')
  })

  test('a label named __proto__ or constructor is a label like any other', () => {
    const odd = (value) => JSON.parse(`{"__proto__": "${value}"}`)
    const cluster = [node('n1'), node('n2', { labels: odd('yes') }), node('n3', { labels: { constructor: 'yes' } })]
    const waiting = (name, nodeSelector) => placed(pod(name, { nodeSelector }))
    const pods = [waiting('a', odd('yes')), waiting('b', odd('no')), waiting('c', { constructor: 'yes' })]
    expect(nodesOf(settled([cluster, pods]))).toEqual(['n2', null, 'n3'])
    expect(named(planned(cluster, pod('d', { nodeSelector: odd('yes') })), 'd').verdict).toBe('refused')
  })

  test.each(['9007199254740993', '8Ei', '1e30'])('%s of memory neither wraps nor fits', (memory) => {
    const result = planned(nodes(1), pod('one', container({ resources: { requests: { memory } } })))
    expect(messagesOf(result.workloads[0])).toEqual(['0/1 nodes are available: 1 Insufficient memory.'])
  })

  const wanting = (name, memory) => pod(name, container({ resources: { requests: { memory } } }))
  const nodeWith = (memory) => ({ ...node('n1'), status: { allocatable: { memory, pods: '9' } } })

  test.each([
    ['an applied pod', [], '9007199254740993'],
    ['a stored pod', [placed(wanting('huge', '9007199254740993'), 'n1')], '1'],
  ])('a node past 2^53 that %s might fill is refused', (_, stored, memory) => {
    expect(() => planned([nodeWith('9007199254740993'), stored], wanting('one', memory))).toThrow(/limit of exact sums/)
  })

  test('small requests count again once a huge one has gone', () => {
    const [small, huge] = [wanting('small', '3Gi'), wanting('huge', '1e30')].map((each) => placed(each, 'n1'))
    const steps = [{ apply: [wanting('next', '3Gi')] }, { at: 5, delete: [huge] }]
    expect(nodesOf(simulated([nodeWith('4Gi'), small, huge], steps))).toEqual([null])
  })
})
