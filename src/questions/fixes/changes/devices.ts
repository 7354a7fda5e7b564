import type { Taint } from '../../../kube/objects/pod.js'
import type { FieldPath } from '../../../kube/source.js'
import { formatTaint } from '../../../kube/tolerations.js'
import { plural } from '../../../kube/wording.js'
import type { ClaimName, ClaimShortage, DeviceCause, RequestShortage } from '../../../scheduler/causes.js'
import { append, remove, set } from '../edits.js'
import { adjustableChange, COST, eachAlone, type FixChange, type FixHint } from '../fix-change.js'
import type { PatchedObject } from '../patched-object.js'
import type { PendingPodContext } from '../trial-context.js'
import { exactTolerationOf } from './tolerations.js'

/** The count from which to search down when a request asks for all devices. */
const MAX_IN_PLACE_OF_ALL = 32

function patchedClaimOf(
  { patchedObjectOf, shape }: PendingPodContext,
  { kind, name }: ClaimName,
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

function deviceTaintHints(
  pending: PendingPodContext,
  { claim, path, taints }: Extract<DeviceCause, { type: 'device-taint' }>,
): FixHint[] {
  const patched = patchedClaimOf(pending, claim)
  return patched ? [taints.map((taint) => tolerateOnDevices(patched, path, taint))] : []
}

function askForFewer(
  patched: PatchedObject,
  path: FieldPath,
  { name, wanted: count }: RequestShortage,
  claim: string,
): FixChange[] {
  if (count === 1) return []
  const askFor = (fewer: number) => {
    const summary = `ask for ${plural(fewer, 'device')} instead of ${count === 'All' ? 'all' : count} in request ${name} of ${claim}`
    const description = { topic: `count ${claim} ${name}`, summary, givesUp: 'pods then get fewer devices' }
    const exact = count === 'All' ? [set([...path, 'allocationMode'], 'ExactCount')] : []
    return patched.propose({ ...description, cost: COST.dropping - 1 }, ...exact, set([...path, 'count'], fewer))
  }
  return [adjustableChange(count === 'All' ? MAX_IN_PLACE_OF_ALL : count - 1, 1, askFor)]
}

/** Drops the items at these positions of a list, each by a change of its own. */
function dropEach(
  patched: PatchedObject,
  list: FieldPath,
  positions: readonly number[],
  describe: (path: FieldPath) => string,
  givesUp: string,
): FixChange[] {
  const paths = patched.itemsOf(...list).filter((_, position) => positions.includes(position))
  return paths.map((path) => {
    const summary = `drop ${describe(path)}`
    return patched.propose({ topic: summary, summary, givesUp, cost: COST.dropping }, remove(path))
  })
}

function loosenClaim(patched: PatchedObject, shortage: ClaimShortage, { type }: DeviceCause): FixChange[] {
  const { kind, name } = shortage.claim
  const root = kind === 'ResourceClaim' ? ['spec'] : ['spec', 'spec']
  const claim = `${kind} ${name}`
  const ofRequests = shortage.requests.flatMap((request) => {
    const path = [...root, ...request.path]
    const selector = (at: FieldPath) =>
      `the selector ${patched.at(...at, 'cel', 'expression')} from request ${request.name} of ${claim}`
    const givesUp = `pods may then get other devices of class ${request.className}`
    // A count can be an error by itself. Otherwise asking for fewer helps only once some device matches.
    const fewerMayHelp = request.matching > 0 || type === 'device-undecided'
    return [
      ...(fewerMayHelp ? askForFewer(patched, path, request, claim) : []),
      ...dropEach(patched, [...path, 'selectors'], request.selectors, selector, givesUp),
    ]
  })
  const constraints = [...root, 'devices', 'constraints']
  const constraint = (at: FieldPath) =>
    `the constraint on ${patched.at(...at, 'matchAttribute') ?? patched.at(...at, 'distinctAttribute')} from ${claim}`
  const mismatched = "a pod's devices may then not suit each other"
  return [...ofRequests, ...dropEach(patched, constraints, shortage.constraints, constraint, mismatched)]
}

/**
 * Hints that tolerate the device taints of a cause, or loosen the counts, selectors and constraints that it names. One
 * hint loosens them all at once, and the search drops the needless changes.
 */
export function deviceHints(pending: PendingPodContext, cause: DeviceCause): FixHint[] {
  const all = cause.claims.flatMap((shortage) => {
    const patched = patchedClaimOf(pending, shortage.claim)
    return patched ? loosenClaim(patched, shortage, cause) : []
  })
  const tolerating = cause.type === 'device-taint' ? deviceTaintHints(pending, cause) : []
  return [...tolerating, ...eachAlone(all), ...(all.length > 1 ? [all] : [])]
}

/** A key that is equal for two nodes if they lack devices in the same way, amounts aside. */
export function deviceGroupKeyOf(cause: DeviceCause): string {
  const keyOf = ({ name, wanted, matching, free, selectors }: RequestShortage) => {
    const needed = wanted === 'All' ? Math.max(1, matching) : wanted
    return [name, matching > 0, matching >= needed, free >= needed, selectors]
  }
  const claims = cause.claims.map(({ claim, requests, constraints }) => [claim, requests.map(keyOf), constraints])
  return JSON.stringify([cause.type === 'device-taint' ? cause.taints.map(formatTaint) : [], claims])
}
