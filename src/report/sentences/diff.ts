// Sentences about what has changed between two readings, and what it has done to pods.

import { distinct, groupBy, sumOf } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import { countStranded, newlyLacking, type SameBlame } from '../../questions/diff/same-blame.js'
import type {
  ClusterChange,
  DiffResult,
  ShortWorkload,
  StrandedWorkload,
  UnreplacedWorkload,
} from '../../questions/results.js'
import { bad, good, type Span, unsure } from '../document/model.js'
import { headlineOf } from './concerns.js'
import { byCount, sentence, someOf } from './names.js'
import { describeScope } from './scope.js'

type Labelled = Pick<ShortWorkload, 'kind' | 'label' | 'namespace' | 'name'>

export function shortLabel(workload: Labelled): string {
  return `${workload.label ?? workload.kind.toLowerCase()} ${keyOf(workload)}`
}

const newly = (workloads: readonly StrandedWorkload[], state: 'pending' | 'unmade') =>
  sumOf(workloads, (each) => newlyLacking(each, state))

/** "5 pods of deployment shop/web". Several workloads are named as far as `room` goes, and without any only counted. */
export function describePods(count: number, workloads: readonly Labelled[], room: number): string {
  const names = workloads.length === 1 || room > 0 ? someOf(workloads.map(shortLabel), room) : undefined
  if (names && workloads.every(({ kind }) => kind === 'Pod')) return names
  return `${plural(count, 'pod')} of ${names ?? plural(workloads.length, 'workload')}`
}

/** "5 pods of deployment shop/web became Pending" */
export function describeStranded(workloads: readonly StrandedWorkload[], room = 0): string {
  const [pending, unmade] = [newly(workloads, 'pending'), newly(workloads, 'unmade')]
  if (pending === 0) return `${describePods(unmade, workloads, room)} cannot be made`
  return `${describePods(pending, workloads, room)} became Pending${unmade > 0 ? `, and ${unmade} cannot be made` : ''}`
}

const MOST_SUMMARIES = 3

function joinSummaries(changes: readonly { summary: string }[], most = MOST_SUMMARIES): string {
  const rest = changes.length - most
  const shown = changes.slice(0, most).map(({ summary }) => summary)
  return [...shown, ...(rest > 0 ? [plural(rest, 'more change')] : [])].join('; and ')
}

export function blameTitle([{ explanation, changes }]: SameBlame, most?: number): string {
  return {
    changes: `Cause: ${joinSummaries(changes, most)}`,
    limit: changes.length > 0 ? `Cause, among these: ${joinSummaries(changes, most)}` : 'Not searched to the end',
    none: 'No change explains it',
    unknown: 'Not tried: the scheduler is not modelled',
    fits: 'There is room now',
  }[explanation]
}

/** What the trials have shown. */
export function describeTrials(group: SameBlame): string {
  const [{ explanation, changes }] = group
  const count = countStranded(group)
  const [them, they] = [byCount(count, 'it', 'them'), byCount(count, 'it', 'they')]
  if (explanation === 'none')
    return `Tried: with every change undone ${they} would still not run, so the obstacle is older than BEFORE or not in the input.`
  if (explanation === 'fits')
    return `Tried: ${group.length > 1 ? 'each workload fits by itself' : `${they} would run`} as things are. The scheduler may be behind, or waiting for pods to terminate; stowage why tells more.`
  if (explanation === 'unknown') return ''
  const undoing = changes.length === 1 ? 'this change' : changes.length === 2 ? 'both' : `all ${changes.length}`
  const tried = `Tried: undoing ${undoing} ${newly(group, 'pending') > 0 ? `places ${them}` : `lets ${them} be made`}`
  if (explanation === 'limit')
    return `${changes.length > 0 ? `${tried}, but fewer may do. ` : ''}The search reached its limit; narrow it with -n or -l.`
  const shared = group.filter(({ alternative }) => alternative)
  const [first] = shared
  const noFewer = changes.length > 1 ? ', and no fewer do' : ''
  if (!first?.alternative) return `${tried}${noFewer}.`
  const whose = group.length > 1 ? `For ${shortLabel(first)}${shared.length > 1 ? ' and others' : ''} it` : 'It'
  return `${tried}${noFewer}. ${whose} took this as well: ${sentence(joinSummaries(first.alternative, 1))}`
}

function describeDown(workloads: readonly UnreplacedWorkload[]): string {
  const count = sumOf(workloads, ({ pods }) => pods.length)
  const nodes = distinct(workloads.flatMap((each) => each.nodes))
  const where = `${someOf(nodes)}, which ${byCount(nodes.length, 'is', 'are')} down`
  return `${describePods(count, workloads, 0).replace(/^pod/, 'Pod')} ${byCount(count, 'is', 'are')} on ${where}, and will not be replaced.`
}

/** The report's first sentences. */
export function diffVerdict(result: DiffResult, groups: readonly SameBlame[]): Span {
  const { scope } = result
  const { text, tone } = verdictOnPods(result, groups)
  if (!scope) return { text, tone }
  const whole = [text, ...describeScope(scope)].join(' ')
  return tone === 'good' && scope.findingsLeftOut.length > 0 ? unsure(whole) : { text: whole, tone }
}

function verdictOnPods(result: DiffResult, groups: readonly SameBlame[]): Span {
  const { stranded, unreplaced, changes } = result
  const [first] = groups
  const cause = first && blameTitle(first, 1)
  const lead = groups.length > 1 ? cause?.replace(/^Cause/, 'Main cause') : cause
  const isTold = groups.length === 1 || lead?.startsWith('Main')
  const ofStranded = `${describeStranded(stranded).replace(/^pod/, 'Pod')}.${lead && isTold ? ` ${sentence(lead)}` : ''}`
  const specific = bad(
    [...(stranded.length > 0 ? [ofStranded] : []), ...(unreplaced.length > 0 ? [describeDown(unreplaced)] : [])].join(
      ' ',
    ),
  )
  const changed =
    changes.length === 0
      ? 'Nothing has changed that bears on scheduling.'
      : `${plural(changes.length, 'change')} ${byCount(changes.length, 'bears', 'bear')} on scheduling.`
  const question = (names: string) => `what has become of ${names}`
  return headlineOf(result, specific, question) ?? good(`No pod became Pending. ${changed}`)
}

/** What happened, for several objects at once. */
const IN_PLURAL: Partial<Record<ClusterChange['type'], string>> = { template: 'changed requests or placement rules' }

/** One line for each change, or for the objects of a kind to which the same has happened if there are over `most`. */
export function changeLines(changes: readonly ClusterChange[], most: number): string[] {
  const groups = groupBy(changes, (change) => (change.name === undefined ? change : `${change.kind} ${change.type}`))
  return [...groups.values()].flatMap((alike) => {
    const { kind, type } = alike[0] as ClusterChange
    if (alike.length <= most) return alike.map(({ summary }) => summary)
    const names = alike.map(({ namespace, name = '' }) => keyOf({ namespace, name }))
    const kinds = kind.endsWith('s') ? `${kind}es` : `${kind.replace(/y$/, 'ie')}s`
    return `${alike.length} ${kinds} ${IN_PLURAL[type] ?? type}: ${someOf(names, 60)}`
  })
}
