import type { Cluster } from '../../../cluster/cluster.js'
import type { ShapeFields } from '../../../cluster/pod-shape.js'
import type { Caveat } from '../../../kube/notes.js'
import { DEFAULT_SCHEDULER } from '../../../kube/well-known.js'
import type { PodMutator } from '../../../simulation/admission/pod-mutator.js'
import { ADMITTED, type Ruling } from '../../../simulation/admission/ruling.js'
import type { Mutation } from '../../../simulation/admission/webhooks/mutation.js'
import { obstacleOf } from './limits.js'
import { FARGATE_SCHEDULER, FARGATE_WEBHOOK, FargateProfiles, PROFILE_LABEL } from './profiles.js'

const PRIORITY_CLASS = 'system-node-critical'

/** The caveat for a pod whose profile, if it has one, no running pod shows. */
export function profileCaveat({ namespace }: ShapeFields, consequence: string): Caveat {
  const message = `A Fargate profile may select new pods in ${namespace}, and ${consequence}. Profiles are kept outside the cluster: see aws eks list-fargate-profiles.`
  return { code: 'fargate', message }
}

/** The caveat for a pod that fits no node, and may be given to Fargate instead. */
export function newNodeCaveat(pod: ShapeFields, cluster: Cluster): Caveat | undefined {
  if (cluster.part(FargateProfiles).selects(pod) === 'no' || obstacleOf(pod, cluster.objects)?.isCertain)
    return undefined
  return profileCaveat(pod, 'each would then get a node of its own')
}

/** Fargate's webhook, which hands the pods that a profile selects to Fargate's scheduler. */
export class FargateAdmission implements PodMutator {
  readonly #cluster: Cluster

  constructor(cluster: Cluster) {
    this.#cluster = cluster
  }

  isWebhook(name: string): boolean {
    return name === FARGATE_WEBHOOK
  }

  withoutOwnChanges(mutation: Mutation): Mutation {
    if (!mutation.rules.some(({ value }) => value === FARGATE_SCHEDULER)) return mutation
    const { [PROFILE_LABEL]: _profile, ...labels } = mutation.labels
    const rules = mutation.rules.filter(({ value }) => value !== FARGATE_SCHEDULER && value !== PRIORITY_CLASS)
    return { ...mutation, labels, rules }
  }

  /** A pod that only may be selected is left to kube-scheduler. If it runs both there and on Fargate, nothing is in doubt. */
  mutate(pod: ShapeFields): Ruling {
    const { spec } = pod
    const { objects } = this.#cluster
    const selects = this.#cluster.part(FargateProfiles).selects(pod)
    if (selects === 'no' || selects === 'unknown') return ADMITTED
    if (![DEFAULT_SCHEDULER, FARGATE_SCHEDULER].includes(spec.schedulerName || DEFAULT_SCHEDULER))
      return { caveat: profileCaveat(pod, `may take them from ${spec.schedulerName}`) }
    if (selects === 'likely') {
      const selectsNodes = Object.keys(spec.nodeSelector ?? {}).length > 0 || spec.affinity?.nodeAffinity
      const what = obstacleOf(pod, objects)?.what ?? (selectsNodes ? 'their choice of nodes' : undefined)
      return { caveat: what ? profileCaveat(pod, `Fargate may not support ${what}`) : undefined }
    }
    spec.schedulerName = FARGATE_SCHEDULER
    // A class that does not exist gets the pod refused before any webhook sees it.
    if (!spec.priorityClassName || objects.get('PriorityClass', spec.priorityClassName))
      Object.assign(spec, { priorityClassName: PRIORITY_CLASS, priority: undefined, preemptionPolicy: undefined })
    return ADMITTED
  }
}
