import { describe, expect, test } from 'vitest'
import {
  container,
  deployment,
  doubtCodes,
  dumped,
  findingCodes,
  job,
  messagesOf,
  named,
  nodes,
  noteCodes,
  object,
  planned,
  pod,
  stored,
  withMetadata,
} from '../../test/fixtures/objects.js'

const hook = (target, events, more = {}) => {
  const annotations = Object.entries({ hook: events, ...more }).map(([key, value]) => [`helm.sh/${key}`, value])
  return withMetadata(target, { annotations: Object.fromEntries(annotations) })
}
const WEB = deployment('web', 1)
const SETTINGS = object('v1', 'ConfigMap', 'settings')
const READS_SETTINGS = container({ envFrom: [{ configMapRef: { name: 'settings' } }] })

/** When each workload's pods are placed, as `SECONDS NAME`. */
const starts = ({ events }) =>
  events.filter(({ type }) => type === 'Scheduled').map(({ at, pod }) => `${at} ${pod.split(/[/-]/)[1]}`)

describe('hooks', () => {
  test('run by phase, weight and name, each once the one before has ended', () => {
    const result = planned(nodes(1), [
      hook(job('after'), 'post-install'),
      WEB,
      hook(job('b'), 'pre-install'),
      hook(pod('a', { restartPolicy: 'Never' }), 'pre-install'),
      hook(job('heavy'), 'pre-install', { 'hook-weight': '10' }),
      hook(job('light', { completions: 2 }), 'pre-install', { 'hook-weight': '-5' }),
    ])
    expect(starts(result).sort()).toEqual(['0 light', '10 light', '20 a', '30 b', '40 heavy', '50 after', '50 web'])
    expect(result.ok).toBe(true)
  })

  test('free their room when they end', () => {
    const result = planned(nodes(1), [hook(job('migrate', {}, { cpu: 4 }), 'pre-install'), deployment('web', 4)])
    expect(named(result, 'web')).toMatchObject({ placed: 4, verdict: 'ok' })
  })

  const HOOKS = [
    hook(job('install'), 'pre-install'),
    hook(job('upgrade'), 'pre-upgrade,post-upgrade'),
    hook(job('smoke'), 'test'),
  ]
  test.each([
    ['an install', [], undefined, ['0 install', '10 web']],
    ['an install after one that failed', [HOOKS[0]], undefined, ['0 install', '10 web']],
    ['an upgrade', stored(WEB, 'n1'), undefined, ['0 upgrade', '10 upgrade']],
    ['an upgrade that the previous render shows', [], [SETTINGS], ['0 upgrade', '10 upgrade', '10 web']],
  ])('of %s run, and no others', (_, objects, previous, expected) => {
    const finished = objects.map((each) => (each.kind === 'Job' ? { ...each, status: { succeeded: 1 } } : each))
    const result = planned([nodes(1), finished], [...HOOKS, WEB], { previous })
    expect(starts(result).sort()).toEqual(expected)
    expect(noteCodes(result)).toContain('helm-hooks')
  })

  test('are shown as created, also in place of an earlier one', () => {
    const migrate = hook(job('migrate'), 'pre-install')
    expect(planned([nodes(1), migrate], [migrate]).changes.objects).toMatchObject([
      { name: 'migrate', action: 'created' },
    ])
  })

  test('that cannot be placed get a fix, with which they end', () => {
    const picky = hook(job('migrate', {}, { nodeSelector: { pool: 'none' } }), 'pre-install')
    expect(planned(nodes(1), [picky], { fixes: true }).workloads[0].fixes[0].tried).toBe('runs to its end')
  })

  test('that need a later object stop the release, even if that is allowed', () => {
    const changes = [hook(job('migrate', {}, READS_SETTINGS), 'pre-install'), SETTINGS, WEB]
    const result = planned(nodes(1), changes)
    expect(result.workloads.map(({ name, verdict }) => `${name} ${verdict}`)).toEqual(['migrate short'])
    const allowed = planned(nodes(1), changes, { allow: ['short'] })
    expect([allowed.ok, doubtCodes(allowed)]).toEqual([false, ['unfinished-hook']])
  })

  test('that mount a later claim are told that it comes too late', () => {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
    const mounts = { volumes: [{ name: 'home', persistentVolumeClaim: { claimName: 'home' } }] }
    const changes = [
      hook(job('migrate', {}, mounts), 'pre-install'),
      { ...object('v1', 'PersistentVolumeClaim', 'home'), spec },
      WEB,
    ]
    const [{ causes }] = named(
      planned(dumped([nodes(1), stored(deployment('other', 1), 'n1')]), changes),
      'migrate',
    ).problems
    expect(causes[0].causes).toEqual([expect.stringContaining('default/home is only made after this hook has ended')])
  })

  const TOKEN = object('v1', 'Secret', 'token')
  const READS_TOKEN = container({ args: ['token'], envFrom: [{ secretRef: { name: 'token' } }] })
  describe.each([
    [TOKEN, READS_TOKEN, 'config-not-in-dump'],
    [object('v1', 'ServiceAccount', 'web'), { serviceAccountName: 'web' }, 'no-service-accounts'],
  ])('that need a later $kind, of which the input has none,', (needed, spec, doubt) => {
    const changes = [hook(job('migrate', {}, spec), 'pre-install,pre-upgrade'), needed, WEB]
    const installed = dumped([nodes(1), stored(WEB, 'n1')])

    test.each([
      ['an install', dumped([nodes(1), stored(deployment('other', 1), 'n1')]), undefined],
      ['an upgrade that adds it', installed, [WEB]],
    ])('fail in %s', (_, cluster, previous) => {
      expect(messagesOf(named(planned(cluster, changes, { previous }), 'migrate'))).toEqual([
        expect.stringContaining('is only made after this hook'),
      ])
    })

    test('are in doubt in an upgrade, unless the previous render has it', () => {
      expect(doubtCodes(planned(installed, changes))).toEqual([doubt])
      expect(planned(installed, changes, { previous: [needed, WEB] }).ok).toBe(true)
    })
  })

  test('of both an install and an upgrade run if only objects that can outlive a release are stored', () => {
    expect(starts(planned([nodes(1), SETTINGS], [...HOOKS, SETTINGS, WEB])).sort()).toEqual([
      '0 install',
      '10 upgrade',
      '20 upgrade',
      '20 web',
    ])
  })

  test('that come after the other objects get the room that those leave', () => {
    const result = planned(nodes(1), [hook(job('after'), 'post-install'), deployment('web', 4)])
    expect(result.workloads.map(({ name, verdict }) => `${name} ${verdict}`)).toEqual(['after short', 'web ok'])
  })

  test('that restart for ever, or get a sidecar, may never end', () => {
    const withProxy = (each) =>
      each.kind === 'Pod'
        ? { ...each, spec: { ...each.spec, containers: [...each.spec.containers, { name: 'istio-proxy' }] } }
        : each
    const meshed = [
      withMetadata(object('v1', 'Namespace', 'default'), { labels: { 'istio-injection': 'enabled' } }),
      ...stored(WEB, 'n1').map(withProxy),
    ]
    expect(doubtCodes(planned(nodes(1), [hook(pod('a'), 'pre-install')]))).toEqual(['unfinished-hook'])
    expect(doubtCodes(planned([nodes(1), meshed], [hook(job('a'), 'pre-install')]))).toEqual(['unfinished-hook'])
  })

  test.each([
    ['hook-succeeded', ['refused']],
    ['hook-succeeded,before-hook-creation', []],
  ])('that were left behind, with the delete policy %s, give the findings %j', (policy, expected) => {
    const migrate = hook(job('migrate'), 'pre-install', { 'hook-delete-policy': policy })
    expect(findingCodes(planned([nodes(1), { ...migrate, status: { succeeded: 1 } }], [migrate]))).toEqual(expected)
  })

  test('of Argo CD run by phase and wave', () => {
    const argo = (name, phase, wave = '0') =>
      withMetadata(job(name), {
        annotations: { 'argocd.argoproj.io/hook': phase, 'argocd.argoproj.io/sync-wave': wave },
      })
    const hooks = [argo('a', 'PreSync'), argo('b', 'PreSync', '-1'), argo('c', 'Sync'), argo('d', 'SyncFail')]
    expect(starts(planned(nodes(1), [...hooks, WEB])).sort()).toEqual(['0 b', '10 a', '20 c', '20 web'])
  })

  test('that are refused stop the release', () => {
    const result = planned(nodes(1), [hook(object('v1', 'ConfigMap', 'No_Name'), 'pre-install'), WEB])
    expect([findingCodes(result), starts(result)]).toEqual([['refused'], []])
  })

  test.each([
    ['before-hook-creation', []],
    ['hook-succeeded', ['short']],
  ])('with the delete policy %s leave the findings %j', (policy, expected) => {
    const changes = [
      hook(SETTINGS, 'pre-install', { 'hook-delete-policy': policy }),
      deployment('web', 1, READS_SETTINGS),
    ]
    expect(findingCodes(planned(nodes(1), changes))).toEqual(expected)
  })
})

