import type { Moment } from '../../cluster/history.js'
import { applyAll, makesPods } from '../../simulation/apply.js'
import type { Step } from '../../simulation/scenario.js'
import type { Simulation } from '../../simulation/simulation.js'
import { runSteps } from '../../simulation/steps.js'
import type { WorkloadResult } from '../results.js'
import { startAfresh } from '../setup.js'
import type { Run } from '../simulate.js'
import { appliedIn } from '../verdict/touched.js'
import { canAffordToRepeat, Effort, FEWEST_RUNS, MOST_EFFORT, priceOfRun, priceOfWorkloads } from './effort.js'
import { chargedTrial, enact, worksiteOf } from './enact.js'
import { drainGoal, type Goal, Reference, workloadGoal } from './goals.js'
import { Originals } from './originals.js'
import type { Lead, Remedy } from './remedy.js'
import { type Findings, OUT_OF_EFFORT, type Rehearsal, type Scene, search } from './search.js'

const LEAST_FOR_ONE = 100_000

const TOO_LARGE = `${OUT_OF_EFFORT} Each fix is tried by running everything again: plan this workload alone, or ask stowage why.`

/** The scenario with each patched object in place of its original. Those that only the dump has are applied first. */
function replay(sim: Simulation, steps: readonly Step[], remedies: Lead, waitsForRollouts: boolean): boolean {
  const patched = enact(sim, remedies)
  if (!patched) return false
  const replacements = new Map([...patched].map(([original, entry]) => [original.entry, entry]))
  applyAll(
    sim,
    [...replacements].flatMap(([original, entry]) => (original.origin ? [] : entry)),
  )
  if (waitsForRollouts) sim.settle()
  const revised = (step: Step): Step =>
    step.type === 'apply' ? { ...step, entries: step.entries.map((each) => replacements.get(each) ?? each) } : step
  runSteps(
    sim,
    steps.map((step) => ({ ...revised(step), at: step.at + sim.clock.elapsed })),
  )
  for (const { performAtRest } of remedies) performAtRest?.(sim)
  sim.settle()
  return true
}

function patchesStoredWorkload({ patch }: Remedy): boolean {
  return patch?.originals.some(({ entry }) => !entry.origin && makesPods(entry)) ?? false
}

/** What was short before the change is no finding, but whoever applies it wants to see it run. */
function wantsFix({ verdict, preexisting, change }: WorkloadResult): boolean {
  return verdict === 'short' && (!preexisting || change !== 'affected')
}

/** Gives each blocked drain and short workload its fixes, or the reason why it has none. `started` precedes the steps. */
export function addFixesToRun({ inputs, sim: main, result }: Run, started: Moment): void {
  const drains = [...result.drains.entries()].filter(([, { completed }]) => !completed)
  const workloads = result.workloads.filter(wantsFix)
  if (drains.length + workloads.length === 0) return

  const reference = new Reference(main)
  const troubles: [Findings, Goal][] = [
    ...drains.map(([position, drain]): [Findings, Goal] => [drain, drainGoal(reference, position)]),
    ...workloads.map((workload): [Findings, Goal] => [workload, workloadGoal(reference, workload)]),
  ]
  const nodes = main.cluster.nodes.length
  const podMoves = main.cluster.moment.changes - started.changes
  const price = priceOfRun({ podMoves, workloads: main.workloads.involved.size, nodes })
  if (!canAffordToRepeat(price)) {
    for (const [findings] of troubles) findings.noFix = TOO_LARGE
    return
  }

  const { cluster, steps } = inputs
  const originals = new Originals(cluster, appliedIn(steps))
  const whole = new Effort(MOST_EFFORT)
  const share = Math.max(LEAST_FOR_ONE, price * FEWEST_RUNS, MOST_EFFORT / troubles.length)
  let stage: Simulation | undefined
  for (const [findings, goal] of troubles) {
    const effort = whole.share(share, troubles.length)
    const play = <T>(remedies: Lead, waitsForRollouts: boolean, read: (scene: Scene) => T) => {
      stage ??= startAfresh(inputs)
      const sim = stage
      return chargedTrial(sim, effort, () => {
        if (!replay(sim, steps, remedies, waitsForRollouts)) return undefined
        effort.spend(priceOfWorkloads(sim.workloads.involved.size + sim.workloads.baselines.size, nodes))
        return read(goal(worksiteOf(sim, effort, originals, remedies)))
      })
    }
    const rehearse: Rehearsal = (remedies, read) => {
      if (remedies.length === 0) return read(goal(worksiteOf(main, effort, originals, remedies)))
      // A patch to a running workload must work whether or not its rollout is over when the scenario begins.
      const failsAfterRollout = remedies.some(patchesStoredWorkload) && !play(remedies, true, ({ proof }) => proof)
      return play(remedies, failsAfterRollout, read)
    }
    Object.assign(findings, search(rehearse, effort))
  }
}
