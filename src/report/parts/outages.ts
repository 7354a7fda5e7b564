// The report's list of the workloads that some trial of `survive` leaves with no pod serving.
import { compareText, distinct, getOrCreate, groupBy } from '../../kube/collections.js'
import { plural } from '../../kube/wording.js'
import type { Impact, Trial } from '../../questions/results.js'
import { standingOf, worseFirst } from '../../questions/survive-impacts.js'
import { tableOf } from '../document/bounded.js'
import { type Block, bad, folded, paragraph, quiet, type Span, strong, unsure } from '../document/model.js'
import { describeLongest } from '../sentences/impacts.js'
import { someOf, titleLabel } from '../sentences/names.js'
import { partsOfTitle } from '../sentences/titles.js'

/** A workload that goes down: its worst outage, and the targets of all. */
export interface Outage {
  readonly workload: string
  worst: Impact
  readonly targets: string[]
}

const byUrgency = (a: Impact, b: Impact) => standingOf(a) - standingOf(b) || worseFirst(a, b)

/** Every workload that goes down in some trial. Findings come first, and then the longest. */
export function outagesIn(trials: readonly Trial[]): Outage[] {
  const byWorkload = new Map<string, Outage>()
  for (const { target, impacts } of trials) {
    for (const impact of impacts.filter(({ state }) => state === 'down')) {
      for (const workload of impact.workloads) {
        const outage = getOrCreate(byWorkload, workload, (): Outage => ({ workload, worst: impact, targets: [] }))
        if (byUrgency(impact, outage.worst) < 0) outage.worst = impact
        outage.targets.push(target)
      }
    }
  }
  return [...byWorkload.values()].sort((a, b) => byUrgency(a.worst, b.worst) || compareText(a.workload, b.workload))
}

function standing({ finding, ignored, uncertain }: Impact): Span {
  if (finding) return bad('finding')
  return ignored ? quiet('ignored') : unsure(uncertain ? 'cannot tell' : 'no finding')
}

function titled(outages: readonly Outage[], blocks: readonly Block[], remark = ''): Block[] {
  const title = [strong('Down'), quiet(` (no pod serving): ${plural(outages.length, 'workload')}${remark}`)]
  return outages.length > 0 ? folded(title, blocks) : []
}

/** One row for each workload, however many there are. */
export function outageTable(outages: readonly Outage[]): Block[] {
  const table = tableOf(outages, {
    most: outages.length,
    noun: 'workload',
    columns: {
      WORKLOAD: ({ workload }) => titleLabel(workload),
      DOWN: ({ worst }) => describeLongest([worst.seconds]),
      WITHOUT: ({ targets }) => someOf(targets, 40),
      VERDICT: ({ worst }) => standing(worst),
    },
  })
  return titled(outages, table)
}

/** "shop: api, web; ml: serve" */
function namesByNamespace(outages: readonly Outage[]): string {
  const named = outages.map(({ workload }) => partsOfTitle(workload).name).sort(compareText)
  const byNamespace = groupBy(named, (key) => key.slice(0, key.indexOf('/')))
  return [...byNamespace]
    .map(([namespace, keys]) => `${namespace}/${keys.map((key) => key.slice(namespace.length + 1)).join(', ')}`)
    .join('; ')
}

/** The workloads as running text, grouped by kind, verdict and whether they recover. It names the first `most`. */
export function outageList(outages: readonly Outage[], most = outages.length): Block[] {
  const named = new Set(outages.slice(0, most))
  const groups = groupBy(outages, (outage) => {
    const { workload, worst } = outage
    // Those that are only counted need not be told apart by kind.
    return `${named.has(outage) && partsOfTitle(workload).kind} ${standing(worst).text} ${worst.seconds === null}`
  })
  const lines = [...groups.values()].map((alike) => {
    const first = alike[0] as Outage
    const [kind = '', otherKind] = distinct(alike.map(({ workload }) => partsOfTitle(workload).kind.toLowerCase()))
    const count = plural(alike.length, `${named.has(first) ? '' : 'more '}${otherKind ? 'workload' : kind}`)
    const lead = [strong(`${count} ${describeLongest(alike.map(({ worst }) => worst.seconds))}`), ' (']
    return paragraph([...lead, standing(first.worst), named.has(first) ? `): ${namesByNamespace(alike)}` : ')'])
  })
  const remark = most < outages.length ? '. Too many to name here: -o wide lists all, -n those of a namespace' : ''
  return titled(outages, lines, remark)
}
