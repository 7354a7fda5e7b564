import { describe, expect, test } from 'vitest'
import {
  changing,
  container,
  daemonSet,
  deployment,
  doubtCodes,
  dumped,
  findingCodes,
  messagesOf,
  named,
  node,
  nodes,
  object,
  placed,
  planned,
  pod,
  simulated,
  snapshotted,
  stored,
  withMetadata,
  without,
} from '../../../test/fixtures/objects.js'
import { why } from '../../index.js'

const LABEL = 'pod-security.kubernetes.io/enforce'
const enforcing = (level, version) =>
  withMetadata(object('v1', 'Namespace', 'default'), { labels: { [LABEL]: level, [`${LABEL}-version`]: version } })
const secured = (securityContext) => container({ securityContext })
const LOCKED = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
}
const HOST_PATH = { volumes: [{ name: 'logs', hostPath: { path: '/var/log' } }] }
const PROBED = container({ livenessProbe: { httpGet: { port: 80, host: 'elsewhere' } } })
const AS_ROOT = { hostUsers: false, ...secured({ ...LOCKED, runAsNonRoot: undefined, runAsUser: 0 }) }
const codesOf = (result) => [...findingCodes(result), ...doubtCodes(result)]
const FAIL = { fail: { node: 'n1' } }

/** A snapshot as a release wrote it that kept no security fields and no ServiceAccounts. */
function olderSnapshot(objects) {
  const dropped = ['securityContext', 'serviceAccountName', 'hostPath']
  return JSON.parse(
    JSON.stringify(snapshotted(objects), (key, value) => (key === 'kept' || dropped.includes(key) ? undefined : value)),
  )
}

describe('Pod Security', () => {
  test.each([
    ['baseline', undefined, {}, undefined],
    ['baseline', undefined, HOST_PATH, 'volume logs must not be of type hostPath'],
    ['baseline', undefined, { hostPID: true, hostIPC: true }, 'the pod must not set hostPID=true, hostIPC=true'],
    [
      'baseline',
      undefined,
      secured({ privileged: true }),
      'container app must not set securityContext.privileged=true',
    ],
    ['baseline', undefined, secured({ capabilities: { add: ['CHOWN', 'NET_RAW'] } }), 'capabilities.add=[NET_RAW]'],
    ['baseline', undefined, PROBED, 'container app must not set a host in livenessProbe'],
    ['baseline', 'v1.33', PROBED, undefined],
    ['baseline', 'v1.32', { securityContext: { sysctls: [{ name: 'net.ipv4.tcp_rmem' }] } }, undefined],
    [
      'baseline',
      'v1.31',
      { securityContext: { sysctls: [{ name: 'net.ipv4.tcp_rmem' }] } },
      'sysctl net.ipv4.tcp_rmem',
    ],
    ['restricted', undefined, secured(LOCKED), undefined],
    ['restricted', undefined, {}, 'container app must set securityContext.allowPrivilegeEscalation=false'],
    ['restricted', undefined, { os: { name: 'windows' }, securityContext: { runAsNonRoot: true } }, undefined],
    ['restricted', 'v1.24', { os: { name: 'windows' }, securityContext: { runAsNonRoot: true } }, 'drop=[ALL]'],
    ['restricted', undefined, AS_ROOT, 'must not set securityContext.runAsUser=0'],
    ['privileged', undefined, HOST_PATH, undefined],
    ['basline', undefined, {}, 'enforces the restricted'],
    ['baseline', '1.20', PROBED, 'livenessProbe'],
  ])('%s at %s judges a pod (%#)', (level, version, spec, message) => {
    const result = planned([nodes(1), enforcing(level, version)], pod('one', spec))
    expect(messagesOf(named(result, 'one'))).toEqual(message ? [expect.stringContaining(message)] : [])
  })

  test('from 1.35 a pod in a user namespace may run as root', () => {
    const cluster = snapshotted([nodes(1), enforcing('restricted')], { serverVersion: 'v1.35.0' })
    expect(planned(cluster, pod('one', AS_ROOT)).ok).toBe(true)
  })

  test('a label that cannot be read is refused', () => {
    expect(messagesOf(planned(nodes(1), enforcing('basline')).workloads[0])[0]).toContain('not "basline"')
  })

  const logs = stored(deployment('logs', 1, HOST_PATH), 'n1')

  test.each([
    ['a dump', (objects) => objects],
    ['a snapshot', snapshotted],
  ])('a new label refuses the replacement of a running pod in %s', (_, read) => {
    const result = simulated(read([nodes(2), logs]), [{ apply: [enforcing('baseline')] }, { at: 10, ...FAIL }])
    expect(codesOf(result)).toEqual(['refused'])
  })

  test('a stored template keeps the annotation that lifts AppArmor', () => {
    const web = deployment('web', 1)
    web.spec.template.metadata.annotations = { 'container.apparmor.security.beta.kubernetes.io/app': 'unconfined' }
    const { pods } = why({ cluster: snapshotted([nodes(1), enforcing('baseline'), web]) })
    expect(pods[0].message).toContain('appArmorProfile.type=Unconfined')
  })

  test.each([
    ['a replacement', FAIL, ['pod-security']],
    ['a new pod that fails the same check', { apply: [pod('one', HOST_PATH)] }, ['pod-security']],
    ['a new pod that fails another', { apply: [pod('one', { hostPID: true })] }, ['refused']],
    ['a new pod that passes', { apply: [pod('one')] }, []],
  ])('where running pods break the label, which may be an exemption: %s', (_, step, codes) => {
    expect(codesOf(simulated([nodes(2), enforcing('baseline'), logs], step))).toEqual(codes)
  })

  test('a field that running pods have, and their template lacks, may come from a webhook', () => {
    const filledIn = (each) => ({ ...each, spec: { ...each.spec, ...secured(LOCKED) } })
    const cluster = [nodes(2), enforcing('restricted'), changing(stored(deployment('web', 1), 'n1'), 'web-0', filledIn)]
    expect(codesOf(planned(cluster, deployment('web', 1, { image: 'app:2' })))).toEqual(['pod-security'])
  })
})

