import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { compareText } from '../../kube/collections.js'
import type { Resource } from '../../kube/kinds.js'
import type { PodSpec, PodTemplate } from '../../kube/objects/pod.js'
import type { DaemonSetObject } from '../../kube/objects/workloads.js'
import { scaleIntOrPercent } from '../../kube/quantity.js'
import { repellingTaints } from '../../kube/tolerations.js'
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../../kube/well-known.js'
import { isWanted, namedNodes } from '../../scheduler/plugins/node-affinity.js'
import { withTolerations } from '../admission/tolerations.js'
import { Inbox } from '../inbox.js'
import type { Simulation } from '../simulation.js'
import { isInferred } from './inferred-owners.js'
import { RevisedWorkload } from './revised-workload.js'
import { Stage, stageOf } from './stages.js'
import type { Specimen } from './workload.js'

const TOLERATED_CONDITIONS = ['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable']

/** The controller replaces the required node affinity with the name of one node, and leaves the rest to the scheduler. */
function pinnedTo(nodeName: string, { affinity }: PodSpec): Partial<PodSpec> {
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }]
  const nodeAffinity = {
    ...affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  }
  return { affinity: { ...affinity, nodeAffinity } }
}

function targetOf(pod: Pod): string {
  return pod.node?.name ?? [...(namedNodes(pod.shape.spec) ?? [])][0] ?? ''
}

export class DaemonSet extends RevisedWorkload {
  object: DaemonSetObject
  /** Whether pods of an old template may be left. */
  mayBeRolling = true
  readonly #wantedOn = new Set<string>()
  readonly #podsByNode = new Map<string, readonly Pod[]>()
  readonly #targets = new Map<Pod, string>()
  readonly #nodesToVisit = new Inbox<string>(this.journal)
  /** The nodes whose pods admission turned away, to be tried again. */
  readonly #refused = new Inbox<string>(this.journal)
  /** For an inferred set, whose node affinity is unknown: the nodes of the dump that had no pod of it. */
  #passedOver = new Set<string>()

  constructor(sim: Simulation, object: DaemonSetObject) {
    super(sim, 'DaemonSet', object.metadata, object.spec.template)
    this.object = object
    this.#visitAll()
  }

  protected labelFor(hash: string): string {
    return hash
  }

  protected override completed(template: PodTemplate): PodTemplate {
    const conditions = [...TOLERATED_CONDITIONS, ...(template.spec?.hostNetwork ? ['network-unavailable'] : [])]
    const tolerations = withTolerations(template.spec?.tolerations, [
      ...[NOT_READY_TAINT, UNREACHABLE_TAINT].map((key) => ({ key, effect: 'NoExecute' })),
      ...conditions.map((condition) => ({ key: `node.kubernetes.io/${condition}`, effect: 'NoSchedule' })),
    ])
    return { ...template, spec: { ...template.spec, tolerations } }
  }

  override takeStock(): void {
    super.takeStock()
    const names = isInferred(this.metadata) ? [...this.sim.cluster.nodesByName.keys()] : []
    this.#passedOver = new Set(names.filter((name) => !this.#podsByNode.has(name)))
  }

