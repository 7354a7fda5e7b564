import { type Plugin, sameOnEveryNode } from '../plugin.js'

/** Keeps a pod out of the scheduling queue while it has scheduling gates. */
export const schedulingGates: Plugin = {
  name: 'SchedulingGates',
  prepare({ spec }) {
    const gates = spec.schedulingGates?.map(({ name }) => name) ?? []
    if (gates.length === 0) return {}
    return {
      preFilterBlocker: {
        reason: 'Scheduling is blocked due to non-empty scheduling gates',
        status: 'UnschedulableAndUnresolvable',
        stage: 'PreEnqueue',
        cause: { type: 'scheduling-gates' },
        describe: () => sameOnEveryNode(`waits until its scheduling gates are removed: ${gates.join(', ')}`),
      },
    }
  },
}
