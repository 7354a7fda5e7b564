import { sumOf } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import type { WorkloadDeps } from './workload.js'
import { type SamplePod, Workload } from './workload.js'

/** A placeholder workload, so that the results list a new object that the API server refused. */
export class RefusedObject extends Workload {
  override readonly isNew = true
  readonly desired: number

  constructor(deps: WorkloadDeps, entry: Entry) {
    super(deps, entry)
    this.desired = sumOf(entry.definition.podSets?.(entry.object) ?? [], ({ count = 1 }) => Math.max(0, count))
  }

  reconcile(): void {}

  update(): void {}

  samplePods(): SamplePod[] {
    return []
  }
}
