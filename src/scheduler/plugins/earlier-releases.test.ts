// What differs in the schedulers before 1.34, and is too rare for the recordings to show.
import { expect, test } from 'vitest'
import {
  budget,
  HOST,
  hostPort,
  judged,
  node,
  object,
  placed,
  pod,
  priorityClass,
  withMetadata,
} from '../../../test/fixtures/objects.js'

const mounting = pod('db', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] })

function boundVolume(name, fields = {}) {
  const spec = { csi: { driver: 'disk', volumeHandle: name }, ...fields }
  const claim = object('v1', 'PersistentVolumeClaim', name, { spec: { volumeName: name }, status: { phase: 'Bound' } })
  return [object('v1', 'PersistentVolume', name, { spec }), claim]
}

test.each([
  ['1.30', []],
  ['1.30.7', ['n1']],
  ['1.31.2', []],
  ['1.31', ['n1']],
])('on %s, a volume for a host name that is not the node’s name lets its pod onto %j', (kubeVersion, expected) => {
  const term = { matchExpressions: [{ key: HOST, operator: 'In', values: ['host-1'] }] }
  const volume = boundVolume('data', { nodeAffinity: { required: { nodeSelectorTerms: [term] } } })
  const cluster = [node('n1', { labels: { [HOST]: 'host-1' } }), volume]
  expect(judged(cluster, mounting, { kubeVersion }).feasible).toEqual(expected)
})

test.each([
  ['1.31', ['n1']],
  ['1.32', []],
])('on %s, an attachment without a pod that fills a node leaves %j', (kubeVersion, expected) => {
  const storage = (kind, name, spec) => object('storage.k8s.io/v1', kind, name, { spec })
  const cluster = [
    [node('n1'), ...boundVolume('data'), ...boundVolume('old')],
    storage('CSINode', 'n1', { drivers: [{ name: 'disk', allocatable: { count: 1 } }] }),
    storage('VolumeAttachment', 'old', { attacher: 'disk', nodeName: 'n1', source: { persistentVolumeName: 'old' } }),
  ]
  expect(judged(cluster, mounting, { kubeVersion }).feasible).toEqual(expected)
})

test.each([
  ['1.33', ['n1']],
  ['1.34', []],
])('on %s, a host port that a sidecar has leaves %j', (kubeVersion, expected) => {
  const sidecar = { ...hostPort(80).containers[0], name: 'proxy', restartPolicy: 'Always' }
  const cluster = [node('n1'), placed(pod('old', { initContainers: [sidecar] }), 'n1')]
  expect(judged(cluster, pod('new', hostPort(80)), { kubeVersion }).feasible).toEqual(expected)
})

test.each([
  ['1.31.2', 'n1'],
  ['1.31.3', 'n2'],
])('on %s, where a budget is broken either way, preemption picks %s', (kubeVersion, expected) => {
  const victim = (name, nodeName, priority, app) =>
    withMetadata(placed(pod(name, { cpu: 2, priority }), nodeName), { labels: { app } })
  const cluster = [
    [node('n1'), victim('a', 'n1', 1, 'guarded'), victim('b', 'n1', 900, 'other')],
    [node('n2'), victim('c', 'n2', 2, 'guarded'), victim('d', 'n2', 100, 'other')],
    [budget('guarded', { minAvailable: 2 }), priorityClass('urgent', 1000)],
  ]
  const answer = judged(cluster, pod('new', { cpu: 4, priorityClassName: 'urgent' }), { kubeVersion })
  expect(answer.preemption.node).toBe(expected)
})
