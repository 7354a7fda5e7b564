import type { Entry } from '../../kube/kinds.js'
import { Template } from '../../kube/template.js'
import { Owner } from '../operators/owner.js'
import { Job } from './job.js'
import type { Workload, WorkloadDeps } from './workload.js'

/** A CronJob that fires in the run, and so answers for its Jobs. `CronJobs` makes them. */
export class CronJob extends Owner {
  readonly entry: Entry<'CronJob'>

  constructor(deps: WorkloadDeps, entry: Entry<'CronJob'>) {
    super(deps, entry)
    this.entry = entry
  }

  override adopt(child: Workload): void {
    if (child instanceof Job) super.adopt(child)
  }

  override get startsWithoutPods(): boolean {
    return true
  }

  override get replacesOldPods(): boolean {
    return false
  }

  update(entry: Entry<'CronJob'>): void {
    if (this.isChange(Template.of(this.entry).compare(Template.of(entry)))) this.set('isChanged', true)
    this.set('entry', entry)
  }
}
