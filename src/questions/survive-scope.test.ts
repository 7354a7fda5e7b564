import { expect, it } from 'vitest'
import { survive } from '../../test/fixtures/engine.js'
import { apart, applied, budget, node, running, stored, workload } from '../../test/fixtures/running.js'

const inNamespace = (namespace, objects) =>
  objects.map((each) => ({ ...each, metadata: { ...each.metadata, namespace } }))
const owned = (objects) =>
  objects.map((each) =>
    each.kind === 'Pod' ? each : { ...each, metadata: { ...each.metadata, labels: { team: 'data' } } },
  )

const CLUSTER = [
  ['a', 'b', 'c'].map((name) => node(name, { cpu: 8 })),
  inNamespace('shop', running('Deployment', 'web', ['a', 'b'])),
  inNamespace('shop', running('StatefulSet', 'cache-eu', ['a'])),
  inNamespace('data', owned([workload('StatefulSet', 'db', 1), ...running('StatefulSet', 'db', ['c'])])),
]
const ask = (more, objects = []) => survive({ cluster: stored([...CLUSTER, ...objects]), each: 'node', ...more }).result
const lost = ({ trials }) => trials.flatMap(({ survived, target }) => (survived ? [] : target)).sort()

it.each([
  [{}, ['a', 'c'], undefined],
  [{ onlyNamespace: 'shop' }, ['a'], ['StatefulSet data/db']],
  [{ selector: 'app=web' }, [], ['StatefulSet data/db', 'StatefulSet shop/cache-eu']],
  [{ selector: 'team=data' }, ['c'], ['StatefulSet shop/cache-eu']],
  [{ selector: 'app!=db' }, ['a'], ['StatefulSet data/db']],
  [{ ignore: ['sts/data/db'] }, ['a'], []],
  [{ ignore: ['statefulsets.apps/*/*'] }, [], []],
  [{ ignore: ['*/c*-*u'], onlyNamespace: 'shop' }, [], ['StatefulSet data/db']],
  [{ ignore: ['sts/db'], namespace: 'data' }, ['a'], []],
])('%j judges only what it picks, and says what it leaves out', (scope, failed, leftOut) => {
  const result = ask(scope)
  expect([lost(result), result.ok, result.scope?.findingsLeftOut]).toEqual([failed, failed.length === 0, leftOut])
  expect(result.notes.some(({ code }) => code === 'findings-left-out')).toBe(leftOut?.length > 0)
})

it.each([
  [{ onlyNamespace: 'shpo' }, 'namespace shpo has no workload to judge; did you mean "shop"?'],
  [{ selector: 'app=db', onlyNamespace: 'shop' }, 'no workload in namespace shop matches app=db'],
  [{ selector: 'app in web' }, 'is no label selector'],
  [{ ignore: ['db'] }, 'expected KIND/[NAMESPACE/]NAME'],
  [{ ignore: ['sts/db'] }, 'in namespace default; did you mean statefulset/data/db?'],
  [{ ignore: ['deploy/data/db'] }, 'did you mean statefulset/data/db?'],
  [{ ignore: ['sts/shop/cache-eu*u'] }, 'there is no such workload'],
  [{ ignore: ['*/*/*'] }, 'nothing to judge'],
])('%j is refused', (scope, message) => {
  expect(() => ask(scope)).toThrow(message)
})

it('still shows an ignored workload', () => {
  const { trials, withoutFinding } = ask({ ignore: ['sts/data/db'] })
  expect(trials.find(({ target }) => target === 'c')).toMatchObject({
    workloads: [],
    impacts: [{ state: 'down', seconds: null, ignored: true, workloads: ['StatefulSet data/db'] }],
  })
  expect(withoutFinding.at(-1)).toMatchObject({ workload: 'StatefulSet data/db', finding: false, ignored: true })
})

it('judges what is applied, in whatever namespace', () => {
  const changes = applied([workload('Deployment', 'api', 3, apart('api'))])
  expect(lost(ask({ onlyNamespace: 'data', changes }))).toEqual(['a', 'b', 'c'])
})

it('keeps the findings of a change that fails with nothing lost', () => {
  const changes = applied([workload('Deployment', 'huge', 1, { cpu: 99 })])
  expect(ask({ selector: 'app=web', changes })).toMatchObject({ ok: false, alreadyShort: [{ name: 'huge' }] })
})

it('judges what is applied, whatever its labels', () => {
  const changes = applied([workload('Deployment', 'api', 3, apart('api'))])
  expect(lost(ask({ selector: 'app=web', changes }))).toEqual(['a', 'b', 'c'])
})

it.each([
  [{ onlyNamespace: 'data' }, ['a', 'b'], 'left-out'],
  [{ selector: 'app=db' }, ['a', 'b'], 'left-out'],
  [{ ignore: ['deploy/shop/web'] }, [], 'ignored'],
  [{ onlyNamespace: 'data', ignore: ['deploy/shop/web'] }, [], 'ignored'],
  [{ onlyNamespace: 'shop' }, ['a', 'b'], undefined],
])('a drain that hangs is told under %j, and is a finding unless its workload is ignored', (scope, failed, reason) => {
  const result = ask({ ...scope, by: 'drain' }, inNamespace('shop', [budget('web', { minAvailable: 2 })]))
  expect(lost(result)).toEqual(failed)
  expect(result.trials.flatMap(({ drains }) => drains.map((drain) => drain.node)).sort()).toEqual(['a', 'b'])
  expect(result.trials[0].hangsOnUnjudged).toEqual(reason && [{ workload: 'Deployment shop/web', reason }])
  expect(result.weakest.map(({ workload }) => workload)).toEqual(failed.length > 0 ? ['Deployment shop/web'] : [])
})
