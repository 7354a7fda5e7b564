import { afterAll, beforeAll, expect, test } from 'vitest'
import { findingCodes, nodes, object, planned, withMetadata } from '../fixtures/objects.js'
import { collectionPath, objectPath } from './api.js'
import { ApiError, type ControlPlane, isAtLeast, kubeVersion, startControlPlane } from './control-plane.js'
import { generate } from './generators/dice.js'
import { LEVELS, limitedNamespace, STORAGE_CLASSES, securedPod, VERSIONS } from './generators/policies.js'
import { ROUND } from './round.js'

let plane: ControlPlane
beforeAll(async () => {
  plane = await startControlPlane()
})
afterAll(() => plane?.stop())

/** The stored object, or the text of the server's refusal. */
async function answerTo(method, path, body) {
  for (;;) {
    try {
      return { stored: await plane.api.request(method, path, body) }
    } catch (error) {
      if (!(error instanceof ApiError && [403, 422].includes(error.status))) throw error
      // Admission reads quotas from a cache, which may be a moment behind.
      if (!error.message.includes('status unknown for quota')) return { refusal: error.message, status: error.status }
    }
  }
}

const create = (made, query = '') =>
  answerTo('POST', `${collectionPath(made, made.metadata.namespace)}?fieldValidation=Strict${query}`, made)

function refuses(cluster, change) {
  const result = planned([nodes(1), cluster], change, { kubeVersion: kubeVersion() })
  return findingCodes(result).includes('refused')
}

/** Counts the verdicts, so that a test fails if its cases are nearly all alike. */
class Tally {
  readonly differences: object[] = []
  refused = 0
  admitted = 0

  add(change, refusal, isRefusedHere) {
    if (refusal) this.refused++
    else this.admitted++
    if (Boolean(refusal) !== isRefusedHere) this.differences.push({ change: JSON.stringify(change), refusal })
  }

  check(title) {
    console.info(`${title}: ${this.admitted} admitted, ${this.refused} refused, ${this.differences.length} differ`)
    expect(this.differences.slice(0, 5)).toEqual([])
    expect(Math.min(this.refused, this.admitted)).toBeGreaterThan((this.refused + this.admitted) / 8)
  }
}

test('Pod Security refuses the pods that the real API server refuses', async () => {
  const namespaces = new Map()
  for (const level of LEVELS) {
    for (const version of VERSIONS) {
      const labels = {
        'pod-security.kubernetes.io/enforce': level,
        'pod-security.kubernetes.io/enforce-version': version,
      }
      const name = `${level}-${version.replace('.', '-')}`
      namespaces.set(name, await plane.api.create(withMetadata(object('v1', 'Namespace', name), { labels })))
    }
  }
  const tally = new Tally()
  for (const pod of generate(ROUND.seed, ROUND.pods * 4, securedPod)) {
    const { refusal, status } = await create(pod, '&dryRun=All')
    // An invalid pod never gets as far as Pod Security.
    if (status !== 422) tally.add(pod, refusal, refuses(namespaces.get(pod.metadata.namespace), pod))
  }
  tally.check('Pod Security')
})

/** No quota controller runs. Admission itself adds each object to the status that is set here. */
function withEmptyStatus(policy) {
  if (policy.kind !== 'ResourceQuota') return policy
  const { hard } = policy.spec
  return { ...policy, status: { hard, used: Object.fromEntries(Object.keys(hard).map((name) => [name, '0'])) } }
}

/** Admission reads quotas from a cache that is filled in order, so once it has this one it has all earlier ones. */
async function awaitQuotasIn(namespace) {
  const last = object('v1', 'ResourceQuota', 'last', { spec: { hard: { 'count/serviceaccounts': '0' } } })
  await plane.api.create(withEmptyStatus(withMetadata(last, { namespace })))
  const account = withMetadata(object('v1', 'ServiceAccount', 'one'), { namespace })
  while ((await create(account, '&dryRun=All')).stored);
}

function bindClaim(claim) {
  const status = { phase: 'Bound', capacity: claim.spec.resources.requests }
  return plane.api
    .request('PATCH', objectPath(claim), { spec: { volumeName: 'disk' } })
    .then(() => plane.api.request('PATCH', `${objectPath(claim)}/status`, { status }))
}

test('quotas, LimitRanges and the rules for editing a claim refuse what the real API server refuses', async () => {
  const classes = await Promise.all(
    STORAGE_CLASSES.map((name, position) =>
      plane.api.create(
        object('storage.k8s.io/v1', 'StorageClass', name, {
          provisioner: 'disk.example.com',
          // Otherwise stowage would bind the claims that the real server, with no provisioner, leaves Pending.
          volumeBindingMode: 'WaitForFirstConsumer',
          allowVolumeExpansion: position === 0,
        }),
      ),
    ),
  )
  const [created, edited] = [new Tally(), new Tally()]
  for (const { namespace, policies, writes } of generate(ROUND.seed, ROUND.pods / 10, limitedNamespace)) {
    const cluster = [...classes, await plane.api.create(object('v1', 'Namespace', namespace))]
    // Before 1.34, the gates for a claim's attributes class and for DRA are off.
    for (const policy of policies.filter(({ spec }) => isAtLeast(34) || !spec.scopeSelector)) {
      await plane.api.create(withEmptyStatus(policy))
      cluster.push(policy)
    }
    await awaitQuotasIn(namespace)
    for (const { object: made, isBound, edit } of writes.filter(
      ({ object }) => isAtLeast(34) || object.kind !== 'ResourceClaim',
    )) {
      const { stored, refusal } = await create(made)
      created.add(made, refusal, refuses(cluster, made))
      if (!stored) continue
      const isClaim = stored.kind === 'PersistentVolumeClaim'
      const present = isClaim && isBound ? await bindClaim(stored) : stored
      cluster.push(present)
      if (!isClaim) continue
      const change = { ...made, spec: { ...made.spec, ...edit } }
      const answer = await answerTo('PATCH', `${objectPath(stored)}?dryRun=All`, change)
      edited.add({ present, edit }, answer.refusal, refuses(cluster, change))
    }
  }
  created.check('New objects')
  edited.check('Edited claims')
})
