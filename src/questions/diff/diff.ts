import type { DoubtCode, FindingCode } from '../../kube/codes.js'
import { distinct } from '../../kube/collections.js'
import { Notes } from '../../kube/notes.js'
import type { Requirement } from '../../kube/objects/meta.js'
import { formatRequirements, satisfiesAll } from '../../kube/selectors.js'
import { InputError } from '../../kube/source.js'
import { didYouMean } from '../../kube/suggest.js'
import { plural } from '../../kube/wording.js'
import type { Answer } from '../answer.js'
import { LoadedCluster } from '../changes/cluster-summary.js'
import { Room } from '../changes/room.js'
import type { DiffResult } from '../results.js'
import type { Inputs } from '../setup.js'
import { PENDING, REFUSED } from '../verdict/findings.js'
import { about, type Raised, unallowed, verdictOf } from '../verdict/verdict.js'
import { SEARCH_LIMITS, type SearchLimits } from './blame.js'
import type { Change } from './change.js'
import { deviceChanges } from './device-changes.js'
import { newlyUnreplaced } from './down-nodes.js'
import { type Explained, explain, MAX_WITH_CAUSES } from './explanations.js'
import { Gaps } from './gaps.js'
import { historiesOf, type OwnerHistory } from './history.js'
import { nodeChanges } from './node-changes.js'
import { NodeTurnover } from './node-turnover.js'
import { objectChanges } from './object-changes.js'
import { Reading, type Readings } from './reading.js'
import { countLost, isShort, shortWorkloadOf, strandedOf } from './shortfalls.js'
import type { Stranded } from './trial.js'
import { workloadChanges } from './workload-changes.js'

type Side = Pick<Inputs, 'cluster' | 'provenance' | 'notes'>

/** The inputs of `diff`. The settings hold for both readings. */
export interface DiffInputs extends Pick<Inputs, 'registry' | 'settings' | 'policy'> {
  readonly before: Side
  readonly after: Side
  /** Narrows the answer to the workloads of a namespace. A change anywhere can still be blamed. */
  readonly namespace?: string | undefined
  /** Narrows it to the workloads that have these labels, or whose pods do. */
  readonly selector?: readonly Requirement[] | undefined
  readonly limits?: SearchLimits | undefined
}

/** The workloads that are asked about. A typing mistake must not pass for a namespace where all is well. */
function narrowed(histories: readonly OwnerHistory[], { namespace, selector }: DiffInputs): readonly OwnerHistory[] {
  if (namespace === undefined && !selector) return histories
  const labelsOf = ({ before, after }: OwnerHistory) =>
    [before, after].flatMap((owner) => [
      ...(owner?.workloads.map(({ metadata }) => metadata.labels) ?? []),
      ...(owner?.pods.map(({ shape }) => shape.labels) ?? []),
    ])
  const inNamespace = histories.filter(({ owner }) => owner.namespace === (namespace ?? owner.namespace))
  const asked = inNamespace.filter(
    (each) => !selector || labelsOf(each).some((labels) => satisfiesAll(selector, labels)),
  )
  if (asked.length > 0) return asked
  const namespaces = distinct(histories.map(({ owner }) => owner.namespace))
  const where = namespace === undefined ? '' : ` in namespace ${JSON.stringify(namespace)}`
  const which = selector ? ` with ${formatRequirements(selector)}` : ''
  const advice = inNamespace.length === 0 ? didYouMean(namespace ?? '', namespaces) : ''
  throw new InputError(`neither BEFORE nor AFTER has a workload${where}${which}${advice}`)
}

function scopeOf({ namespace, selector }: DiffInputs, judged: number, findingsLeftOut: string[]): DiffResult['scope'] {
  if (namespace === undefined && !selector) return undefined
  return { namespace, selector: selector && formatRequirements(selector), judged, findingsLeftOut }
}

function allChanges(readings: Readings, histories: readonly OwnerHistory[]): Change[] {
  const turnover = new NodeTurnover(...readings)
  const objects = objectChanges(...readings, turnover)
  return [
    ...turnover.changes(histories),
    ...nodeChanges(turnover),
    ...deviceChanges(...readings, turnover),
    ...workloadChanges(histories, readings, objects),
    ...objects,
  ]
}

function findingsOf({ history, excused }: Stranded): Raised<FindingCode>[] {
  const { pending, unmadeCount, unmade } = history.owner
  const ofUnmade = unmade?.workload.gang ? PENDING : REFUSED
  return about(history.identity, [
    pending.length > excused.pending ? PENDING : undefined,
    unmadeCount > excused.unmade ? ofUnmade : undefined,
  ])
}

