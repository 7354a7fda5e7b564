// Sentences about an answer that `-n`, `-l` or `--ignore` has narrowed.
import { distinct } from '../../kube/collections.js'
import { plural } from '../../kube/wording.js'
import type { SurviveScope, Trial } from '../../questions/results.js'
import { byCount, someOf } from './names.js'
import { partsOfTitle } from './titles.js'

/** What the verdict does not cover, so that a narrowed all-clear cannot pass for a whole one. */
export function describeScope({
  namespace,
  selector,
  judged,
  ignored = [],
  findingsLeftOut: { length },
}: Omit<SurviveScope, 'ignored'> & { ignored?: string[] }): string[] {
  const filters = [namespace && `-n ${namespace}`, selector && `-l ${selector}`].filter(Boolean).join(' ')
  const others = `${plural(length, 'other')} would have a finding${selector ? '' : ' (-A judges all)'}`
  const names = someOf(
    ignored.map((title) => partsOfTitle(title).name),
    40,
  )
  return [
    ...(filters
      ? [
          `Only ${plural(judged, 'workload')} ${byCount(judged, 'is', 'are')} judged (${filters})${length > 0 ? `; ${others}` : ''}.`,
        ]
      : []),
    ...(ignored.length > 0 ? [`Ignored: ${names}.`] : []),
  ]
}

/** " on infra/lock (ignored)", to follow "hangs". Empty if the drains hang only on workloads that are judged. */
export function describeUnjudged(trials: readonly Trial[]): string {
  const names = trials
    .flatMap(({ hangsOnUnjudged = [] }) => hangsOnUnjudged)
    .map(({ workload, reason }) => `${partsOfTitle(workload).name} (${reason === 'ignored' ? 'ignored' : 'left out'})`)
  return names.length > 0 ? ` on ${someOf(distinct(names), 60)}` : ''
}
