import type { PodShape } from '../../cluster/pod-shape.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { Workload } from './workload.js'

/**
 * The owner of a Job or a StatefulSet whose webhook treats the child's pods by their index. Admission cannot do that,
 * since it sees a template once for all its pods.
 */
export interface PodEditor {
  /** The labels that it adds to a StatefulSet's pod which has these annotations. */
  labelsOfPod?(child: Workload, index: number, annotations: Labels | undefined): Labels
  /** The admitted pod as the webhook leaves it. It may be a copy of a stored sibling, with that one's edits. */
  editPod(child: Workload, index: number, shape: PodShape): PodShape
  /** Whether the pod cannot be made yet. The owner requeues the child once it can. */
  holdsBackPod(child: Workload, index: number): boolean
  /** Called when a pod of a StatefulSet begins to terminate, or one of a Job is disrupted. */
  childPodTerminating?(child: Workload): void
  /** Called when a pod of a StatefulSet has gone. */
  childPodGone?(child: Workload): void
}

export function podEditorOf({ parent }: Workload): PodEditor | undefined {
  return parent && 'editPod' in parent ? (parent as Workload & PodEditor) : undefined
}
