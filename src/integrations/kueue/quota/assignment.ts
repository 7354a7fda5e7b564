import type { Placement } from '../topology/assignment.js'
import type { Misfit } from '../topology/misfit.js'
import type { FlavoredPodSet } from '../topology/room.js'
import { type Account, addCharge, type Charge, type Usage } from './account.js'
import { type Choice, chooseFlavor, Mode, type Rating, type Requester } from './choose-flavor.js'
import { amountsAt, chargeOf, type Demand, needsTopology } from './demand.js'
import type { Victim } from './preemption/claim.js'
import type { PodSetAdmission, QuotaWorkload } from './workload.js'

/** The flavors that a workload would get, and whom it would have to preempt for them. */
export interface Assignment {
  /** One that `waits` has flavors whose quota would hold it, but nobody to preempt. */
  readonly outcome: 'fits' | 'preempts' | 'waits' | 'noFit'
  /** By pod set, if they are fewer than it asks for. */
  readonly counts: readonly number[] | undefined
  /** By need, up to the first that no flavor meets. */
  readonly choices: readonly Choice[]
  readonly usage: Usage
  /** The highest of its choices'. */
  readonly borrowing: number
  readonly victims: readonly Victim[]
  /** For one that waits, where it would go if it were alone. */
  readonly placement: Placement | undefined
  /** Why the topology does not hold it. */
  readonly misfit: Misfit | undefined
}

export interface Attempt {
  readonly counts?: Assignment['counts']
  /** An earlier attempt, after whose flavors the search goes on. */
  readonly after?: Assignment['choices'] | undefined
  /** An earlier attempt, whose flavors are kept. */
  readonly keeping?: Assignment['choices'] | undefined
}

const NO_FLAVOR = { name: '', nodeLabels: {}, tolerations: [] }

function choicesOf(podSet: number, { needs }: Demand, choices: readonly Choice[]): Choice[] {
  return choices.filter((_, at) => needs[at]?.podSets.includes(podSet))
}

/** The pod sets to place in a topology and the accounts that they use, or why they cannot be placed. */
function topologyNeeds(workload: QuotaWorkload, demand: Demand, { choices, counts }: Assignment) {
  const podSets: FlavoredPodSet[] = []
  const accounts: Account[] = []
  for (const [at, podSet] of workload.podSets.entries()) {
    const count = counts?.[at] ?? podSet.count
    if (count === 0 || !needsTopology(podSet, demand.queue)) continue
    const options = choicesOf(at, demand, choices).map(({ option }) => option)
    const [flavor, other] = new Set(options.map((option) => option.flavor).filter(({ topology }) => topology))
    const message = `pod set ${podSet.name} must get exactly one flavor that has a topology`
    if (!flavor || other) return { podSets, accounts, misfit: { podSet, flavor: flavor ?? NO_FLAVOR, message } }
    podSets.push({ ...podSet, count, flavor })
    accounts.push(...options.flatMap((option) => option.accounts))
  }
  return { podSets, accounts }
}

type Ending = Pick<Assignment, 'outcome'> & Partial<Pick<Assignment, 'victims' | 'placement' | 'misfit'>>

function claimOf({ workload, queue }: Requester, { usage }: Assignment, short: readonly Account[]) {
  return { workload, queue, usage: usage.filter(({ amount }) => amount > 0), short }
}

function byQuota(requester: Requester, flavored: Assignment, short: readonly Account[]): Ending {
  if (short.length === 0) return { outcome: 'fits' }
  // Where there are no victims for the only resource that is short, there are none for it together with others.
  const isStuck = short.length === 1 && flavored.choices.some(({ ratings }) => ratings.some(hasNoVictims))
  const victims = isStuck ? [] : requester.preemptor.victimsFor(claimOf(requester, flavored, short))
  return { outcome: victims.length > 0 ? 'preempts' : 'waits', victims }
}

function hasNoVictims({ mode }: Rating): boolean {
  return mode === Mode.noVictims
}

/** Room may be short where quota is not, so the user of any of the pod sets' resources can be a victim. */
function byTopology(requester: Requester, demand: Demand, flavored: Assignment, short: readonly Account[]): Ending {
  const { workload, preemptor } = requester
  const { room } = preemptor.rules.ledger
  const { podSets, accounts, misfit } = topologyNeeds(workload, demand, flavored)
  if (misfit) return { outcome: 'noFit', misfit }
  const now = short.length === 0 ? room.place(podSets) : undefined
  if (now?.placement) return { outcome: 'fits', placement: now.placement }
  const alone = room.place(podSets, { isEmpty: true })
  if (alone.misfit) return { outcome: 'noFit', misfit: alone.misfit }
  const place = () => room.place(podSets).placement
  const claim = claimOf(requester, flavored, [...short, ...accounts])
  const victims = preemptor.victimsFor({ ...claim, hasRoom: () => place() !== undefined })
  if (victims.length > 0) return { outcome: 'preempts', victims, placement: preemptor.without(victims, place) }
  return { outcome: 'waits', placement: alone.placement, misfit: now?.misfit }
}

export function assign(requester: Requester, demand: Demand, { counts, after, keeping }: Attempt): Assignment {
  const { workload, queue } = requester
  const choices: Choice[] = []
  const usage: Charge[] = []
  const short: Account[] = []
  let borrowing = 0
  for (const need of demand.uncovered.length === 0 ? demand.needs : []) {
    const kept = keeping?.[choices.length]
    const amounts = counts ? amountsAt(need, workload, counts) : need.amounts
    const from = after?.[choices.length]?.untried ?? 0
    const choice = chooseFlavor(requester, {
      options: kept ? [kept.option] : need.options,
      amounts,
      taken: usage,
      from,
    })
    if (!choice) break
    choices.push(choice)
    choice.ratings.forEach((rating, at) => {
      const account = choice.option.accounts[at] as Account
      addCharge(usage, account, amounts[at] ?? 0)
      borrowing = Math.max(borrowing, rating.borrowing)
      if (rating.mode !== Mode.fit) short.push(account)
    })
  }
  const assignment: Assignment = {
    outcome: 'noFit',
    counts,
    choices,
    usage,
    borrowing,
    victims: [],
    placement: undefined,
    misfit: undefined,
  }
  if (demand.uncovered.length > 0 || choices.length < demand.needs.length) return assignment
  const isPlaced =
    queue.hasTopologyFlavors && workload.podSets.some((set) => set.count > 0 && needsTopology(set, queue))
  const ending = isPlaced ? byTopology(requester, demand, assignment, short) : byQuota(requester, assignment, short)
  return Object.assign(assignment, ending)
}

export function podSetsOf(workload: QuotaWorkload, demand: Demand, { choices, counts }: Assignment): PodSetAdmission[] {
  return workload.podSets.map((podSet, at) => {
    const count = counts?.[at] ?? podSet.count
    const [flavors, usage] = [new Map<string, string>(), new Map<string, number>()]
    const quotas = choicesOf(at, demand, choices).flatMap(({ option }) => option.accounts.map(({ quota }) => quota))
    const charged = quotas.filter(({ resource }) => chargeOf(podSet, resource) !== undefined)
    // A leader that requests nothing goes where its workers go.
    for (const { flavor, resource } of charged.length > 0 ? charged : quotas) {
      flavors.set(resource, flavor)
      usage.set(resource, count * (chargeOf(podSet, resource) ?? 0))
    }
    return { name: podSet.name, count, flavors, usage }
  })
}
