import { expect, test } from 'vitest'
import { ask, at, codesOf, having, resizing } from '../../test/fixtures/incidents.js'
import { node, running } from '../../test/fixtures/running.js'

const web = (cpu, status) => having(running('Deployment', 'web', ['n1'], { cpu }), { status })
const neighbours = [
  running('Deployment', 'small', ['n1'], { cpu: '500m' }),
  running('Deployment', 'mid', ['n1'], { cpu: 2 }),
]
const clusterWith = (...more) => [node('n1'), node('n2', { cpu: 8 }), ...neighbours, ...more]

test.each([[{}], [{ names: ['deploy/web'] }], [{ names: ['node/n1'] }], [{ selector: 'app=web' }]])(
  '%j explains a deferred resize',
  (inputs) => {
    const { ok, findings, pods } = ask(clusterWith(web(2, resizing(1, 'Deferred', 'no room'))), inputs)
    expect([ok, codesOf(findings)]).toEqual([false, ['resize-pending']])
    expect(pods).toMatchObject([
      {
        verdict: 'pending',
        node: 'n1',
        message: 'Its resize from 1 to 2 cpu is deferred: n1 has 500m cpu free.',
        resize: {
          reason: 'Deferred',
          since: at('03:00'),
          message: 'no room',
          resources: [{ resource: 'cpu', held: 1000, asked: 2000, free: 500, allocatable: 4000 }],
          remedies: [
            'free 500m cpu on n1, as by moving default/small-0 off it',
            'ask for at most 1500m cpu in the whole pod',
            'put that size in its template, for a new pod: it fits n2',
          ],
        },
      },
    ])
  },
)

test.each([
  [6, 'n1 has only 4 cpu allocatable', [/at most 1500m/, /fits n2$/]],
  [9, 'n1 has only 4 cpu allocatable', [/at most 1500m/, /larger node/]],
  [2, 'though n1 is large enough', [/fits n2$/]],
])('an infeasible resize to %d cpu: %s', (cpu, message, remedies) => {
  const [pod] = ask(clusterWith(web(cpu, resizing(1, 'Infeasible')))).pods
  expect(pod.message).toContain(message)
  expect(pod.resize.remedies).toEqual(remedies.map((each) => expect.stringMatching(each)))
})

test('what a neighbour only asks for takes no room from the kubelet', () => {
  const other = having(running('Deployment', 'other', ['n1'], { cpu: 3 }), { status: resizing('250m', 'Deferred') })
  const { pods } = ask(clusterWith(web(2, resizing(1, 'Deferred')), other), { names: ['web'] })
  expect(pods[0].resize.resources[0].free).toBe(250)
})

test.each([
  ['Deferred', 1],
  ['Infeasible', 1],
  ['InProgress', 0],
])('before 1.33, status.resize: %s is read', (resize, count) => {
  const status = { resize, containerStatuses: resizing(1, resize).containerStatuses }
  const { pods } = ask(clusterWith(web(2, status)), { settings: { kubeVersion: { minor: 31 } } })
  expect(pods).toMatchObject(
    Array(count).fill({ resize: { reason: resize, resources: [{ held: 1000, asked: 2000 }] } }),
  )
})

test('a node that the input lacks gets no made-up room', () => {
  const [pod] = ask([node('n2'), web(2, resizing(1, 'Deferred'))]).pods
  expect(pod.resize.resources).toEqual([{ resource: 'cpu', held: 1000, asked: 2000 }])
})
