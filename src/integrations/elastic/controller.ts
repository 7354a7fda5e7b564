import type { Pod } from '../../cluster/pod.js'
import type { Entry, ObjectKey } from '../../kube/kinds.js'
import { plural } from '../../kube/wording.js'
import { DeclaredOperator } from '../../questions/declarations/operator.js'
import type { OperatedPodSet } from '../../simulation/operators/pod-set.js'
import { replaceableNow, untilReady } from '../../simulation/operators/update-limits.js'
import { ordinalOf } from '../../simulation/workloads/ordinals.js'
import { Stage } from '../../simulation/workloads/stages.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { Elasticsearch } from './objects.js'
import { roleLabel } from './roles.js'

const isMaster = ({ shape }: Pod) => shape.labels[roleLabel('master')] === 'true'

/** ECK's StatefulSets update OnDelete. It restarts their pods itself, within one change budget for the whole cluster. */
export class ElasticsearchOperator extends DeclaredOperator {
  /** Whether an apply may have left pods with an old template. */
  readonly hasNewSpec: boolean = this.entry.origin !== undefined
  readonly progress: 'complete' | 'stalled' | undefined = undefined
  /** The node sets that must serve before a removed one goes, since its data moves to them. Empty if none waits to go. */
  readonly heirs: readonly OperatedPodSet[] = []

  override update(entry: Entry): void {
    super.update(entry)
    this.set('hasNewSpec', true)
  }

  #serves({ name, count }: OperatedPodSet): boolean {
    return (this.runnerOf(name)?.available ?? 0) >= count
  }

  protected override keepsForNow({ kind }: ObjectKey): boolean {
    if (kind !== 'StatefulSet') return false
    this.set('heirs', this.wanted().podSets?.filter((podSet) => !this.#serves(podSet)) ?? [])
    return this.heirs.length > 0
  }

  /** The node sets serve as one cluster. */
  override get parts(): readonly Workload[] {
    return []
  }

  override get replacesOldPods(): boolean {
    return true
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    return this.deleted ? undefined : this.progress
  }

  override get whyStuck(): string | undefined {
    const left = this.rollout === 'stalled' ? this.outdatedPods.length : 0
    const until = left > 0 && untilReady(this.allPods)
    if (super.whyStuck || !until) return super.whyStuck
    return `The restart goes no further ${until}, and leaves ${plural(left, 'old pod')}.`
  }

  get #maxUnavailable(): number {
    const { maxUnavailable = 1 } = (this.object as Elasticsearch).spec?.updateStrategy?.changeBudget ?? {}
    return maxUnavailable < 0 ? this.desired : maxUnavailable
  }

  /** Pods that do not serve go at once. Masters go last, and one at a time. */
  #restart(outdated: readonly Pod[]): void {
    const serving = outdated.filter(({ available }) => available).sort((a, b) => ordinalOf(b) - ordinalOf(a))
    const others = serving.filter((pod) => !isMaster(pod))
    const next = others.length > 0 ? others : this.available >= this.desired ? serving.slice(0, 1) : []
    const down = outdated.filter(({ available }) => !available)
    const going = replaceableNow([...down, ...next], this, this.#maxUnavailable)
    if (going.length > 0 && this.#maxUnavailable >= this.desired) this.permitOutage()
    for (const pod of going) this.deletePod(pod, 'rollout')
  }

  override reconcile(): void {
    if (this.heirs.length > 0 && this.heirs.every((podSet) => this.#serves(podSet))) {
      this.set('heirs', [])
      this.invalidate()
    }
    super.reconcile()
    if (this.hasNewSpec && this.isChanged && this.outdatedPods.length > 0) this.set('progress', 'stalled')
    this.set('hasNewSpec', false)
    if (this.rollout !== 'stalled') return
    const outdated = this.outdatedPods
    if (outdated.length > 0) this.#restart(outdated)
    else if (this.countFrom(Stage.starting) >= this.desired) this.set('progress', 'complete')
  }
}
