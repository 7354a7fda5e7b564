// Cuts every list in a result short, and counts what it leaves out. Fields that it does not know are kept.
import { isRecord, own, sumOf } from '../../kube/collections.js'
import { nodeCountOf, withFewNames } from '../causes.js'
import type { CauseGroup } from '../results.js'

/** How many items a brief result keeps of each sort of list. */
export interface Limits {
  /** Of the lists that are the answer, such as the pods of `why`. */
  readonly subjects: number
  readonly fixes: number
  /** Of any other list of objects. */
  readonly others: number
}

/** The fullest first. Alternative fixes give way before the first subjects do. */
const LIMITS: readonly Limits[] = [
  { subjects: 20, fixes: 3, others: 8 },
  { subjects: 10, fixes: 3, others: 4 },
  { subjects: 10, fixes: 2, others: 3 },
  { subjects: 10, fixes: 1, others: 3 },
  { subjects: 5, fixes: 2, others: 3 },
  { subjects: 5, fixes: 1, others: 3 },
  { subjects: 5, fixes: 1, others: 2 },
  { subjects: 3, fixes: 1, others: 2 },
  { subjects: 3, fixes: 1, others: 1 },
  { subjects: 1, fixes: 1, others: 1 },
]

const MAX_CHARACTERS = 9_500
const MAX_NAMES = 3
const MAX_OF_ONE_ANSWER = 12

/** Tables of nodes, histories, and what repeats another field. */
const DROPPED = new Set(['scores', 'blockers', 'serving', 'zones', 'diff'])
const NAMES = new Set([
  'nodes',
  'feasible',
  'best',
  'pods',
  'workloads',
  'targets',
  'victims',
  'blocked',
  'waitsFor',
  'preempts',
  'leftWaiting',
  'wouldPreempt',
])
/** Lists of objects of which a part would mislead. */
const OF_ONE_ANSWER = new Set(['patches', 'harms', 'resources', 'troubles'])

function mostOf(field: string, [first]: readonly unknown[], limits: Limits): number {
  if (!isRecord(first)) return NAMES.has(field) ? MAX_NAMES : MAX_OF_ONE_ANSWER
  if (OF_ONE_ANSWER.has(field)) return MAX_OF_ONE_ANSWER
  return field === 'fixes' ? limits.fixes : limits.others
}

function isCauseGroup(value: unknown): value is CauseGroup {
  return isRecord(value) && Array.isArray(value.nodes) && Array.isArray(value.causes)
}

/** The object with a count in place of the cause groups of other pools. */
function withOwnPool(object: Record<string, unknown>): Record<string, unknown> {
  const groups = Array.isArray(object.causes) ? object.causes.filter(isCauseGroup) : []
  if (groups.length === 0) return object
  const others = groups.filter(({ otherPool }) => otherPool)
  const causes = groups.filter(({ otherPool }) => !otherPool).map((group) => withFewNames(group, MAX_NAMES))
  return { ...object, causes, otherPoolNodes: sumOf(others, nodeCountOf) || undefined }
}

/** What a caller knows better of one object. */
interface Choices {
  /** How many items to keep of these lists. */
  readonly most?: Readonly<Record<string, number>>
  /** How many items the caller has taken out already. */
  readonly leftOut?: Readonly<Record<string, number>>
}

/** The brief form of an object, which `results/brief.ts` declares. */
export function shortened<Brief extends object>(whole: object, limits: Limits, choices: Choices = {}): Brief {
  const leftOut = { ...choices.leftOut }
  const inner = (value: unknown) => (isRecord(value) ? shortened(value, limits) : value)
  const fields = Object.entries(withOwnPool({ ...whole })).flatMap(([field, value]): [string, unknown][] => {
    if (value === undefined || DROPPED.has(field)) return []
    // A patch has the user's own fields, and works only as a whole. The keys of `counts` and `requests` are data.
    if (field === 'patch' || field === 'counts' || field === 'requests') return [[field, value]]
    if (!Array.isArray(value)) return [[field, inner(value)]]
    const kept = value.slice(0, own(choices.most, field) ?? mostOf(field, value, limits))
    leftOut[field] = (own(leftOut, field) ?? 0) + value.length - kept.length
    return [[field, kept.map(inner)]]
  })
  const counted = Object.entries(leftOut).filter(([, count]) => count > 0)
  return Object.fromEntries(
    counted.length > 0 ? [...fields, ['leftOut', Object.fromEntries(counted)]] : fields,
  ) as Brief
}

/** The fullest brief form that stays under 10 KB, or else the shortest. */
export function fullestBrief<Brief>(briefWith: (limits: Limits) => Brief): Brief {
  const fitting = LIMITS.find((limits) => JSON.stringify(briefWith(limits)).length <= MAX_CHARACTERS)
  return briefWith(fitting ?? (LIMITS.at(-1) as Limits))
}
