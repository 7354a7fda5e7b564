import { describe, expect, test } from 'vitest'
import { MARKS, nodeOf } from '../../test/fixtures/clouds.js'
import { node, planned, pod, snapshotted } from '../../test/fixtures/objects.js'

function running(kubeletVersion, options) {
  const made = node('n1', options)
  return { ...made, status: { ...made.status, nodeInfo: { kubeletVersion } } }
}
const noteOn = (cluster) => planned(cluster, pod('one')).notes.find(({ code }) => code === 'managed-cluster')?.message
const CONTROL_PLANE = node('cp', { labels: { 'node-role.kubernetes.io/control-plane': '' } })

describe('a managed cluster', () => {
  test.each([
    ['AKS, since node n1 has the label kubernetes.azure.com/cluster', [nodeOf('AKS', 'n1')], 'PodNodeSelector'],
    ['EKS, since node n1 runs v1.34.1-eks-1', [running('v1.34.1-eks-1')], 'ExtendedResourceToleration'],
    ['GKE, since node n1 runs v1.34.1-gke.1', [running('v1.34.1-gke.1')], 'quota on critical priority classes'],
    ['GKE Autopilot, since the name of node gk3-a starts with gk3-', [nodeOf('GKE', 'gk3-a')], 'optimize-utilization'],
  ])('is taken to be %s, in a snapshot too', (words, cluster, turnedOn) => {
    expect(noteOn(cluster)).toContain(words)
    expect(noteOn(cluster)).toContain(turnedOn)
    expect(noteOn(snapshotted(cluster))).toBe(noteOn(cluster))
  })

  test("is known by its server's version", () => {
    expect(noteOn(snapshotted([node('n1')], { serverVersion: 'v1.34.1-eks-1' }))).toContain('EKS, since the server')
  })

  test.each([
    ["a cloud's machines", [{ ...node('n1'), spec: { providerID: 'gce://shop/zone-a/n1' } }]],
    ["a label of a cloud's disk driver", [node('n1', { labels: { 'topology.gke.io/zone': 'a' } })]],
    ['a node that is only named as on Autopilot', [node('gk3-a')]],
    ...Object.keys(MARKS).map((cloud) => [
      `${cloud}'s marks beside a control plane`,
      [nodeOf(cloud, 'n1'), CONTROL_PLANE],
    ]),
  ])('is not shown by %s', (_, cluster) => {
    expect(noteOn(cluster)).toBeUndefined()
  })
})
