import { compareText, distinct, groupBy, own } from '../../../kube/collections.js'
import type { Labels } from '../../../kube/objects/meta.js'
import type { PodSpec } from '../../../kube/objects/pod.js'
import { templatePaths } from '../../../kube/pod-templates.js'
import { satisfies } from '../../../kube/selectors.js'
import type { FieldPath } from '../../../kube/source.js'
import { closest } from '../../../kube/suggest.js'
import { formatTaint, repellingTaints } from '../../../kube/tolerations.js'
import { exactTolerationOf } from '../../../questions/fixes/changes/tolerations.js'
import { append, type Edit, set } from '../../../questions/fixes/edits.js'
import { COST, type FixChange } from '../../../questions/fixes/fix-change.js'
import type { PatchedObject } from '../../../questions/fixes/patched-object.js'
import { patchedPodSetsOf } from '../../../questions/fixes/patched-pod-sets.js'
import type { QueuedContext } from '../../../questions/fixes/trial-context.js'
import { priorityOf } from '../eligibility.js'
import type { QueuedJob } from '../jobs/queued-job.js'
import { PRIORITY_CLASS_LABEL, QUEUE_LABEL } from '../labels.js'
import type { Diagnosis } from '../quota/diagnosis.js'
import { type Flavor, nodeMismatch } from '../quota/flavor.js'

// Changes to a waiting job itself.

/** How many other queues, flavors and priority classes are tried. */
export const MOST_CHOICES = 4

/** Sets one of Kueue's labels wherever the object names its queue, or else where it should. */
function setLabel(owner: PatchedObject, key: string, value: string): Edit[] {
  const { entry } = owner.original
  const ofJob: FieldPath = entry.kind === 'CronJob' ? ['spec', 'jobTemplate'] : []
  const all = [ofJob, ...templatePaths(entry)].map((path) => [...path, 'metadata', 'labels'])
  const named = all.filter((labels) => owner.at(...labels, QUEUE_LABEL) !== undefined)
  return (named.length > 0 ? named : all.slice(0, 1)).map((labels) => set([...labels, key], value))
}

export function otherQueues(owner: PatchedObject, job: QueuedJob, mightAdmit: (queue: string) => boolean): FixChange[] {
  const all = job.cluster.objects.list('LocalQueue', job.namespace)
  const names = all.map(({ metadata }) => metadata.name)
  const meant = names.includes(job.localQueue) ? undefined : closest(job.localQueue, names)
  const isWorthTrying = (name: string, queue = '') => name === meant || (name !== job.localQueue && mightAdmit(queue))
  return all
    .filter(({ metadata, spec }) => isWorthTrying(metadata.name, spec?.clusterQueue))
    .map(({ metadata: { name }, spec }) => {
      const givesUp = name === meant ? undefined : `the job then uses the quota of ClusterQueue ${spec?.clusterQueue}`
      const summary = `submit it to LocalQueue ${name}${job.localQueue && ` in place of ${job.localQueue}`}`
      const description = { topic: 'queue', summary, givesUp, cost: name === meant ? COST.typo : COST.otherQueue }
      return owner.propose({ ...description, isFurthest: true }, ...setLabel(owner, QUEUE_LABEL, name))
    })
    .sort((a, b) => a.cost - b.cost || compareText(a.summary, b.summary))
    .slice(0, MOST_CHOICES)
}