describe('what only the previous render has', () => {
  const OLD = deployment('old', 4)
  const running = [nodes(1), stored(OLD, 'n1', 'n1', 'n1', 'n1')]

  test('is deleted, and makes room', () => {
    const result = planned(running, [WEB], { previous: [OLD] })
    expect(result.workloads.map(({ name, change, placed }) => [name, change, placed])).toEqual([
      ['old', 'deleted', 0],
      ['web', 'new', 1],
    ])
  })

  test.each([
    { 'helm.sh/resource-policy': 'keep' },
    { 'argocd.argoproj.io/sync-options': 'Validate=false,Prune=false' },
    { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' },
  ])('stays with %j', (annotations) => {
    expect(findingCodes(planned(running, [WEB], { previous: [withMetadata(OLD, { annotations })] }))).toEqual([
      'pending',
    ])
  })

  test('stays if the stored object is marked so', () => {
    const kept = withMetadata(OLD, { annotations: { 'helm.sh/resource-policy': 'keep' } })
    const cluster = [nodes(1), stored(kept, 'n1', 'n1', 'n1', 'n1')]
    expect(findingCodes(planned(cluster, [WEB], { previous: [OLD] }))).toEqual(['pending'])
  })

  test('loses the workloads that nobody has removed, if it is their Namespace', () => {
    const inShop = (each) => withMetadata(each, { namespace: 'shop' })
    const [shop, other] = [object('v1', 'Namespace', 'shop'), inShop(deployment('other', 1))]
    const cluster = [nodes(1), shop, stored(other, 'n1').map(inShop)]
    expect(planned(cluster, [inShop(WEB)], { previous: [shop] }).findings).toMatchObject([
      { code: 'lost', workloads: ['shop/other', 'shop/web'] },
    ])
    expect(planned(cluster, [WEB], { previous: [shop, other] }).ok).toBe(true)
  })

  test.each([
    [object('v1', 'Secret', 'token'), container({ envFrom: [{ secretRef: { name: 'token' } }] })],
    [object('v1', 'ServiceAccount', 'web'), { serviceAccountName: 'web' }],
  ])('keeps a pod that needs it from coming back, though the input lacks its kind: $kind', (needed, spec) => {
    const web = deployment('web', 1, spec)
    const result = planned(dumped([nodes(1), stored(web, 'n1')]), [web], { previous: [web, needed] })
    expect(findingCodes(result)).toEqual(['cannot-recreate'])
    expect(result.changes.objects).toMatchObject([{ kind: needed.kind, action: 'deleted' }])
  })

  test('is gone for new pods, though a running pod shows that it was there', () => {
    const cluster = dumped([nodes(1), stored(deployment('web', 1, READS_SETTINGS), 'n1')])
    const scaled = deployment('web', 2, READS_SETTINGS)
    expect(planned(cluster, [scaled]).ok).toBe(true)
    expect(messagesOf(named(planned(cluster, [scaled], { previous: [SETTINGS] }), 'web'))).toEqual([
      'ConfigMap default/settings is deleted',
    ])
  })
})

test("a running pod proves its ConfigMap, unless the dump has that namespace's", () => {
  const isOk = (namespace) => {
    const other = withMetadata(object('v1', 'ConfigMap', 'other'), { namespace })
    const cluster = dumped([nodes(1), other, stored(deployment('web', 1, READS_SETTINGS), 'n1')])
    return planned(cluster, [deployment('web', 2, READS_SETTINGS)]).ok
  }
  expect(['kube-system', 'default'].map(isOk)).toEqual([true, false])
})

test.each([
  ['kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'flux build kustomization shop'],
  ['helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'helm template shop'],
  ['argoproj.io/v1alpha1', 'Application', 'argocd app manifests shop'],
])('a %s %s is a doubt that says what to render', (apiVersion, kind, command) => {
  expect(planned(nodes(1), [object(apiVersion, kind, 'shop', { spec: {} })]).doubts).toMatchObject([
    { code: 'unrendered', message: expect.stringContaining(command) },
  ])
})
