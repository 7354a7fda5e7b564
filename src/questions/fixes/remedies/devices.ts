import { type ClaimReference, claimReferencesOf } from '../../../cluster/devices/claims.js'
import type { ResourceClaimSpec } from '../../../kube/objects/devices.js'
import type { Taint } from '../../../kube/objects/pod.js'
import type { FieldPath } from '../../../kube/source.js'
import { formatTaint } from '../../../kube/tolerations.js'
import { plural } from '../../../kube/wording.js'
import type { Cause } from '../../../scheduler/causes.js'
import { type Alternative, requestsOf } from '../../../scheduler/devices/requests.js'
import type { Draft } from '../draft.js'
import { append, remove, set } from '../edits.js'
import { COST, dial, eachAlone, type Lead, type Remedy } from '../remedy.js'
import type { Stuck } from '../site.js'
import { exactTolerationOf } from './tolerations.js'

/** For a request that asked for all devices, and so names no number to count down from. */
const MOST_IN_PLACE_OF_ALL = 32

function draftOfClaim({ draftOf, shape }: Stuck, { kind, name }: Omit<ClaimReference, 'entry'>): Draft | undefined {
  return draftOf({ kind, name, namespace: shape.namespace })
}

function tolerateOnDevices(draft: Draft, path: FieldPath, taint: Taint): Remedy {
  const { kind, metadata } = draft.original.entry.object
  const summary = `tolerate the device taint ${formatTaint(taint)} in ${kind} ${metadata.name}`
  const givesUp = `pods may then get devices that are marked ${taint.key}`
  return draft.remedy(
    { topic: `${summary} ${path.join('.')}`, summary, givesUp, cost: COST.toleration },
    append([...path, 'tolerations'], exactTolerationOf(taint)),
  )
}

export function deviceTaintLeads(
  stuck: Stuck,
  { claim, path, taints }: Extract<Cause, { type: 'device-taint' }>,
): Lead[] {
  const draft = draftOfClaim(stuck, claim)
  return draft ? [taints.map((taint) => tolerateOnDevices(draft, path, taint))] : []
}

function askForFewer(draft: Draft, path: FieldPath, { name, count }: Alternative, claim: string): Remedy[] {
  if (count === 1) return []
  const askFor = (fewer: number) => {
    const summary = `ask for ${plural(fewer, 'device')} instead of ${count === 'All' ? 'all' : count} in request ${name} of ${claim}`
    const description = { topic: `count ${claim} ${name}`, summary, givesUp: 'pods then get fewer devices' }
    const exact = count === 'All' ? [set([...path, 'allocationMode'], 'ExactCount')] : []
    return draft.remedy({ ...description, cost: COST.dropping - 1 }, ...exact, set([...path, 'count'], fewer))
  }
  return [dial(count === 'All' ? MOST_IN_PLACE_OF_ALL : count - 1, 1, askFor)]
}

function dropEach(draft: Draft, list: FieldPath, describe: (path: FieldPath) => string, givesUp: string): Remedy[] {
  return draft.itemsOf(...list).map((path) => {
    const summary = `drop ${describe(path)}`
    return draft.remedy({ topic: summary, summary, givesUp, cost: COST.dropping }, remove(path))
  })
}

function loosenClaim(draft: Draft, { kind, name }: ClaimReference): Remedy[] {
  const root = kind === 'ResourceClaim' ? ['spec'] : ['spec', 'spec']
  const claim = `${kind} ${name}`
  const requests = requestsOf(draft.at<ResourceClaimSpec>(...root))
  const ofRequests = requests.flat().flatMap((alternative) => {
    const path = [...root, ...alternative.path]
    const selector = (at: FieldPath) =>
      `the selector ${draft.at(...at, 'cel', 'expression')} from request ${alternative.name} of ${claim}`
    const givesUp = `pods may then get other devices of class ${alternative.className}`
    return [
      ...askForFewer(draft, path, alternative, claim),
      ...dropEach(draft, [...path, 'selectors'], selector, givesUp),
    ]
  })
  const constraint = (at: FieldPath) =>
    `the constraint on ${draft.at(...at, 'matchAttribute') ?? draft.at(...at, 'distinctAttribute')} from ${claim}`
  const mismatched = "a pod's devices may then not suit each other"
  return [...ofRequests, ...dropEach(draft, [...root, 'devices', 'constraints'], constraint, mismatched)]
}

/** Which selector, count or constraint is in the way is not known: all are loosened, and the search takes back the rest. */
export function claimLeads(stuck: Stuck): Lead[] {
  const all = claimReferencesOf(stuck.shape).flatMap((reference) => {
    const draft = draftOfClaim(stuck, reference)
    return draft ? loosenClaim(draft, reference) : []
  })
  return all.length > 1 ? [...eachAlone(all), all] : eachAlone(all)
}
