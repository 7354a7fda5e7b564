import { own } from '../../../kube/collections.js'
import type { Entry } from '../../../kube/kinds.js'
import { toUnits } from '../../../kube/quantity.js'
import { isExtendedResource } from '../../../kube/requests.js'
import type { Warning } from '../../../questions/check/findings.js'
import { podSourcesOf } from '../../../questions/check/pod-sources.js'

/** Warns, for `check`, of containers that give an extended resource such as a GPU only as a limit. */
export function* limitOnlyWarnings(job: Entry<'VolcanoJob'>): Generator<Warning> {
  for (const { spec, podSet } of podSourcesOf(job)) {
    for (const list of ['initContainers', 'containers'] as const) {
      for (const [index, { resources: { limits = {}, requests } = {} }] of spec[list]?.entries() ?? []) {
        for (const [name, amount] of Object.entries(limits)) {
          if (!isExtendedResource(name) || toUnits(amount) === 0 || own(requests, name) !== undefined) continue
          yield {
            code: 'volcano-limit-only',
            path: [...(podSet.path ?? []), 'spec', list, index, 'resources', 'limits', name],
            message: `Volcano admits a job by its requests alone, so this one is let in even when no ${name} is free; repeat it under requests`,
          }
        }
      }
    }
  }
}
