import type { Pod } from '../../../cluster/pod.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { addTo, own } from '../../../kube/collections.js'
import { requirementsOf, satisfiesAll } from '../../../kube/selectors.js'
import { type GangSpec, MemberCount, type Shortfall } from '../../../scheduler/gangs/gang.js'
import type { NetworkTopology, SubGroupPolicy } from '../objects.js'

/** Splits some of a gang's pods into sub-groups, each of which is placed whole or not at all. */
export interface SubGroupRule {
  readonly name: string
  /** How many pods a sub-group needs. */
  readonly size: number
  /** How many sub-groups the gang needs. */
  readonly minimum: number
  readonly networkTopology: NetworkTopology | undefined
  /** The values that tell the pod's sub-group from the others. None if the rule is not about this pod. */
  valuesOf(pod: Pod): readonly string[]
}

export function ruleOfPolicy(policy: SubGroupPolicy): SubGroupRule {
  const { name = '', subGroupSize = 1, minSubGroups = 0, labelSelector = {}, matchLabelKeys = [] } = policy
  const requirements = requirementsOf(labelSelector)
  return {
    name,
    size: subGroupSize,
    minimum: minSubGroups,
    networkTopology: policy.networkTopology,
    valuesOf({ shape: { labels } }) {
      const values = matchLabelKeys.map((key) => own(labels, key) ?? '')
      return satisfiesAll(requirements, labels) && !values.includes('') ? values : []
    },
  }
}

/** A pod's sub-group, which the first rule about it decides. */
export function subGroupOf(pod: Pod, rules: readonly SubGroupRule[]) {
  for (const rule of rules) {
    const values = rule.valuesOf(pod)
    if (values.length > 0) return { rule, name: [rule.name, ...values].join('-'), index: Number(values[0]) || 0 }
  }
  return undefined
}

/** Counts whole sub-groups against their rules' minimums too. */
export class SubGroupCount extends MemberCount {
  readonly #rules: readonly SubGroupRule[]
  readonly #sizes = new Map<string, number>()
  readonly #whole = new Map<SubGroupRule, number>()

  constructor(
    spec: GangSpec,
    rules: readonly SubGroupRule[],
    pods: readonly Pod[],
    taskOf: (shape: PodShape) => string,
  ) {
    super(spec, [], taskOf)
    this.#rules = rules
    for (const pod of pods) this.add(pod)
  }

  override add(pod: Pod): void {
    super.add(pod)
    const subGroup = subGroupOf(pod, this.#rules)
    if (subGroup && addTo(this.#sizes, subGroup.name, 1) === subGroup.rule.size - 1)
      addTo(this.#whole, subGroup.rule, 1)
  }

  override get shortTasks(): Shortfall[] {
    const ofRules = this.#rules.map((rule) => {
      return { task: rule.name, needed: rule.minimum, count: this.#whole.get(rule) ?? 0, podsEach: rule.size }
    })
    return [...super.shortTasks, ...ofRules.filter(({ needed, count }) => count < needed)]
  }
}
