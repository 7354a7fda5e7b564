import type { Pod } from '../../cluster/pod.js'
import { getOrCreate } from '../../kube/collections.js'
import { VOLCANO_SCHEDULER } from '../../kube/well-known.js'
import { listSome } from '../../kube/wording.js'
import { withinShare } from '../../scheduler/gangs/cycle.js'
import { Gate } from '../../scheduler/gangs/enqueue.js'
import { type Gang, isGated, type Shortfall, taskOf } from '../../scheduler/gangs/gang.js'
import { findOtherPlacement, quietPlacer } from '../../scheduler/gangs/other-placements.js'
import { volcanoProfile } from '../../scheduler/gangs/profile.js'
import { Session, type Standing } from '../../scheduler/gangs/session.js'
import { lineUp, Turns } from '../../scheduler/gangs/turns.js'
import { type PendingReason, pendingReasonOf } from '../../scheduler/pending-reason.js'
import type { PreparedPlugins } from '../../scheduler/prepared-plugins.js'
import { Scheduler } from '../../scheduler/scheduler.js'
import type { Simulation } from '../simulation.js'
import { strayOf } from './membership.js'
import { absentGroup, needs, notAdmitted, overShare, queueProblem } from './wording.js'

/** Why a gang is below its minimum. The message starts with a short clause, and gives the details after a colon. */
export interface Wait extends PendingReason {
  /** Set if it lacks room. Asks about the next pod, while all that fit are in place. */
  aboutNextPod?<T>(ask: (rules: PreparedPlugins) => T): T | undefined
}

function certain(message: string): Wait {
  return { message }
}

/** Works out why gangs wait. It remembers its answers, so it is good for one state of the cluster only. */
export class Waits {
  readonly #sim: Simulation
  readonly #session: Session
  readonly #byGang = new Map<Gang, { readonly wait: Wait | undefined }>()
  #gate: Gate | undefined
  #packer: Scheduler | undefined

  constructor(sim: Simulation) {
    this.#sim = sim
    this.#session = new Session(sim.cluster, sim.gangs.all)
  }

