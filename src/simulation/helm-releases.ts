import { JournalledMap } from '../cluster/journalled.js'
import { LaterObjects } from '../cluster/later-objects.js'
import type { Pod } from '../cluster/pod.js'
import { chartOf, hookOf } from '../kube/apply/hooks.js'
import { compareText, groupBy } from '../kube/collections.js'
import { type Entry, objectKeyOf, type Phase } from '../kube/kinds.js'
import { Template } from '../kube/template.js'
import { listSome, plural } from '../kube/wording.js'
import { policyCaveats } from './admission/pod-policy.js'
import { apply, applyAll } from './apply.js'
import type { ControlPlane } from './control-plane.js'
import type { Controller } from './controller.js'
import type { MissingConfig } from './controllers/missing-config.js'
import { prune } from './remove.js'
import { WorkQueue } from './work-queue.js'
import type { Workload } from './workloads/workload.js'

type Deps = ControlPlane & { readonly missingConfig: MissingConfig }

/** One thing that Helm does in a release. It runs a hook and waits for it, or it applies and deletes objects. */
type Action = { readonly hook: Entry } | { readonly applied: readonly Entry[]; readonly deleted: readonly Entry[] }

/** Whether Helm waits for the hook to end. Any other kind is done once it is created. */
function runsToEnd({ kind }: Entry): boolean {
  return kind === 'Job' || kind === 'Pod'
}

/** Why a hook's pod may never end, though it runs. */
function whyEndless({ shape: { spec } }: Pod, hook: Entry): string | undefined {
  if ((spec.restartPolicy ?? 'Always') === 'Always') return 'its restartPolicy is Always. Set it to Never'
  const written = Template.of(hook).object.spec?.containers?.map(({ name }) => name)
  const injected = (spec.containers ?? []).flatMap(({ name = '' }) => (written?.includes(name) ? [] : name))
  if (injected.length === 0) return undefined
  return `a webhook adds ${listSome(injected)}, which keeps running. Turn injection off for it, or use native sidecars`
}

/** The hooks of one phase by weight and then by name, and the deletion of those that ask for it. */
function hookActions(entries: readonly Entry[], phase: Phase): Action[] {
  const weightOf = ({ object }: Entry) => hookOf(object)?.weight ?? 0
  const hooks = entries
    .filter(({ origin }) => origin?.phases?.includes(phase))
    .sort(
      (a, b) =>
        weightOf(a) - weightOf(b) ||
        compareText(a.object.metadata.name, b.object.metadata.name) ||
        // Of hooks that tie, Helm makes accounts and configuration before what runs.
        Number(runsToEnd(a)) - Number(runsToEnd(b)),
    )
  // A Job that has ended holds nothing, and stays so that it is reported.
  const deleted = hooks.filter((hook) => !runsToEnd(hook) && hookOf(hook.object)?.isDeletedOnSuccess)
  return [...hooks.map((hook) => ({ hook })), { applied: [], deleted }]
}

/** Applies objects in the order of Helm and Argo CD: early hooks, then the objects and the pruning, then late hooks. */
export class HelmReleases implements Controller {
  readonly #plane: Deps
  /** By the hook that a release waits for, what it has left to do. */
  readonly #waiting: JournalledMap<Workload, { readonly hook: Entry; readonly rest: readonly Action[] }>
  readonly #toFinish: WorkQueue<Pod>

  constructor(plane: Deps) {
    this.#plane = plane
    this.#waiting = new JournalledMap(plane.cluster.journal)
    this.#toFinish = new WorkQueue(plane.cluster.journal)
  }

  /** Starts to apply `entries`, and to delete the `pruned` objects of the previous render. */
  install(entries: readonly Entry[], pruned: readonly Entry[]): void {
    const withHooks = groupBy(
      entries.filter(({ origin }) => origin?.phases),
      chartOf,
    )
    // A release's namespace exists before its hooks run.
    const releaseOf = (entry: Entry) =>
      withHooks.has(chartOf(entry)) && entry.kind !== 'Namespace' ? chartOf(entry) : null
    const applied = groupBy(
      entries.filter(({ origin }) => origin?.phases?.includes('sync') ?? true),
      releaseOf,
    )
    const deleted = groupBy(pruned, releaseOf)
    const main = (chart: string | undefined | null) => ({
      applied: applied.get(chart) ?? [],
      deleted: deleted.get(chart) ?? [],
    })
    const later = this.#plane.cluster.part(LaterObjects)
    for (const entry of entries) {
      const { isNew, previous } = entry.origin ?? {}
      if (releaseOf(entry) !== null && (isNew || previous)) later.add(objectKeyOf(entry), !isNew)
    }
    this.#perform([main(null)])
    for (const [chart, hooks] of withHooks)
      this.#perform([...hookActions(hooks, 'pre'), main(chart), ...hookActions(hooks, 'post')])
  }

  #perform(actions: readonly Action[]): void {
    const plane = this.#plane
    for (const [position, action] of actions.entries()) {
      const rest = actions.slice(position + 1)
      if ('hook' in action) {
        const workload = apply(plane, action.hook)
        if (!workload || (workload.refusal === undefined && !runsToEnd(action.hook))) continue
        this.#waiting.set(workload, { hook: action.hook, rest })
        return
      }
      applyAll(plane, action.applied)
      prune(plane, action.deleted.map(objectKeyOf))
      if (action.applied.length === 0 || rest.length === 0) continue
      // The pods of these objects get their room before those of the hooks after them.
      plane.clock.after(0, () => this.#perform(rest))
      return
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
      const workload = workloads.ownerOf(pod)
      const waiting = this.#waiting.get(workload)
      if (waiting) this.#raiseDoubtsAbout(pod, workload, waiting.hook)
      pods.finish(pod)
      if (!waiting || workload.desired > 0 || workload.problem) continue
      this.#waiting.delete(workload)
      this.#perform(waiting.rest)
    }
    return true
  }

  /** At the end of the run, later objects would hide what the pod may have lacked. */
  #raiseDoubtsAbout(pod: Pod, workload: Workload, hook: Entry): void {
    const { cluster, doubts, missingConfig } = this.#plane
    for (const caveat of [...missingConfig.caveatsFor(pod.shape), ...policyCaveats(pod.shape, cluster)])
      doubts.raise(caveat, workload)
    const reason = whyEndless(pod, hook)
    if (!reason) return
    const message = `The release waits for the hook ${workload.title}, which may never end: ${reason}.`
    doubts.raise({ code: 'unfinished-hook', message }, workload)
  }

  /** A hook that has not ended by now never will, and Helm times out. */
  idle(isFinal: boolean): boolean {
    for (const [hook, { rest }] of isFinal ? [...this.#waiting] : []) {
      this.#waiting.delete(hook)
      const left = rest.flatMap((action) => ('hook' in action ? action.hook : action.applied)).length
      if (left === 0) continue
      const message = `The release stops at the hook ${hook.title}, so ${plural(left, 'later object is', 'later objects are')} neither applied nor judged. To judge them, leave it out, as with helm template --no-hooks.`
      this.#plane.doubts.raise({ code: 'unfinished-hook', message }, hook)
    }
    return false
  }
}
