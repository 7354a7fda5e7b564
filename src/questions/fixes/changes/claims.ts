import { accessibleNodesOf } from '../../../cluster/volumes/accessible-nodes.js'
import {
  classNameOf,
  defaultClass,
  isBound,
  provisions,
  SELECTED_NODE_ANNOTATION,
} from '../../../cluster/volumes/claims.js'
import { Volumes } from '../../../cluster/volumes/volumes.js'
import { own } from '../../../kube/collections.js'
import { decodeApplied } from '../../../kube/decode.js'
import type { VolumeClaimObject } from '../../../kube/objects/storage.js'
import { pathsOfText } from '../../../kube/pod-field-paths.js'
import type { FieldPath } from '../../../kube/source.js'
import { closest } from '../../../kube/suggest.js'
import { listSome } from '../../../kube/wording.js'
import { type PodClaim, podClaimsOf } from '../../../scheduler/volumes/pod-claims.js'
import { apply } from '../../../simulation/apply.js'
import { NAMING_LABEL } from '../../../simulation/node-copies.js'
import { remove as deleteObject } from '../../../simulation/remove.js'
import type { Simulation } from '../../../simulation/simulation.js'
import { remove, set } from '../edits.js'
import { COST, type FixChange } from '../fix-change.js'
import type { PatchedObject } from '../patched-object.js'
import type { PatchTarget, PendingPodContext } from '../trial-context.js'
import { kubectl } from './commands.js'

type Pending = PendingPodContext | PatchTarget

const KIND = 'PersistentVolumeClaim'
const MAX_CLASSES = 3

/** Lets the scheduler choose again for a claim whose volume was to be made on a node that is gone or dead. */
function forgetSelectedNode(
  { sim, shape: { namespace }, patchedObjectOf }: Pending,
  { name, claim }: PodClaim,
): FixChange[] {
  const { nodesByName, objects } = sim.cluster
  const isStranded = ({ metadata, spec }: VolumeClaimObject) => {
    const selected = spec?.volumeName ? undefined : own(metadata.annotations, SELECTED_NODE_ANNOTATION)
    return selected !== undefined && !nodesByName.get(selected)?.alive
  }
  if (!claim || !isStranded(claim)) return []
  // The claims of a StatefulSet's other pods differ only in their ordinal, and are mended together.
  const stem = (each: string) => each.replace(/-\d+$/, '')
  const names = objects
    .list(KIND, namespace)
    .filter(isStranded)
    .map(({ metadata }) => metadata.name)
    .filter((each) => stem(each) === stem(name))
    .sort()
  const originals = names.flatMap((each) => patchedObjectOf({ kind: KIND, name: each, namespace })?.original ?? [])
  const change: FixChange = {
    topic: `selected node ${namespace}/${stem(name)}`,
    summary: `remove the selected node, which is gone or down, from ${names.length > 1 ? 'claims' : 'claim'} ${listSome(names)}`,
    actions: [kubectl('annotate', 'pvc', '-n', namespace, ...names, `${SELECTED_NODE_ANNOTATION}-`)],
    cost: COST.typo,
    patch: { originals, edits: [remove(['metadata', 'annotations', SELECTED_NODE_ANNOTATION])] },
  }
  return originals.length > 0 ? [change] : []
}

/** The names that operators give to a field for a StorageClass. */
const isClassKey = (key: string) => /^(storageClass(Name)?|class)$/.test(key)

/** Where a claim's class is written: in its own object, or in that of a workload that does not run yet. */
function writtenClassOf(pending: Pending, { name, claim }: PodClaim): [PatchedObject, FieldPath] | undefined {
  const own = pending.patchedObjectOf({ kind: KIND, name, namespace: pending.shape.namespace })
  if (own) return [own, ['spec', 'storageClassName']]
  if (!('owner' in pending) || pending.owner.original.exists) return undefined
  const { owner } = pending
  const template = owner
    .itemsOf('spec', 'volumeClaimTemplates')
    .find((path) => name.startsWith(`${owner.at(...path, 'metadata', 'name')}-${owner.at('metadata', 'name')}-`))
  if (template) return [owner, [...template, 'spec', 'storageClassName']]
  const wanted = claim && classNameOf(claim)
  const [path] = wanted ? pathsOfText(owner.at(), wanted, isClassKey) : []
  return path && [owner, path]
}

/** Gives a class to an unbound claim whose own does not exist, or that has none in a cluster without a default. */
function chooseClass(pending: Pending, podClaim: PodClaim): FixChange[] {
  const { name, claim, storageClass } = podClaim
  const written = claim && !storageClass && !claim.spec?.volumeName ? writtenClassOf(pending, podClaim) : undefined
  const wanted = claim && classNameOf(claim)
  if (!written || wanted === '') return []
  const [patched, path] = written
  const classes = pending.sim.cluster.objects.list('StorageClass')
  const meant =
    wanted &&
    closest(
      wanted,
      classes.map(({ metadata }) => metadata.name),
    )
  const others = classes
    .filter(provisions)
    .map(({ metadata }) => metadata.name)
    .sort()
    .slice(0, MAX_CLASSES)
  return (meant ? [meant] : others).map((className) => {
    const summary = `use StorageClass ${className} for claim ${name}${wanted ? `, since there is no ${wanted}` : ''}`
    const givesUp = wanted && `its volume may differ from one of ${wanted} in speed, price or safety`
    const tradeoff = { givesUp, cost: meant || !wanted ? COST.typo : COST.widening }
    return patched.propose({ topic: `class ${path.join('.')}`, summary, ...tradeoff }, set(path, className))
  })
}