describe('a snapshot without security fields', () => {
  const spec = { ...secured(LOCKED), serviceAccountName: 'robot' }
  const web = stored(deployment('web', 1, spec), 'n1')
  const cluster = olderSnapshot([nodes(2), enforcing('restricted'), web])

  test.each([
    ['a replacement is in doubt', FAIL, ['pod-security']],
    ['a new template that passes is admitted', { apply: [pod('one', secured(LOCKED))] }, []],
    ['one that does not is refused', { apply: [pod('one', { image: 'other:1' })] }, ['refused']],
  ])('%s', (_, step, codes) => {
    expect(codesOf(simulated(cluster, step))).toEqual(codes)
  })

  test('stays one when it is saved again', () => {
    expect(codesOf(simulated(snapshotted(cluster), FAIL))).toEqual(['pod-security'])
  })

  test.each([
    ['its owners', []],
    ['only pods', ['Deployment', 'ReplicaSet']],
  ])('with %s, does not make an unchanged template look changed', (_, absent) => {
    const logs = deployment('logs', 1, { ...spec, ...HOST_PATH, hostPID: true })
    const result = planned(olderSnapshot([nodes(2), without(stored(logs, 'n1'), ...absent)]), logs)
    expect(named(result, 'logs').change).toBe('unknown')
  })
})

describe('a ServiceAccount', () => {
  const account = (name) => object('v1', 'ServiceAccount', name)
  const acting = { serviceAccountName: 'robot' }
  const user = placed(pod('user', acting), 'n1')
  const live = (objects) => snapshotted(objects, { source: 'live', kinds: { ServiceAccount: 'listed' } })
  const forbidden = (objects) => snapshotted(objects, { source: 'live', kinds: { ServiceAccount: 'forbidden' } })
  const byHand = (objects) => objects

  test.each([
    ['that a handwritten cluster lacks', byHand, [], ['refused']],
    ['that it has', byHand, [account('robot')], []],
    ['that its running pod uses', byHand, [user], []],
    ['that a dump without accounts lacks', dumped, [], ['no-service-accounts']],
    ['that a running pod of that dump uses', dumped, [user], []],
    [
      'in a dump with those of another namespace',
      dumped,
      [withMetadata(account('default'), { namespace: 'lab' })],
      ['no-service-accounts'],
    ],
    ['that is not among those of its namespace', dumped, [account('default'), user], ['refused']],
    ['that a live listing lacks', live, [user], ['refused']],
    ['that may not be listed', forbidden, [user], ['forbidden-kind']],
    ['of which an older snapshot cannot tell', olderSnapshot, [user], ['no-service-accounts']],
  ])('%s', (_, read, objects, codes) => {
    expect(codesOf(planned(read([nodes(1), objects].flat()), deployment('web', 1, acting)))).toEqual(codes)
  })

  test.each([
    [{ serviceAccount: 'robot' }, ['refused']],
    [{ serviceAccountName: 'default' }, []],
  ])('named as %o', (spec, codes) => expect(codesOf(planned(nodes(1), pod('one', spec)))).toEqual(codes))

  test('that the run deletes leaves running pods, and refuses their replacements', () => {
    const cluster = [nodes(2), account('robot'), stored(deployment('web', 1, acting), 'n1')]
    const result = simulated(cluster, [
      { delete: [{ kind: 'ServiceAccount', name: 'robot', namespace: 'default' }] },
      { at: 10, ...FAIL },
    ])
    expect(messagesOf(named(result, 'web'))).toEqual(['ServiceAccount default/robot has been deleted'])
  })

  test('that comes later lets the pods be made', () => {
    const steps = [{ apply: [daemonSet('logs', acting)] }, { at: 10, apply: [account('robot')] }]
    expect(simulated([node('n1')], steps).ok).toBe(true)
  })
})
