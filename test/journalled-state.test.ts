// A trial undoes only what went through the journal. So no class of the control plane may have a field that can change
// without it: each is readonly, and no plain Map, Set or array. What can be worked out again is a `Cache`.
import { readdirSync, readFileSync } from 'node:fs'
import { join, sep } from 'node:path'
import { expect, test } from 'vitest'

/** The classes and fields that need no undo, each with the reason. */
const EXEMPT = {
  'WorkQueue.#items': 'it records its own undo',
  'Revision.#cached': 'it is checked against the store before each use',
  'Gangs.#byPod': 'a pod keeps its gang for as long as it exists',
  'MissingConfig.#usedByRunningPods': 'it is filled before any trial',
  'MissingConfig.#needs': 'it depends on its key alone',
  'KarpenterNodes.#claims': 'it watches the store, to which an undo is one more change',
  DomainTree: 'it follows the history of nodes and the reservations, to which an undo is one more change',
  PodRoom: 'it is checked against its tree before each use',
  'ReservedRoom.#byResource': 'it records its own undo',
  HyperNode: 'it is a part of a HyperNodeTree',
  HyperNodeTree: 'it watches the pods on its nodes, to which an undo is one more change',
  'HyperNodes.#built': 'it is checked against the nodes and the store before each use',
  SubGroupCount: 'it lasts for one turn',
  TopologyWaits: 'it is made anew for each state of the cluster',
  VolcanoWaits: 'it is made anew for each state of the cluster',
  'PodGroups.stale': 'an undo marks the gang again',
  SchedulerCache: 'it follows the stale gangs and the pods on nodes, to which an undo is one more change',
  JobInfo: 'it is a part of the SchedulerCache',
  QueueInfo: 'it is a part of the SchedulerCache',
  QueueTree: 'it is a part of the SchedulerCache',
  Lines: 'it is a part of the SchedulerCache',
  Rooms: 'it is a part of the SchedulerCache',
  Room: 'it follows the history of nodes, to which an undo is one more change',
  Evictable: 'it follows the history of nodes, to which an undo is one more change',
  NodeUsage: 'it watches the pods on nodes, to which an undo is one more change',
  Lineup: 'it lasts for one action of a scheduling cycle',
  ExistingNode: 'it lasts for one scheduling pass',
  ExistingNodes: 'it lasts for one scheduling pass',
  OpenClaim: 'it lasts for one scheduling pass',
  NewClaims: 'it lasts for one scheduling pass',
  Topology: 'it lasts for one scheduling pass',
  HostGroup: 'it lasts for one scheduling pass',
  DomainGroup: 'it lasts for one scheduling pass',
}

const CLASS = /^(?:export )?(?:abstract )?class (\w+).*\n((?: .*\n|\n)*)/gm
const FIELD = /^ {2}((?:(?:abstract|protected|override|static|readonly) )*)(#?\w+)[?!]?((?::| =).*)/gm
const PLAIN_CONTAINER = /^: (Map<|Set<|WeakMap<|[^ ]+\[\])|^ = (new (Map|Set|WeakMap|Array)\b|\[)/

function unjournalledIn(source) {
  return [...source.matchAll(CLASS)].flatMap(([, name, body]) =>
    [...body.matchAll(FIELD)]
      .filter(([, modifiers, , rest]) => !modifiers.includes('readonly') || PLAIN_CONTAINER.test(rest))
      .map(([, , field]) => `${name}.${field}`),
  )
}

test('the simulation and the integrations keep their state in the journal', () => {
  const files = ['simulation', 'integrations', 'kinds'].flatMap((folder) =>
    readdirSync(join('src', folder), { recursive: true }).map((name) => ['src', folder, name].join(sep)),
  )
  const found = files
    .filter((file) => /(?<!\.test)\.ts$/.test(file))
    .flatMap((file) => unjournalledIn(readFileSync(file, 'utf8')))
  const exemptionOf = (field) => [field, field.split('.')[0]].find((key) => key in EXEMPT)
  expect(found.filter((field) => !exemptionOf(field))).toEqual([])
  expect(new Set(found.map(exemptionOf))).toEqual(new Set(Object.keys(EXEMPT)))
})

test.each([
  ['#count = 0', true],
  ['isDone: boolean', true],
  ['readonly #seen = new Set<Pod>()', true],
  ['readonly pods: Pod[] = []', true],
  ['readonly pods: readonly Pod[] = []', false],
  ['readonly #seen: JournalledSet<Pod>', false],
  ['readonly #sums: Cache<Pod, number> = new Map()', false],
])('`%s` could escape an undo: %s', (field, escapes) => {
  expect(unjournalledIn(`class A {\n  ${field}\n}\n`)).toHaveLength(Number(escapes))
})
