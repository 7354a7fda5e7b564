import { expect, test } from 'vitest'
import { ask, having } from '../../test/fixtures/incidents.js'
import { node, object, pod, running, workload } from '../../test/fixtures/running.js'

const BIG = { cpu: 9 }
const labelled = ([owner, ...pods], labels) => [...having(owner, { labels }), ...pods]
const CLUSTER = [
  node('n1'),
  node('n2', { labels: { pool: 'gpu' } }),
  having(labelled(running('Deployment', 'web', [undefined], BIG), { team: 'front' }), { namespace: 'shop' }),
  having(running('Deployment', 'web', [undefined], BIG), { namespace: 'blog' }),
  having(running('StatefulSet', 'db', [undefined], BIG), { namespace: 'shop' }),
  having(running('Deployment', 'api', ['n1']), { namespace: 'shop' }),
]
const judged = (inputs, cluster = CLUSTER) => {
  const { pods, nodeAnswers = [] } = ask(cluster, inputs)
  return [...pods.map(({ namespace, name }) => `${namespace}/${name}`), ...nodeAnswers.map(({ name }) => name)].sort()
}
const ALL = ['blog/web-0', 'shop/db-0', 'shop/web-0']

test.each([
  [{}, ALL],
  [{ names: ['pods'] }, ALL],
  [{ namespace: 'shop' }, ['shop/db-0', 'shop/web-0']],
  [{ namespace: 'shop', allNamespaces: true }, ALL],
  [{ selector: 'app=web' }, ['blog/web-0', 'shop/web-0']],
  [{ names: ['po'], selector: 'app notin (web)' }, ['shop/db-0']],
  [{ names: ['deploy'], namespace: 'shop' }, ['shop/web-0']],
  [{ names: ['deploy,sts'], namespace: 'shop' }, ['shop/db-0', 'shop/web-0']],
  [{ names: ['deployments.apps'], selector: 'team=front' }, ['shop/web-0']],
  [{ names: ['deploy', 'web', 'api'], namespace: 'shop' }, ['shop/api-0', 'shop/web-0']],
  [{ names: ['sts/db', 'pod/web-0'], namespace: 'shop' }, ['shop/db-0', 'shop/web-0']],
  [{ names: ['deploy', 'blog/web'] }, ['blog/web-0']],
  [{ names: ['web'], allNamespaces: true }, ['blog/web-0', 'shop/web-0']],
  [{ names: ['no/n1', 'db'] }, ['n1', 'shop/db-0']],
  [{ names: ['node', 'n2', 'n1'] }, ['n1', 'n2']],
  [{ names: ['nodes'], selector: 'pool=gpu' }, ['n2']],
])('%j asks about %j', (inputs, expected) => {
  expect(judged(inputs)).toEqual(expected)
})

test.each([
  [{ selector: 'app=wbe' }, 'no unfinished pods with app=wbe'],
  [{ selector: 'app=db', namespace: 'blog' }, 'no unfinished pods with app=db in blog'],
  [{ selector: 'app==,=' }, 'expected a label selector'],
  [{ namespace: 'shpo' }, 'no namespace shpo; did you mean "shop"?'],
  [{ names: ['ds'] }, 'no daemonsets'],
  [{ names: ['sts', 'web'], namespace: 'shop' }, 'did you mean deployment/web'],
  [{ names: ['web'] }, 'in several namespaces'],
  [{ names: ['web'], selector: 'app=web' }, 'either names or a selector'],
  [{ names: ['pvc'] }, 'no PersistentVolumeClaim'],
  [{ names: ['n1'] }, 'did you mean node/n1?'],
  [{ names: ['node/n11'] }, 'no node n11'],
  [{ names: ['nodes'], selector: 'pool=tpu' }, 'no nodes with pool=tpu'],
  [{ changes: [pod('new')], selector: 'app=web' }, 'the files have no pods or workloads with app=web'],
])('%j is an error, and no all-clear', (inputs, message) => {
  expect(() => ask(CLUSTER, inputs)).toThrow(message)
})

test('a selector whose pods all run is well, and says how many it matched', () => {
  expect(ask(CLUSTER, { selector: 'app=api' })).toMatchObject({
    ok: true,
    pods: [],
    selection: { description: 'pods with app=api', pods: 1 },
  })
})

test('a selector finds the pods that a workload is refused', () => {
  const quota = object('v1', 'ResourceQuota', 'none', { spec: { hard: { pods: 0 } } })
  const { pods } = ask([...CLUSTER, quota, workload('Deployment', 'mail', 1)], { selector: 'app=mail' })
  expect(pods).toMatchObject([{ name: 'mail', verdict: 'refused' }])
})

test.each([
  [['job'], ['default/job']],
  [['node'], ['default/node']],
  [
    ['node', 'job'],
    ['default/job', 'default/node'],
  ],
  [['node', 'n1'], ['n1']],
  [['Node'], ['n1', 'n2']],
  [['pod', 'job'], ['default/job']],
  [['no/mail'], ['no/mail']],
])('with pods that are named like types, %j asks about %j', (names, expected) => {
  const inNorway = having(running('Pod', 'mail', ['n1']), { namespace: 'no' })
  const cluster = [...CLUSTER, running('Pod', 'job', ['n1']), running('Pod', 'node', ['n1']), inNorway]
  expect(judged({ names }, cluster)).toEqual(expected)
})

test.each([[['deploy']], [['deploy', 'mail']], [['deployment/mail']]])('%j picks among the files', (names) => {
  const { pods } = ask(CLUSTER, { names, changes: [workload('Deployment', 'mail', 1), pod('other')] })
  expect(pods.map(({ name }) => name)).toEqual([expect.stringMatching(/^mail/)])
})
