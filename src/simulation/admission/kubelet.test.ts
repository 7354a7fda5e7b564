import { expect, test } from 'vitest'
import {
  container,
  daemonSet,
  deployment,
  judged,
  messagesOf,
  named,
  node,
  planned,
  pod,
  simulated,
  tolerating,
} from '../../../test/fixtures/objects.js'
import { fit as askFit } from '../../index.js'

function under(...types) {
  const taints = types.map((type) => ({
    key: `node.kubernetes.io/${type.replace('Pressure', '').toLowerCase()}-pressure`,
    effect: 'NoSchedule',
  }))
  const pressed = node('n1', { taints })
  return { ...pressed, status: { ...pressed.status, conditions: types.map((type) => ({ type, status: 'True' })) } }
}
const ANY_TAINT = tolerating({ operator: 'Exists' })

test.each([
  [['DiskPressure'], {}, false],
  [['PIDPressure'], ANY_TAINT, false],
  [['DiskPressure'], { priorityClassName: 'system-cluster-critical' }, true],
  [['MemoryPressure'], {}, true],
  [['MemoryPressure'], container(), false],
  [['MemoryPressure'], { ...container(), ...ANY_TAINT }, true],
  [['MemoryPressure', 'DiskPressure'], {}, false],
])('a kubelet under %s judges a pod that names its node (%#)', (types, spec, runs) => {
  expect(planned([under(...types)], pod('one', { nodeName: 'n1', ...spec })).ok).toBe(runs)
})

test('a daemon passes the taint, and not the kubelet', () => {
  const [cluster, logs] = [[under('DiskPressure'), node('n2')], daemonSet('logs')]
  const reason = 'the node has DiskPressure, and admits only critical pods'
  expect(messagesOf(named(planned(cluster, logs), 'logs'))).toEqual([`the kubelet rejects it: ${reason}`])
  expect(judged(cluster, logs)).toMatchObject({ feasible: ['n2'], blockers: { n1: [{ detail: reason }] } })
  expect(askFit({ cluster, changes: [logs] }).nodes).toEqual({ n2: 1 })
})

test('why does not say that a pod fits where the kubelet rejects it', () => {
  expect(judged([under('DiskPressure')], deployment('web', 1, ANY_TAINT)).verdict).toBe('pending')
})

test('the pod runs once the pressure is over', () => {
  const steps = [
    { apply: [daemonSet('logs')] },
    {
      at: 60,
      apply: [{ ...under(), status: { ...under().status, conditions: [{ type: 'DiskPressure', status: 'False' }] } }],
    },
  ]
  expect(simulated([under('DiskPressure')], steps).ok).toBe(true)
})