/** The class that a missing one was meant to be, or else the higher ones, if a priority can make a difference. */
export function otherPriorities(owner: PatchedObject, job: QueuedJob, canHelp: boolean): FixChange[] {
  const classes = job.cluster.objects.list('WorkloadPriorityClass')
  const names = classes.map(({ metadata }) => metadata.name)
  const propose = (name: string, cost: number, givesUp?: string) =>
    owner.propose(
      {
        topic: 'queue priority',
        summary: `give it the WorkloadPriorityClass ${name}`,
        givesUp,
        cost,
        isFurthest: true,
      },
      ...setLabel(owner, PRIORITY_CLASS_LABEL, name),
    )
  const written = own(job.metadata.labels, PRIORITY_CLASS_LABEL)
  const isMissing = written && !names.includes(written)
  const meant = isMissing && closest(written, names)
  if (meant) return [propose(meant, COST.typo)]
  const candidates = classes
    .filter(({ value = 0 }) => isMissing || (canHelp && value > priorityOf(job)))
    .sort((a, b) => (a.value ?? 0) - (b.value ?? 0) || compareText(a.metadata.name, b.metadata.name))
  // The lowest that works is wanted, and the highest is the likeliest to.
  return candidates
    .filter((_, position) => position < MOST_CHOICES - 1 || position === candidates.length - 1)
    .map(({ metadata }, position) =>
      propose(
        metadata.name,
        COST.queuePriority + position / MOST_CHOICES,
        'it then goes before jobs of lower priority',
      ),
    )
}

interface Step {
  readonly edit: Edit
  readonly words: string
}

function selectorSteps({ nodeSelector, affinity }: PodSpec, labels: Labels, spec: FieldPath): Step[] {
  const ofSelector = Object.entries(labels)
    .filter(([key, value]) => (own(nodeSelector, key) ?? value) !== value)
    .map(([key, value]) => ({ edit: set([...spec, 'nodeSelector', key], value), words: `select ${key}=${value}` }))
  const required = 'requiredDuringSchedulingIgnoredDuringExecution'
  const [term] = affinity?.nodeAffinity?.[required]?.nodeSelectorTerms ?? []
  const expressions = [...spec, 'affinity', 'nodeAffinity', required, 'nodeSelectorTerms', 0, 'matchExpressions']
  const ofAffinity = (term?.matchExpressions ?? []).flatMap((requirement, position) => {
    const value = own(labels, requirement.key)
    if (value === undefined || requirement.operator !== 'In' || satisfies(requirement, value)) return []
    return { edit: append([...expressions, position, 'values'], value), words: `allow ${requirement.key}=${value}` }
  })
  return [...ofSelector, ...ofAffinity]
}

function stepsTo(flavor: Flavor, written: PodSpec, spec: FieldPath): Step[] {
  const taints = repellingTaints(flavor.nodeTaints, [...(written.tolerations ?? []), ...flavor.tolerations])
  const tolerating = taints.map((taint) => ({
    edit: append([...spec, 'tolerations'], exactTolerationOf(taint)),
    words: `tolerate ${formatTaint(taint)}`,
  }))
  return [...selectorSteps(written, flavor.nodeLabels, spec), ...tolerating]
}

/** Lets the pods use a flavor that has the quota, and that their selector or its taints rule out. */
export function otherFlavors(queued: QueuedContext, owner: PatchedObject, { unmet }: Diagnosis): FixChange[] {
  const open = unmet.flat().filter(({ option, short }) => option.mismatch && short.length === 0)
  return open.slice(0, MOST_CHOICES).flatMap(({ option: { flavor, mismatch } }) => {
    const steps = patchedPodSetsOf(queued, owner).flatMap(({ patched, podSet: { path } }) => {
      const written = path && patched.at<PodSpec>(...path, 'spec')
      if (!written || nodeMismatch(written, flavor) !== mismatch) return []
      return stepsTo(flavor, written, [...path, 'spec']).map((step) => ({ ...step, patched }))
    })
    const [ofObject = []] = groupBy(steps, ({ patched }) => patched.original).values()
    const description = {
      topic: 'flavor',
      summary: `use flavor ${flavor.name}: ${distinct(ofObject.map(({ words }) => words)).join(', ')}`,
      givesUp: 'its pods then run on other nodes than they ask for',
      cost: COST.otherFlavor,
    }
    return ofObject[0]?.patched.propose(description, ...ofObject.map(({ edit }) => edit)) ?? []
  })
}
