import { expect, test } from 'vitest'
import { ask, downNode, having, TERMINATING } from '../../test/fixtures/incidents.js'
import { node, running } from '../../test/fixtures/running.js'
import { whyVerdict } from '../report/sentences/pods.js'

const NODES = [downNode('n1'), node('n2')]
const [set, pod] = running('StatefulSet', 'db', ['n1'])

test.each([[[]], [['default/db-0']], [['sts', 'db']], [['node/n1']]])(
  'why %j tells of a pod stuck Terminating',
  (names) => {
    const result = ask([NODES, set, having(pod, TERMINATING)], { names })
    expect(result).toMatchObject({ ok: false, pods: [{ name: 'db-0', state: 'stuck-terminating', unreplaced: true }] })
    expect(whyVerdict(result).text).toContain(
      'default/db-0 is stuck Terminating on n1, which is down: it is not replaced until',
    )
  },
)

test('pods on a node that is down are listed only if their replacements will not run', () => {
  const cluster = [
    NODES,
    running('Deployment', 'web', ['n1', 'n1']),
    running('DaemonSet', 'logs', ['n1', 'n2'], { cpu: 0 }),
  ]
  expect(ask(cluster)).toMatchObject({ ok: true, pods: [] })
  expect(whyVerdict(ask(cluster, { names: ['web-0'] })).text).toBe('default/web-0 is on n1, which is down.')
  expect(ask([...cluster, running('Pod', 'hog', ['n2'], { cpu: 4 })])).toMatchObject({
    findings: [{ code: 'pending', workloads: ['default/web'] }],
    pods: [{ unreplaced: true, causes: [{ nodes: ['n2'] }, { nodes: ['n1'] }] }, { sameAs: 'default/web-0' }],
  })
})

test('a Terminating pod whose replacement is Pending already is not listed beside it', () => {
  const [owner, old, fresh] = running('Deployment', 'web', ['n1', undefined], { cpu: 9 })
  const cluster = [NODES, { ...owner, spec: { ...owner.spec, replicas: 1 } }, having(old, TERMINATING), fresh]
  expect(ask(cluster).pods.map(({ name }) => name)).toEqual(['web-1'])
})
