import { type ClaimReference, claimReferencesOf } from '../../../cluster/devices/claims.js'
import type { ResourceClaimSpec } from '../../../kube/objects/devices.js'
import type { Taint } from '../../../kube/objects/pod.js'
import type { FieldPath } from '../../../kube/source.js'
import { formatTaint } from '../../../kube/tolerations.js'
import { plural } from '../../../kube/wording.js'
import type { Cause } from '../../../scheduler/causes.js'
import { type Alternative, requestsOf } from '../../../scheduler/devices/requests.js'
import { append, remove, set } from '../edits.js'
import { adjustableChange, COST, eachAlone, type FixChange, type FixHint } from '../fix-change.js'
import type { PatchedObject } from '../patched-object.js'
import type { PendingPodContext } from '../trial-context.js'
import { exactTolerationOf } from './tolerations.js'

/** The count from which to search down when a request asks for all devices. */
const MOST_IN_PLACE_OF_ALL = 32

function patchedClaimOf(
  { patchedObjectOf, shape }: PendingPodContext,
  { kind, name }: Omit<ClaimReference, 'entry'>,
): PatchedObject | undefined {
  return patchedObjectOf({ kind, name, namespace: shape.namespace })
}

function tolerateOnDevices(patched: PatchedObject, path: FieldPath, taint: Taint): FixChange {
  const { kind, metadata } = patched.original.entry.object
  const summary = `tolerate the device taint ${formatTaint(taint)} in ${kind} ${metadata.name}`
  const givesUp = `pods may then get devices that are marked ${taint.key}`
  return patched.propose(
    { topic: `${summary} ${path.join('.')}`, summary, givesUp, cost: COST.toleration },
    append([...path, 'tolerations'], exactTolerationOf(taint)),
  )
}

export function deviceTaintHints(
  pending: PendingPodContext,
  { claim, path, taints }: Extract<Cause, { type: 'device-taint' }>,
): FixHint[] {
  const patched = patchedClaimOf(pending, claim)
  return patched ? [taints.map((taint) => tolerateOnDevices(patched, path, taint))] : []
}

function askForFewer(
  patched: PatchedObject,
  path: FieldPath,
  { name, count }: Alternative,
  claim: string,
): FixChange[] {
  if (count === 1) return []
  const askFor = (fewer: number) => {
    const summary = `ask for ${plural(fewer, 'device')} instead of ${count === 'All' ? 'all' : count} in request ${name} of ${claim}`
    const description = { topic: `count ${claim} ${name}`, summary, givesUp: 'pods then get fewer devices' }
    const exact = count === 'All' ? [set([...path, 'allocationMode'], 'ExactCount')] : []
    return patched.propose({ ...description, cost: COST.dropping - 1 }, ...exact, set([...path, 'count'], fewer))
  }
  return [adjustableChange(count === 'All' ? MOST_IN_PLACE_OF_ALL : count - 1, 1, askFor)]
}

function dropEach(
  patched: PatchedObject,
  list: FieldPath,
  describe: (path: FieldPath) => string,
  givesUp: string,
): FixChange[] {
  return patched.itemsOf(...list).map((path) => {
    const summary = `drop ${describe(path)}`
    return patched.propose({ topic: summary, summary, givesUp, cost: COST.dropping }, remove(path))
  })
}

function loosenClaim(patched: PatchedObject, { kind, name }: ClaimReference): FixChange[] {
  const root = kind === 'ResourceClaim' ? ['spec'] : ['spec', 'spec']
  const claim = `${kind} ${name}`
  const requests = requestsOf(patched.at<ResourceClaimSpec>(...root))
  const ofRequests = requests.flat().flatMap((alternative) => {
    const path = [...root, ...alternative.path]
    const selector = (at: FieldPath) =>
      `the selector ${patched.at(...at, 'cel', 'expression')} from request ${alternative.name} of ${claim}`
    const givesUp = `pods may then get other devices of class ${alternative.className}`
    return [
      ...askForFewer(patched, path, alternative, claim),
      ...dropEach(patched, [...path, 'selectors'], selector, givesUp),
    ]
  })
  const constraint = (at: FieldPath) =>
    `the constraint on ${patched.at(...at, 'matchAttribute') ?? patched.at(...at, 'distinctAttribute')} from ${claim}`
  const mismatched = "a pod's devices may then not suit each other"
  return [...ofRequests, ...dropEach(patched, [...root, 'devices', 'constraints'], constraint, mismatched)]
}

/**
 * Hints that loosen the pod's ResourceClaims. Which selector, count or constraint blocks the pod is not known, so one
 * hint loosens them all, and the search drops the needless changes.
 */
export function claimHints(pending: PendingPodContext): FixHint[] {
  const all = claimReferencesOf(pending.shape).flatMap((reference) => {
    const patched = patchedClaimOf(pending, reference)
    return patched ? loosenClaim(patched, reference) : []
  })
  return all.length > 1 ? [...eachAlone(all), all] : eachAlone(all)
}
