import type { Pod } from '../../cluster/pod.js'
import type { Cache } from '../../kube/collections.js'
import { getOrCreate } from '../../kube/collections.js'
import { listSome, plural } from '../../kube/wording.js'
import { type Gang, isGated, type Shortfall } from '../../scheduler/gangs/gang.js'
import { findOtherPlacement, quietPlacer } from '../../scheduler/gangs/other-placements.js'
import { Turns } from '../../scheduler/gangs/turns.js'
import { type PendingReason, pendingReasonOf } from '../../scheduler/pending-reason.js'
import type { PreparedPlugins } from '../../scheduler/prepared-plugins.js'
import type { Scheduler } from '../../scheduler/scheduler.js'
import type { ControlPlane } from '../control-plane.js'
import { ownerOfGang } from './group-owner.js'

/** Why a gang is below its minimum. The message starts with a short clause, and gives the details after a colon. */
export interface GangWait extends PendingReason {
  /** Set if the gang lacks room. In a trial, places the members that fit, and calls `ask` for the next one. */
  aboutNextPod?<T>(ask: (plugins: PreparedPlugins) => T): T | undefined
}

export function waitBecause(message: string): GangWait {
  return { message }
}

/** The phrase that says how many pods a gang needs. */
export function describeMinimum({ needed, task, podsEach }: Shortfall): string {
  if (podsEach !== undefined)
    return `gang needs ${plural(needed, 'sub-group')} of ${plural(podsEach, 'pod')} for ${task}`
  return task === undefined ? `gang needs ${needed}` : `gang needs ${needed} of task ${task}`
}

type Deps = Pick<ControlPlane, 'cluster' | 'workloads'>

/** Works out why gangs wait. It caches its answers, so it is valid for only one state of the cluster. */
export class GangWaits {
  protected readonly deps: Deps
  readonly #schedulerFor: (pod: Pod) => Scheduler | undefined
  readonly #byGang: Cache<Gang, { readonly wait: GangWait | undefined }> = new Map()

  constructor(deps: Deps, schedulerFor: (pod: Pod) => Scheduler | undefined) {
    this.deps = deps
    this.#schedulerFor = schedulerFor
  }

  /** Why the gang waits. `undefined` if it has its minimum, or nothing keeps it from reaching that. */
  of(gang: Gang): GangWait | undefined {
    return getOrCreate(this.#byGang, gang, () => ({ wait: this.#diagnose(gang) })).wait
  }

  /** For a scheduler with queues: why it does not try the gang at all. */
  protected whyNotTried(_gang: Gang): GangWait | undefined {
    return undefined
  }

  /** For a scheduler with queues: why the gang does not start although there is room. */
  protected whyOverShare(_gang: Gang): GangWait | undefined {
    return undefined
  }

  /** For a scheduler that keeps a gang's pods close: why they find no place together. */
  protected whyNotTogether(_gang: Gang): PendingReason | undefined {
    return undefined
  }

  /** Other ways to score nodes, with which to look for a placement that the scheduler misses. */
  protected get otherSchedulers(): Scheduler[] {
    return []
  }

  /** Why the gang has fewer pods than its minimum. */
  protected whyFew(gang: Gang): string {
    const stuck = gang.members.find((pod) => pod.terminating && pod.node?.alive === false)
    if (stuck)
      return `${stuck.name} stays Terminating on dead ${stuck.node?.name}, until that node is deleted or tainted out-of-service.`
    return ownerOfGang(gang, this.deps)?.whyFewPods ?? 'no pod is placed until enough of them exist.'
  }

  #diagnose(gang: Gang): GangWait | undefined {
    if (!gang.spec) return this.#absentGroup(gang)
    if (gang.placedCount.isMet && gang.isAdmitted) return undefined
    // A Pending member that names another scheduler is explained on its own.
    if (gang.members.some((pod) => !pod.node && !pod.terminating && !gang.awaits(pod))) return undefined
    return this.whyNotTried(gang) ?? this.#lackOfMembers(gang) ?? this.#lackOfRoom(gang) ?? this.whyOverShare(gang)
  }

