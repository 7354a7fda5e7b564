import type { Cluster } from '../../cluster/cluster.js'
import type { ShapeFields } from '../../cluster/pod-shape.js'
import type { Kind } from '../../kube/kinds.js'
import type { Notes } from '../../kube/notes.js'
import type { ApiExtension } from '../../kube/registry.js'
import type { Controller } from '../controller.js'

/** An add-on's mutating webhook whose rule is known, and so need not be learnt from running pods. */
export interface PodMutator extends Pick<Controller, 'start' | 'objectChanged'> {
  /** The kinds that it reads. A change to one has templates admitted again. */
  readonly kinds: readonly Kind[]
  /** Whether it stands for the webhook of this name. */
  isWebhook(name: string): boolean
  /** Whether it decides the pod's CPU and memory. A running pod then shows neither a new one's, nor another webhook's. */
  setsResourcesOf(pod: ShapeFields): boolean
  /** Changes a new pod's spec in place. The pod has its defaults and its injected containers. */
  mutate(pod: ShapeFields, notes: Notes): void
}

/** The part of an integration that admission needs. */
export interface AdmissionExtension extends ApiExtension {
  podMutator?(cluster: Cluster): PodMutator
}