/** Makes the class that a claim names, for the claims that a running StatefulSet will go on making. */
function createClass({ sim }: Pending, { claim, storageClass }: PodClaim): FixChange[] {
  const name = claim && !storageClass && !claim.spec?.volumeName ? classNameOf(claim) : undefined
  const { objects, registry } = sim.cluster
  const model = defaultClass(objects) ?? objects.list('StorageClass').find(provisions)
  if (!name || !model) return []
  const summary = `create StorageClass ${name}, like ${model.metadata.name}`
  const copy = decodeApplied({ value: { ...model, metadata: { name } }, source: { file: 'cluster' } }, registry)
  const perform = (trialSim: Simulation) => void apply(trialSim, copy)
  return [{ topic: `create class ${name}`, summary, actions: [summary], cost: COST.quota, perform }]
}

/** Corrects a likely typo in the name of a claim that does not exist. */
function correctName(pending: Pending, { name, claim }: PodClaim): FixChange[] {
  // A dump's object lacks some of its volumes, so their indexes are not the real ones.
  if (claim || !('template' in pending) || !pending.template.isApplied('spec', 'volumes')) return []
  const { sim, shape, template } = pending
  const isUnused = (other: string) => sim.cluster.part(Volumes).usersOf(shape.namespace, other).size === 0
  const meant = closest(
    name,
    sim.cluster.objects
      .list(KIND, shape.namespace)
      .map(({ metadata }) => metadata.name)
      .filter(isUnused),
  )
  const paths = template.itemsOf('spec', 'volumes').map((path) => [...path, 'persistentVolumeClaim', 'claimName'])
  const edits = meant ? paths.filter((path) => template.at(...path) === name).map((path) => set(path, meant)) : []
  const description = {
    topic: `claim ${name}`,
    summary: `mount claim ${meant}, since there is no ${name}`,
    givesUp: `if ${name} was no slip, pods then write to the data of ${meant}`,
    cost: COST.typo,
  }
  return edits.length > 0 ? [template.propose(description, ...edits)] : []
}

/**
 * Whether the input shows that the claim's volume is gone, or was a disk of one node that is. A zone may get a node
 * again, and a node that only the question has deleted still has its data.
 */
function hasLostVolume({ sim: { cluster }, patchedObjectOf }: Pending, { claim, volume }: PodClaim): boolean {
  if (claim?.status?.phase === 'Lost') return true
  const selector = claim && isBound(claim) ? volume?.spec?.nodeAffinity?.required : undefined
  const naming = (selector?.nodeSelectorTerms ?? [])
    .flatMap(({ matchExpressions = [] }) => matchExpressions)
    .filter(({ key }) => NAMING_LABEL.test(key))
  const wasInInput = naming.some(({ values = [] }) => values.some((name) => patchedObjectOf({ kind: 'Node', name })))
  return naming.length > 0 && !wasInInput && accessibleNodesOf(selector, cluster.index).nodes.length === 0
}

/** Deletes a claim whose data is lost, and its pod, so that a StatefulSet makes both again. */
function startEmpty(pending: Pending, podClaim: PodClaim): FixChange[] {
  const { namespace, pods, isOwnerless } = pending.shape
  const [pod] = pods
  const wasPending = pod?.stored !== undefined && !pod.stored.spec.nodeName
  if (!wasPending || isOwnerless || !hasLostVolume(pending, podClaim)) return []
  const change: FixChange = {
    topic: `delete claim ${namespace}/${podClaim.name}`,
    summary: `delete claim ${podClaim.name}, whose volume is out of every node's reach, and pod ${pod.name}`,
    actions: [kubectl('delete', '-n', namespace, `pvc/${podClaim.name}`, `pod/${pod.name}`)],
    givesUp: `the data of claim ${podClaim.name} for good: the pod starts with an empty volume`,
    cost: COST.drastic,
    performAfterSteps(sim) {
      deleteObject(sim, { kind: KIND, namespace, name: podClaim.name })
      deleteObject(sim, { kind: 'Pod', namespace, name: pod.name })
    },
  }
  return [change]
}

/** Changes to the PersistentVolumeClaims that keep a pod off every node. */
export function claimChanges(pending: Pending): FixChange[] {
  return podClaimsOf(pending.shape, pending.sim.cluster).flatMap((podClaim) =>
    [forgetSelectedNode, chooseClass, createClass, correctName, startEmpty].flatMap((propose) =>
      propose(pending, podClaim),
    ),
  )
}
