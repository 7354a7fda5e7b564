import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { getOrCreate } from '../../kube/collections.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import { whyWithoutClaims } from '../../simulation/admission/pod-claims.js'
import { Gangs } from '../../simulation/gangs/gangs.js'
import { targetOf } from '../../simulation/workloads/daemon-pods.js'
import { judgeGang } from '../gang-answers.js'
import type { Shortfall } from '../results.js'
import { type Change, UNDO_STAGES } from './change.js'
import type { OwnerHistory } from './history.js'
import { type Readings, type TopOwner, unadmittedGang } from './reading.js'
import { EarlierShapes } from './templates.js'
import { Undoing } from './undoing.js'

/** A workload that lacks more pods than it did. `excused` is how many it lacked before. */
export interface Stranded {
  readonly history: OwnerHistory
  readonly excused: Shortfall
}

/** The later cluster with some changes undone. Make it inside a trial of the journal. */
export class UndoTrial {
  /** How many pods it has looked for a node for, which is most of its cost. */
  placements = 0
  readonly #undoing: Undoing
  readonly #undone: readonly Change[]
  readonly #nodes: ReadonlySet<string>

  constructor([before, after]: Readings, undone: readonly Change[], stranded: readonly Stranded[]) {
    this.#undoing = new Undoing(before, after)
    this.#undone = undone
    this.#nodes = new Set(undone.flatMap(({ nodes = [] }) => nodes))
    const steps = undone.flatMap(({ undo }) => undo)
    for (const stage of UNDO_STAGES) for (const step of steps) if (step.stage === stage) step.run(this.#undoing)
    after.cluster.part(Gangs).markChanged()
    for (const { history } of stranded) this.#sendBack(history)
  }

  /** Returns Pending pods to the places that they were driven from, which are then not free for other workloads. */
  #sendBack(history: OwnerHistory): void {
    const { sim } = this.#undoing
    if (!history.left.some(({ node }) => this.#nodes.has(node?.name ?? ''))) return
    for (const pod of history.owner.pending) {
      const scheduler = sim.schedulers.schedulerFor(pod.shape)
      if (pod.gone || !scheduler || sim.cluster.part(Gangs).of(pod) || whyWithoutClaims(pod, sim.cluster)) continue
      this.placements++
      const plugins = scheduler.pluginsFor(pod.shape)
      const named = plugins.preFilterResult?.names
      if (plugins.preFilterBlockers.length > 0) continue
      const vacancy = this.#undoing.takeVacancy(
        history,
        (node) => named?.has(node.name) !== false && plugins.fitsOn(node),
      )
      if (!vacancy) continue
      scheduler.place(pod, vacancy.node)
      this.#undoing.setReady(pod, vacancy.earlier.ready)
    }
  }

  /** Whether a daemon's pod is for a node that, with the changes undone, its DaemonSet would not want one on. */
  #isUnwanted(pod: Pod): boolean {
    const { sim, cluster } = this.#undoing
    if (!pod.shape.isDaemon || !this.#nodes.has(targetOf(pod))) return false
    const node = cluster.nodesByName.get(targetOf(pod))
    const blockers = node && sim.schedulers.schedulerFor(pod.shape)?.pluginsFor(pod.shape).blockers(node)
    const isNew = !this.#undoing.before.cluster.nodesByName
      .get(targetOf(pod))
      ?.pods.some(({ shape }) => shape.controller?.name === pod.shape.controller?.name)
    return (
      !blockers || (isNew && blockers.some(({ cause }) => cause?.type === 'node-selector' || cause?.type === 'taint'))
    )
  }

  /** Places what it can of a workload's Pending pods, and returns the others. */
  placePending(owner: TopOwner): Pod[] {
    const { sim, cluster } = this.#undoing
    const gangsThatStart = new Map<Gang, boolean>()
    const remakesClaims = this.#undone.some(
      ({ entry }) => entry?.kind === 'ResourceClaimTemplate' && entry.object.metadata.namespace === owner.namespace,
    )
    return owner.pending.filter((pod) => {
      if (pod.gone || pod.node || this.#isUnwanted(pod)) return false
      this.placements++
      if (remakesClaims && pod.shape.generatedClaims)
        cluster.reshape(pod, pod.shape.with({ generatedClaims: undefined }))
      if (whyWithoutClaims(pod, cluster)) return true
      const gang = cluster.part(Gangs).of(pod)
      if (gang?.decidesAbout(pod))
        return !getOrCreate(gangsThatStart, gang, () => judgeGang(sim, pod)?.verdict === 'fits')
      const scheduler = sim.schedulers.schedulerFor(pod.shape)
      const node = scheduler?.nodeFor(pod)
      if (node) scheduler?.place(pod, node)
      return !node
    })
  }

  #isUndone(history: OwnerHistory, type: Change['description']['type']): boolean {
    return this.#undone.some((change) => change.history === history && change.description.type === type)
  }

  /** Has the API server admit the pods that a workload lacks, and returns how many it refuses. */
  #countRefused(history: OwnerHistory): number {
    const { sim, before } = this.#undoing
    const { unmade, unmadeCount, pods, desired } = history.owner
    if (!unmade || unmadeCount === 0 || this.#isUndone(history, 'added')) return 0
    const { workload } = unmade
    const size = this.#isUndone(history, 'scaled') ? Math.min(desired, history.before?.desired ?? 0) : desired
    const isSurge = pods.length >= desired && !this.#isUndone(history, 'rollout')
    const lacking = isSurge ? 1 : Math.max(0, size - pods.filter(({ gone }) => !gone).length)
    if (workload.gang) return unadmittedGang(sim, workload).length > 0 ? lacking : 0
    const admitted = workload.samplePods()[0]?.admitted
    const earlier = this.#isUndone(history, 'template') ? new EarlierShapes(history, before).typical : undefined
    const shape: PodShape | undefined =
      earlier?.with({}) ?? (admitted?.refusal === undefined ? admitted?.shape : undefined)
    let made = 0
    for (; shape && made < lacking && !workload.refusalOf(shape); made++)
      sim.cluster.addPod(`${workload.name}/${made}`, shape)
    this.placements += made
    return lacking - made
  }

  /** Whether the workload now lacks no more pods than it did before. */
  mends({ history, excused }: Stranded): boolean {
    return this.#undoing.cluster.journal.trial(
      () => this.placePending(history.owner).length <= excused.pending && this.#countRefused(history) <= excused.unmade,
    )
  }
}