function addNotes(
  notes: Notes,
  [before, after]: Readings,
  explained: readonly Explained[],
  limits: SearchLimits,
): void {
  if (after.cluster.now > 0 && before.cluster.now > after.cluster.now)
    notes.add('reversed', 'BEFORE has a newer timestamp than any in AFTER. The two may be the wrong way round.')
  const cutShort = explained.filter(({ explanation }) => explanation === 'limit').length
  if (cutShort > 0) {
    const bounds = `${limits.trialsOfOne} trials for one workload, and ${limits.trials} trials or ${limits.placements} placements for all`
    const message = `The search for the change was cut short for ${plural(cutShort, 'workload')}: its limits are ${bounds}. Narrow it with -n or -l, or compare readings that are closer in time.`
    notes.add('search-limit', message)
  }
  if (explained.some(({ causes }) => !causes))
    notes.add(
      'causes-limit',
      `The nodes' causes are given for ${MAX_WITH_CAUSES} workloads, and for one of each change. -n, -l or stowage why gives any other's.`,
    )
}

/** Compares two readings of one cluster, and finds the changes that have stranded pods by undoing them in trials. */
export function diff(inputs: DiffInputs): Answer<DiffResult> {
  const { registry, settings, policy, namespace, limits = SEARCH_LIMITS } = inputs
  const before = new Reading('BEFORE', { registry, settings, ...inputs.before })
  const after = new Reading('AFTER', { registry, settings, ...inputs.after })
  const readings = [before, after] as const
  const roomBefore = new Room(before.cluster)
  const room = new Room(after.cluster, roomBefore)
  const histories = historiesOf(before, after)
  const asked = new Set(narrowed(histories, inputs))
  const changes = allChanges(readings, histories)
  const stranded = histories.flatMap((history) => strandedOf(history, readings) ?? [])
  const subjects = stranded.filter(({ history }) => asked.has(history)).sort((a, b) => countLost(b) - countLost(a))
  const explained = explain(subjects, stranded, changes, readings, limits)

  const strandedOnes = new Set(stranded.map(({ history }) => history))
  const allUnreplaced = newlyUnreplaced(
    histories.filter((history) => !strandedOnes.has(history)),
    readings,
  )
  const unreplaced = allUnreplaced.filter(({ history }) => asked.has(history))
  const failing = [...stranded.map((each) => ({ ...each, findings: findingsOf(each) })), ...allUnreplaced]
  const leftOut = failing.filter(
    ({ history, findings }) => !asked.has(history) && unallowed(findings, policy).length > 0,
  )

  const gaps = new Gaps(before, after)
  const doubts: Raised<DoubtCode>[] = [
    ...gaps.aboutUnseen([...asked]),
    ...unreplaced.flatMap((each) => each.doubts),
    ...explained.flatMap(({ stranded: { history }, caveat, explanation, changes }) => [
      ...about(history.identity, [caveat]),
      ...(explanation === 'fits' ? [] : gaps.aboutBlame(history, changes)),
    ]),
  ]
  const notes = new Notes()
  addNotes(notes, readings, explained, limits)
  notes.addAll(gaps.notes)
  const findings = [...subjects.flatMap(findingsOf), ...unreplaced.flatMap((each) => each.findings)]
  const verdict = verdictOf({ findings, doubts }, policy, notes)
  notes.addAll(after.cluster.notes.list())
  const known = new Set(notes.list().map(({ message }) => message))
  for (const { code, message } of before.cluster.notes.list())
    if (!known.has(message)) notes.add(code, `BEFORE: ${message}`)

  const isAsked = ({ history, description }: Change) =>
    history ? asked.has(history) : namespace === undefined || (description.namespace ?? namespace) === namespace
  const listed = distinct([
    ...explained.flatMap((each) => each.changes),
    ...explained.flatMap((each) => each.alternative ?? []),
    ...changes.filter((change) => !change.isRoutine && isAsked(change)),
  ])
  const ids = new Map(listed.map((change, id) => [change, id]))
  const referenceTo = (change: Change) => ({ id: ids.get(change) ?? 0, summary: change.description.summary })
  const others = [...asked].filter((history) => !strandedOnes.has(history))
  return {
    result: {
      ...verdict,
      scope: scopeOf(
        inputs,
        asked.size,
        leftOut.map(({ history }) => history.title),
      ),
      before: before.cluster.part(LoadedCluster).summary,
      after: after.cluster.part(LoadedCluster).summary,
      stranded: explained.map(({ stranded, message, causes, explanation, changes, alternative }) => ({
        ...shortWorkloadOf(stranded.history, stranded.excused),
        message,
        causes,
        explanation,
        changes: changes.map(referenceTo),
        sufficient: explanation === 'changes' ? !alternative : undefined,
        alternative: alternative?.map(referenceTo),
      })),
      unreplaced: unreplaced.map(({ result }) => result),
      recovered: others
        .filter((each) => isShort(each.before) && !isShort(each.after))
        .map((each) => shortWorkloadOf(each)),
      alreadyShort: others.filter((each) => isShort(each.after)).map((each) => shortWorkloadOf(each)),
      changes: listed.map(({ description }, id) => ({ id, ...description })),
      requests: room.requestsSince(roomBefore),
      pools: room.poolsSince(roomBefore, []),
      notes: notes.list(),
    },
  }
}
