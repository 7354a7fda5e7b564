// The report's table of what breaks in the trials of `survive`, and a section with causes and fixes for the weakest.
import { distinct, groupBy } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { SurviveResult, Weakness, WorkloadResult } from '../../questions/results.js'
import { TEMPORARY_OUTAGE } from '../../questions/survive-causes.js'
import { MAX_WEAKNESSES_EXPLAINED, weaknessesOf } from '../../questions/survive-weaknesses.js'
import { tableOf } from '../document/bounded.js'
import { type Block, paragraph, quiet, strong } from '../document/model.js'
import { narrowOrWide, onlyIn } from '../document/views.js'
import { describeImpact } from '../sentences/impacts.js'
import { sentence, someOf, titleLabel } from '../sentences/names.js'
import { causesOnAllLiveNodes, describeProblem } from '../sentences/problems.js'
import { partsOfTitle } from '../sentences/titles.js'
import { causeTable } from './causes.js'
import { briefFixBlocks, fixBlocks } from './fixes.js'
import { titled } from './workloads.js'

const MAX_CAUSES = 3
const MAX_ROWS = 200
const MAX_NODE_GROUPS = { narrow: 2, wide: 6 }

/** Whether the list of outages says all there is to say: a workload that comes back, and is no finding. */
export function isOnlyAnOutage({ finding, cause }: Weakness): boolean {
  return !finding && cause === TEMPORARY_OUTAGE
}

/** The cause without what differs from one workload to the next: the name of a budget, or the scheduler's reasons. */
function kindOfCause({ cause }: Weakness): string {
  return cause.replace(/^budget .*(?= blocks)/, 'its budget').replace(/: .*/, '')
}

function remarkOn({ finding, ignored }: Weakness): string {
  return finding ? '' : ignored ? ' (ignored)' : ' (no finding)'
}

/**
 * What blocks every live node for most of the first weaknesses. The scheduler's message has only the first filter that
 * fails on each node, and so may lead with a lack of room that more room would not mend.
 */
function describeCauseOnLiveNodes(result: SurviveResult, alike: readonly Weakness[]): string | undefined {
  const shared = alike.slice(0, MAX_WEAKNESSES_EXPLAINED).map((weakness) => {
    const problem = exampleOf(result, weakness)?.result.problems[0]
    return causesOnAllLiveNodes(problem?.code === 'pending' ? problem.causes : [])
  })
  const [commonest] = [...groupBy(shared.flat(), (cause) => cause).values()].sort((a, b) => b.length - a.length)
  const isAll = commonest?.length === alike.length && shared.every(({ length }) => length === 1)
  return commonest && `${commonest[0]}${isAll ? '' : ', and more'}`
}

/** The cause of weaknesses of one kind. A node selector keeps a pod off the other pools, which is no news beside a lack. */
function describeSharedCause(result: SurviveResult, alike: readonly Weakness[]): string {
  const first = alike[0] as Weakness
  const reasons = distinct(alike.flatMap(({ cause }) => cause.split(': ')[1]?.split(', ') ?? []))
  const onLiveNodes = reasons.length > 0 && describeCauseOnLiveNodes(result, alike)
  if (onLiveNodes) return `${kindOfCause(first)}: ${onLiveNodes}${remarkOn(first)}`
  const telling = reasons.filter((reason) => !reason.includes('node affinity/selector'))
  const isShared = alike.every(({ cause }) => cause === first.cause)
  const cause =
    reasons.length > 0
      ? `${kindOfCause(first)}: ${someOf(telling.length > 0 ? telling : reasons, 40).replace(/ and \d+ more$/, ', and more')}`
      : isShared
        ? first.cause
        : kindOfCause(first)
  return cause + remarkOn(first)
}

