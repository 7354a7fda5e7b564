import { own } from '../../kube/collections.js'
import { fields, fieldsWith, type Infer, integer, intOrString, list, text } from '../../kube/objects/fields.js'
import { header } from '../../kube/objects/meta.js'
import { claimTemplate, podTemplate } from '../../kube/objects/pod.js'
import { valueAt, withValueAt } from '../../kube/shape-check.js'
import type { FieldPath } from '../../kube/source.js'

// The fields of a LeaderWorkerSet that scheduling reads, and the labels and annotations of its controller.

export const PREFIX = 'leaderworkerset.sigs.k8s.io/'
export const NAME_LABEL = `${PREFIX}name`
export const GROUP_INDEX_LABEL = `${PREFIX}group-index`
export const GROUP_KEY_LABEL = `${PREFIX}group-key`
export const WORKER_INDEX_LABEL = `${PREFIX}worker-index`
export const SUBGROUP_INDEX_LABEL = `${PREFIX}subgroup-index`
export const SUBGROUP_KEY_LABEL = `${PREFIX}subgroup-key`
export const REVISION_LABEL = `${PREFIX}template-revision-hash`

export const SIZE_ANNOTATION = `${PREFIX}size`
export const EXCLUSIVE_ANNOTATION = `${PREFIX}exclusive-topology`
export const SUBGROUP_SIZE_ANNOTATION = `${PREFIX}subgroup-size`
export const SUBGROUP_TYPE_ANNOTATION = `${PREFIX}subgroup-policy-type`
export const SUBGROUP_EXCLUSIVE_ANNOTATION = `${PREFIX}subgroup-exclusive-topology`
export const AFTER_START_ANNOTATION = `${PREFIX}experimental-recreate-group-after-start`

const groupTemplate = fieldsWith(
  { workerTemplate: podTemplate },
  {
    leaderTemplate: podTemplate,
    size: integer,
    restartPolicy: text,
    subGroupPolicy: fields({ subGroupPolicyType: text, subGroupSize: integer }),
    volumeClaimTemplates: list(claimTemplate),
  },
)

const rollingUpdate = fields({ partition: integer, maxUnavailable: intOrString, maxSurge: intOrString })

export const leaderWorkerSet = fieldsWith(
  {
    ...header,
    spec: fieldsWith(
      { leaderWorkerTemplate: groupTemplate },
      {
        replicas: integer,
        startupPolicy: text,
        rolloutStrategy: fields({ type: text, rollingUpdateConfiguration: rollingUpdate }),
        networkConfig: fields({ subdomainPolicy: text }),
      },
    ),
  },
  { status: fields({ observedGeneration: integer }) },
)
export type LeaderWorkerSetObject = Infer<typeof leaderWorkerSet>

declare module '../../kube/kinds.js' {
  interface ObjectTypes {
    LeaderWorkerSet: LeaderWorkerSetObject
  }
}

export function replicasOf({ spec }: LeaderWorkerSetObject): number {
  return spec.replicas ?? 1
}

/** The number of pods in a group, its leader included. */
export function sizeOf({ spec }: LeaderWorkerSetObject): number {
  return spec.leaderWorkerTemplate.size ?? 1
}

export function restartPolicyOf({ metadata, spec }: LeaderWorkerSetObject): string {
  const { restartPolicy = 'RecreateGroupOnPodRestart' } = spec.leaderWorkerTemplate
  if (restartPolicy === 'Default' || restartPolicy === 'None') return 'None'
  return own(metadata.annotations, AFTER_START_ANNOTATION) === undefined ? restartPolicy : 'RecreateGroupAfterStart'
}

/** What the API server and the webhook fill in. */
const DEFAULTS: readonly (readonly [path: FieldPath, value: string | number])[] = [
  [['startupPolicy'], 'LeaderCreated'],
  [['networkConfig', 'subdomainPolicy'], 'Shared'],
  [['leaderWorkerTemplate', 'size'], 1],
  [['leaderWorkerTemplate', 'restartPolicy'], 'RecreateGroupOnPodRestart'],
  [['rolloutStrategy', 'rollingUpdateConfiguration', 'maxUnavailable'], 1],
]

/** An applied object with the defaults of the fields that the stored one has, so that none seems to be removed. */
export function withDefaults(
  applied: LeaderWorkerSetObject,
  stored: LeaderWorkerSetObject | undefined,
): LeaderWorkerSetObject {
  const isOmitted = (path: FieldPath) =>
    valueAt(applied.spec, path) === undefined && valueAt(stored?.spec, path) !== undefined
  return DEFAULTS.filter(([path]) => isOmitted(path)).reduce(
    (object, [path, value]) => withValueAt(object, ['spec', ...path], value),
    applied,
  )
}
