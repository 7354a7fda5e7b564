import { expect, test } from 'vitest'
import { survive } from '../../test/fixtures/engine.js'
import { nodes } from '../../test/fixtures/objects.js'
import { applied, pod, running, stored } from '../../test/fixtures/running.js'
import { asText } from './document/text.js'
import { surviveReport } from './survive.js'

const textOf = (cluster, changes = []) =>
  asText(surviveReport(survive({ cluster: stored(cluster), each: 'node', changes: applied(changes) })))

test('the nodes are ranked, and what breaks is told by workload and cause', () => {
  const cluster = [nodes(3), running('Pod', 'solo', ['n3']), running('Deployment', 'web', ['n2'])]
  expect(textOf(cluster)).toMatchInlineSnapshot(`
    "1 of 3 nodes cannot be lost: n3.

    LOST  RESULT
    n3    leaves default/solo short
    n2    survived, with 1 outage
    n1    survived

    What breaks
      WORKLOAD          WITHOUT  CAUSE
      pod default/solo  n3       it has no owner to replace it

    The worst: losing node n3
      pod default/solo
        The pod was evicted from n3 (tolerates node.kubernetes.io/unreachable:NoExecute for only 5m), and has no owner to
        replace it.

    Outages (these recover, but for a while have no pod serving)
      WORKLOAD                DOWN FOR  WITHOUT
      deployment default/web  6m        n2

    Notes
      - The dump lacks 1 owner, inferred from its pods: ReplicaSet default/web-abc.
    "
  `)
})

test('a cluster that survives says so first', () => {
  expect(textOf([nodes(3), running('Deployment', 'web', ['n1', 'n2'])])).toMatch(/^Any one of 3 nodes can be lost\.\n/)
})

test('a change that fails with nothing lost is a finding, not old trouble', () => {
  const text = textOf(nodes(2), [pod('big', { cpu: 9 })])
  expect(text).toMatch(/^Even with nothing lost, default\/big will not run as asked\.\n/)
  expect(text).not.toContain('Already in trouble')
})

test('the verdict does not call safe what stowage cannot place', () => {
  const text = textOf(nodes(2), [pod('odd', { schedulerName: 'other' })])
  expect(text).toMatch(/^Cannot tell whether default\/odd will run\. Scheduler other is not modelled/)
})
