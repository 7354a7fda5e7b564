import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { toSlice } from '../../cluster/devices/slices.js'
import { ASSUMED_FEATURES } from '../../kube/features.js'
import { repellingTaints } from '../../kube/tolerations.js'
import { allocate } from './allocator.js'
import { SelectorEvaluator } from './cel/evaluator.js'
import { poolsOn } from './pools.js'
import { requestsOf } from './requests.js'

const evaluator = new SelectorEvaluator()
const NODE = { name: 'a', labels: { rack: '1' } }

const gpu = (name, numa = 0, rest = {}) => ({ name, attributes: { numa: { int: numa } }, ...rest })
const gpus = (...numas) => numas.map((numa, position) => gpu(`g${position}`, numa))
const slice = (devices, spec = {}) => ({ driver: 'd', pool: { name: 'p' }, nodeName: 'a', devices, ...spec })
const onNuma = (numa) => ({ selectors: [{ cel: { expression: `device.attributes["d"].numa == ${numa}` } }] })
const exactly = (fields = {}, name = 'r') => ({ name, exactly: fields })
const describeFirst = (...ways) => ({
  name: 'r',
  firstAvailable: ways.map((way, rank) => ({ name: `s${rank}`, ...way })),
})
const ALL = { allocationMode: 'All' }
const SAME_NUMA = [{ matchAttribute: 'd/numa' }]

/** The names of the devices chosen, or whatever else came of it. */
function run(slices, claims, taken = []) {
  const published = slices.map((spec, position) => toSlice({ metadata: { name: `s${position}` }, spec }, new Map()))
  const result = allocate(
    claims.map((devices) => ({ key: 'ns/c', requests: requestsOf({ devices }) })),
    poolsOn(NODE, published),
    {
      features: ASSUMED_FEATURES,
      isTaken: ({ name }) => taken.includes(name),
      isSelected: ({ traits }, { selectors: [only] }) => !only || evaluator.evaluate(only, traits),
      isTolerated: ({ taints }, { tolerations }) => repellingTaints(taints, tolerations).length === 0,
    },
  )
  return Array.isArray(result) ? result.map(({ device }) => device.name).join(' ') : result
}
const runOne = (devices, request, taken = []) => run([slice(devices)], [{ requests: [request] }], taken)

describe('a request', () => {
  it.each([
    ['takes the first free device', exactly(), ['g0'], 'g1'],
    ['in the flat form of v1beta1 does too', { name: 'r', count: 2, ...onNuma(1) }, [], 'g1 g2'],
    ['for too many is not met', exactly({ count: 3 }), ['g0'], undefined],
    ['for All takes every selected device', exactly({ ...ALL, ...onNuma(1) }), ['g0'], 'g1 g2'],
    ['for All is not met if one is taken', exactly(ALL), ['g2'], undefined],
    ['for All needs at least one', exactly({ ...ALL, ...onNuma(7) }), [], undefined],
    ['with admin access gets taken devices', exactly({ ...ALL, adminAccess: true }), ['g0'], 'g0 g1 g2'],
    ['prefers its first alternative', describeFirst(onNuma(1), onNuma(0)), [], 'g1'],
    ['falls back to the next alternative', describeFirst({ count: 4 }, onNuma(0)), [], 'g0'],
    [
      'ends a later All at the count of the first alternative, as 1.34 does',
      describeFirst(onNuma(7), ALL),
      ['g2'],
      'g0',
    ],
    [
      'gives a second All the selection of the first, as 1.34 does',
      describeFirst({ ...ALL, ...onNuma(7) }, ALL),
      [],
      undefined,
    ],
  ])('%s', (_, request, taken, expected) => {
    expect(runOne(gpus(0, 1, 1), request, taken)).toBe(expected)
  })

  it('passes over a tainted device unless it tolerates the taint', () => {
    const devices = [{ name: 'g0', basic: { taints: [{ key: 'bad', effect: 'NoSchedule' }] } }, gpu('g1')]
    expect(runOne(devices, exactly())).toBe('g1')
    expect(runOne(devices, exactly({ tolerations: [{ key: 'bad' }] }))).toBe('g0')
  })

  it("meets a selector's error only on a free device that the search reaches", () => {
    const devices = [gpu('g0'), { name: 'bare' }]
    expect(runOne(devices, exactly(onNuma(0)))).toBe('g0')
    expect(runOne(devices, exactly(onNuma(1)), ['bare'])).toBeUndefined()
    expect(runOne(devices, exactly(onNuma(1)))).toMatchObject({ kind: 'error' })
  })

  it('for more than a claim can hold is an error', () => {
    expect(runOne(gpus(0), exactly({ count: 33 })).message).toMatch(/33 exceeds the claim limit of 32/)
  })
})

