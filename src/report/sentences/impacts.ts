// Sentences about what a trial of `survive` does to workloads.
import { formatDuration } from '../../kube/duration.js'
import type { Impact, ImpactState } from '../../questions/results.js'

export const STATE_WORDS: Record<ImpactState, string> = {
  down: 'down',
  'below-budget': 'below budget',
  degraded: 'degraded',
  moved: 'moved',
}

/** "for 6m", "for up to 6m" or "for good". */
export function describeLongest(times: readonly Impact['seconds'][]): string {
  const finite = times.filter((seconds) => seconds !== null)
  if (finite.length < times.length) return 'for good'
  const longest = finite.reduce((a, b) => Math.max(a, b), 0)
  return `for ${finite.some((seconds) => seconds < longest) ? 'up to ' : ''}${formatDuration(longest)}`
}

/** "down for 6m", "degraded for good". */
export function describeImpact({ state, seconds }: Pick<Impact, 'state' | 'seconds'>): string {
  return state === 'moved' ? STATE_WORDS.moved : `${STATE_WORDS[state]} ${describeLongest([seconds])}`
}

/** The impact that outlasts the others: a workload that gets only some of its pods back is degraded for good. */
export function lastingImpact(impact: Impact): Impact {
  return impact.seconds !== null && impact.shortFor === null ? { ...impact, state: 'degraded', seconds: null } : impact
}
