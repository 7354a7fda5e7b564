import { own } from '../../kube/collections.js'
import { parseDuration } from '../../kube/duration.js'
import type { Metadata } from '../../kube/objects/meta.js'
import type { Arguments } from './config/config.js'
import type { VolcanoGang } from './gang.js'

// How long the sla plugin lets a job wait.

const WAITING_TIME = 'sla-waiting-time'
export const WAITING_TIME_ANNOTATIONS = [`volcano.sh/${WAITING_TIME}`, WAITING_TIME]

/** Volcano ignores a time that has no unit, or is 0. */
function secondsIn(written: string | undefined): number | undefined {
  return (written && /[a-z]$/.test(written) && parseDuration(written)) || undefined
}

/** The waiting time that a Job or a PodGroup sets for itself, in seconds. */
export function waitingTimeOf({ annotations }: Pick<Metadata, 'annotations'>): number | undefined {
  return WAITING_TIME_ANNOTATIONS.map((key) => secondsIn(own(annotations, key))).find(Boolean)
}

/** Given the plugin's arguments, says when a gang's waiting time ends, in seconds since 1970. */
export function slaDeadlineOf(args: Arguments): (gang: Pick<VolcanoGang, 'spec' | 'createdAt'>) => number | undefined {
  const usual = secondsIn(args.text(WAITING_TIME))
  return ({ spec, createdAt }) => {
    const seconds = spec?.waitingTime ?? usual
    return seconds && createdAt + seconds
  }
}
