import type { PodShape } from '../../cluster/pod-shape.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { Workload } from './workload.js'

/**
 * The owner of a Job or a StatefulSet whose webhook treats the child's pods by their index. Admission cannot do that,
 * since it sees a template once for all its pods.
 */
export interface PodEditor {
  /** The labels that it adds, and that differ between the child's pods. */
  labelsOfPod?(child: Workload, index: number): Labels
  /** The admitted pod as the webhook leaves it. It may be a copy of a stored sibling, with that one's edits. */
  editPod(child: Workload, index: number, shape: PodShape): PodShape
  /** Whether the pod cannot be made yet. The owner requeues the child once it can. */
  holdsBackPod(child: Workload, index: number): boolean
}

export function podEditorOf({ parent }: Workload): PodEditor | undefined {
  return parent && 'editPod' in parent ? (parent as Workload & PodEditor) : undefined
}
