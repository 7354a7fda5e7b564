import type { Taint } from '../../../kube/objects/pod.js'
import type { FieldPath } from '../../../kube/source.js'
import { formatTaint } from '../../../kube/tolerations.js'
import type { ClaimName, ClaimShortage, DeviceCause, RequestShortage } from '../../../scheduler/causes.js'
import { isAboutHealth, isHealthTaint, setsAside } from '../../health.js'
import { append, remove } from '../edits.js'
import { COST, eachAlone, type FixChange, type FixHint, withheld } from '../fix-change.js'
import type { PatchedObject } from '../patched-object.js'
import type { PendingPodContext } from '../trial-context.js'
import { exactTolerationOf } from './tolerations.js'

function patchedClaimOf(
  { patchedObjectOf, shape }: PendingPodContext,
  { kind, name }: ClaimName,
): PatchedObject | undefined {
  return patchedObjectOf({ kind, name, namespace: shape.namespace })
}

function tolerateOnDevices(patched: PatchedObject, path: FieldPath, taint: Taint): FixChange {
  const { kind, metadata } = patched.original.entry.object
  const summary = `tolerate the device taint ${formatTaint(taint)} in ${kind} ${metadata.name}`
  // Drivers and admins taint a device to take it out of use, unless the taint says otherwise.
  const tradeoff =
    setsAside(taint) && !isHealthTaint(taint)
      ? { givesUp: `pods may then get the devices that ${taint.key} sets aside`, cost: COST.toleration }
      : { givesUp: 'that taint takes a device out of use', cost: COST.never }
  return patched.propose(
    { topic: `${summary} ${path.join('.')}`, summary, ...tradeoff },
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
    const expression = patched.at<string>(...path, 'cel', 'expression') ?? ''
    if (isAboutHealth(expression)) return withheld(summary, 'it keeps pods off broken devices')
    if (expression.includes('device.capacity')) return withheld(summary, 'the pod needs that much of a device')
    return patched.propose({ topic: summary, summary, givesUp, cost: COST.dropping }, remove(path))
  })
}

function loosenClaim(patched: PatchedObject, shortage: ClaimShortage): FixChange[] {
  const { kind, name } = shortage.claim
  const root = kind === 'ResourceClaim' ? ['spec'] : ['spec', 'spec']
  const claim = `${kind} ${name}`
  const ofRequests = shortage.requests.flatMap((request) => {
    const path = [...root, ...request.path]
    const selector = (at: FieldPath) =>
      `the selector ${patched.at(...at, 'cel', 'expression')} from request ${request.name} of ${claim}`
    const givesUp = `pods may then get other devices of class ${request.className}`
    return dropEach(patched, [...path, 'selectors'], request.selectors, selector, givesUp)
  })
  const constraints = [...root, 'devices', 'constraints']
  const constraint = (at: FieldPath) =>
    `the constraint on ${patched.at(...at, 'matchAttribute') ?? patched.at(...at, 'distinctAttribute')} from ${claim}`
  const mismatched = "a pod's devices may then not suit each other"
  return [...ofRequests, ...dropEach(patched, constraints, shortage.constraints, constraint, mismatched)]
}

/**
 * Hints that tolerate the device taints of a cause, or drop the selectors and constraints that it names. One
 * hint drops them all at once, and the search takes back the needless changes.
 */
export function deviceHints(pending: PendingPodContext, cause: DeviceCause): FixHint[] {
  const all = cause.claims.flatMap((shortage) => {
    const patched = patchedClaimOf(pending, shortage.claim)
    return patched ? loosenClaim(patched, shortage) : []
  })
  const together = all.filter(({ cost }) => cost < COST.never)
  const tolerating = cause.type === 'device-taint' ? deviceTaintHints(pending, cause) : []
  const wantsSeveral = cause.claims.some(({ requests }) =>
    requests.some(({ wanted, matching }) => wanted !== 1 && matching > 0),
  )
  const fewer = wantsSeveral ? [withheld('ask for fewer devices', 'the pod needs them for its work')] : []
  return [...tolerating, ...eachAlone([...all, ...fewer]), ...(together.length > 1 ? [together] : [])]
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
