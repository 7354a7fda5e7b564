import type { Pod } from '../../cluster/pod.js'
import type { Entry } from '../../kube/kinds.js'
import { controllerOf, keyOf } from '../../kube/objects/meta.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { PodAnswer } from '../results.js'
import { Effort, MOST_EFFORT } from './effort.js'
import type { Original, Originals } from './originals.js'
import { podRehearsal, type Subject } from './pod-rehearsal.js'
import { kubectl } from './remedies/commands.js'
import { type Findings, search } from './search.js'
import { makerOf } from './workload-leads.js'

const MOST_FOR_ONE = 300_000

/** An answer of `why`, with the pod of the dump or the applied object that it is about. */
export type JudgedPod = { readonly answer: PodAnswer } & (
  | { readonly stored: Pod; readonly applied?: undefined }
  | { readonly stored?: undefined; readonly applied: Entry }
)

/** Its top owner, or the pod itself if the dump lacks that. */
function originalOf(sim: Simulation, originals: Originals, pod: Pod): Original | undefined {
  const { namespace } = pod.shape
  const maker = makerOf(sim, pod)
  const controller = controllerOf(maker.metadata)
  const cronJob = controller?.kind === 'CronJob' ? originals.stored({ ...controller, namespace }) : undefined
  return cronJob ?? originals.stored(maker) ?? originals.stored({ kind: 'Pod', namespace, name: pod.name })
}

function followUpsFor({ entry: { kind, object } }: Original, pod: Pod): string[] {
  const { namespace, controller } = pod.shape
  const owner = controllerOf(object.metadata)
  return [
    // Neither controller replaces a pod that is Pending.
    ...(kind === 'StatefulSet' ? [kubectl('delete', 'pod', '-n', namespace, pod.name)] : []),
    ...(kind === 'CronJob' && controller ? [kubectl('delete', 'job', '-n', namespace, controller.name)] : []),
    ...(owner ? [`make the same change where ${owner.kind} ${owner.name} is defined, or it will be undone`] : []),
  ]
}

function subjectOf(sim: Simulation, originals: Originals, { stored, applied }: JudgedPod): Subject | undefined {
  if (applied) return { original: originals.of(applied), stored, followUps: [] }
  const original = originalOf(sim, originals, stored)
  return original && { original, stored, followUps: followUpsFor(original, stored) }
}

/** The members of a gang that cannot start have one cure. */
function findingsLike(first: PodAnswer, { gang }: PodAnswer): Partial<Findings> {
  if (gang !== undefined && gang === first.gang) return { fixes: first.fixes, noFix: first.noFix }
  return { noFix: `For fixes, see ${keyOf(first)}, a pod of the same workload.` }
}

/** Gives each Pending pod its fixes, or the reason why it has none. One search serves all pods of a workload. */
export function addFixesToPods(sim: Simulation, originals: Originals, judged: readonly JudgedPod[]): void {
  const pending = judged.filter(({ answer }) => answer.verdict === 'pending' && !answer.sameAs)
  const ownerOf = ({ stored, applied }: JudgedPod) => applied ?? sim.workloads.ownerOf(stored).root
  const searches = new Set(pending.map(ownerOf)).size
  const whole = new Effort(MOST_EFFORT)
  const searched = new Map<object, PodAnswer>()
  for (const each of pending) {
    const { answer, stored } = each
    const first = searched.get(ownerOf(each))
    const subject = subjectOf(sim, originals, each)
    if (stored?.node) answer.noFix = `It has a node already, so it needs no fix until it leaves ${stored.node.name}.`
    else if (first) Object.assign(answer, findingsLike(first, answer))
    else if (subject) {
      const effort = whole.share(MOST_FOR_ONE, searches)
      Object.assign(answer, search(podRehearsal(sim, originals, subject, effort), effort))
      searched.set(ownerOf(each), answer)
    }
  }
}