  /** `undefined` if it has its minimum, or nothing keeps it from that. */
  of(gang: Gang): Wait | undefined {
    return getOrCreate(this.#byGang, gang, () => ({ wait: this.#diagnose(gang) })).wait
  }

  /** For a Pending member. Past the minimum, kube-scheduler answers for its own. */
  ofPod({ shape }: Pod, gang: Gang): PendingReason | undefined {
    const wait = this.of(gang)
    const standing = this.#session.standings.get(gang)
    if (wait || !gang.isVolcano) return wait
    const { scheduler } = this.#sim.volcano
    if (!standing?.queue.isOpen) return certain(queueProblem(this.#sim.cluster, gang))
    const resource = scheduler.bestNode(shape) && standing.queue.overdrawnBy(shape.demands.requests)
    return resource
      ? certain(overShare(this.#session, standing, resource))
      : pendingReasonOf(scheduler.pluginsFor(shape))
  }

  #diagnose(gang: Gang): Wait | undefined {
    const { cluster, gangs } = this.#sim
    const workload = gangs.workloadOf(gang)
    if (!gang.terms) return absentGroup(cluster, gang, workload)
    if (gang.secured.isMet && !(gang.isVolcano && gang.phase === 'Pending')) return undefined
    // A Pending member that names another scheduler has its own answer.
    if (gang.members.some((pod) => !pod.node && !pod.terminating && !gang.awaits(pod))) return undefined

    const standing = this.#session.standings.get(gang)
    if (gang.isVolcano && !standing?.queue.isOpen) return certain(queueProblem(cluster, gang))
    if (standing && gang.phase === 'Pending') {
      this.#gate ??= new Gate(this.#session)
      const objections = this.#gate.objectionsTo(standing)
      if (objections.length > 0) return certain(notAdmitted(this.#sim, this.#session, standing, objections))
    }
    const absence = gang.present.shortfall
    if (absence) return certain(`${needs(absence)}, it has ${absence.count}: ${this.#whyFew(gang)}`)
    const ungated = gang.count(gang.members.filter((pod) => !pod.terminating && !isGated(pod))).shortfall
    if (ungated)
      return certain(`${needs(ungated)}, ${ungated.count} may be scheduled: the others have scheduling gates.`)
    return this.#lackOfRoom(gang) ?? (standing && this.#lackOfShare(standing))
  }

  #whyFew(gang: Gang): string {
    const stray = strayOf(gang, this.#sim.cluster)
    if (stray)
      return `${stray.name} lacks schedulerName: ${VOLCANO_SCHEDULER}, so it is not scheduled as a part of the gang.`
    const stuck = gang.members.find((pod) => pod.terminating && pod.node?.alive === false)
    if (stuck)
      return `${stuck.name} stays Terminating on dead ${stuck.node?.name}, until that node is deleted or tainted out-of-service.`
    return this.#sim.gangs.workloadOf(gang)?.whyFewPods ?? 'no pod is placed until enough of them exist.'
  }

  #schedulerFor(gang: Gang, { shape }: Pod): Scheduler | undefined {
    return gang.isVolcano ? this.#sim.volcano.scheduler : this.#sim.queue.schedulerFor(shape)
  }

  /** Places what fits, whatever the queue deserves, and asks about the first pod that is needed and does not. */
  #atImpasse<T>(gang: Gang, ask: (rules: PreparedPlugins, pod: Pod, shortfall: Shortfall) => T): T | undefined {
    return this.#sim.cluster.journal.trial(() => {
      const turns = new Turns(gang, lineUp(gang))
      turns.advance(quietPlacer((pod) => this.#schedulerFor(gang, pod)))
      const { shortfall, shortTasks } = turns.headcount
      const pod = turns.left.find(({ shape }) => shortTasks.some(({ task }) => task === taskOf(shape))) ?? turns.left[0]
      const rules = pod && this.#schedulerFor(gang, pod)?.pluginsFor(pod.shape)
      return shortfall && rules && ask(rules, pod, shortfall)
    })
  }

  #lackOfRoom(gang: Gang): Wait | undefined {
    const impasse = this.#atImpasse(gang, (rules, pod, shortfall) => ({ pod, shortfall, ...pendingReasonOf(rules) }))
    if (!impasse) return undefined
    const { pod, shortfall, message, caveat } = impasse
    const blocked = `${shortfall.count > 0 ? 'after those, ' : ''}${pod.name} fits no node.`
    const other = this.#otherPlacement(gang, pod)
    return {
      message: other
        ? `${needs(shortfall)}, greedy placement finds room for ${shortfall.count}: ${blocked} A placement exists (${other}), but the scheduler takes pods one by one and never goes back. ${message}`
        : `${needs(shortfall)}, there is room for ${shortfall.count}: ${blocked} ${message}`,
      caveat,
      aboutNextPod: (ask) => this.#atImpasse(gang, ask),
    }
  }

  #otherPlacement(gang: Gang, blocked: Pod): string | undefined {
    const packing = { NodeResourcesFit: { scoringStrategy: { type: 'MostAllocated' as const } } }
    this.#packer ??= new Scheduler(this.#sim.cluster, volcanoProfile(1, packing))
    const own = this.#schedulerFor(gang, blocked)
    const placement = own && findOtherPlacement(gang, this.#session, gang.isVolcano ? [own, this.#packer] : [own])
    return placement && listSome([...placement].map(([pod, node]) => `${pod.name} on ${node.name}`))
  }

  #lackOfShare(standing: Standing): Wait | undefined {
    const { gang, queue } = standing
    const { scheduler } = this.#sim.volcano
    const placer = quietPlacer(() => scheduler)
    return this.#sim.cluster.journal.trial(() => {
      const turns = new Turns(gang, lineUp(gang))
      const limited = withinShare(placer, queue)
      if (turns.advance(limited)) return undefined
      const resource = turns.left.map((pod) => limited.overdrawnBy(pod)).find((each) => each)
      return resource ? certain(overShare(this.#session, standing, resource, turns.headcount.shortfall)) : undefined
    })
  }
}
