import { isNameOf, namesOf } from '../kube/kind-names.js'
import { keyOf } from '../kube/objects/meta.js'
import { InputError, type Source } from '../kube/source.js'
import { closest, didYouMean } from '../kube/suggest.js'
import type { ControlPlane } from './control-plane.js'
import type { WorkloadName } from './settings.js'
import type { Workload } from './workloads/workload.js'

// Finds the workload that `kubectl scale` or `kubectl rollout restart` would act on.

type Deps = Pick<ControlPlane, 'cluster' | 'workloads'>

function problemWith({ cluster: { registry, coverage }, workloads }: Deps, wanted: WorkloadName, verb: string): string {
  const { kind: written, name, namespace } = wanted
  const kind = registry.kinds.find((each) => isNameOf(each, written))
  if (!kind) {
    const isInCluster = workloads.all().some(({ definition }) => isNameOf(definition, written))
    const advice = didYouMean(written, registry.kinds.filter(({ podSets }) => podSets).flatMap(namesOf))
    if (advice && !isInCluster) return `there is no kind ${written}${advice}`
    return `cannot ${verb} ${written} ${keyOf(wanted)}: no controller of that kind is modelled`
  }
  const live = workloads.all().filter(({ deleted, parent }) => !deleted && !parent)
  const ofKind = live.filter(({ definition }) => definition === kind)
  const similar = closest(
    name,
    ofKind.map((each) => each.name),
  )
  const nearest = (all: readonly Workload[]) => all.find((each) => each.namespace === namespace) ?? all[0]
  const meant =
    nearest(ofKind.filter((each) => each.name === name)) ??
    nearest(live.filter((each) => each.name === name)) ??
    nearest(ofKind.filter((each) => each.name === similar))
  const missing = `there is no ${kind.kind} ${keyOf(wanted)} to ${verb}`
  if (meant) return `${missing}; did you mean ${meant.title}?`
  return coverage.isComplete(kind.id) ? missing : `${missing}. ${coverage.howToAdd(kind.id)}`
}

/** The named workload, or `undefined` if its creation was refused, which is a finding already. Throws if there is none. */
export function workloadNamed(
  deps: Deps,
  wanted: WorkloadName,
  verb: string,
  source: Source | undefined,
): Workload | undefined {
  const { cluster, workloads } = deps
  const { name, namespace } = wanted
  const keys = cluster.registry.kinds
    .filter((each) => isNameOf(each, wanted.kind))
    .map(({ id: kind }) => ({ kind, name, namespace }))
  const workload = keys.map((key) => workloads.findLive(key)).find(Boolean)
  if (workload || keys.some((key) => workloads.find(key, 'refused'))) return workload
  throw new InputError(problemWith(deps, wanted, verb), source)
}
