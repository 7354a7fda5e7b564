import type { PodShape } from '../../../cluster/pod-shape.js'
import { groupBy } from '../../../kube/collections.js'
import { objectKeyOf, titleOf } from '../../../kube/kinds.js'
import { valueAt } from '../../../kube/shape-check.js'
import { type FieldPath, isSamePath } from '../../../kube/source.js'
import { plural } from '../../../kube/wording.js'
import { asTarget } from '../../../simulation/scaling/bounds.js'
import { replicasOf } from '../../../simulation/scaling/scale.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { definitionOf } from '../../integration.js'
import { set } from '../edits.js'
import { adjustableChange, COST, type FixChange, fewerPods } from '../fix-change.js'
import type { PatchedObject } from '../patched-object.js'
import { type PatchedPodSet, patchedPodSetsOf, podSetsWith } from '../patched-pod-sets.js'
import type { TrialContext } from '../trial-context.js'

/** A field that says how many replicas a workload has, or one of its pod sets. A replica may be several pods. */
interface Count extends Pick<PatchedPodSet, 'patched' | 'suffix'> {
  readonly path: FieldPath
  readonly replicas: number
  /** Whether it is the field behind the `scale` subresource. */
  readonly isScale: boolean
}

/** The counts behind these pods, or without any behind all the workload's. A kind that names none has its scale. */
function countsOf(context: TrialContext, workload: Workload, shapes: readonly PodShape[]): Count[] {
  const own = context.patchedObjectOf(workload.key)
  if (!own) return []
  const { scalePath } = own.original.entry.definition
  const ofScale = scalePath && {
    patched: own,
    suffix: '',
    path: scalePath,
    replicas: replicasOf(workload),
    isScale: true,
  }
  const all = patchedPodSetsOf(context, own)
  // The object that only holds a workload's template does not give its size.
  const givesCount = ({ patched, podSet }: PatchedPodSet) => podSet.countPath && (patched === own || !ofScale)
  if (!all.some(givesCount)) return ofScale ? [ofScale] : []
  const chosen = shapes.length > 0 ? shapes.flatMap((shape) => podSetsWith(shape, all)) : all
  const counts = chosen
    .filter(givesCount)
    .map(({ patched, suffix, podSet: { countPath: path = [], count = 1 } }): Count => {
      if (ofScale && patched === own && isSamePath(path, ofScale.path)) return ofScale
      const written = valueAt(context.sim.cluster.objects.find(objectKeyOf(patched.original.entry))?.object, path)
      return { patched, suffix, path, replicas: typeof written === 'number' ? written : count, isScale: false }
    })
  const byField = groupBy(counts, ({ patched, path }) => `${titleOf(patched.original.entry)} ${path.join('.')}`)
  // A count of groups is that of every pod set.
  const isOfAll = ({ path }: Count) => all.every(({ podSet }) => isSamePath(podSet.countPath ?? [], path))
  return [...byField.values()].flatMap(([count]) =>
    count && isOfAll(count) ? { ...count, suffix: '' } : (count ?? []),
  )
}

function setReplicas({ patched, path, suffix }: Count, replicas: number, givesUp: string, cost: number): FixChange {
  const { kind, metadata } = patched.original.entry.object
  const summary = `scale ${kind} ${metadata.name} to ${plural(replicas, 'replica')}${suffix}`
  return patched.propose({ topic: `replicas ${path.join('.')}`, summary, givesUp, cost }, set(path, replicas))
}

/**
 * Fewer replicas of the pod sets that lack room, in an object that the user applies. Giving up running replicas that
 * hold data is no fix, and a gang's kind has its own ways to shrink.
 */
export function scaleDown(context: TrialContext, workload: Workload): FixChange[] {
  const { holdsData, smallerGang } = definitionOf(workload)
  if (smallerGang) return []
  const pending = new Set(
    workload.allPods.flatMap(({ node, terminating, shape }) => (node || terminating ? [] : shape)),
  )
  const mayShrink = ({ original }: PatchedObject) => original.entry.origin && !(original.exists && holdsData)
  return countsOf(context, workload, [...pending])
    .filter(({ patched }) => mayShrink(patched))
    .flatMap((count) => {
      const { replicas } = count
      const givesUp = (fewer: number) => `${replicas - fewer} of the ${replicas} replicas that were asked for`
      return fewerPods(replicas, (fewer) => setReplicas(count, fewer, givesUp(fewer), COST.fewerReplicas))
    })
}

/**
 * Adds up to `most` replicas like the pod of this shape. If an autoscaler sets them, it raises its minimum. Replicas
 * that hold data or share a job are no copies of each other, so they get none.
 */
export function scaleUp(
  context: TrialContext,
  workload: Workload,
  shape: PodShape | undefined,
  most: number,
): FixChange[] {
  const { sim, patchedObjectOf } = context
  const { holdsData, isBatch } = definitionOf(workload)
  const [count] = holdsData || isBatch ? [] : countsOf(context, workload, shape ? [shape] : [])
  if (!count) return []
  const { patched, replicas, isScale } = count
  const upTo = (last: number, at: (more: number) => FixChange) =>
    last > replicas ? [adjustableChange(replicas + 1, last, at)] : []
  const givesUp = (more: number) =>
    `the room for ${plural(more - replicas, replicas === workload.desired ? 'more pod' : 'more replica')}`
  const [autoscaler] = (isScale && sim.podAutoscalers.byTarget().get(asTarget(patched.original.entry))) || []
  if (!autoscaler) return upTo(replicas + most, (more) => setReplicas(count, more, givesUp(more), COST.moreReplicas))

  const { entry, max } = autoscaler
  const hpa = entry.kind === 'HorizontalPodAutoscaler' && patchedObjectOf(objectKeyOf(entry))
  if (!hpa) return []
  return upTo(Math.min(replicas + most, max), (more) => {
    const summary = `set minReplicas: ${more} in ${titleOf(entry)}`
    const description = { topic: 'minReplicas', summary, givesUp: givesUp(more), cost: COST.moreReplicas }
    return hpa.propose(description, set(['spec', 'minReplicas'], more))
  })
}
