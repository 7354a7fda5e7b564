import { JournalledMap } from '../cluster/journalled.js'
import type { Pod } from '../cluster/pod.js'
import { chartOf } from '../kube/apply/hooks.js'
import { compareText, groupBy, own } from '../kube/collections.js'
import { type Entry, objectKeyOf } from '../kube/kinds.js'
import { plural } from '../kube/wording.js'
import { apply, applyAll } from './apply.js'
import type { ControlPlane } from './control-plane.js'
import type { Controller } from './controller.js'
import { remove } from './remove.js'
import { WorkQueue } from './work-queue.js'
import type { Workload } from './workloads/workload.js'

/** One thing that Helm does in a release. It runs a hook and waits for it, or it applies and deletes objects. */
type Action = { readonly hook: Entry } | { readonly applied: readonly Entry[]; readonly deleted: readonly Entry[] }

function annotationOf({ object }: Entry, name: string): string {
  return own(object.metadata.annotations, `helm.sh/${name}`) ?? ''
}

/** Whether Helm waits for the hook to end. Any other kind is done once it is created. */
function runsToEnd({ kind }: Entry): boolean {
  return kind === 'Job' || kind === 'Pod'
}

/** The hooks of one phase by weight and then by name, and the deletion of those that ask for it. */
function hookActions(entries: readonly Entry[], phase: 'pre' | 'post'): Action[] {
  const weightOf = (hook: Entry) => Number(annotationOf(hook, 'hook-weight')) || 0
  const hooks = entries
    .filter(({ origin }) => origin?.hookEvents?.some((event) => event.startsWith(phase)))
    .sort(
      (a, b) =>
        weightOf(a) - weightOf(b) ||
        compareText(a.object.metadata.name, b.object.metadata.name) ||
        // Of hooks that tie, Helm makes accounts and configuration before what runs.
        Number(runsToEnd(a)) - Number(runsToEnd(b)),
    )
  // A Job that has ended holds nothing, and stays so that it is reported.
  const deleted = hooks.filter(
    (hook) => !runsToEnd(hook) && annotationOf(hook, 'hook-delete-policy').includes('hook-succeeded'),
  )
  return [...hooks.map((hook) => ({ hook })), { applied: [], deleted }]
}

/** Applies objects in Helm's order: the hooks before, then the objects and the pruning, then the hooks after. */
export class HelmReleases implements Controller {
  readonly #plane: ControlPlane
  /** By the hook that a release waits for, what it has left to do. */
  readonly #waiting: JournalledMap<Workload, readonly Action[]>
  readonly #toFinish: WorkQueue<Pod>

  constructor(plane: ControlPlane) {
    this.#plane = plane
    this.#waiting = new JournalledMap(plane.cluster.journal)
    this.#toFinish = new WorkQueue(plane.cluster.journal)
  }

  /** Starts to apply `entries`, and to delete the `pruned` objects of the previous render. */
  install(entries: readonly Entry[], pruned: readonly Entry[]): void {
    const withHooks = groupBy(
      entries.filter(({ origin }) => origin?.hookEvents),
      chartOf,
    )
    // A release's namespace exists before its hooks run.
    const releaseOf = (entry: Entry) =>
      withHooks.has(chartOf(entry)) && entry.kind !== 'Namespace' ? chartOf(entry) : null
    const applied = groupBy(
      entries.filter(({ origin }) => !origin?.hookEvents),
      releaseOf,
    )
    const deleted = groupBy(pruned, releaseOf)
    const main = (chart: string | undefined | null) => ({
      applied: applied.get(chart) ?? [],
      deleted: deleted.get(chart) ?? [],
    })
    this.#perform([main(null)])
    for (const [chart, hooks] of withHooks)
      this.#perform([...hookActions(hooks, 'pre'), main(chart), ...hookActions(hooks, 'post')])
  }

  #perform(actions: readonly Action[]): void {
    const plane = this.#plane
    for (const [position, action] of actions.entries()) {
      if ('hook' in action) {
        const workload = apply(plane, action.hook)
        if (!workload || (workload.refusal === undefined && !runsToEnd(action.hook))) continue
        this.#waiting.set(workload, actions.slice(position + 1))
        return
      }
      applyAll(plane, action.applied)
      for (const entry of action.deleted) remove(plane, objectKeyOf(entry))
    }
  }

  /** A hook's pod is taken to succeed as soon as it is Ready. */
  podChanged(pod: Pod): void {
    if (this.#waiting.size > 0 && pod.ready && this.#waiting.has(this.#plane.workloads.ownerOf(pod)))
      this.#toFinish.add(pod)
  }

  run(): boolean {
    if (this.#toFinish.isEmpty) return false
    const { pods, workloads } = this.#plane
    for (const pod of this.#toFinish.take()) {
      const hook = workloads.ownerOf(pod)
      pods.finish(pod)
      const rest = hook.desired === 0 && !hook.problem ? this.#waiting.get(hook) : undefined
      if (!rest) continue
      this.#waiting.delete(hook)
      this.#perform(rest)
    }
    return true
  }

  /** A hook that has not ended by now never will, and Helm times out. */
  idle(isFinal: boolean): boolean {
    for (const [hook, rest] of isFinal ? [...this.#waiting] : []) {
      this.#waiting.delete(hook)
      const left = rest.flatMap((action) => ('hook' in action ? action.hook : action.applied)).length
      if (left === 0) continue
      const message = `Helm stops at the hook ${hook.title}, so ${plural(left, 'later object is', 'later objects are')} neither applied nor judged. To judge them, render with --no-hooks.`
      this.#plane.doubts.raise({ code: 'unfinished-hook', message }, hook)
    }
    return false
  }
}
