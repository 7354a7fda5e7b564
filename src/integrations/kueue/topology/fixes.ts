import type { Node } from '../../../cluster/node.js'
import { groupBy } from '../../../kube/collections.js'
import type { FieldPath } from '../../../kube/source.js'
import { freeRoom } from '../../../questions/fixes/changes/whole-nodes.js'
import { type Edit, remove, set } from '../../../questions/fixes/edits.js'
import { COST, eachAlone, type FixChange, type FixHint } from '../../../questions/fixes/fix-change.js'
import { patchedPodSetsOf } from '../../../questions/fixes/patched-pod-sets.js'
import type { QueuedContext } from '../../../questions/fixes/trial-context.js'
import { endsInHosts } from './assignment.js'
import { ancestorAt, type Domain } from './domain-tree.js'
import type { Misfit } from './misfit.js'
import { ANNOTATIONS, requestOf } from './request.js'
import { TopologyRoom } from './room.js'

/** Asks for a wider level, or only prefers this one. Templates that require the same level, as a group's do, change together. */
function softerTopology(queued: QueuedContext, { podSet, flavor }: Misfit): FixChange[] {
  const { mode, level } = requestOf(podSet.annotations)
  const levels = flavor.topology?.levels ?? []
  if (mode !== 'required' || !queued.owner || !levels.includes(level)) return []
  const templates = patchedPodSetsOf(queued, queued.owner).flatMap(({ patched, podSet: { path } }) => {
    const annotations = path && [...path, 'metadata', 'annotations']
    return annotations && patched.at(...annotations, ANNOTATIONS.required) === level ? [{ patched, annotations }] : []
  })
  const [ofObject = []] = groupBy(templates, ({ patched }) => patched.original).values()
  const propose = (summary: string, givesUp: string, cost: number, edit: (annotations: FieldPath) => Edit[]) =>
    ofObject[0]?.patched.propose(
      { topic: `topology ${level}`, summary, givesUp, cost, isFurthest: true },
      ...ofObject.flatMap(({ annotations }) => edit(annotations)),
    ) ?? []
  const wider = levels.slice(0, levels.indexOf(level)).reverse()
  return [
    ...wider.flatMap((other, steps) =>
      propose(
        `require one ${other} in place of one ${level}`,
        `its pods may then be in more than one ${level}, and talk more slowly`,
        COST.softerTopology + steps / wider.length,
        (annotations) => [set([...annotations, ANNOTATIONS.required], other)],
      ),
    ),
    propose(
      `prefer one ${level} in place of requiring it`,
      'its pods are then as close as there is room for, and may be anywhere',
      COST.softerTopology + 1,
      (annotations) => [
        remove([...annotations, ANNOTATIONS.required]),
        set([...annotations, ANNOTATIONS.preferred], level),
      ],
    ),
  ].flat()
}

/** Moves other pods, so that one domain of the required level, or else the flavor's nodes together, hold the pod set. */
function freeDomain(queued: QueuedContext, { podSet, flavor }: Misfit): FixChange[] {
  const { mode, level, slices } = requestOf(podSet.annotations)
  const levels = flavor.topology?.levels ?? []
  if (!endsInHosts(levels) || slices.length > 0) return []
  const room = queued.sim.cluster.part(TopologyRoom).roomFor(flavor, { ...podSet, slices })
  const { tree } = room
  const open = new Map(
    tree.leaves.filter((leaf) => !room.whyExcluded(leaf)).map((leaf) => [leaf.nodes[0] as Node, leaf]),
  )
  const leafOf = (node: Node) => open.get(node) as Domain
  const domains = groupBy(open.keys(), (node) => mode === 'required' && ancestorAt(levels.indexOf(level), leafOf(node)))
  return freeRoom(queued, queued.workload, {
    ...podSet,
    domains: [...domains.values()],
    free: (resource, node) => tree.freeIn(leafOf(node), resource),
  })
}

/** Hints for a job that has its quota, and for which these flavors have no room. */
export function topologyHints(queued: QueuedContext, misfits: readonly Misfit[]): FixHint[] {
  return eachAlone(misfits.flatMap((misfit) => [...freeDomain(queued, misfit), ...softerTopology(queued, misfit)]))
}