describe('a pool', () => {
  const inRack = (rack) => ({
    nodeSelectorTerms: [{ matchExpressions: [{ key: 'rack', operator: 'In', values: [rack] }] }],
  })
  const ofGeneration = (generation, resourceSliceCount = 1) => ({ pool: { name: 'p', generation, resourceSliceCount } })
  const one = [{ requests: [exactly()] }]

  it.each([
    [{ nodeName: 'b' }, undefined],
    [{ nodeName: undefined, allNodes: true }, 'g0'],
    [{ nodeName: undefined, nodeSelector: inRack('1') }, 'g0'],
    [{ nodeName: undefined, nodeSelector: inRack('2') }, undefined],
  ])('with %j gives %s', (access, expected) => {
    expect(run([slice(gpus(0), access)], one)).toBe(expected)
  })

  it('may name nodes for each device', () => {
    const devices = [gpu('far', 0, { nodeName: 'b' }), gpu('near', 0, { nodeSelector: inRack('1') })]
    expect(run([slice(devices, { nodeName: undefined, perDeviceNodeSelection: true })], one)).toBe('near')
  })

  it('counts only in its newest generation', () => {
    expect(run([slice([gpu('old')], ofGeneration(1)), slice([gpu('new')], ofGeneration(2))], one)).toBe('new')
  })

  it('that is incomplete gives single devices, but not All', () => {
    const slices = [slice(gpus(0), ofGeneration(1, 2))]
    expect(run(slices, one)).toBe('g0')
    expect(run(slices, [{ requests: [exactly(ALL)] }]).message).toMatch(/pool d\/p is currently being updated/)
  })

  it('with one name for two devices is an error', () => {
    expect(run([slice([gpu('g'), gpu('g')])], one).message).toBe('pool p is invalid: duplicate device name g')
  })
})

describe('partitions of one device', () => {
  const using = (name, value) =>
    gpu(name, 0, { consumesCounters: [{ counterSet: 'gpu', counters: { memory: { value } } }] })
  const devices = [using('whole', '40Gi'), using('half-0', '20Gi'), using('half-1', '20Gi')]
  const sharedCounters = [{ name: 'gpu', counters: { memory: { value: '40Gi' } } }]

  it.each([
    [1, [], 'whole'],
    [2, [], 'half-0 half-1'],
    [1, ['half-0'], 'half-1'],
    [1, ['whole'], undefined],
    [3, [], undefined],
  ])('give a request for %i, with %j taken, %s', (count, taken, expected) => {
    const claims = [{ requests: [exactly({ count })] }]
    expect(run([slice(devices, { sharedCounters })], claims, taken)).toBe(expected)
    expect(run([slice([], { sharedCounters }), slice(devices)], claims, taken)).toBe(expected)
  })
})

describe('the search', () => {
  it('takes back a choice that a constraint or a later claim rules out', () => {
    const slices = [slice(gpus(0, 1, 1))]
    expect(run(slices, [{ requests: [exactly({ count: 2 })], constraints: SAME_NUMA }])).toBe('g1 g2')
    expect(run(slices, [{ requests: [exactly()] }, { requests: [exactly(onNuma(0))] }])).toBe('g1 g0')
  })

  it('holds a constraint only for the requests that it names', () => {
    const requests = [exactly({}, 'x'), exactly({}, 'y'), exactly({}, 'z')]
    const constraints = [{ requests: ['x', 'z'], distinctAttribute: 'd/numa' }]
    expect(run([slice(gpus(0, 0, 0, 1))], [{ requests, constraints }])).toBe('g0 g1 g3')
  })

  it('sees at once that many like devices are too few', () => {
    const claim = { requests: [exactly({ count: 30 })] }
    expect(run([slice(gpus(...Array(59).fill(0)))], [claim, claim])).toBeUndefined()
  })

  it('sees at once that many unlike devices are too few', () => {
    const claim = { requests: [exactly({ count: 30 })], constraints: [{ distinctAttribute: 'd/numa' }] }
    expect(run([slice(gpus(...Array(29).keys()))], [claim])).toBeUndefined()
  })

  it('ends in "cannot tell" when there are too many combinations', () => {
    const claim = { requests: [exactly({ count: 20 })], constraints: [{ distinctAttribute: 'd/numa' }] }
    expect(run([slice(gpus(...Array(39).keys()))], [claim, claim])).toMatchObject({ kind: 'unknown' })
  })

  it('finds what trying every order of devices finds first', () => {
    const numa = fc.integer({ min: 0, max: 2 })
    const wishes = fc.array(fc.record({ count: fc.integer({ min: 1, max: 2 }), numa: fc.option(numa) }), {
      maxLength: 3,
    })
    fc.assert(
      fc.property(fc.array(numa, { maxLength: 7 }), wishes, fc.boolean(), (numas, wanted, matched) => {
        const slots = wanted.flatMap((wish) => Array(wish.count).fill(wish.numa))
        const fits = (device, chosen) =>
          !chosen.includes(device) &&
          (slots[chosen.length] ?? numas[device]) === numas[device] &&
          (!matched || numas[chosen[0] ?? device] === numas[device])
        const solutions = (chosen) =>
          chosen.length === slots.length
            ? [chosen]
            : [...numas.keys()]
                .filter((device) => fits(device, chosen))
                .flatMap((device) => solutions([...chosen, device]))

        const requests = wanted.map((wish) =>
          exactly({ count: wish.count, ...(wish.numa !== null && onNuma(wish.numa)) }),
        )
        expect(run([slice(gpus(...numas))], [{ requests, constraints: matched ? SAME_NUMA : [] }])).toBe(
          solutions([])[0]
            ?.map((device) => `g${device}`)
            .join(' '),
        )
      }),
      { seed: 3, numRuns: 300 },
    )
  })
})
