import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import { IndexSelectors } from '../workloads/index-selectors.js'
import { Job } from '../workloads/job.js'

/** Labels the pods of Indexed Jobs once an applied object selects by their index. */
export class IndexLabels implements Controller {
  readonly #deps: Pick<ControlPlane, 'cluster' | 'workloads'>

  constructor(deps: Pick<ControlPlane, 'cluster' | 'workloads'>) {
    this.#deps = deps
  }

  objectChanged({ after, isApplied }: ObjectChange): void {
    const { cluster, workloads } = this.#deps
    if (!after || !isApplied || !cluster.part(IndexSelectors).noteApplied(after)) return
    for (const workload of workloads.all()) if (workload instanceof Job) workload.labelPodsByIndex()
  }
}
