import { eventVerb } from '../../sentences/events.js'
import type { Report } from '../report.js'
import { at } from './view.js'

/** The places of whatever matches the search. */
export interface Matches {
  readonly query: string
  readonly subjects: number[]
  readonly nodes: number[]
  readonly episodes: number[]
}

/** For each kind of thing, whether the one at a place has this word. Shared tables are searched once, not for each node. */
function matchersOf({ map, subjects, history }: Report, word: string) {
  const has = (text: string | undefined) => text?.toLowerCase().includes(word) ?? false
  const labels = map.labels.map(has)
  const workloads = map.workloads.map(has)
  const devices = map.devices.map(({ driver, name, taints }) => has(driver) || has(name) || taints.some(has))
  const states = map.states.map(
    (state) => has(state.status) || state.taints.some(has) || state.devices.some((device) => devices[device]),
  )
  const kinds = history?.kinds.map((kind) => [kind.type, kind.reason, eventVerb({ ...kind, at: 0 }).text].some(has))
  const nodeNames = map.nodes.map(({ name, zone }) => has(name) || has(zone))
  const guests = new Set(
    map.nodes.flatMap(({ tenants }, node) => (nodeNames[node] ? tenants.map(([workload]) => workload) : [])),
  )
  return {
    subjects(place: number) {
      const { kind, name, outcome, location, findings, workload } = at(subjects, place)
      return (
        [kind, name, outcome, location, ...findings.map(({ about }) => about)].some(has) ||
        (workload !== undefined && guests.has(workload))
      )
    },
    nodes(place: number) {
      const node = at(map.nodes, place)
      return (
        nodeNames[place] ||
        node.labels.some((label) => labels[label]) ||
        [node.before, node.after].some((state) => state !== undefined && states[state]) ||
        node.tenants.some(([workload]) => workloads[workload])
      )
    },
    episodes(place: number) {
      const { kind, pods, nodes } = at(history?.episodes ?? [], place)
      return kinds?.[kind] || pods.some(has) || nodes.some((node) => nodeNames[node])
    },
  }
}

/** Every word has to be found, in any case. A node also matches by its workloads, and a workload by its nodes. */
export function search(report: Report, text: string): Matches {
  const query = text.trim()
  const matchers = (query.toLowerCase().match(/\S+/g) ?? []).map((word) => matchersOf(report, word))
  const among = (items: readonly unknown[], kind: keyof ReturnType<typeof matchersOf>) =>
    [...items.keys()].filter((place) => matchers.every((matcher) => matcher[kind](place)))
  return {
    query,
    subjects: among(report.subjects, 'subjects'),
    nodes: among(report.map.nodes, 'nodes'),
    episodes: among(report.history?.episodes ?? [], 'episodes'),
  }
}
