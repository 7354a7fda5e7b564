import type { Cluster } from '../../cluster/cluster.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import { allContainers } from '../../kube/objects/pod.js'
import { specDigest } from '../../kube/spec-digest.js'
import { Field, type Refusal } from '../../kube/validation/field.js'
import { checkKept } from '../../kube/validation/updates.js'
import { caveatsOf } from '../../simulation/operators/caveats.js'
import { isManagedElsewhere, type RuntimeObject, runtimeKeyOf, runtimeOf, type TrainJobObject } from './objects.js'
import { overridesOf } from './overrides.js'

export function checkTrainJob({ spec }: TrainJobObject, root: Field): void {
  root.at('spec', 'runtimeRef', 'kind').oneOf(spec.runtimeRef.kind, ['ClusterTrainingRuntime', 'TrainingRuntime'])
  root.at('spec', 'trainer', 'numNodes').between(spec.trainer?.numNodes, 0)
}

export function checkTrainJobUpdate(stored: TrainJobObject, applied: TrainJobObject, root: Field): void {
  const [was, now] = [runtimeKeyOf(stored), runtimeKeyOf(applied)]
  checkKept(was.name, now.name, root.at('spec', 'runtimeRef', 'name'))
  checkKept(was.kind, now.kind, root.at('spec', 'runtimeRef', 'kind'))
}

/** Checks that the runtime has the replicated jobs and containers that the TrainJob names. */
function checkAgainst(object: TrainJobObject, { spec }: RuntimeObject, root: Field): void {
  const replicatedJobs = spec?.template?.spec?.replicatedJobs ?? []
  const names = replicatedJobs.map(({ name }) => name)
  for (const source of ['dataset', 'model'] as const) {
    if (object.spec.initializer?.[source] && !names.includes(`${source}-initializer`))
      root.at('spec', 'initializer', source).refuse(`needs a runtime with the replicated job ${source}-initializer`)
  }
  for (const { replicatedJob, namedAt, template } of overridesOf(object)) {
    const target = replicatedJobs.find(({ name }) => name === replicatedJob)
    const known = allContainers(target?.template?.spec?.template?.spec ?? {}).map(({ name }) => name)
    const stranger = allContainers(template.spec ?? {}).find(({ name }) => !known.includes(name))
    root.at(...namedAt).oneOf(replicatedJob ?? '', names)
    if (target && stranger) root.at(...namedAt).refuse(`has no container ${stranger.name} in the runtime`)
  }
}

/** What the webhook refuses. A cluster written by hand that has no runtime at all may only have left them out. */
export function runtimeRefusals(object: TrainJobObject, { objects, coverage }: Cluster): Refusal[] {
  const runtime = runtimeOf(object, objects)
  if (runtime) return Field.judge((root) => checkAgainst(object, runtime.object, root)).refusals
  const key = runtimeKeyOf(object)
  const isKnown =
    coverage.provenance.source === 'hand'
      ? objects.count(key.kind) > 0
      : coverage.provenance.kinds[key.kind] === 'listed'
  return isKnown ? [{ path: ['spec', 'runtimeRef', 'name'], message: `there is no ${key.kind} ${keyOf(key)}` }] : []
}

/** What decides the pods of a TrainJob. */
function podSettingsOf(object: TrainJobObject): string {
  const { image, numNodes, resourcesPerNode } = object.spec.trainer ?? {}
  const rules = overridesOf(object).map(({ replicatedJob, template: { spec } }) => [
    replicatedJob,
    { nodeSelector: spec?.nodeSelector, tolerations: spec?.tolerations, affinity: spec?.affinity },
  ])
  return specDigest({ image, numNodes, resourcesPerNode, rules })
}

export function trainJobCaveats(
  object: TrainJobObject,
  before: TrainJobObject | undefined,
  cluster: Cluster,
): Caveat[] {
  const [title, key] = [`TrainJob ${keyOf(object.metadata)}`, runtimeKeyOf(object)]
  const runtime = runtimeOf(object, cluster.objects)?.object
  const hasJobSet = cluster.objects.get('JobSet', object.metadata.name, object.metadata.namespace) !== undefined
  const runs = before && !before.spec.suspend && !object.spec.suspend
  return caveatsOf([
    isManagedElsewhere(object) &&
      `${title} is left to ${object.spec.managedBy}, which is not modelled. It is taken to make no pods here.`,
    !runtime &&
      !(runs && hasJobSet) &&
      `The input lacks ${key.kind} ${keyOf(key)}, so ${title} is taken to run numNodes pods of resourcesPerNode and nothing else. Add the runtime with -f or to the dump.`,
    runtime?.spec?.podGroupPolicy?.coscheduling &&
      `The runtime of ${title} asks for a gang of the coscheduling plugin, which is not modelled. Its pods are placed one by one.`,
    runs &&
      podSettingsOf(before) !== podSettingsOf(object) &&
      `${title} is running, so the change does not reach its pods, and recent releases refuse it. Delete the object and create it again.`,
  ])
}
