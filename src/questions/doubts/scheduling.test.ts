import { describe, expect, test } from 'vitest'
import { daemonSet, deployment, HOST, node, nodes, planned, simulated, stored } from '../../../test/fixtures/objects.js'
import { bound, csiDriver, mounting, within } from '../../../test/fixtures/storage.js'

const OS = 'kubernetes.io/os'
const running = (name, os, more = {}) => node(name, { labels: { [OS]: os }, ...more })
const mixed = (more) => [running('n1', 'linux'), running('n2', 'linux'), running('w1', 'windows', more)]
const TAINTED = { taints: [{ key: 'os', value: 'windows', effect: 'NoSchedule' }] }
const chance = (words) => [{ code: 'chance', message: expect.stringContaining(words), workloads: ['default/web'] }]

describe('another operating system', () => {
  test.each([
    ['a pod without a selector', mixed(), deployment('web', 1), 'off windows'],
    ['a pod that only has spec.os', mixed(), deployment('web', 1, { os: { name: 'windows' } }), 'off linux'],
    [
      'a pod that tolerates the taint',
      mixed(TAINTED),
      deployment('web', 1, { tolerations: [{ operator: 'Exists' }] }),
      'off windows',
    ],
    ['a daemon', mixed(), daemonSet('web'), 'off windows'],
    [
      'a pod that runs on Windows only',
      [mixed(), stored(deployment('web', 1), 'w1')],
      deployment('web', 2),
      'off linux',
    ],
  ])('is a doubt for %s', (_, cluster, change, words) => {
    expect(planned(cluster, change).doubts).toEqual(chance(words))
  })

  test('is a doubt for a pod that a drain moves', () => {
    const cluster = [mixed(), stored(deployment('web', 2), 'n1', 'n2')]
    expect(simulated(cluster, { drain: { node: 'n1' } }).doubts).toEqual(chance('off windows'))
  })

  test.each([
    ['a selector for Linux', mixed(), deployment('web', 1, { nodeSelector: { [OS]: 'linux' } })],
    ['a selector for Windows', mixed(), daemonSet('web', { nodeSelector: { [OS]: 'windows' } })],
    ['a taint', mixed(TAINTED), deployment('web', 1)],
    [
      'pods that run on both',
      [mixed(), stored(deployment('web', 2), 'n1', 'w1')],
      deployment('web', 2, { image: 'app:2' }),
    ],
    ['no new pod', [mixed(), stored(deployment('web', 1), 'n1')], deployment('web', 1)],
  ])('is none with %s', (_, cluster, change) => {
    expect(planned(cluster, change).doubts).toEqual([])
  })
})

describe('replicas that share a volume', () => {
  const cordoned = [node('n1'), node('n2', { unschedulable: true })]
  const web = (more = {}, replicas = 2) => deployment('web', replicas, { ...mounting('data'), ...more })
  const term = { topologyKey: HOST, labelSelector: { matchLabels: { app: 'web' } } }

  test.each([
    ['a cordon', cordoned],
    ['a lack of room', [node('n1'), node('n2', { cpu: 0 })]],
  ])('are in doubt if only %s keeps them together', (_, cluster) => {
    expect(planned([cluster, bound('data')], web()).doubts).toEqual(chance('claim data'))
  })

  test.each([
    ['there is one node', [nodes(1), bound('data')], web()],
    ['there is one replica', [cordoned, bound('data')], web({}, 1)],
    ['it is ReadWriteMany', [cordoned, bound('data', { accessModes: ['ReadWriteMany'] })], web()],
    ['it is never attached', [cordoned, bound('data'), csiDriver({ attachRequired: false })], web()],
    ['it is local', [cordoned, bound('data', within(HOST, 'n1'))], web()],
    ['a selector leaves one node', [cordoned, bound('data')], web({ nodeSelector: { [HOST]: 'n1' } })],
    [
      'affinity holds them',
      [cordoned, bound('data')],
      web({ affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } }),
    ],
  ])('are not if %s', (_, cluster, change) => {
    expect(planned(cluster, change)).toMatchObject({ ok: true, doubts: [] })
  })
})
