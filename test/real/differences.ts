// Holds our answers against recorded ones. It needs no control plane, so `npm test` uses it too.
import { isDeepStrictEqual } from 'node:util'
import { type PodAnswer, plan, why } from '../../src/index.js'
import type { KubeObject } from './api.js'
import { nameOf } from './objects.js'
import type { Answer, Probe, Recording } from './scenario.js'

export interface Difference {
  /** An index into the recording's probes. */
  probe: number
  what: string
  real: unknown
  ours: unknown
}

type Comparison = [what: string, real: unknown, ours: unknown]
type Setting = Pick<Recording, 'kubeVersion' | 'cluster' | 'schedulerConfig'> & { fixes: boolean }

const withoutZeros = (scores: object = {}) =>
  Object.fromEntries(Object.entries(scores).filter(([, score]) => score !== 0))

const OWNER_KINDS = ['ReplicaSet', 'ReplicationController', 'StatefulSet']

/** No controller ran beside the real scheduler, so none may add or remove pods in our plan. */
function withoutOwners(objects: KubeObject[]): KubeObject[] {
  return objects
    .filter(({ kind }) => !OWNER_KINDS.includes(kind))
    .map((object) => ({ ...object, metadata: { ...object.metadata, ownerReferences: undefined } }))
}

/** Ties may send our pod elsewhere, so it is held to the real one's node. */
function devicesChosen(setting: Setting, { pod, claims }: Probe, node: string): string[] | undefined {
  const onNode = { matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [onNode] } }
  const held = { ...pod, spec: { ...(pod.spec as object), affinity: { nodeAffinity }, topologySpreadConstraints: [] } }
  const { pods } = plan({
    ...setting,
    cluster: withoutOwners(setting.cluster),
    changes: withoutOwners([...claims, held]),
  })
  return pods.find(({ name }) => name === pod.metadata.name)?.devices?.toSorted()
}

function* comparisons(setting: Setting, probe: Probe, real: Answer, ours: PodAnswer): Generator<Comparison> {
  const refused = ours.verdict === 'refused'
  // Refusals are worded freely, so only the verdict counts.
  if (refused !== Boolean(real.refused)) yield ['refusal', real.refused, refused ? ours.message : undefined]
  const { feasible = [], scores = {} } = ours
  yield ['feasible nodes', real.feasible, feasible.toSorted()]
  if (real.feasible.length > 1) {
    for (const node of real.feasible) yield [`scores of ${node}`, real.scores[node] ?? {}, withoutZeros(scores[node])]
  }
  if (real.message) yield ['message', real.message, ours.message?.slice(0, real.message.length)]
  const preemption = ours.preemption
    ? { node: ours.preemption.node, victims: ours.preemption.victims.toSorted() }
    : undefined
  yield ['preemption', real.preemption, preemption]
  if (!real.bound) return
  const total = (node: string) => scores[node]?.total ?? 0
  yield ['total of the bound node beside our best', total(real.bound.node), Math.max(...feasible.map(total))]
  if (probe.claims.length > 0) yield ['devices', real.bound.devices, devicesChosen(setting, probe, real.bound.node)]
}

/** Pods are asked about together, up to and including the next one that the real scheduler bound. */
function* batchesOf(probes: Recording['probes']): Generator<Recording['probes']> {
  for (let start = 0, end = 1; end <= probes.length; end++) {
    if (end < probes.length && !probes[end - 1]?.answer.bound) continue
    yield probes.slice(start, end)
    start = end
  }
}

/** The first difference for each probe that has one. */
export function differences({ kubeVersion, cluster, schedulerConfig, probes }: Recording): Difference[] {
  const found: Difference[] = []
  const setting = { kubeVersion, cluster: [...cluster], schedulerConfig, fixes: false }
  for (const batch of batchesOf(probes)) {
    const answers = why({ ...setting, changes: batch.flatMap(({ claims, pod }) => [...claims, pod]) }).pods
    for (const probe of batch) {
      const answer = answers.find(({ name }) => name === probe.pod.metadata.name)
      if (!answer) throw new Error(`No answer for ${nameOf(probe.pod)}`)
      for (const [what, real, ours] of comparisons(setting, probe, probe.answer, answer)) {
        if (isDeepStrictEqual(real, ours)) continue
        found.push({ probe: probes.indexOf(probe), what, real, ours })
        break
      }
      setting.cluster.push(...(probe.answer.bound?.objects ?? []))
    }
  }
  return found
}
