import { expect, test } from 'vitest'
import { nodes, object, planned, podSpec } from '../../../test/fixtures/objects.js'

const template = { spec: podSpec({ cpu: '100m' }) }
const groups = object('leaderworkerset.x-k8s.io/v1', 'LeaderWorkerSet', 'demo', {
  spec: { replicas: 2, leaderWorkerTemplate: { size: 3, workerTemplate: template } },
})
const shards = object('monitoring.coreos.com/v1', 'Prometheus', 'demo', { spec: { shards: 2, replicas: 3 } })

const targetOf = ({ apiVersion, kind }) => ({ apiVersion, kind, name: 'demo' })
const hpa = (target, minReplicas, maxReplicas) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler', 'demo', {
    spec: { scaleTargetRef: targetOf(target), minReplicas, maxReplicas },
  })
const keda = (target, minReplicaCount) =>
  object('keda.sh/v1alpha1', 'ScaledObject', 'demo', { spec: { scaleTargetRef: targetOf(target), minReplicaCount } })

test.each([groups, shards])('the size of a $kind counts its groups of three pods', (workload) => {
  const podsWith = (others, options = {}) => planned(nodes(2), [workload, ...others], options).workloads[0].placed
  expect(podsWith([hpa(workload, 1, 4)])).toBe(6)
  expect(podsWith([hpa(workload, 1, 4)], { hpa: 'max' })).toBe(12)
  expect(podsWith([hpa(workload, 1, 4)], { hpa: 'min' })).toBe(3)
  expect(podsWith([keda(workload, 5)])).toBe(15)
  expect(podsWith([], { scale: [{ kind: workload.kind, name: 'demo', replicas: 6 }] })).toBe(18)
})
