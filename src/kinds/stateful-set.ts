import type { Pod } from '../cluster/pod.js'
import type { StatefulSetObject } from '../kube/objects/workloads.js'
import { statefulSet } from '../kube/objects/workloads.js'
import { REPLICATED } from '../kube/pod-templates.js'
import { toUnits } from '../kube/quantity.js'
import { slimClaimTemplate } from '../kube/slim.js'
import type { Field } from '../kube/validation/field.js'
import { listOf, struct } from '../kube/validation/layout.js'
import { controlled, withSpecAndStatus } from '../kube/validation/layouts/objects.js'
import { claimSpec } from '../kube/validation/layouts/pod.js'
import { dnsLabel } from '../kube/validation/syntax.js'
import { checkKept, checkSelectorKept } from '../kube/validation/updates.js'
import { checkStatefulSet } from '../kube/validation/workloads.js'
import type { KindDefinition } from '../questions/integration.js'
import { selectsPod } from '../simulation/controllers/adoption.js'
import type { GuessedOwner } from '../simulation/integration.js'
import { ordinalOf } from '../simulation/workloads/ordinals.js'
import { StatefulSet } from '../simulation/workloads/stateful-set.js'

const statefulSetSpec = struct(
  {
    string: 'serviceName podManagementPolicy',
    int32: 'replicas minReadySeconds revisionHistoryLimit',
    object: 'persistentVolumeClaimRetentionPolicy',
  },
  {
    ...controlled,
    ordinals: struct({ int32: 'start' }),
    updateStrategy: struct(
      { string: 'type' },
      { rollingUpdate: struct({ int32: 'partition', intOrString: 'maxUnavailable' }) },
    ),
    volumeClaimTemplates: listOf(withSpecAndStatus(claimSpec)),
  },
)

const layout = withSpecAndStatus(statefulSetSpec)

function checkImmutableFields({ spec: was }: StatefulSetObject, { spec }: StatefulSetObject, root: Field): void {
  const field = root.at('spec')
  const claims = ({ volumeClaimTemplates = [] }: typeof spec) =>
    volumeClaimTemplates.map((claim) => claim.metadata?.name).join(', ')
  checkSelectorKept({ spec: was }, { spec }, root)
  checkKept(was.serviceName ?? '', spec.serviceName ?? '', field.at('serviceName'))
  checkKept(
    was.podManagementPolicy ?? 'OrderedReady',
    spec.podManagementPolicy ?? 'OrderedReady',
    field.at('podManagementPolicy'),
  )
  checkKept(claims(was), claims(spec), field.at('volumeClaimTemplates'))
  if (claims(was) !== claims(spec)) return
  for (const [position, claim] of spec.volumeClaimTemplates?.entries() ?? []) {
    const [before, now] = [was.volumeClaimTemplates?.[position], claim].map(
      (it) => it?.spec?.resources?.requests?.storage,
    )
    if (before !== undefined && now !== undefined && toUnits(before) !== toUnits(now)) {
      checkKept(before, now, field.at('volumeClaimTemplates', position, 'spec', 'resources', 'requests', 'storage'))
    }
  }
}

/**
 * Infers a StatefulSet from its pods. The ordinals run from the lowest pod's to the highest's, and each claim that is
 * named after a pod gives a claim template.
 */
function inferFromPods(guess: GuessedOwner, pods: readonly Pod[]): StatefulSetObject {
  const { name: podName, shape } = pods.at(-1) as Pod
  const claims = shape.spec.volumes?.filter(
    ({ name, persistentVolumeClaim }) => persistentVolumeClaim?.claimName === `${name}-${podName}`,
  )
  const ordinals = pods.map((pod) => ordinalOf(pod) || 0).sort((a, b) => a - b)
  const [start = 0, last = 0] = [ordinals[0], ordinals.at(-1)]
  const volumeClaimTemplates = claims?.map(({ name }) => ({ metadata: { name } }))
  const more = {
    replicas: last - start + 1,
    ordinals: { start },
    podManagementPolicy: 'Parallel',
    volumeClaimTemplates,
  }
  return { ...guess, spec: { ...guess.spec, ...more } }
}

export const STATEFUL_SET: KindDefinition<'StatefulSet'> = {
  id: 'StatefulSet',
  group: 'apps',
  kind: 'StatefulSet',
  plural: 'statefulsets',
  shortNames: ['sts'],
  namespaced: true,
  schema: statefulSet,
  slim: ({ spec }) => spec.volumeClaimTemplates?.forEach(slimClaimTemplate),
  ...REPLICATED,
  keptWithoutBase: ['serviceName', 'podManagementPolicy', 'volumeClaimTemplates'].map((field) => ['spec', field]),
  layout: () => layout,
  nameSyntax: dnsLabel,
  validate: checkStatefulSet,
  validateUpdate: checkImmutableFields,
  controller: (deps, entry) => new StatefulSet(deps, entry),
  inferFromPods,
  adopts: ({ metadata, spec }, pod) =>
    pod.name === `${metadata.name}-${ordinalOf(pod)}` && selectsPod(spec.selector, pod),
  holdsData: true,
}
