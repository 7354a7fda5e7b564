import { Budgets } from '../../../cluster/budgets.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { isCustom } from '../../../kube/apply/strategies.js'
import { own } from '../../../kube/collections.js'
import { keyOf, type LabelSelector } from '../../../kube/objects/meta.js'
import type { SpreadConstraint } from '../../../kube/objects/pod.js'
import type { BudgetObject } from '../../../kube/objects/policy.js'
import { podSetOfMember } from '../../../kube/pod-set-members.js'
import { podSetsOf, templateOf } from '../../../kube/pod-templates.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { append } from '../edits.js'
import { COST, eachAlone, type FixChange, type FixHint } from '../fix-change.js'
import type { PatchedObject } from '../patched-object.js'
import { PatchedTemplate } from '../patched-template.js'
import type { TrialContext } from '../trial-context.js'
import { kubectl } from './commands.js'
import { domainWord, hashLabelOf } from './pod-rules.js'
import { scaleUp } from './replicas.js'

// Changes with which a workload keeps a pod serving while a node or a zone is lost.

/** The workload's selector. An operator's kind has none, and gives the labels of the pod's template. */
function selectorOf(patched: PatchedObject, shape: PodShape): LabelSelector | undefined {
  const selector = patched.at<LabelSelector>('spec', 'selector')
  if (selector?.matchLabels || selector?.matchExpressions) return selector
  const { entry } = patched.original
  const podSet = isCustom(entry.definition) && podSetOfMember(entry.object, podSetsOf(entry), shape)
  const labels = podSet ? Object.entries(templateOf(entry.object, podSet).metadata?.labels ?? {}) : []
  const carried = labels.filter(([key, value]) => own(shape.labels, key) === value)
  return carried.length > 0 ? { matchLabels: Object.fromEntries(carried) } : undefined
}

/** Requires a spread. Lost nodes do not count for it, or the replacements would wait for them. */
function spreadOut(context: TrialContext, patched: PatchedObject, shape: PodShape, topologyKey: string): FixChange[] {
  const [template, labelSelector] = [PatchedTemplate.of(context, patched, shape), selectorOf(patched, shape)]
  if (!template || !labelSelector) return []
  const [path, hashLabel] = [['spec', 'topologySpreadConstraints'], hashLabelOf(shape)]
  const isRequired = (each: SpreadConstraint) =>
    each.topologyKey === topologyKey && each.whenUnsatisfiable === 'DoNotSchedule'
  if (template.at<SpreadConstraint[]>(...path)?.some(isRequired)) return []
  const constraint = {
    maxSkew: 1,
    topologyKey,
    whenUnsatisfiable: 'DoNotSchedule',
    nodeTaintsPolicy: 'Honor',
    labelSelector,
    ...(hashLabel && { matchLabelKeys: [hashLabel] }),
  }
  const domain = domainWord(topologyKey)
  const description = {
    topic: `spread ${topologyKey}`,
    summary: `spread its pods by ${domain}`,
    givesUp: `a pod then stays Pending sooner than crowd one ${domain}`,
    cost: COST.spreading,
    rulesOutLuck: true,
  } as const
  return [template.propose(description, append(path, constraint))]
}

/** A budget with which a drain evicts one pod at a time. */
function addBudget({ sim }: TrialContext, selector: LabelSelector | undefined, workload: Workload): FixChange[] {
  const { namespace, name, desired, allPods } = workload
  const { matchLabels, matchExpressions } = selector ?? {}
  const isCovered = allPods.some(({ shape }) => sim.cluster.part(Budgets).covering(shape).length > 0)
  const isTaken = sim.cluster.objects.get('PodDisruptionBudget', name, namespace) !== undefined
  if (sim.drains.all.length === 0 || desired < 2 || isCovered || isTaken || !matchLabels || matchExpressions) return []
  const budget: BudgetObject = {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name, namespace },
    spec: { maxUnavailable: 1, selector: { matchLabels } },
  }
  const labels = Object.entries(matchLabels)
    .map((label) => label.join('='))
    .join()
  const change: FixChange = {
    topic: `budget ${keyOf(workload)}`,
    summary: 'add a budget with maxUnavailable: 1',
    actions: [kubectl('create', 'pdb', '-n', namespace, name, `--selector=${labels}`, '--max-unavailable=1')],
    givesUp: 'a drain then waits for each replacement to be Ready',
    cost: COST.strategy,
    perform: ({ api }) => api.create(budget),
  }
  return [change]
}

/** Hints for a workload that recovers from a loss, but serves too little meanwhile. `topologyKey` names what is lost. */
export function redundancyHints(context: TrialContext, workload: Workload, topologyKey: string): FixHint[] {
  const patched = context.patchedObjectOf(workload.key)
  const shape = workload.allPods.at(-1)?.shape
  if (!patched || !shape) return []
  const spread = spreadOut(context, patched, shape, topologyKey)
  return [
    ...eachAlone(addBudget(context, selectorOf(patched, shape), workload)),
    ...eachAlone(workload.desired > 1 ? spread : []),
    ...scaleUp(context, workload, shape, workload.desired).map((more) => [more, ...spread]),
  ]
}
