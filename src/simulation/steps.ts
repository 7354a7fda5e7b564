import type { Node } from '../cluster/node.js'
import { keyOf } from '../kube/objects/meta.js'
import { formatRequirements, satisfiesAll } from '../kube/selectors.js'
import { InputError } from '../kube/source.js'
import { closest } from '../kube/suggest.js'
import { formatTaint } from '../kube/tolerations.js'
import { applyAll } from './apply.js'
import { remove } from './remove.js'
import type { NodeChoice, Step } from './scenario.js'
import type { Simulation } from './simulation.js'

/** A step that names nothing is a mistake: to carry on would report that all is well. */
function chosenNodes({ cluster }: Simulation, choice: NodeChoice, { source, type }: Step): Node[] {
  if ('selector' in choice) {
    const nodes = cluster.nodes.filter((node) => satisfiesAll(choice.selector, node.labels))
    if (nodes.length === 0)
      throw new InputError(`no node has the labels ${formatRequirements(choice.selector)}`, source, [type, 'selector'])
    return nodes
  }
  const node = cluster.nodesByName.get(choice.name)
  if (node) return [node]
  const meant = closest(
    choice.name,
    cluster.nodes.map(({ name }) => name),
  )
  throw new InputError(`the cluster has no node ${choice.name}${meant ? `; did you mean ${meant}?` : ''}`, source, [
    type,
    'node',
  ])
}

function perform(sim: Simulation, step: Step): void {
  const { cluster, nodeLifecycle, workloads } = sim
  if (step.type === 'apply') {
    applyAll(sim, step.resources)
    return
  }
  if (step.type === 'delete') {
    for (const reference of step.references) {
      if (remove(sim, reference)) continue
      cluster.notes.add(
        'nothing-to-delete',
        `${reference.wireKind} ${keyOf(reference)} is not in the cluster, so deleting it changes nothing.`,
      )
    }
    return
  }

  const nodes = chosenNodes(sim, step.nodes, step)
  if (step.type === 'drain') sim.drains.add(nodes)
  for (const node of nodes) {
    for (const pod of node.pods) workloads.involve(workloads.ownerOf(pod))
    if (step.type === 'taint') {
      sim.record('Tainted', undefined, node, formatTaint(step.taint))
      sim.taint(node, step.taint)
    } else if (step.type === 'untaint') {
      for (const lifted of sim.untaint(node, step.key, step.effect))
        sim.record('Untainted', undefined, node, formatTaint(lifted))
    } else if (step.type === 'cordon' || step.type === 'uncordon') {
      nodeLifecycle.setCordon(node, step.type === 'cordon')
    } else if (step.type === 'fail') {
      nodeLifecycle.fail(node)
    } else if (step.type === 'recover') {
      nodeLifecycle.recover(node)
    }
  }
}

/** Performs each step at its time, and then runs until nothing more changes. */
export function runSteps(sim: Simulation, steps: readonly Step[]): void {
  let previous: Step | undefined
  for (const step of steps.toSorted((a, b) => a.at - b.at)) {
    // Steps of one instant happen in their order, and a drain is under way before the step after it.
    if (step.at > sim.clock.elapsed) sim.settle(step.at)
    else if (previous?.type === 'drain') sim.settleInstant()
    perform(sim, step)
    previous = step
  }
  sim.settle()
}
