import { type Plugin, sameOnEveryNode } from '../plugin.js'

/** The message of a gated pod, whichever scheduler it names. */
export const SCHEDULING_GATED = 'Scheduling is blocked due to non-empty scheduling gates'

/** Keeps a pod out of the scheduling queue while it has scheduling gates. */
export const schedulingGates: Plugin = {
  name: 'SchedulingGates',
  prepare({ spec }) {
    const gates = spec.schedulingGates?.map(({ name }) => name) ?? []
    if (gates.length === 0) return {}
    return {
      preFilterBlocker: {
        reason: SCHEDULING_GATED,
        status: 'UnschedulableAndUnresolvable',
        stage: 'PreEnqueue',
        cause: { type: 'scheduling-gates' },
        describe: () => sameOnEveryNode(`waits until its scheduling gates are removed: ${gates.join(', ')}`),
      },
    }
  },
}
