import { set } from '../../questions/fixes/edits.js'
import { COST, type FixChange } from '../../questions/fixes/fix-change.js'
import type { PatchedObject } from '../../questions/fixes/patched-object.js'
import type { Cause } from '../../scheduler/causes.js'

const TYPE = ['spec', 'affinity', 'podAntiAffinityType']

/** The operator writes the term that keeps instances apart, so only its type can be changed. */
export function preferInstancesApart(patched: PatchedObject, { type }: Cause): FixChange[] {
  const isRepelled = type === 'pod-anti-affinity' || type === 'others-anti-affinity'
  if (!isRepelled || patched.at(...TYPE) !== 'required') return []
  const description = {
    topic: 'podAntiAffinityType',
    summary: 'set podAntiAffinityType: preferred',
    givesUp: 'instances may then share a node or a zone, and fail together',
    cost: COST.preference,
  }
  return [patched.propose(description, set(TYPE, 'preferred'))]
}
