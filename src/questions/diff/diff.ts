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
import type { DiffResult, StrandedWorkload } from '../results.js'
import type { Inputs } from '../setup.js'
import { PENDING, REFUSED } from '../verdict/findings.js'
import { about, type Raised, verdictOf } from '../verdict/verdict.js'
import { blameEach, type Finding, SEARCH_LIMITS } from './blame.js'
import type { Change } from './change.js'
import { deviceChanges } from './device-changes.js'
import { Gaps } from './gaps.js'
import { historiesOf, type OwnerHistory } from './history.js'
import { nodeChanges } from './node-changes.js'
import { NodeTurnover } from './node-turnover.js'
import { objectChanges } from './object-changes.js'
import { Reading } from './reading.js'
import { isShort, MAX_WITH_CAUSES, type Symptoms, shortWorkloadOf, strandedOf, symptomsOf } from './shortfalls.js'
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
  readonly limits?: typeof SEARCH_LIMITS | undefined
}

type Readings = readonly [Reading, Reading]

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

/** Undoing a template ends its rollout, so the template is named for a rollout that has no room. */
function withTemplatesForRollouts(blamed: readonly Change[], changes: readonly Change[]): Change[] {
  const templateOf = ({ history }: Change) =>
    changes.find((each) => each.history === history && each.description.type === 'template' && !each.isRoutine)
  return distinct(blamed.map((change) => (change.description.type === 'rollout' && templateOf(change)) || change))
}

interface Explained {
  readonly stranded: Stranded
  readonly symptoms: Symptoms
  readonly explanation: StrandedWorkload['explanation']
  readonly changes: readonly Change[]
  readonly alternative?: readonly Change[] | undefined
}

function explain(
  subjects: readonly Stranded[],
  all: readonly Stranded[],
  changes: readonly Change[],
  readings: Readings,
  limits: DiffInputs['limits'],
): Explained[] {
  const [before, after] = readings
  return after.cluster.journal.trial(() => {
    // A pod that was evicted a moment ago would else keep its successor out of the place that an undoing opens.
    for (const pod of [...after.cluster.podsByKey.values()])
      if (pod.terminating && !before.cluster.podsByKey.get(pod.key)?.terminating) after.sim.pods.remove(pod)
    const symptoms = subjects.map((stranded, position) => symptomsOf(stranded, readings, position < MAX_WITH_CAUSES))
    const toBlame = subjects.filter((_, position) => !symptoms[position]?.explanation)
    const findings = blameEach(toBlame, all, changes, readings, limits)
    return subjects.map((stranded, position): Explained => {
      const own = symptoms[position] as Symptoms
      if (own.explanation) return { stranded, symptoms: own, explanation: own.explanation, changes: [] }
      const finding = findings.get(stranded) as Finding
      const blamed = withTemplatesForRollouts(finding.changes, changes)
      const others = withTemplatesForRollouts(finding.alternative ?? [], changes).filter(
        (each) => !blamed.includes(each),
      )
      return {
        ...finding,
        stranded,
        symptoms: own,
        changes: blamed,
        alternative: others.length > 0 ? others : undefined,
      }
    })
  })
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
  limits = SEARCH_LIMITS,
): void {
  if (after.cluster.now > 0 && before.cluster.now > after.cluster.now)
    notes.add('reversed', 'BEFORE has a newer timestamp than any in AFTER. The two may be the wrong way round.')
  const cutShort = explained.filter(({ explanation }) => explanation === 'limit').length
  if (cutShort > 0) {
    const bounds = `${limits.trialsOfOne} trials for one workload, and ${limits.trials} trials or ${limits.placements} placements for all`
    const message = `The search for the change was cut short for ${plural(cutShort, 'workload')}: its limits are ${bounds}. Narrow it with -n or -l, or compare readings that are closer in time.`
    notes.add('search-limit', message)
  }
  if (explained.length > MAX_WITH_CAUSES)
    notes.add(
      'causes-limit',
      `Only the first ${MAX_WITH_CAUSES} workloads have their nodes' causes. stowage why gives any other's.`,
    )
}

/** Compares two readings of one cluster, and finds the changes that have stranded pods by undoing them in trials. */
export function diff(inputs: DiffInputs): Answer<DiffResult> {
  const { registry, settings, policy, namespace, limits } = inputs
  const before = new Reading('BEFORE', { registry, settings, ...inputs.before })
  const after = new Reading('AFTER', { registry, settings, ...inputs.after })
  const readings = [before, after] as const
  const roomBefore = new Room(before.cluster)
  const room = new Room(after.cluster, roomBefore)
  const histories = historiesOf(before, after)
  const asked = new Set(narrowed(histories, inputs))
  const changes = allChanges(readings, histories)
  const stranded = histories.flatMap((history) => strandedOf(history, readings) ?? [])
  const subjects = stranded.filter(({ history }) => asked.has(history))
  const explained = explain(subjects, stranded, changes, readings, limits)

  const gaps = new Gaps(before, after)
  const doubts: Raised<DoubtCode>[] = [
    ...gaps.aboutUnseen([...asked]),
    ...[...asked].flatMap(({ identity, before, after }) =>
      about(identity, [before?.unmade ? undefined : after?.unmade?.caveat]),
    ),
    ...explained.flatMap(({ stranded: { history }, symptoms, explanation, changes }) => [
      ...about(history.identity, [symptoms.caveat]),
      ...(explanation === 'fits' ? [] : gaps.aboutBlame(history, changes)),
    ]),
  ]
  const notes = new Notes()
  addNotes(notes, readings, explained, limits)
  notes.addAll(gaps.notes)
  const verdict = verdictOf({ findings: subjects.flatMap(findingsOf), doubts }, policy, notes)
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
  const strandedOnes = new Set(stranded.map(({ history }) => history))
  const others = [...asked].filter((history) => !strandedOnes.has(history))
  return {
    result: {
      ...verdict,
      before: before.cluster.part(LoadedCluster).summary,
      after: after.cluster.part(LoadedCluster).summary,
      stranded: explained.map(({ stranded, symptoms: { message, causes }, explanation, changes, alternative }) => ({
        ...shortWorkloadOf(stranded.history, stranded.excused),
        message,
        causes,
        explanation,
        changes: changes.map(referenceTo),
        sufficient: explanation === 'changes' ? !alternative : undefined,
        alternative: alternative?.map(referenceTo),
      })),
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