export function weaknessTable(result: SurviveResult): Block[] {
  const broken = weaknessesOf(result).filter((weakness) => !isOnlyAnOutage(weakness))
  const byCause = groupBy(broken, (weakness) => kindOfCause(weakness) + remarkOn(weakness))
  const grouped = tableOf([...byCause], {
    most: { narrow: MAX_CAUSES, wide: byCause.size },
    noun: 'cause',
    plain: true,
    columns: {
      WORKLOADS: ([, alike]) => someOf(distinct(alike.map(({ workload }) => titleLabel(workload))), 45),
      CAUSE: ([, alike]) => describeSharedCause(result, alike),
    },
  })
  const singly = tableOf(broken, {
    most: MAX_ROWS,
    noun: 'cause',
    columns: {
      WORKLOAD: ({ workload }) => titleLabel(workload),
      WITHOUT: ({ targets }) => someOf(targets, 30),
      'AT WORST': ({ worst }) => (worst ? describeImpact(worst) : ''),
      CAUSE: (weakness) => weakness.cause + remarkOn(weakness),
    },
  })
  return broken.length > 0
    ? [{ type: 'section', title: strong('What breaks'), blocks: narrowOrWide(grouped, singly) }]
    : []
}

/** The workload as one of the weakness's trials leaves it, if that is short. A result with causes by node is preferred. */
export function exampleOf({ trials }: SurviveResult, { workload, targets }: Weakness) {
  const { kind, name } = partsOfTitle(workload)
  const own = new Set(targets)
  const examples = trials
    .filter(({ target }) => own.has(target))
    .flatMap(({ target, workloads }) =>
      workloads
        .filter((result) => result.kind === kind && keyOf(result) === name)
        .map((result) => ({ target, result })),
    )
  return examples.find(({ result }) => result.problems.some(({ causes }) => causes)) ?? examples[0]
}

function problemBlocks(workload: WorkloadResult): Block[] {
  return workload.problems.flatMap((problem, position) => {
    const { causes = [] } = problem
    const { narrow, wide } = MAX_NODE_GROUPS
    const blocks = [
      paragraph(describeProblem(problem, workload)),
      ...narrowOrWide(causeTable(causes, narrow), causeTable(causes, wide)),
    ]
    return position === 0 ? blocks : onlyIn({ wide: true }, blocks)
  })
}

/** Why the drains of the weakness's trials hang, if its budget is what blocks them. */
function hangBlocks({ trials }: SurviveResult, { cause, targets }: Weakness): Block[] {
  const stuck = trials
    .find(({ target }) => target === targets[0])
    ?.drains.flatMap((drain) => drain.stuck)
    .find(({ budgets }) => cause.startsWith(`budget ${budgets.join(' and ')} blocks`))
  return stuck ? [paragraph(`The drain hangs on ${stuck.pod}: ${sentence(stuck.reason)}`)] : []
}

function weaknessSection(result: SurviveResult, weakness: Weakness, position: number, isTight: boolean): Block {
  const { workload, cause, targets, worst } = weakness
  const example = exampleOf(result, weakness)
  const hangs = hangBlocks(result, weakness)
  const why = hangs.length > 0 ? hangs : example ? problemBlocks(example.result) : []
  const first = hangs.length === 0 && example ? example.target : targets[0]
  const lost = someOf(distinct([first ?? '', ...targets]), 30)
  const when = result.by === 'drain' ? `on draining ${lost}` : `without ${lost}`
  const title = [
    ...[titled(titleLabel(workload, example?.result.label), example?.result)].flat(),
    `: ${worst ? `${describeImpact(worst)} ` : ''}${when}`,
    quiet(remarkOn(weakness)),
  ]
  const said =
    why.length > 0 || cause === TEMPORARY_OUTAGE
      ? why
      : [paragraph(sentence(cause.replace(/^./, (letter) => letter.toUpperCase())))]
  return {
    type: 'section',
    title,
    blocks: [...said, ...(isTight ? briefFixBlocks : fixBlocks)(weakness)],
    folded: position >= MAX_CAUSES,
  }
}

/** The first weakness in plain text, and more with `-o wide`. One that is no finding is shown only for its fix. */
export function weaknessSections(result: SurviveResult, isTight: boolean): Block[] {
  const explained = weaknessesOf(result)
    .slice(0, MAX_WEAKNESSES_EXPLAINED)
    .filter(({ finding, fixes }) => finding || fixes.length > 0)
  return explained.flatMap((weakness, position) => {
    const section = weaknessSection(result, weakness, position, isTight)
    return position === 0 ? section : onlyIn({ wide: true }, [section])
  })
}