  #visitAll(): void {
    for (const name of [...this.sim.cluster.nodesByName.keys()].sort(compareText)) this.#nodesToVisit.add(name)
  }

  visit(node: Node): void {
    this.#nodesToVisit.add(node.name)
    this.sim.workloads.requeue(this)
  }

  override podChanged(pod: Pod): void {
    const known = this.#targets.get(pod)
    const target = known ?? targetOf(pod)
    this.#nodesToVisit.add(target)
    if (known !== undefined && !pod.gone) return
    const others = (this.#podsByNode.get(target) ?? []).filter((other) => other !== pod)
    this.journal.put(this.#targets, pod, pod.gone ? undefined : target)
    this.journal.put(this.#podsByNode, target, pod.gone ? others : [...others, pod])
  }

  get desired(): number {
    return this.#wantedOn.size
  }

  override get minReadySeconds(): number {
    return this.object.spec.minReadySeconds ?? 0
  }

  /** Pods on nodes that would get none today do not make up for others, and a dead node needs none. */
  override get missing(): number {
    if (this.active === this.countFrom(Stage.starting) && !this.hindrance && this.stages[Stage.leaving] === 0) return 0
    const lacksPod = (name: string) => !this.#podsByNode.get(name)?.some((pod) => stageOf(pod) >= Stage.starting)
    const suspects = this.hindrance
      ? [...this.#wantedOn]
      : this.pods.filter((pod) => stageOf(pod) < Stage.starting).map(targetOf)
    const { nodesByName } = this.sim.cluster
    return new Set(
      suspects.filter((name) => this.#wantedOn.has(name) && nodesByName.get(name)?.alive && lacksPod(name)),
    ).size
  }

  get #rolls(): boolean {
    return this.object.spec.updateStrategy?.type !== 'OnDelete'
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    if (!this.hasRolled || !this.#rolls || this.deleted) return undefined
    return this.mayBeRolling || this.missing > 0 ? 'stalled' : 'complete'
  }

  override get standstill(): string | undefined {
    if (this.rollout !== 'stalled' || !this.mayBeRolling) return undefined
    const { maxSurge, maxUnavailable } = this.#leeway
    return `${maxSurge > 0 ? `maxSurge (${maxSurge})` : `maxUnavailable (${maxUnavailable})`} is used up, so no other node is updated.`
  }

  get #leeway(): { maxSurge: number; maxUnavailable: number } {
    const { maxSurge = 0, maxUnavailable = 1 } = this.object.spec.updateStrategy?.rollingUpdate ?? {}
    return {
      maxSurge: this.#rolls ? scaleIntOrPercent(maxSurge, this.desired, 'up') : 0,
      maxUnavailable: Math.max(1, scaleIntOrPercent(maxUnavailable, this.desired, 'up')),
    }
  }

  update(resource: Resource): void {
    if (resource.kind !== 'DaemonSet') return
    this.retemplate(resource.object.spec.template, resource.object.metadata)
    this.set('object', resource.object)
    this.set('mayBeRolling', true)
    this.#visitAll()
  }

  #createOn(nodeName: string): void {
    const admitted = this.revisionFor().admitOne({}, (spec) => pinnedTo(nodeName, spec))
    if (!this.createPod(admitted)) this.#refused.add(nodeName)
  }

  /** A NoSchedule taint keeps a new pod off, but only NoExecute or a lost label removes one that runs. */
  #manage(name: string): void {
    const node = this.sim.cluster.nodesByName.get(name)
    const pods = this.#podsByNode.get(name) ?? []
    if (!node && pods.every((pod) => pod.node)) {
      this.journal.include(this.#wantedOn, name, false)
      if (!this.deleted) return
    }
    const { spec = {} } = this.revisionFor().template
    const isExcluded = this.deleted || (isInferred(this.metadata) && this.#passedOver.has(name))
    const isSelected = node !== undefined && !isExcluded && (spec.nodeName ?? name) === name && isWanted(spec, node)
    const taints = repellingTaints(node?.taints ?? [], spec.tolerations)
    this.journal.include(this.#wantedOn, name, isSelected && taints.length === 0)

    if (!isSelected || taints.some(({ effect }) => effect === 'NoExecute')) {
      for (const pod of pods) this.deletePod(pod, 'its DaemonSet no longer wants this node')
    } else if (pods.length === 0 && taints.length === 0) {
      this.#createOn(name)
    }
  }

  #rollOn(): void {
    const { maxSurge, maxUnavailable } = this.#leeway
    const replace = (name: string, old: Pod) => {
      if (maxSurge > 0 && this.#wantedOn.has(name)) this.#createOn(name)
      else this.deletePod(old, 'rollout')
    }
    const waiting: [string, Pod][] = []
    let busy = 0
    for (const { name } of this.sim.cluster.nodes) {
      const pods = (this.#podsByNode.get(name) ?? []).filter((pod) => !pod.terminating)
      const [fresh, old] = [pods.find((pod) => this.isCurrent(pod)), pods.find((pod) => !this.isCurrent(pod))]
      if (old && fresh?.available) this.deletePod(old, 'rollout')
      else if (old && !fresh && old.available) waiting.push([name, old])
      else if (old && !fresh) replace(name, old)

      const isUnserved = !pods.some((pod) => pod.available) && (pods.length > 0 || this.#wantedOn.has(name))
      if (maxSurge > 0 ? old && fresh && !fresh.available : isUnserved) busy++
    }
    for (const [name, old] of waiting.slice(0, Math.max(0, (maxSurge || maxUnavailable) - busy))) replace(name, old)
  }

  reconcile(): void {
    if (this.deleted && this.desired > 0) this.#visitAll()
    for (const name of new Set([...this.#refused.take(), ...this.#nodesToVisit.take()])) this.#manage(name)
    if (!this.mayBeRolling) return
    if (this.pods.every((pod) => pod.terminating || this.isCurrent(pod))) {
      this.set('mayBeRolling', false)
      return
    }
    this.set('hasRolled', true)
    if (this.#rolls) this.#rollOn()
    else this.noteOnDelete()
  }

  /** Not yet pinned to a node, so that `why` shows every node that would get one. */
  specimens(): Specimen[] {
    const admitted = this.revisionFor().admitOne({}, () => ({ affinity: this.template.spec?.affinity }))
    return [{ name: this.name, admitted }]
  }
}
