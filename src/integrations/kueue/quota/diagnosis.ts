import type { Misfit } from '../topology/misfit.js'
import { addCharge, amountIn, type Charge, type Usage } from './account.js'
import type { Assignment } from './assignment.js'
import type { Demand, Option } from './demand.js'
import { attemptsOf, succeeds } from './nominate.js'
import type { Preemptor } from './preemption/preemptor.js'
import type { QuotaWorkload } from './workload.js'

/** A flavor, with those of the requests, at the least counts, for which its quota is short. */
export interface Lack {
  readonly option: Option
  readonly short: Usage
}

/** What keeps a workload from being admitted, as data. */
export interface Diagnosis {
  readonly demand: Demand
  /** What it would get if it were served now. */
  readonly success: Assignment | undefined
  /** For each need that no flavor meets without preemption, all its flavors. */
  readonly unmet: readonly (readonly Lack[])[]
  readonly misfits: readonly Misfit[]
  readonly sharesFairly: boolean
}

function unmetNeeds({ needs }: Demand): Lack[][] {
  const taken: Charge[] = []
  return needs.flatMap(({ options, least }) => {
    const lacks = options.map((option) => ({
      option,
      short: option.accounts
        .map((account, at) => ({ account, amount: (least[at] ?? 0) + amountIn(taken, account) }))
        .filter(({ account, amount }) => !account.fits(amount)),
    }))
    const suitable = lacks.filter(({ option }) => !option.mismatch)
    const fitting = suitable.find(({ short }) => short.length === 0)
    const { accounts = [] } = (fitting ?? suitable[0])?.option ?? {}
    for (const [at, account] of accounts.entries()) addCharge(taken, account, least[at] ?? 0)
    return fitting ? [] : [lacks]
  })
}

export function diagnose(workload: QuotaWorkload, demand: Demand, preemptor: Preemptor): Diagnosis {
  const attempts = attemptsOf({ workload, queue: demand.queue, preemptor }, demand)
  const success = attempts.find(succeeds)
  const unmet = success?.outcome === 'fits' ? [] : unmetNeeds(demand)
  const misfits = attempts.flatMap(({ misfit }) => misfit ?? [])
  return { demand, success, unmet, misfits, sharesFairly: preemptor.rules.fairSharing !== undefined }
}
