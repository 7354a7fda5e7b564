import type { Placement } from '../topology/assignment.js'
import type { FlavoredPodSet } from '../topology/room.js'
import { type Account, addCharge, type Charge, type Usage } from './account.js'
import { type Applicant, type Choice, chooseFlavor, Mode } from './choose-flavor.js'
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
  readonly misfit: string | undefined
}

export interface Attempt {
  readonly counts?: Assignment['counts']
  /** An earlier attempt, after whose flavors the search goes on. */
  readonly after?: Assignment['choices'] | undefined
  /** An earlier attempt, whose flavors are kept. */
  readonly keeping?: Assignment['choices'] | undefined
}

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
    if (!flavor || other) return `pod set ${podSet.name} must get exactly one flavor that has a topology`
    podSets.push({ ...podSet, count, flavor })
    accounts.push(...options.flatMap((option) => option.accounts))
  }
  return { podSets, accounts }
}

/** Finds room in the topology, and victims, for an assignment that has all its flavors. */
function complete(applicant: Applicant, demand: Demand, flavored: Assignment, short: readonly Account[]): Assignment {
  const { workload, queue, preemptor } = applicant
  const { room } = preemptor.rules.ledger
  const usage = flavored.usage.filter(({ amount }) => amount > 0)
  const topology = topologyNeeds(workload, demand, flavored)
  if (typeof topology === 'string') return { ...flavored, misfit: topology }
  const { podSets, accounts } = topology
  if (podSets.length === 0) {
    if (short.length === 0) return { ...flavored, outcome: 'fits' }
    const victims = preemptor.victimsFor({ workload, queue, usage, short })
    return { ...flavored, outcome: victims.length > 0 ? 'preempts' : 'waits', victims }
  }
  const now = short.length === 0 ? room.place(podSets) : undefined
  if (now?.placement) return { ...flavored, outcome: 'fits', placement: now.placement }
  const alone = room.place(podSets, { isEmpty: true })
  if (alone.misfit) return { ...flavored, misfit: alone.misfit.message }
  const place = () => room.place(podSets).placement
  const hasRoom = () => place() !== undefined
  const victims = preemptor.victimsFor({ workload, queue, usage, short: [...short, ...accounts], hasRoom })
  if (victims.length > 0)
    return { ...flavored, outcome: 'preempts', victims, placement: preemptor.without(victims, place) }
  return { ...flavored, outcome: 'waits', placement: alone.placement, misfit: now?.misfit?.message }
}

export function assign(applicant: Applicant, demand: Demand, { counts, after, keeping }: Attempt): Assignment {
  const choices: Choice[] = []
  const usage: Charge[] = []
  const short: Account[] = []
  let borrowing = 0
  for (const need of demand.uncovered.length === 0 ? demand.needs : []) {
    const kept = keeping?.[choices.length]
    const amounts = counts ? amountsAt(need, applicant.workload, counts) : need.amounts
    const options = kept ? [kept.option] : need.options
    const choice = chooseFlavor(applicant, {
      options,
      amounts,
      taken: usage,
      from: after?.[choices.length]?.untried ?? 0,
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
  const flavored: Assignment = {
    outcome: 'noFit',
    counts,
    choices,
    usage,
    borrowing,
    victims: [],
    placement: undefined,
    misfit: undefined,
  }
  const isFlavored = demand.uncovered.length === 0 && choices.length === demand.needs.length
  return isFlavored ? complete(applicant, demand, flavored, short) : flavored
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
