import { set } from '../../questions/fixes/edits.js'
import { adjustableChange, COST, type FixChange, leastKeptOf } from '../../questions/fixes/fix-change.js'
import type { PatchedObject } from '../../questions/fixes/patched-object.js'
import type { Cause } from '../../scheduler/causes.js'
import { ROLES, type Role, type SparkSpec } from './objects.js'
import { mebibytesIn, memoryOf } from './resources.js'

const STEP_MIB = 256

function smallerHeapOf(patched: PatchedObject, role: Role, heap: number): FixChange[] {
  const to = (mebibytes: number) => {
    const size = mebibytes % 1024 === 0 ? `${mebibytes / 1024}g` : `${mebibytes}m`
    const description = {
      topic: `${role} memory`,
      summary: `set ${role}.memory: ${size}`,
      givesUp: 'with a smaller heap, Spark spills more to disk or runs out of memory',
      cost: COST.request + COST.share * (1 - mebibytes / heap),
    }
    return patched.propose(description, set(['spec', role, 'memory'], size))
  }
  const [first, last] = [Math.ceil(heap / STEP_MIB) - 1, Math.ceil(leastKeptOf(heap) / STEP_MIB)]
  return first >= last
    ? [{ ...adjustableChange(first * STEP_MIB, last * STEP_MIB, to, STEP_MIB), isFurthest: true }]
    : []
}

/** Lowers the heap from which Spark works out a request for memory that does not fit. */
export function smallerHeap(patched: PatchedObject, cause: Cause): FixChange[] {
  if (cause.type !== 'shortage' || cause.resource !== 'memory') return []
  const spec = (patched.at('spec') ?? {}) as SparkSpec
  return ROLES.flatMap((role) => {
    const heap = mebibytesIn(spec[role]?.memory)
    // The pod may also have sidecars.
    const mayBeBlocked = memoryOf(spec, role) * 2 ** 20 <= cause.requested
    return heap !== undefined && mayBeBlocked ? smallerHeapOf(patched, role, heap) : []
  })
}
