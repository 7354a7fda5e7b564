import { describe, expect, test } from 'vitest'
import { rowsOf } from '../../../test/fixtures/declared.js'
import {
  deployment,
  doubtCodes,
  nodes,
  object,
  ownedBy,
  planned,
  podSpec,
  settled,
  simulated,
  snapshotted,
  stored,
  timeline,
  without,
} from '../../../test/fixtures/objects.js'
import { fit as countFits, plan } from '../../index.js'

const scale = (bounds) =>
  Object.fromEntries(Object.entries(bounds).map(([key, value]) => [`autoscaling.knative.dev/${key}`, String(value)]))
const service = (annotations = {}, pod = {}, more = {}) =>
  object('serving.knative.dev/v1', 'Service', 'greet', {
    spec: { template: { metadata: { annotations }, spec: podSpec(pod) }, ...more },
  })

test.each([
  [{}, 1],
  [{ 'min-scale': 3 }, 3],
  [{ minScale: 2 }, 2],
  [{ 'min-scale': 1, 'initial-scale': 2 }, 2],
  [{ 'initial-scale': 5, 'max-scale': 3 }, 3],
  [{ 'initial-scale': 0 }, 0],
])('with %j a revision starts %i pods', (bounds, count) => {
  expect(rowsOf(planned(nodes(2), service(scale(bounds))))).toEqual([`Service ${count}/${count} ok`])
})

test.each([
  [{}, 3],
  [{ 'queue.sidecar.serving.knative.dev/cpu-resource-request': '1' }, 2],
])('the queue-proxy takes room too (%j)', (annotations, fits) => {
  expect(countFits({ cluster: nodes(1), changes: [service(annotations)] }).fits).toBe(fits)
})

test('cannot tell the size of a queue-proxy that is given as a share', () => {
  const shared = service({ 'queue.sidecar.serving.knative.dev/resource-percentage': '20' })
  expect(doubtCodes(planned(nodes(1), shared))).toEqual(['custom-resource'])
})

describe('a stored Service', () => {
  const annotations = scale({ 'min-scale': 1, 'max-scale': 4 })
  const [container] = podSpec().containers
  const written = (fields = {}, more = {}) =>
    service(annotations, { containers: [{ ...container, name: undefined, ...fields }] }, more)
  const defaulted = {
    ...container,
    name: 'user-container',
    readinessProbe: { successThreshold: 1, tcpSocket: { port: 0 } },
  }
  const owner = service(annotations, { containers: [defaulted], timeoutSeconds: 300, containerConcurrency: 0 })
  const child = deployment('greet-00007-deployment', 2, { containers: [defaulted] })
  const { metadata } = child.spec.template
  Object.assign(metadata.labels, {
    'serving.knative.dev/service': 'greet',
    'serving.knative.dev/revision': 'greet-00007',
  })
  metadata.annotations = annotations
  const revision = object('serving.knative.dev/v1', 'Revision', 'greet-00007')
  const objects = [...nodes(2), owner, ...stored(ownedBy(revision, child), 'n1', 'n2')]

  test.each([
    ['whole', objects],
    ['without its Deployment', without(objects, 'Deployment')],
    [
      'known by name alone',
      [...nodes(2), owner, ...stored(ownedBy(revision, deployment(child.metadata.name, 2)), 'n1', 'n2')],
    ],
    ['in a snapshot', snapshotted(objects)],
  ])('keeps the size that its autoscaler chose, and has the row in a drain: %s', (_, cluster) => {
    expect(settled(cluster).events).toEqual([])
    expect(rowsOf(simulated(cluster, { drain: { node: 'n1' } }))).toEqual(['Service 2/2 ok'])
  })

  test("makes no revision for a template that lacks only the webhook's defaults", () => {
    expect(planned(objects, written())).toMatchObject({ events: [], workloads: [{ change: 'unchanged' }] })
  })

  test.each([[{ image: 'app:2' }], [{ env: [{ name: 'A', value: 'b' }] }]])(
    'starts a revision for %j beside the old, which then gives it its load',
    (fields) => {
      const result = planned(objects, written(fields))
      expect(result.workloads).toMatchObject([
        { desired: 2, placed: 2, updated: 2, rollout: 'complete', fewestServing: 1 },
      ])
      expect(
        timeline(result, 'Scheduled', 'Deleted')
          .map((event) => /^\d+ \w+ greet-\d+/.exec(event)[0])
          .sort(),
      ).toEqual([
        '0 Scheduled greet-00008',
        '10 Deleted greet-00007',
        '10 Deleted greet-00007',
        '10 Scheduled greet-00008',
      ])
    },
  )

  test('keeps the old revision if the new one finds no room beside it', () => {
    const result = planned(objects, written({ resources: { requests: { cpu: 3 } } }))
    expect(result.workloads).toMatchObject([{ placed: 2, pending: 1, rollout: 'stalled', verdict: 'short' }])
  })

  test('keeps an old revision that still gets traffic', () => {
    const traffic = [
      { revisionName: 'greet-00007', percent: 90 },
      { latestRevision: true, percent: 10 },
    ]
    expect(rowsOf(planned(objects, written({ image: 'app:2' }, { traffic })))).toEqual(['Service 3/3 ok'])
  })

  test.each([
    ['min', 1],
    ['max', 4],
  ])('at --hpa %s has %i pods', (hpa, count) => {
    expect(rowsOf(plan({ cluster: objects, hpa }))).toEqual([`Service ${count}/${count} ok`])
  })

  test('goes with its pods when it is deleted', () => {
    expect(timeline(simulated(objects, { delete: [owner] }), 'Deleted')).toHaveLength(2)
  })
})

test.each([
  [{}, 0],
  [{ 'initial-scale': 3, 'min-scale': 2 }, 2],
])('a stored Service with %j and no pods in the input has %i', (bounds, count) => {
  expect(timeline(settled([...nodes(2), service(scale(bounds))]), 'Scheduled')).toHaveLength(count)
})
