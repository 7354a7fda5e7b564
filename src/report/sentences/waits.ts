// Sentences about how long a pod has waited, and what the real scheduler or kubelet said of it.
import { formatDuration } from '../../kube/duration.js'
import type { PodAnswer, Wait } from '../../questions/results.js'
import { sentence } from './names.js'

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400]

/** `45s`, `12m`, `3h5m`, `9d`: rounded down, and the longer the coarser. Empty for no time at all. */
export function formatAge(seconds = 0): string {
  if (seconds >= 3 * DAY) return `${Math.floor(seconds / DAY)}d`
  const step = seconds >= 10 * HOUR ? HOUR : seconds >= MINUTE ? MINUTE : 1
  return seconds > 0 ? formatDuration(seconds - (seconds % step)) : ''
}

/** "since 2026-03-04T03:02:00Z, for at least 2h5m" */
export function describeSince({ since, seconds }: Wait): string | undefined {
  return since && `since ${since}${seconds ? `, for at least ${formatAge(seconds)}` : ''}`
}

/** The longest wait among pods that share an explanation. */
export function longestWait(pods: readonly PodAnswer[]): Wait | undefined {
  const waits = pods.flatMap(({ waiting, resize }) => resize ?? waiting ?? [])
  return waits.sort((a, b) => (b.seconds ?? 0) - (a.seconds ?? 0))[0]
}

/** kube-scheduler's message without what it adds after the count of nodes by reason. */
function withoutPreemption(message: string): string {
  return message.replace(/(?<=\.) (no new claims to deallocate|preemption:).*$/s, '')
}

/** What the real scheduler or kubelet said. Unless `inFull`, what only repeats stowage's own message is left out. */
function describeRecord(pods: readonly PodAnswer[], inFull: boolean): string | undefined {
  const [pod] = pods
  const { reason, message } = pods.map(({ waiting, resize }) => resize ?? waiting).find((each) => each?.reason) ?? {}
  if (pod?.resize) return message && `The kubelet said: ${sentence(message)}`
  if (!reason || reason === 'SchedulingGated') return undefined
  if (!message) return `The real scheduler marked it ${reason}.`
  if (!inFull && withoutPreemption(message) === pod?.message) return 'The real scheduler said the same.'
  const how = reason === 'Unschedulable' ? '' : ` (${reason})`
  return `The real scheduler said${how}: ${sentence(inFull ? message : withoutPreemption(message))}`
}

/** Since when the pods have waited, and what the cluster says of them. Empty if the input tells neither. */
export function describeWait(pods: readonly PodAnswer[], inFull: boolean): string {
  const since = describeSince(longestWait(pods) ?? {})
  const state = pods[0]?.resize?.reason ?? (pods[0]?.queue?.waits ? 'Waiting' : 'Pending')
  return [since && `${state} ${since}.`, describeRecord(pods, inFull)].filter(Boolean).join(' ')
}
