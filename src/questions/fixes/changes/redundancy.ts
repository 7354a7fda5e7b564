import { Budgets } from '../../../cluster/budgets.js'
import { own } from '../../../kube/collections.js'
import { keyOf, type LabelSelector } from '../../../kube/objects/meta.js'
import type { SpreadConstraint } from '../../../kube/objects/pod.js'
import type { BudgetObject } from '../../../kube/objects/policy.js'
import { TEMPLATE_HASH_LABEL } from '../../../kube/well-known.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { append } from '../edits.js'
import { COST, eachAlone, type FixChange, type FixHint } from '../fix-change.js'
import type { PatchedObject } from '../patched-object.js'
import { locatePodSpec } from '../pod-hints.js'
import type { TrialContext } from '../trial-context.js'
import { kubectl } from './commands.js'
import { domainWord } from './pod-rules.js'
import { scaleUp } from './workloads.js'

// Changes with which a workload keeps a pod serving while a node or a zone is lost.

function selectorOf(patched: PatchedObject): LabelSelector | undefined {
  const selector = patched.at<LabelSelector>('spec', 'selector')
  return selector?.matchLabels || selector?.matchExpressions ? selector : undefined
}

/** Requires a spread. Lost nodes do not count for it, or the replacements would wait for them. */
function spreadOut(patched: PatchedObject, { allPods }: Workload, topologyKey: string): FixChange[] {
  const [shape, labelSelector] = [allPods.at(-1)?.shape, selectorOf(patched)]
  const spec = shape && locatePodSpec(patched, shape)?.spec
  if (!shape || !spec || !labelSelector) return []
  const path = [...spec, 'topologySpreadConstraints']
  const isRequired = (each: SpreadConstraint) =>
    each.topologyKey === topologyKey && each.whenUnsatisfiable === 'DoNotSchedule'
  if (patched.at<SpreadConstraint[]>(...path)?.some(isRequired)) return []
  const constraint = {
    maxSkew: 1,
    topologyKey,
    whenUnsatisfiable: 'DoNotSchedule',
    nodeTaintsPolicy: 'Honor',
    labelSelector,
    ...(own(shape.labels, TEMPLATE_HASH_LABEL) !== undefined && { matchLabelKeys: [TEMPLATE_HASH_LABEL] }),
  }
  const domain = domainWord(topologyKey)
  const description = {
    topic: `spread ${topologyKey}`,
    summary: `spread its pods by ${domain}`,
    givesUp: `a pod then stays Pending sooner than crowd one ${domain}`,
    cost: COST.spreading,
    rulesOutLuck: true,
  } as const
  return [patched.propose(description, append(path, constraint))]
}

/** A budget with which a drain evicts one pod at a time. */
function addBudget({ sim }: TrialContext, patched: PatchedObject, workload: Workload): FixChange[] {
  const { namespace, name, desired, allPods } = workload
  const { matchLabels, matchExpressions } = selectorOf(patched) ?? {}
  const isCovered = allPods.some(({ shape }) => sim.cluster.part(Budgets).covering(shape).length > 0)
  const isTaken = sim.cluster.objects.get('PodDisruptionBudget', name, namespace) !== undefined
  if (sim.drains.all.length === 0 || desired < 2 || isCovered || isTaken || !matchLabels || matchExpressions) return []
  const budget: BudgetObject = {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name, namespace },
    spec: { maxUnavailable: 1, selector: { matchLabels } },
  }
  const selector = Object.entries(matchLabels)
    .map((label) => label.join('='))
    .join()
  const change: FixChange = {
    topic: `budget ${keyOf(workload)}`,
    summary: 'add a budget with maxUnavailable: 1',
    actions: [kubectl('create', 'pdb', '-n', namespace, name, `--selector=${selector}`, '--max-unavailable=1')],
    givesUp: 'a drain then waits for each replacement to be Ready',
    cost: COST.strategy,
    perform: ({ api }) => api.create(budget),
  }
  return [change]
}

/** Hints for a workload that recovers from a loss, but serves too little meanwhile. `topologyKey` names what is lost. */
export function redundancyHints(context: TrialContext, workload: Workload, topologyKey: string): FixHint[] {
  const patched = context.patchedObjectOf(workload.key)
  if (!patched) return []
  const spread = spreadOut(patched, workload, topologyKey)
  return [
    ...eachAlone(addBudget(context, patched, workload)),
    ...eachAlone(workload.desired > 1 ? spread : []),
    ...scaleUp(context, workload, 2 * workload.desired).map((more) => [more, ...spread]),
  ]
}
