// The report's notes: what stowage assumed, or does not model. Plain text has only those that bear on the answer.
import { keyOf, type Named } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import type { Note, WorkloadResult } from '../../questions/results.js'
import { type Block, folded, paragraph, quiet, strong } from '../document/model.js'
import { onlyIn } from '../document/views.js'
import { byCount } from '../sentences/names.js'

const MAX_NOTES = 6

/** A workload that an answer is about, or one of its pods. */
export type NoteSubject = Named & Partial<Pick<WorkloadResult, 'kind' | 'change'>>

interface WithNotes {
  readonly notes: readonly Note[]
  readonly doubts: readonly Note[]
}

/** Whether the note only tells how a dump was read. One of the user's own files that is skipped may have been meant to count. */
function isAboutReading({ code, message }: Note): boolean {
  return code === 'assumed-kinds' || (code === 'skipped-files' && message.includes(' of the dump '))
}

/** Notes that tell of the objects that they name, and of no others. */
const ABOUT_NAMED = new Set([
  ...['inferred-owner', 'adopted', 'paused', 'suspended', 'on-delete', 'partition', 'no-daemon-nodes', 'job-plugin'],
  ...['autoscaled', 'outside-autoscaler-bounds', 'vpa-updater', 'assumed-promotion', 'aborted', 'old-pods-stay'],
])

/** Notes on how pods are admitted and placed, which do not matter to an answer about no pod. */
const ABOUT_PLACING = new Set(['managed-cluster', 'node-sampling', 'unknown-controller', 'config-not-in-dump'])

function namesOneOf(message: string, subjects: readonly NoteSubject[]): boolean {
  const named = message.match(/[a-z\d][a-z\d-]*\/[a-z\d]([a-z\d.-]*[a-z\d])?/g)
  if (!named) return true
  // A list that is cut short may hide any stored workload.
  if (/ and \d+ more\b/.test(message) && subjects.some(({ change }) => change !== 'new')) return true
  // A pod's name starts with that of its workload.
  return subjects.some((subject) => named.some((name) => `${keyOf(subject)}-`.startsWith(`${name}-`)))
}

/** Whether a note may bear on an answer about these subjects, or about the whole cluster. If unsure, it does. */
function bearsOn({ code, message }: Note, subjects: readonly NoteSubject[] | undefined): boolean {
  if (isAboutReading({ code, message })) return false
  if (!subjects) return true
  if (ABOUT_PLACING.has(code)) return subjects.length > 0
  return !ABOUT_NAMED.has(code) || namesOneOf(message, subjects)
}

/** The notes that are not also shown as doubts. */
export function plainNotes({ notes, doubts }: WithNotes): Note[] {
  const shown = new Set(doubts.map(({ message }) => message))
  return notes.filter(({ message }) => !shown.has(message))
}

function section(notes: readonly Note[], ...closing: Block[]): Block[] {
  if (notes.length === 0) return closing
  return folded(strong('Notes'), [{ type: 'list', items: notes.map(({ message }) => quiet(message)) }, ...closing])
}

/** The notes of an answer about `subjects`, or without them about the whole cluster. `--notes` lists every one. */
export function noteBlocks(result: WithNotes, subjects?: readonly NoteSubject[], most = MAX_NOTES): Block[] {
  const all = plainNotes(result)
  const bearing = all.filter((note) => bearsOn(note, subjects))
  const upTo = (count: number) => {
    const shown = bearing.slice(0, count)
    const rest = all.length - shown.length
    const line = `${plural(rest, shown.length > 0 ? 'more note' : 'note')}; --notes lists ${byCount(rest, 'it', 'them')}.`
    return section(shown, ...(rest > 0 ? [paragraph(quiet(line))] : []))
  }
  if (bearing.length === all.length && all.length <= most) return section(all)
  return [
    ...onlyIn({ notes: false, wide: false }, upTo(most)),
    ...onlyIn({ notes: false, wide: true }, upTo(bearing.length)),
    ...onlyIn({ notes: true }, section(all)),
  ]
}
