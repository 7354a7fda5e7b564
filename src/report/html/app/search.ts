import { eventVerb } from '../../sentences/events.js'
import type { PageData } from '../page-data.js'
import { at } from './view.js'

/** The indexes of the subjects, nodes and event groups that match the text in the search box. */
export interface Matches {
  readonly query: string
  readonly subjects: number[]
  readonly nodes: number[]
  readonly episodes: number[]
}

/** Functions that tell whether the item at an index has this word. Tables that nodes share are searched only once. */
function matchersOf({ map, subjects, history }: PageData, word: string) {
  const has = (text: string | undefined) => text?.toLowerCase().includes(word) ?? false
  const labels = map.labels.map(has)
  const workloads = map.workloads.map(has)
  const devices = map.devices.map(({ driver, name, taints }) => has(driver) || has(name) || taints.some(has))
  const states = map.states.map(
    (state) => has(state.status) || state.taints.some(has) || state.devices.some((device) => devices[device]),
  )
  const kinds = history?.kinds.map((kind) => [kind.type, kind.reason, eventVerb({ ...kind, at: 0 }).text].some(has))
  const nodeNames = map.nodes.map(({ name, zone }) => has(name) || has(zone))
  const workloadsOnMatches = new Set(
    map.nodes.flatMap(({ workloadPods }, node) => (nodeNames[node] ? workloadPods.map(([workload]) => workload) : [])),
  )
  return {
    subjects(index: number) {
      const { kind, name, outcome, location, findings, workload } = at(subjects, index)
      return (
        [kind, name, outcome, location, ...findings.map(({ about }) => about)].some(has) ||
        (workload !== undefined && workloadsOnMatches.has(workload))
      )
    },
    nodes(index: number) {
      const node = at(map.nodes, index)
      return (
        nodeNames[index] ||
        node.labels.some((label) => labels[label]) ||
        [node.before, node.after].some((state) => state !== undefined && states[state]) ||
        node.workloadPods.some(([workload]) => workloads[workload])
      )
    },
    episodes(index: number) {
      const { kind, pods, nodes } = at(history?.episodes ?? [], index)
      return kinds?.[kind] || pods.some(has) || nodes.some((node) => nodeNames[node])
    },
  }
}

/**
 * Finds what has every word of the text, ignoring case. A node also matches by its workloads, and a workload by its
 * nodes.
 */
export function search(report: PageData, text: string): Matches {
  const query = text.trim()
  const matchers = (query.toLowerCase().match(/\S+/g) ?? []).map((word) => matchersOf(report, word))
  const among = (items: readonly unknown[], kind: keyof ReturnType<typeof matchersOf>) =>
    [...items.keys()].filter((index) => matchers.every((matcher) => matcher[kind](index)))
  return {
    query,
    subjects: among(report.subjects, 'subjects'),
    nodes: among(report.map.nodes, 'nodes'),
    episodes: among(report.history?.episodes ?? [], 'episodes'),
  }
}
