import type { Pod } from '../../cluster/pod.js'
import type { Entry } from '../../kube/kinds.js'
import { controllerOf, keyOf } from '../../kube/objects/meta.js'
import { makesPods } from '../../kube/pod-templates.js'
import type { Simulation } from '../../simulation/simulation.js'
import { definitionOf } from '../integration.js'
import type { PodAnswer } from '../results.js'
import type { Original, Originals } from './originals.js'
import { type PodToFix, podTrialRunner } from './pod-trial.js'
import { type SearchResult, search } from './search.js'
import { MAX_WORK, WorkBudget } from './work-budget.js'
import { specOwnerOf } from './workload-hints.js'

const MAX_WORK_PER_SEARCH = 300_000

/** An answer of `why`, with what it is about: a pod of the dump (`stored`), or an object that the user applies. */
export type JudgedPod = { readonly answer: PodAnswer } & (
  | { readonly stored: Pod; readonly applied?: undefined }
  | { readonly stored?: undefined; readonly applied: Entry }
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
    originals.stored(specOwner.key) ??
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

function podToFixOf(sim: Simulation, originals: Originals, { stored, applied }: JudgedPod): PodToFix | undefined {
  if (applied) return { original: originals.of(applied), stored, followUps: [] }
  const original = originalOf(sim, originals, stored)
  return original && { original, stored, followUps: followUpsFor(original, stored) }
}

/** The result for a pod whose workload was searched already. The members of a gang share its fixes. */
function resultLike(first: PodAnswer, { gang }: PodAnswer): Partial<SearchResult> {
  if (gang !== undefined && gang === first.gang) return { fixes: first.fixes, noFix: first.noFix }
  return { noFix: `For fixes, see ${keyOf(first)}, a pod of the same workload.` }
}

/** Gives each Pending pod its fixes, or the reason why it has none. One search serves all pods of a workload. */
export function addFixesToPods(sim: Simulation, originals: Originals, judged: readonly JudgedPod[]): void {
  const pending = judged.filter(({ answer }) => answer.verdict === 'pending' && !answer.sameAs)
  const ownerOf = ({ stored, applied }: JudgedPod) => applied ?? sim.workloads.ownerOf(stored).root
  const searches = new Set(pending.map(ownerOf)).size
  const totalWork = new WorkBudget(MAX_WORK)
  const searched = new Map<object, PodAnswer>()
  for (const each of pending) {
    const { answer, stored } = each
    const first = searched.get(ownerOf(each))
    const toFix = podToFixOf(sim, originals, each)
    if (stored?.node) answer.noFix = `It has a node already, so it needs no fix until it leaves ${stored.node.name}.`
    else if (first) Object.assign(answer, resultLike(first, answer))
    else if (toFix) {
      const work = totalWork.share(MAX_WORK_PER_SEARCH, searches)
      Object.assign(answer, search(podTrialRunner(sim, originals, toFix, work), work))
      searched.set(ownerOf(each), answer)
    }
  }
}
