import { sumOf } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { valueAt } from '../../kube/shape-check.js'
import type { Simulation } from '../simulation.js'
import { type SamplePod, Workload } from './workload.js'

/** Stands in the results for a new object that the API server did not take. */
export class RefusedObject extends Workload {
  readonly desired: number

  constructor(sim: Simulation, { kind, object }: Entry) {
    super(sim, object.kind, object.metadata)
    const tasks = kind === 'VolcanoJob' ? object.spec?.tasks : undefined
    const replicas = tasks ? sumOf(tasks, (task) => task.replicas ?? 0) : valueAt(object, ['spec', 'replicas'])
    const runsOne = kind === 'Pod' || valueAt(object, ['spec', 'template']) !== undefined
    this.desired = typeof replicas === 'number' ? Math.max(0, replicas) : Number(runsOne)
    this.isNew = true
  }

  reconcile(): void {}

  update(): void {}

  samplePods(): SamplePod[] {
    return []
  }
}
