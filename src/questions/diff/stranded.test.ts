import { expect, test } from 'vitest'
import { downNode, having, TERMINATING } from '../../../test/fixtures/incidents.js'
import { deployment, findingCodes, node, nodes, stored } from '../../../test/fixtures/objects.js'
import { running } from '../../../test/fixtures/running.js'
import { diff } from '../../index.js'
import { diffReport } from '../../report/diff.js'

const PENDING = undefined
const ask = (before, after, options = {}) => diff({ before: before.flat(2), after: after.flat(2), ...options })
const web = (...on) => stored(deployment('web', on.length, { cpu: 3 }), ...on)
const headline = (result) => diffReport({ result }).verdict.text
const TAINT = { taints: [{ key: 'k', effect: 'NoExecute' }] }

test.each([
  [
    'a scale-down',
    [nodes(2), web('n1', 'n2', PENDING, PENDING)],
    [nodes(2, TAINT), web(PENDING, PENDING)],
    'taint-added',
  ],
  [
    'one Pending pod in place of another',
    [nodes(2), web('n1', 'n2', PENDING)],
    [nodes(1), web('n1', PENDING)],
    'removed',
  ],
])('%s does not hide that fewer pods are placed', (_, before, after, type) => {
  const result = ask(before, after)
  expect(result).toMatchObject({ ok: false, stranded: [{ name: 'web', explanation: 'changes' }], alreadyShort: [] })
  expect(result.changes[0].type).toBe(type)
})

test("a DaemonSet's pods are compared node by node", () => {
  const logsWithout = (full, count = 3) => {
    const affinity = (name) => ({
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }] }],
        },
      },
    })
    const [set, ...pods] = running('DaemonSet', 'logs', ['n1', 'n2', 'n3'].slice(0, count))
    const tied = pods.map(({ spec: { nodeName, ...spec }, ...pod }) => ({
      ...pod,
      spec: { ...spec, affinity: affinity(nodeName), ...(nodeName !== full && { nodeName }) },
    }))
    return [nodes(count), set, tied, running('Pod', `hog-${full}`, [full], { cpu: 4 })]
  }
  expect(ask(logsWithout('n2'), logsWithout('n1')).stranded).toMatchObject([{ name: 'logs' }])
  expect(ask(logsWithout('n2'), logsWithout('n2', 2)).stranded).toEqual([])
})

test('a narrowed answer says so, and counts the findings that it leaves out', () => {
  const ops = having(running('Pod', 'tool', ['n1']), { namespace: 'ops' })
  const result = ask([nodes(2), ops, web('n1', 'n2')], [nodes(1), ops, web('n1', PENDING)], { namespace: 'ops' })
  expect(result).toMatchObject({ ok: true, scope: { judged: 1, findingsLeftOut: ['Deployment default/web'] } })
  expect(headline(result)).toContain('Only 1 workload is judged (-n ops); 1 other would have a finding')
})

const db = running('StatefulSet', 'db', ['n1'])
const hog = running('Pod', 'hog', ['n2'], { cpu: 4 })
const api = running('Deployment', 'api', ['n1', 'n1'])

test.each([
  ['stuck Terminating', [db], [db[0], having(db[1], TERMINATING)], 'db', ['short']],
  ['with no room for its replacement', [api, hog], [api, hog], 'api', ['pending']],
])('a pod on a node that went down is a finding if it is %s', (_, before, after, name, codes) => {
  const result = ask([nodes(2), before], [downNode('n1'), node('n2'), after])
  expect([result.unreplaced, findingCodes(result)]).toMatchObject([[{ name, nodes: ['n1'] }], codes])
  expect(headline(result)).toContain('on n1, which is down, and will not be replaced')
})

test('it is none if the pod will be replaced, or was as stuck before', () => {
  const down = [downNode('n1'), node('n2')]
  expect(ask([nodes(2), api], [down, api]).ok).toBe(true)
  expect(ask([down, db], [down, db]).ok).toBe(true)
})

test('a node that was just tainted has no free room', () => {
  const [{ resources }] = ask([nodes(2)], [node('n1', TAINT), node('n2')]).pools
  expect(resources[0]).toMatchObject({ resource: 'cpu', freeBefore: 8000, free: 4000 })
})
