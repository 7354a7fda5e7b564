import type { Node } from '../cluster/node.js'
import { keyOf } from '../kube/objects/meta.js'
import { formatRequirements, satisfiesAll } from '../kube/selectors.js'
import { InputError } from '../kube/source.js'
import { closest } from '../kube/suggest.js'
import { formatTaint } from '../kube/tolerations.js'
import { listSome } from '../kube/wording.js'
import { applyAll } from './apply.js'
import { type Reference, remove } from './remove.js'
import type { NodeChoice, Step } from './scenario.js'
import type { Simulation } from './simulation.js'

/** A step that names nothing is a mistake: to carry on would report that all is well. */
function chosenNodes({ cluster }: Simulation, choice: NodeChoice, { source, type }: Step): Node[] {
  if ('selector' in choice) {
    const nodes = cluster.nodes.filter((node) => satisfiesAll(choice.selector, node.labels))
    if (nodes.length > 0) return nodes
    throw new InputError(`no node has the labels ${formatRequirements(choice.selector)}`, source, [type, 'selector'])
  }
  const node = cluster.nodesByName.get(choice.name)
  if (node) return [node]
  const names = cluster.nodes.map(({ name }) => name)
  // People leave out the domain of a name such as ip-10-0-1-7.ec2.internal.
  const meant = names.find((name) => name.startsWith(`${choice.name}.`)) ?? closest(choice.name, names)
  const hint = meant ? `; did you mean ${meant}?` : ''
  throw new InputError(`the cluster has no node ${choice.name}${hint}`, source, [type, 'node'])
}

/** A partial dump may well lack what is deleted, so that is no error. */
function deleteAll(sim: Simulation, references: readonly Reference[]): void {
  const absent = references.filter((reference) => !remove(sim, reference))
  for (const reference of absent) {
    const message = `${reference.wireKind} ${keyOf(reference)} is not in the cluster, so deleting it changes nothing.`
    sim.cluster.notes.add('nothing-to-delete', message)
  }
}

function untaintAll(sim: Simulation, nodes: readonly Node[], key: string, effect: string | undefined): void {
  const lifted = nodes.flatMap((node) => sim.untaint(node, key, effect).map((taint) => ({ node, taint })))
  for (const { node, taint } of lifted) sim.record('Untainted', undefined, node, formatTaint(taint))
  if (lifted.length > 0) return
  const names = listSome(nodes.map(({ name }) => name))
  sim.cluster.notes.add('nothing-to-untaint', `There is no taint ${key} on ${names}, so lifting it changes nothing.`)
}

function isChosenByZone(node: Node, choice: NodeChoice): boolean {
  return 'selector' in choice && choice.selector.every(({ key }) => node.label(key) === node.zone)
}

function actOnNodes(sim: Simulation, step: Extract<Step, { nodes: NodeChoice }>): void {
  const { nodeLifecycle, workloads } = sim
  const nodes = chosenNodes(sim, step.nodes, step)
  if (step.type === 'drain') sim.drains.add(nodes)
  if (step.type === 'untaint') untaintAll(sim, nodes, step.key, step.effect)
  for (const node of nodes) {
    for (const pod of node.pods) workloads.involve(workloads.ownerOf(pod))
    if (step.type === 'taint') {
      sim.record('Tainted', undefined, node, formatTaint(step.taint))
      sim.taint(node, step.taint)
    } else if (step.type === 'cordon' || step.type === 'uncordon') {
      nodeLifecycle.setCordon(node, step.type === 'cordon')
    } else if (step.type === 'fail') {
      if (isChosenByZone(node, step.nodes)) sim.autoscaler.zoneFailed(node.zone)
      nodeLifecycle.fail(node)
    } else if (step.type === 'recover') {
      nodeLifecycle.recover(node)
    }
  }
}

function perform(sim: Simulation, step: Step): void {
  if (step.type === 'apply') applyAll(sim, step.resources)
  else if (step.type === 'delete') deleteAll(sim, step.references)
  else actOnNodes(sim, step)
}

/** Performs each step at its time, and then runs until nothing more changes. */
export function runSteps(sim: Simulation, steps: readonly Step[]): void {
  let previous: Step | undefined
  for (const step of steps.toSorted((a, b) => a.at - b.at)) {
    if (previous?.isAwaited) sim.settle()
    // Steps of one instant happen in their order, and a drain is under way before the step after it.
    if (step.at > sim.clock.elapsed) sim.settle(step.at)
    else if (previous?.type === 'drain') sim.settleInstant()
    perform(sim, step)
    previous = step
  }
  sim.settle()
}
