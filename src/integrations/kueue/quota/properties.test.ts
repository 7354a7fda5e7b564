import { expect, onTestFinished, test } from 'vitest'
import { describeDecisions, quotasFor, settle, setupOf, workloadsOf } from '../../../../test/fixtures/quotas.js'
import { Journal } from '../../../cluster/journal.js'
import { sumOf } from '../../../kube/collections.js'
import { draw } from '../../../kube/random.js'
import { Reach } from './reach.js'

const SEEDS = Array.from({ length: 60 }, (_, seed) => seed)
const QUOTAS = ['x/gpu', 'x/memory', 'y/gpu', 'y/memory']

/** Random queues in a random tree, and the arrivals and ends to put them through. */
function randomCase(seed) {
  let draws = 0
  const below = (count) => Math.floor(draw(seed, draws++) * count)
  const pick = (...items) => items[below(items.length)]
  const maybe = (word) => pick('', word)
  const quotas = () =>
    QUOTAS.map(
      (name) => `${name}=${below(7)}${pick('', '', `,borrow:${below(5)}`)}${pick('', '', `,lend:${below(4)}`)}`,
    )
  const weight = () => `weight=${pick(1, 1, 2, 0.5, 0)}`
  const isFlat = seed % 3 === 0
  const queues = ['a', 'b', 'c', 'd'].map((name) => [
    `queue ${name} in ${isFlat ? 'all' : pick('all', 'all', 'left', 'right')}`,
    ...quotas(),
    weight(),
    `within=${pick('Never', 'LowerPriority', 'LowerOrNewerEqualPriority')}`,
    pick(
      '',
      'reclaim=Any',
      'reclaim=LowerPriority',
      `reclaim=Any whileBorrowing=LowerPriority ${maybe('threshold=0')}`,
    ),
    pick('', '', '', 'strategy=StrictFIFO'),
    maybe('whenCanBorrow=TryNextFlavor'),
    maybe('whenCanPreempt=MayStopSearch'),
    maybe('preference=PreemptionOverBorrowing'),
  ])
  const cohorts = ['left in all', `right in ${pick('all', 'left')}`].map((name) => [
    `cohort ${name}`,
    ...pick([], quotas()),
    weight(),
  ])
  const setup = [maybe('fair'), ...[...cohorts, ...queues].map((words) => words.join(' '))].join('\n')
  const podSet = () => `gpu=${1 + below(3)} ${maybe(`memory=${1 + below(3)}`)} ${pick('', '', 'pods=3 min=1')}`
  const events = Array.from({ length: 60 }, (_, at) => {
    if (at > 20 && below(2)) return `job${below(at)}`
    const line = `wait job${at} in ${pick(...'abcd')} priority=${below(3)} ${podSet()}${pick('', '', ` + ${podSet()}`)}`
    return workloadsOf(line, at)[0][0]
  })
  return { setup, events }
}

function play(quotas, events, check = () => {}) {
  return events.flatMap((event, at) => {
    if (typeof event === 'string') quotas.remove(event)
    else quotas.add(event)
    const decisions = settle(quotas, at).map(describeDecisions)
    check()
    return decisions
  })
}

/** Kueue's rule, worked out from the admissions and the objects alone. */
function limitsPassed({ clusterQueues, cohorts }, admissions, flavor, resource) {
  const passed = []
  const visit = (name, { resourceGroups = [] } = {}) => {
    const { resources = [] } =
      resourceGroups.flatMap((group) => group.flavors).find((each) => each.name === flavor) ?? {}
    const { nominalQuota = 0, borrowingLimit, lendingLimit } = resources.find((each) => each.name === resource) ?? {}
    const children = [...clusterQueues, ...cohorts]
      .filter(({ spec }) => (spec.cohortName ?? spec.parentName) === name)
      .map(({ metadata, spec }) => visit(metadata.name, spec))
    const podSets = admissions.filter(({ queue }) => queue === name).flatMap((admission) => admission.podSets)
    const own = sumOf(podSets, ({ flavors, usage }) => (flavors.get(resource) === flavor ? usage.get(resource) : 0))
    const total = Number(nominalQuota) + sumOf(children, ({ lends }) => lends)
    const used = own + sumOf(children, ({ charges }) => charges)
    if (used > total + Number(name === 'all' ? 0 : (borrowingLimit ?? Infinity))) passed.push(name)
    const kept = Math.max(0, total - Number(lendingLimit ?? Infinity))
    return { lends: total - kept, charges: Math.max(0, used - kept) }
  }
  visit('all')
  return passed
}

test('no queue or cohort passes its limits', () => {
  for (const seed of SEEDS) {
    const { setup, events } = randomCase(seed)
    const [quotas, objects] = [quotasFor(setup), setupOf(setup)]
    play(quotas, events, () => {
      const admissions = events.flatMap(({ key }) => quotas.admissionOf(key) ?? [])
      const passed = QUOTAS.flatMap((name) => limitsPassed(objects, admissions, ...name.split('/')))
      if (passed.length > 0) expect.fail(`seed ${seed}: ${passed}`)
    })
  }
})

test('the bound that spares a search changes no decision', () => {
  const playAll = () => SEEDS.map(randomCase).map(({ setup, events }) => play(quotasFor(setup), events))
  const bounded = playAll()
  expect(bounded.flat(2).filter((decision) => decision.startsWith('share')).length).toBeGreaterThan(20)
  // A spy would record millions of calls.
  const { covers } = Reach.prototype
  Reach.prototype.covers = () => true
  onTestFinished(() => void Object.assign(Reach.prototype, { covers }))
  for (const [seed, decisions] of playAll().entries()) expect(decisions, `seed ${seed}`).toEqual(bounded[seed])
})

test('what is undone leaves no trace, in usage, explanations or later decisions', () => {
  for (const seed of SEEDS.slice(0, 20)) {
    const { setup, events } = randomCase(seed)
    const outcomes = [false, true].map((hasTrial) => {
      const journal = new Journal()
      const quotas = quotasFor(setup, journal)
      const explainAll = () => events.map(({ key }) => quotas.explain(key))
      play(quotas, events.slice(0, 30))
      if (hasTrial)
        journal.trial(() => {
          const other = randomCase(seed + 1)
          play(quotas, other.events.slice(20, 40), explainAll)
          quotas.configure(setupOf(other.setup))
          play(quotas, other.events.slice(40), explainAll)
        })
      return [quotas.usage(), explainAll(), play(quotas, events.slice(30))]
    })
    expect(outcomes[1], `seed ${seed}`).toEqual(outcomes[0])
  }
})
