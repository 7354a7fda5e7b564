import type { Taint } from '../kube/objects/pod.js'
import { TEMPORARY_TAINT } from '../simulation/node-copies.js'

// Tells by their names the taints and labels that are about health. No field of Kubernetes says so.

/** How the words begin by which operators and their tools say that a node or device is out of order, or about to be. */
const OUT_OF_ORDER = [
  '(un)?health(?!care) (fault|failure)(?!.domain) failed failing error xid ecc\\b broken bad\\b dead\\b deadlock',
  'degraded problem readonly unschedulable not.?ready readiness uninitiali[sz]ed out.of.service',
  'maintenance repair remediat quarantine drain cordon reboot upgrad decommission terminat interruption spot.itn',
].flatMap((words) => words.split(' '))
const HEALTH = new RegExp(`\\b(${OUT_OF_ORDER.join('|')})`, 'i')
const SET_ASIDE = /\b(dedicated|reserved|team|tenant)/i

/** The text with its words apart, however they were joined. */
function wordsOf(text: string): string {
  return text.replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_\d]+/g, ' ')
}

/** Whether a label, attribute or expression is about health. */
export function isAboutHealth(text: string): boolean {
  return HEALTH.test(wordsOf(text))
}

/** Whether the taint's key says that its node or device is kept for some pods. Its value then names those. */
export function setsAside({ key = '' }: Taint): boolean {
  return SET_ASIDE.test(wordsOf(key))
}

/** Whether the taint tells of a node's or device's present state, and not of what it is set aside for. */
export function isHealthTaint(taint: Taint): boolean {
  const { key = '', value = '' } = taint
  return TEMPORARY_TAINT.test(key) || isAboutHealth(key) || (!setsAside(taint) && isAboutHealth(value))
}
