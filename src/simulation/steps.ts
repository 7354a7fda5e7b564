import type { Node } from '../cluster/node.js'
import { satisfiesAll } from '../kube/selectors.js'
import { formatTaint } from '../kube/tolerations.js'
import { refuseNoOpApply, refuseNoOpDelete, refuseNoOpOnNodes } from './no-op-steps.js'
import { addTaint, removeTaints, setCordon } from './node-edits.js'
import { remove, resolve } from './remove.js'
import { performRestart } from './restart.js'
import { performResize, performScale } from './scaling/steps.js'
import type { NodeChoice, NodeStep, Step } from './scenario.js'
import type { Simulation } from './simulation.js'
import { checkDuration } from './time/durations.js'
import { letTimePass } from './time/passing-time.js'
import { noteHorizon } from './time/until.js'

function chosenNodes({ cluster }: Simulation, choice: NodeChoice): Node[] {
  if ('selector' in choice) return cluster.nodes.filter((node) => satisfiesAll(choice.selector, node.labels))
  return ('names' in choice ? choice.names : [choice.name]).flatMap((name) => cluster.nodesByName.get(name) ?? [])
}

function untaintAll(sim: Simulation, nodes: readonly Node[], key: string, effect: string | undefined): void {
  const lifted = nodes.flatMap((node) => removeTaints(sim.api, node, key, effect).map((taint) => ({ node, taint })))
  for (const { node, taint } of lifted) sim.timeline.record('Untainted', undefined, node, formatTaint(taint))
}

function isChosenByZone(node: Node, choice: NodeChoice): boolean {
  return 'selector' in choice && choice.selector.every(({ key }) => node.label(key) === node.zone)
}

function actOnNodes(sim: Simulation, step: NodeStep, nodes: readonly Node[]): void {
  const { nodeLifecycle, workloads } = sim
  if (step.type === 'drain' && step.isParallel) for (const node of nodes) sim.drains.startNow(node)
  else if (step.type === 'drain') sim.drains.add(nodes)
  if (step.type === 'interrupt') sim.maintenance.interrupt(step, nodes)
  if (step.type === 'replace' || step.type === 'reboot') sim.maintenance.roll(step, () => chosenNodes(sim, step.nodes))
  if (step.type === 'untaint') untaintAll(sim, nodes, step.key, step.effect)
  for (const node of nodes) {
    // An earlier tie-break may have decided which pods are on this node, so the outcome depends on it.
    sim.cluster.chance.log.record(node, 0, true)
    for (const pod of node.pods) workloads.involve(workloads.ownerOf(pod))
    if (step.type === 'taint') {
      sim.timeline.record('Tainted', undefined, node, formatTaint(step.taint))
      addTaint(sim.api, node, step.taint)
    } else if (step.type === 'cordon' || step.type === 'uncordon') {
      setCordon(sim, node, step.type === 'cordon')
    } else if (step.type === 'fail') {
      if (isChosenByZone(node, step.nodes)) sim.failedZones.add(node.zone)
      nodeLifecycle.fail(node)
    } else if (step.type === 'recover') {
      nodeLifecycle.recover(node)
    }
  }
}

function perform(sim: Simulation, step: Step, refusesNoOps: boolean): void {
  if (step.type === 'apply') {
    step.entries.forEach(checkDuration)
    sim.releases.install(step.entries, step.pruned ?? [])
    if (refusesNoOps) refuseNoOpApply(sim, step)
  } else if (step.type === 'delete') {
    if (refusesNoOps) refuseNoOpDelete(sim, step)
    for (const key of step.references.map((reference) => resolve(sim, reference))) remove(sim, key)
  } else if (step.type === 'scale') {
    performScale(sim, step)
  } else if (step.type === 'resize') {
    performResize(sim, step)
  } else if (step.type === 'restart') {
    performRestart(sim, step)
  } else {
    const nodes = chosenNodes(sim, step.nodes)
    if (refusesNoOps) refuseNoOpOnNodes(sim, step, nodes)
    actOnNodes(sim, step, nodes)
  }
}

interface StepOptions {
  /** Makes a step that does nothing an error. Only the user's own run sets it: in a variation, a target may have gone. */
  readonly refusesNoOps?: boolean
  /** The time past which no step is waited for. */
  readonly end?: number
}

/** Performs each step at its time, and stops after the last. */
export function performSteps(sim: Simulation, steps: readonly Step[], options: StepOptions = {}): void {
  let previous: Step | undefined
  for (const step of steps.toSorted((a, b) => a.at - b.at)) {
    if (previous?.isAwaited) sim.loop.settle(options.end, (isQuiet) => isQuiet)
    // Steps of one instant happen in their order, and a drain or a resize is under way before the step after it.
    if (step.at > sim.clock.elapsed) sim.loop.settle(step.at)
    else if (previous?.type === 'drain' || previous?.type === 'resize') sim.loop.settleInstant()
    perform(sim, step, options.refusesNoOps ?? false)
    previous = step
  }
}

/** Performs the steps, and then runs until nothing more changes or, with jobs that end, for as long as `until` says. */
export function runSteps(sim: Simulation, steps: readonly Step[], { refusesNoOps }: StepOptions = {}): void {
  const { settings, clock, loop } = sim
  if (settings.until === undefined) {
    performSteps(sim, steps, { refusesNoOps })
    loop.settle()
    return
  }
  const end = clock.elapsed + settings.until
  if (!loop.letsJobsEnd) letTimePass(sim, { firesUntil: end })
  performSteps(sim, steps, { refusesNoOps, end })
  loop.finishAt(end)
  noteHorizon(sim, settings.until)
  // The trials that judge the result must not let more jobs end.
  loop.jobClock.set(undefined)
}
