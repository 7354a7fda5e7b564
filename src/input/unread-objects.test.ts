// Snapshots that were taken with other definitions of kinds than they are read with.
import { describe, expect, test } from 'vitest'
import { declaring, podsOf, rowsOf, runningHerd, simpleHerd, template } from '../../test/fixtures/declared.js'
import {
  container,
  doubtCodes,
  nodes,
  noteCodes,
  object,
  ownedBy,
  planned,
  settled,
  simulated,
  timeline,
} from '../../test/fixtures/objects.js'
import { diff } from '../index.js'
import { Notes } from '../kube/notes.js'
import { clusterOf, registryOf } from '../library/inputs.js'
import { REGISTRY } from '../registry.js'
import { snapshotLines } from './snapshot-format.js'

function snapshotOf(objects, options = {}) {
  const reading = clusterOf(objects, new Notes(), undefined, registryOf(options))
  return [JSON.parse([...snapshotLines(reading, reading.registry, [])].join(''))]
}

const cluster = [...nodes(3), ...runningHerd(['n1', 'n2'])]
const DRAIN = { drain: { node: 'n1' } }

describe('a snapshot that was taken with a declaration', () => {
  const snapshot = snapshotOf(cluster, declaring())

  test.each([
    ['as it is', snapshot],
    ['saved again', snapshotOf(snapshot)],
  ])('opens whole without it, %s', (_, again) => {
    expect(simulated(again, DRAIN)).toEqual(simulated(cluster, DRAIN, declaring()))
    expect(rowsOf(planned(again, simpleHerd(3)))).toEqual(['Herd 3/3 ok'])
    expect(rowsOf(simulated(again, { apply: [simpleHerd(3)] }))).toEqual(['Herd 3/3 ok'])
  })

  test('follows a declaration that is given and reads the same fields', () => {
    expect(rowsOf(simulated(snapshot, DRAIN, declaring({ lostPods: 'never' })))).toEqual(['Herd 1/2 short'])
  })

  test('takes no field that it left out for an absent one', () => {
    const result = simulated(snapshot, DRAIN, declaring({ count: { path: 'spec.heads', default: 9 } }))
    expect([rowsOf(result), doubtCodes(result)]).toEqual([['Herd 2/2 unknown'], ['unknown-controller']])
  })

  test('can be compared with one that was taken without it', () => {
    const bare = snapshotOf(cluster)
    for (const [before, after] of [
      [bare, snapshot],
      [snapshot, bare],
    ])
      expect(diff({ before, after }).findings).toEqual([])
  })

  test('keeps nothing that the declaration does not read', () => {
    const secret = simpleHerd(1, container({ env: [{ name: 'A', value: 'hunter2' }] }))
    const objects = [
      ...nodes(1),
      { ...secret, spec: { ...secret.spec, password: 'hunter2' }, status: { token: 'hunter2' } },
    ]
    expect(JSON.stringify(snapshotOf(objects, declaring()))).not.toContain('hunter2')
  })
})

describe('a snapshot that was taken without it', () => {
  const snapshot = snapshotOf(cluster)
  const options = declaring({ count: { path: 'spec.size', default: 9 } })

  test('keeps the pods that there are, replaces a lost one as declared, and is in doubt', () => {
    const declared = simulated(snapshot, DRAIN, options)
    expect(declared.workloads).toMatchObject([{ desired: 2, placed: 2 }])
    expect([timeline(declared, 'Scheduled'), doubtCodes(declared)]).toEqual([
      ['0 Scheduled herd-2 n3'],
      ['unknown-controller'],
    ])
    expect(noteCodes(declared)).toContain('custom-resource')
  })

  test('cannot tell what an apply changes', () => {
    expect(planned(snapshot, simpleHerd(2), options).doubts).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('Take the snapshot again, with the same --kinds') }),
    )
  })

  test('gives way to a dump that has the object whole', () => {
    for (const both of [
      [...snapshot, simpleHerd(2)],
      [simpleHerd(2), ...snapshot],
    ])
      expect(simulated(both, DRAIN, options).ok).toBe(true)
  })

  test('lets a deletion pass through the object', () => {
    const farm = object('dairy.example.org/v1', 'Farm', 'farm')
    const [owner, ...pods] = runningHerd(['n1'])
    const owned = snapshotOf([...nodes(1), farm, ownedBy(farm, owner), ...pods])
    for (const [kind, name] of [
      ['Farm', 'farm'],
      ['Herd', 'herd'],
    ])
      expect(timeline(simulated(owned, { delete: [{ kind, metadata: { name } }] }, options), 'Deleted')).toEqual([
        '0 Deleted herd-0 n1',
      ])
  })
})

const makers = REGISTRY.kinds.filter(
  (kind) => !REGISTRY.isBuiltIn(kind) && (kind.podSets || kind.controller) && kind.kind !== 'PodGroup',
)

test.each(makers.map(({ group, kind }) => [group, kind]))('the metadata of a %s %s asks for no pods', (group, kind) => {
  const owner = object(`${group}/v1`, kind, 'old')
  const result = settled([...nodes(1), owner, ...podsOf(owner, template(), ['n1', 'n1'])])
  expect([result.events, result.ok]).toEqual([[], true])
  expect(result.notes).toContainEqual({
    code: 'custom-resource',
    message: expect.stringContaining('Only the metadata'),
  })
})
