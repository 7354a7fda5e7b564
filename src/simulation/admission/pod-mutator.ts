import type { Cluster } from '../../cluster/cluster.js'
import type { ShapeFields } from '../../cluster/pod-shape.js'
import type { Kind } from '../../kube/kinds.js'
import type { Notes } from '../../kube/notes.js'
import type { ApiExtension } from '../../kube/registry.js'
import type { Controller } from '../controller.js'
import type { Ruling } from './ruling.js'
import type { Mutation } from './webhooks/mutation.js'

/** An add-on's or a cloud's mutating webhook whose rule is known, and so need not be learnt from running pods. */
export interface PodMutator extends Pick<Controller, 'start' | 'objectChanged'> {
  /** The kinds that it reads. A change to one has templates admitted again. */
  readonly kinds?: readonly Kind[]
  /** Whether it stands for the webhook of this name, in the configuration of that one. */
  isWebhook?(name: string, configuration: string): boolean
  /** Whether it decides the pod's CPU and memory. A running pod then shows neither a new one's, nor another webhook's. */
  setsResourcesOf?(pod: ShapeFields): boolean
  /** Takes its other changes out of what was done to a running pod, so that they are not put down to another webhook. */
  withoutOwnChanges?(mutation: Mutation, pod: ShapeFields): Mutation
  /** Changes a new pod's spec in place, or refuses the pod. The pod has its defaults and its injected containers. */
  mutate(pod: ShapeFields, notes: Notes): Ruling
}

/** The part of an integration that admission needs. */
export interface AdmissionExtension extends ApiExtension {
  podMutator?(cluster: Cluster): PodMutator
}
