import { PREFERRED, REQUIRED } from '../../kube/well-known.js'
import { plural } from '../../kube/wording.js'
import { append, remove, set } from '../../questions/fixes/edits.js'
import { adjustableChange, COST, eachAlone, type FixChange, type FixHint } from '../../questions/fixes/fix-change.js'
import type { PatchedObject } from '../../questions/fixes/patched-object.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { basicCanaryOf, type Canary, type RolloutSpec, strategyOf } from './objects.js'
import { maxWeightOf } from './steps.js'

// Changes to a Rollout's strategy that let an update do with less room. A trial shows which of them help.

const CANARY = ['spec', 'strategy', 'canary']
/** The most `setWeight` steps that a fix makes an update take. */
const MOST_STEPS = 10

function scaleStableDynamically(patched: PatchedObject, { scaleDownDelaySeconds }: Canary): FixChange {
  const summary = 'set dynamicStableScale: true'
  const givesUp = 'the instant abort: stable pods go as traffic leaves them, and must start again first'
  return patched.propose(
    { topic: 'dynamicStableScale', summary, givesUp, cost: COST.strategy },
    set([...CANARY, 'dynamicStableScale'], true),
    ...(scaleDownDelaySeconds === undefined ? [] : [remove([...CANARY, 'scaleDownDelaySeconds'])]),
  )
}

/** Splits the jump from the last weight to the promotion, which needs room for all its new pods at once. */
function addSteps(patched: PatchedObject, spec: RolloutSpec, desired: number): FixChange[] {
  const maxWeight = maxWeightOf(spec)
  const last = spec.strategy?.canary?.steps?.findLast(({ setWeight }) => setWeight !== undefined)?.setWeight ?? 0
  const newPods = Math.floor((desired * (maxWeight - last)) / maxWeight)
  if (newPods < 2 || patched.earlierChange('steps')) return []
  const inParts = (parts: number) => {
    const weights = Array.from(
      { length: parts - 1 },
      (_, at) => last + Math.floor(((maxWeight - last) * (at + 1)) / parts),
    )
    const summary = `add ${weights.length > 1 ? 'steps' : 'a step'} with setWeight ${weights.join(', ')}`
    const edits = weights.map((setWeight) => append([...CANARY, 'steps'], { setWeight }))
    return patched.propose(
      { topic: 'steps', summary, givesUp: 'an update takes longer', cost: COST.strategy },
      ...edits,
    )
  }
  return [adjustableChange(2, Math.min(MOST_STEPS, newPods), inParts)]
}

function routedHints(patched: PatchedObject, spec: RolloutSpec, canary: Canary, desired: number): FixHint[] {
  const steps = addSteps(patched, spec, desired)
  if (canary.dynamicStableScale) return eachAlone(steps)
  const dynamic = scaleStableDynamically(patched, canary)
  return [[dynamic], ...steps.map((change) => [dynamic, change])]
}

/** It helps only while the preview waits: the promotion still needs all new pods beside all old ones. */
function shrinkPreview(patched: PatchedObject, now: number): FixChange[] {
  const preview = (count: number) => {
    const givesUp = `the preview has ${plural(count, 'pod')}, and a promotion still needs room for all`
    const description = {
      topic: 'previewReplicaCount',
      summary: `set previewReplicaCount: ${count}`,
      givesUp,
      cost: COST.strategy,
    }
    return patched.propose(description, set(['spec', 'strategy', 'blueGreen', 'previewReplicaCount'], count))
  }
  return now > 1 ? [adjustableChange(now - 1, 1, preview)] : []
}

function preferAntiAffinity(patched: PatchedObject, spec: RolloutSpec): FixChange[] {
  if (!strategyOf(spec)?.antiAffinity?.[REQUIRED]) return []
  const path = ['spec', 'strategy', spec.strategy?.blueGreen ? 'blueGreen' : 'canary', 'antiAffinity']
  const summary = "make the strategy's antiAffinity a preference"
  const description = {
    topic: 'antiAffinity',
    summary,
    givesUp: 'new pods may share nodes with stable ones',
    cost: COST.countingRule,
  }
  return [patched.propose(description, remove([...path, REQUIRED]), set([...path, PREFERRED], { weight: 100 }))]
}

export function strategyHints(patched: PatchedObject, { desired, rollout, missing }: Workload): FixHint[] {
  const spec = patched.at<RolloutSpec>('spec') ?? {}
  const { canary, blueGreen } = spec.strategy ?? {}
  if (rollout !== 'stalled')
    return blueGreen && missing > 0 ? eachAlone(shrinkPreview(patched, blueGreen.previewReplicaCount ?? desired)) : []
  const routed = canary && !basicCanaryOf(spec) ? routedHints(patched, spec, canary, desired) : []
  return [...routed, ...eachAlone(preferAntiAffinity(patched, spec))]
}
