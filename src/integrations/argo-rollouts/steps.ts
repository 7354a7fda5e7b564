import { parseDuration } from '../../kube/duration.js'
import type { BlueGreen, Canary, CanaryStep, Experiment, RolloutSpec } from './objects.js'

// Spells out the steps of an update. To the scheduler, blue-green is a routed canary with a preview and a promotion.

/** How long a pause without a duration, or an analysis, is taken to last: long enough for old pods to stop. */
export const ASSUMED_WAIT = 60

/** One step of an update, with all that earlier steps have set. Weights are out of `maxWeightOf`. */
export interface Step {
  readonly title: string
  /** The new set's size as a weight, unless `replicas` gives it. */
  readonly weight: number
  readonly replicas?: number | undefined
  /** The new set's share of the traffic while its pods for this step come up, and once they have. */
  readonly trafficBefore: number
  readonly traffic: number
  /** Whether the step ends only when the sets have their pods. */
  readonly awaitsPods: boolean
  /** How long the step lasts after that. */
  readonly seconds?: number | undefined
  /** What decides in the real cluster whether the update goes on. */
  readonly gate?: 'promotion' | 'analysis' | undefined
  readonly experiment?: Experiment | undefined
}

export function maxWeightOf({ strategy }: RolloutSpec): number {
  return strategy?.canary?.trafficRouting?.maxTrafficWeight || 100
}

function describe({ setWeight, setCanaryScale, pause, analysis, experiment }: CanaryStep): string {
  if (setWeight !== undefined) return ` (setWeight: ${setWeight})`
  const [type] = Object.entries({ setCanaryScale, pause, analysis, experiment }).find(([, value]) => value) ?? []
  return type ? ` (${type})` : ''
}

function waitOf({ pause, analysis, plugin, experiment }: CanaryStep): Pick<Step, 'seconds' | 'gate'> {
  if (pause?.duration !== undefined) return { seconds: parseDuration(pause.duration) }
  if (pause) return { seconds: ASSUMED_WAIT, gate: 'promotion' }
  if (experiment) return { seconds: parseDuration(experiment.duration ?? '') ?? ASSUMED_WAIT, gate: 'analysis' }
  return analysis || plugin ? { seconds: ASSUMED_WAIT, gate: 'analysis' } : {}
}

function canarySteps({ steps = [], trafficRouting }: Canary): Step[] {
  let traffic = 0
  let scale: CanaryStep['setCanaryScale']
  return steps.map((step, position) => {
    const { setWeight, setCanaryScale, experiment } = step
    const trafficBefore = traffic
    traffic = setWeight ?? traffic
    if (setCanaryScale && trafficRouting) scale = setCanaryScale.matchTrafficWeight ? undefined : setCanaryScale
    return {
      title: `step ${position + 1} of ${steps.length}${describe(step)}`,
      weight: scale?.replicas === undefined ? (scale?.weight ?? traffic) : 0,
      replicas: scale?.replicas,
      trafficBefore,
      traffic,
      awaitsPods: setWeight !== undefined || setCanaryScale !== undefined,
      ...waitOf(step),
      experiment,
    }
  })
}

function previewSteps(blueGreen: BlueGreen, weight: number): Step[] {
  const { previewReplicaCount: replicas, autoPromotionEnabled, autoPromotionSeconds, prePromotionAnalysis } = blueGreen
  const gate = autoPromotionEnabled === false ? 'promotion' : prePromotionAnalysis ? 'analysis' : undefined
  const seconds = gate === 'promotion' ? ASSUMED_WAIT : (gate ? ASSUMED_WAIT : 0) + (autoPromotionSeconds ?? 0)
  if (replicas === undefined && seconds <= 0) return []
  return [{ title: 'preview', weight, replicas, trafficBefore: 0, traffic: 0, awaitsPods: true, seconds, gate }]
}

/** The steps of an update. The last is the promotion, for which the new set gets all replicas. */
export function stepsOf(spec: RolloutSpec): Step[] {
  const { canary = {}, blueGreen } = spec.strategy ?? {}
  const weight = maxWeightOf(spec)
  const steps = blueGreen ? previewSteps(blueGreen, weight) : canarySteps(canary)
  const trafficBefore = steps.at(-1)?.traffic ?? 0
  return [...steps, { title: 'promotion', weight, trafficBefore, traffic: weight, awaitsPods: true }]
}

/** What an aborted update goes back to. */
export const ABORTED: Step = { title: 'abort', weight: 0, trafficBefore: 0, traffic: 0, awaitsPods: true }
