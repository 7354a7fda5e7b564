import type { Pod } from '../../cluster/pod.js'
import { groupBy } from '../../kube/collections.js'
import { type Entry, objectKeyOf } from '../../kube/kinds.js'
import { controllerOf, keyOf } from '../../kube/objects/meta.js'
import { makesPods } from '../../kube/pod-templates.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { definitionOf } from '../integration.js'
import type { Fix, PodAnswer } from '../results.js'
import type { Original, Originals } from './originals.js'
import { isTriedAlone, nodesOpenedBy, podTrialRunner } from './pod-trial.js'
import { type ConfirmedFix, NO_HINT } from './search.js'
import { Searches } from './searches.js'
import { type Fixable, toFix } from './to-fix.js'
import { specOwnerOf } from './workload-hints.js'
import { type WorkloadToFix, workloadTrialRunner } from './workload-trial.js'

const MAX_WORK_PER_SEARCH = 300_000

/**
 * An answer of `why`, with what it is about: a pod of the dump (`stored`), an object that the user applies, or a
 * workload whose pods are refused or wait for its queue (`unmade`).
 */
export type JudgedPod = {
  readonly answer: PodAnswer
  /** The top owner. That of an applied object is from a trial, so only its name holds. */
  readonly owner: Workload
} & Pick<WorkloadToFix, 'companions'> &
  (
    | { readonly stored: Pod; readonly applied?: undefined; readonly unmade?: undefined }
    | { readonly stored?: undefined; readonly applied: Entry; readonly unmade?: undefined }
    | { readonly stored?: undefined; readonly applied?: undefined; readonly unmade: Workload }
  )

/** The object to patch for a pod: its top owner, or the pod itself if the dump lacks the owner. */
function originalOf(sim: Simulation, originals: Originals, pod: Pod): Original | undefined {
  const { namespace } = pod.shape
  const specOwner = specOwnerOf(sim, pod)
  const controller = controllerOf(specOwner.metadata)
  // A CronJob has no workload until it is applied, but it has the template from which its Jobs are made.
  const maker = controller && originals.stored(sim.cluster.registry.keyOfOwner(controller, namespace))
  return (
    (maker && makesPods(maker.entry) ? maker : undefined) ??
    (specOwner.origin ? originals.find(specOwner.key) : originals.stored(specOwner.key)) ??
    originals.stored({ kind: 'Pod', namespace, name: pod.name })
  )
}

/** What the user must do after the patch, for it to take effect and to last. */
function followUpsFor({ entry }: Original, pod: Pod): string[] {
  const owner = controllerOf(entry.object.metadata)
  return [
    ...(definitionOf(entry).commandsAfterPatch?.(pod) ?? []),
    ...(owner ? [`make the same change where ${owner.kind} ${owner.name} is defined, or it will be undone`] : []),
  ]
}

function workloadToFixOf(
  sim: Simulation,
  originals: Originals,
  { stored, applied, unmade, companions }: JudgedPod,
): WorkloadToFix {
  if (applied) {
    const unapplied = applied.origin ? applied : undefined
    return { key: objectKeyOf(applied), original: originals.of(applied), pod: undefined, unapplied, companions }
  }
  if (unmade) return { key: unmade.key, original: originals.stored(unmade.key), pod: undefined }
  return { key: sim.workloads.ownerOf(stored).root.key, original: originalOf(sim, originals, stored), pod: stored }
}

/** The fix with the nodes that it opens to a pod. If only controllers make room, those that its pods end up on. */
function fixFor(sim: Simulation, workload: WorkloadToFix, confirmed: ConfirmedFix): Fix {
  const { original, pod } = workload
  const isPatched = original && confirmed.changes.some(({ patch }) => patch?.originals.includes(original))
  const fix = toFix(confirmed, isPatched && pod ? followUpsFor(original, pod) : [])
  const nodes = nodesOpenedBy(sim, workload, confirmed.changes)
  return nodes.length > 0 ? { ...fix, nodes } : fix
}

/** The result for a pod whose workload was searched already. The pods of a gang or a queued job share its fixes. */
function resultLike(first: PodAnswer, { gang, workload }: PodAnswer): Fixable {
  if ((gang && gang === first.gang) || (workload && workload === first.workload))
    return { fixes: first.fixes, noFix: first.noFix }
  return first.fixes?.length
    ? { noFix: `For fixes, see ${keyOf(first)}, a pod of the same workload.` }
    : { noFix: first.noFix }
}

/** Gives each Pending pod its fixes, or the reason why it has none. One search serves all pods of a workload. */
export function addFixesToPods(sim: Simulation, originals: Originals, judged: readonly JudgedPod[]): void {
  const withVerdict = (wanted: PodAnswer['verdict']) =>
    judged.filter(({ answer }) => answer.verdict === wanted && !answer.sameAs)
  const failing = [...withVerdict('pending'), ...withVerdict('refused')]
  for (const { answer, stored } of failing)
    if (stored?.node) answer.noFix = `It has a node already, so it needs no fix until it leaves ${stored.node.name}.`
  const byWorkload = groupBy(
    failing.filter(({ stored }) => !stored?.node),
    ({ applied, owner }) => applied ?? owner,
  )
  const problems = [...byWorkload.values()].map((pods, position) => {
    const [first] = pods as [JudgedPod]
    const workload = workloadToFixOf(sim, originals, first)
    const isAlone = first.answer.verdict === 'pending' && !first.answer.workload && isTriedAlone(sim, workload)
    return { pods, position, workload, isAlone }
  })

  const searches = new Searches(problems.length)
  const searchAll = (some: typeof problems, runnerFor: typeof podTrialRunner) =>
    some.map((each) => ({
      ...each,
      ...searches.run(each.position, MAX_WORK_PER_SEARCH, (work) => runnerFor(sim, originals, each.workload, work)),
    }))
  const [alone, whole] = [problems.filter(({ isAlone }) => isAlone), problems.filter(({ isAlone }) => !isAlone)]
  // The answers are about the cluster with no controller running, so the controllers run only within this trial.
  const ofWorkloads = sim.cluster.journal.trial(() => {
    if (whole.length > 0) sim.start()
    return searchAll(whole, workloadTrialRunner)
  })
  for (const { pods, workload, confirmed, noFix } of [...ofWorkloads, ...searchAll(alone, podTrialRunner)]) {
    const [first, ...others] = pods.map(({ answer }) => answer) as [PodAnswer, ...PodAnswer[]]
    // Most refusals name their own remedy.
    if (first.verdict === 'refused' && noFix === NO_HINT) continue
    Object.assign(first, { fixes: confirmed.map((each) => fixFor(sim, workload, each)), noFix })
    for (const answer of others) Object.assign(answer, resultLike(first, answer))
  }
}
