import type { Note } from '../notes.js'
import type { Toleration } from '../objects/pod.js'
import { formatPath, InputError } from '../source.js'
import { type Dialect, VOCABULARIES } from './dialect.js'
import { toGkeJson, toGkeWire } from './gke.js'
import type { WrittenToleration } from './parse.js'
import { type TolerationProblem, validateToleration } from './validate.js'

/**
 * What must be dropped for the target dialect to accept a toleration: its seconds, or all of it. Dropping any other
 * field would change what it matches.
 */
function lossOf(toleration: Toleration, to: Dialect): { problem: TolerationProblem; rest?: Toleration } | undefined {
  const [ofWhole] = validateToleration(toleration, to)
  if (!ofWhole) return undefined
  const { tolerationSeconds: _, ...rest } = toleration
  const [ofRest] = validateToleration(rest, to)
  return ofRest ? { problem: ofRest } : { problem: { ...ofWhole, path: ['tolerationSeconds'] }, rest }
}

/** The tolerations that the target dialect can express. Anything else is an error, or with `lossy` a note. */
export function fitToDialect(
  written: readonly WrittenToleration[],
  to: Dialect,
  lossy: boolean,
): { tolerations: Toleration[]; notes: Note[] } {
  const notes: Note[] = []
  const tolerations = written.flatMap(({ toleration, path, source }) => {
    const loss = lossOf(toleration, to)
    if (!loss) return [toleration]
    const field = [...path, ...loss.problem.path]
    const dropped = loss.rest ? 'the seconds' : 'the whole toleration'
    const reason = `${VOCABULARIES[to].title} cannot say this (${loss.problem.message})`
    if (!lossy) throw new InputError(`${reason}; a lossy conversion (--lossy) drops ${dropped}`, source, field)
    notes.push({ code: 'lossy-conversion', message: `${formatPath(field)}: dropped ${dropped}: ${reason}` })
    return loss.rest ? [loss.rest] : []
  })
  return { tolerations, notes }
}

/** One toleration that is valid in the dialect, as that dialect writes it. */
export function writeToleration(toleration: Toleration, dialect: Dialect): object | Uint8Array {
  if (dialect === 'gke-proto') return toGkeWire(toleration)
  return dialect === 'gke-json' ? toGkeJson(toleration) : toleration
}