  #absentGroup(gang: Gang): GangWait | undefined {
    const { coverage, registry } = this.deps.cluster
    const workload = this.deps.workloads.ofGang(gang)
    if (workload && !workload.deleted && gang.members.length === 0) return undefined
    const { kind: id, part } = gang.group
    const { kind } = registry.get(id)
    const title = `${part === undefined ? '' : `group ${part} of `}${kind} ${gang.key}`
    if (workload?.refusal) return waitBecause(`${title} is refused: ${workload.refusal}`)
    if (coverage.isComplete(id) || workload)
      return waitBecause(`${title} does not exist: its pods stay Pending until it does.`)
    const message = `The dump has no ${kind}s, so stowage cannot tell when the pods of ${title} start.`
    return { message, caveat: { code: 'group-not-in-dump', message: `${message} ${coverage.howToAdd(id)}` } }
  }

  #lackOfMembers(gang: Gang): GangWait | undefined {
    const absence = gang.existingCount.shortfall
    if (absence) return waitBecause(`${describeMinimum(absence)}, it has ${absence.count}: ${this.whyFew(gang)}`)
    const ungated = gang.count(gang.members.filter((pod) => !pod.terminating && !isGated(pod))).shortfall
    return (
      ungated &&
      waitBecause(`${describeMinimum(ungated)}, ${ungated.count} may be scheduled: the others have scheduling gates.`)
    )
  }

  #otherPlacement(gang: Gang, blocked: Pod): string | undefined {
    const own = this.#schedulerFor(blocked)
    const placement = own && findOtherPlacement(gang, this.deps.cluster, [own, ...this.otherSchedulers])
    return placement && listSome([...placement].map(([pod, node]) => `${pod.name} on ${node.name}`))
  }

  /**
   * In a trial, places the members that fit, ignoring queues, and calls `ask` for the first needed one that does not.
   */
  #atFirstUnplaced<T>(gang: Gang, ask: (plugins: PreparedPlugins, pod: Pod, shortfall: Shortfall) => T): T | undefined {
    return this.deps.cluster.journal.trial(() => {
      const turns = new Turns(gang)
      turns.advance(quietPlacer(this.#schedulerFor))
      const { shortfall, shortTasks } = turns.headcount
      const pod =
        turns.left.find(({ shape }) => shortTasks.some(({ task }) => task === gang.taskOf(shape))) ?? turns.left[0]
      const plugins = pod && this.#schedulerFor(pod)?.pluginsFor(pod.shape)
      return shortfall && plugins && ask(plugins, pod, shortfall)
    })
  }

  #lackOfRoom(gang: Gang): GangWait | undefined {
    const stop = this.#atFirstUnplaced(gang, (plugins, pod, shortfall) => ({
      pod,
      shortfall,
      ...pendingReasonOf(plugins),
    }))
    const apart = stop?.shortfall.count === 0 && !stop.shortfall.podsEach ? undefined : this.whyNotTogether(gang)
    if (!stop) return apart
    const aboutNextPod: GangWait['aboutNextPod'] = (ask) => this.#atFirstUnplaced(gang, ask)
    if (apart) return { ...apart, aboutNextPod }
    const { pod, shortfall, message, caveat } = stop
    const blocked = `${shortfall.count > 0 ? 'after those, ' : ''}${pod.name} fits no node.`
    const other = this.#otherPlacement(gang, pod)
    return {
      message: other
        ? `${describeMinimum(shortfall)}, greedy placement finds room for ${shortfall.count}: ${blocked} A placement exists (${other}), but the scheduler takes pods one by one and never goes back. ${message}`
        : `${describeMinimum(shortfall)}, there is room for ${shortfall.count}: ${blocked} ${message}`,
      caveat,
      aboutNextPod,
    }
  }
}
