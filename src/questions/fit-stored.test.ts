import { expect, test } from 'vitest'
import { fit as askFit } from '../../test/fixtures/engine.js'
import { nodes } from '../../test/fixtures/objects.js'
import { object, podSpec, running, stored } from '../../test/fixtures/running.js'

const ask = (objects, kind, name, more = {}) =>
  askFit({
    cluster: stored([nodes(2), objects].flat()),
    changes: [],
    workload: { kind, namespace: 'default', name },
    ...more,
  }).result

test.each([
  ['Deployment', 'deploy', 7],
  ['StatefulSet', 'sts', 7],
  ['Pod', 'po', 7],
  ['DaemonSet', 'ds', 0],
])('a stored %s, named as %s, has room for %i more pods', (kind, written, fits) => {
  expect(ask(running(kind, 'web', ['n1']), written, 'web')).toMatchObject({ fits, workloads: [`${kind} default/web`] })
})

test('a stored gang is fitted beside itself', () => {
  const spec = { tasks: [{ name: 'worker', replicas: 2, template: { spec: podSpec() } }] }
  const { fits, ok } = ask([object('batch.volcano.sh/v1alpha1', 'Job', 'train', { spec })], 'vcjob', 'train')
  expect({ fits, ok }).toEqual({ fits: 6, ok: true })
})

test('nodes are added for the named workload, whatever else is Pending', () => {
  const cluster = [
    running('Deployment', 'web', ['n1', 'n2', undefined], { cpu: 3 }),
    running('Deployment', 'huge', [undefined], { cpu: 9 }),
  ]
  expect(ask(cluster.flat(), 'deploy', 'web', { addNode: 'n1' })).toMatchObject({ ok: true, nodesNeeded: 1 })
})

test.each([
  ['deploy', 'wbe', 'there is no Deployment default/wbe to fit; did you mean Deployment default/web?'],
  ['pod', 'web-0', 'Pod default/web-0 belongs to Deployment default/web: give that'],
  ['rs', 'web-abc', 'ReplicaSet default/web-abc belongs to Deployment default/web: give that'],
])('%s/%s is an error', (kind, name, message) => {
  expect(() => ask(running('Deployment', 'web', ['n1']), kind, name)).toThrow(message)
})
