import type { KubeObject } from '../../kube/kinds.js'
import { flag, intOrString, text } from '../../kube/objects/fields.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import { overlay } from '../../kube/overlay.js'
import { scaleIntOrPercent } from '../../kube/quantity.js'
import { declareKind } from '../../questions/declarations/compile.js'
import type { KindDefinition } from '../../questions/integration.js'
import type { OperatedPodSet, UpdateLimits } from '../../simulation/operators/pod-set.js'
import { inPlaceNotes } from './in-place.js'

const DEFAULT_LIMITS = { maxSurge: 0, maxUnavailable: '20%' }

type Strategy = UpdateLimits & { type?: string; podUpdatePolicy?: string; paused?: boolean }

interface CloneSet extends KubeObject {
  spec?: {
    updateStrategy?: Strategy & { rollingUpdate?: Strategy }
    scaleStrategy?: { disablePVCReuse?: boolean; enablePVCReuse?: boolean }
  }
}

const isAlpha = ({ apiVersion }: KubeObject) => apiVersion.endsWith('/v1alpha1')

/** v1beta1 has under `rollingUpdate` what v1alpha1 has in the strategy itself. */
function strategyOf(object: CloneSet): Strategy {
  const strategy = object.spec?.updateStrategy
  return isAlpha(object)
    ? { ...strategy, podUpdatePolicy: strategy?.type }
    : { ...strategy?.rollingUpdate, type: strategy?.type }
}

function updateOf(object: CloneSet, replicas: number): OperatedPodSet['update'] {
  const { type, paused, partition, maxSurge, maxUnavailable } = { ...DEFAULT_LIMITS, ...strategyOf(object) }
  if (type === 'OnDelete' || paused) return 'on-delete'
  const surge = scaleIntOrPercent(maxSurge ?? 0, replicas, 'up')
  const unavailable = scaleIntOrPercent(maxUnavailable ?? 1, replicas, surge > 0 ? 'down' : 'up')
  return { maxSurge: surge, maxUnavailable: unavailable, partition }
}

/** A pod's name ends in the id of its claims, so one that reuses them has the old pod's name. */
function withClaims(podSet: OperatedPodSet, object: CloneSet): OperatedPodSet {
  const { claims = [], complete } = podSet
  if (claims.length === 0) return podSet
  const { disablePVCReuse, enablePVCReuse } = object.spec?.scaleStrategy ?? {}
  if (isAlpha(object) ? !disablePVCReuse : enablePVCReuse) return { ...podSet, lostPods: 'same-name' }
  const volumes = claims.map(({ metadata, spec }) => ({
    name: metadata?.name,
    ephemeral: { volumeClaimTemplate: { spec } },
  }))
  const withVolumes = (template: PodTemplate) => overlay(complete?.(template), { spec: { volumes } }) as PodTemplate
  return { ...podSet, claims: undefined, complete: withVolumes }
}

const strategyFields = (at: string) => ({
  [`${at}.maxSurge`]: intOrString,
  [`${at}.maxUnavailable`]: intOrString,
  [`${at}.partition`]: intOrString,
  [`${at}.paused`]: flag,
})

const declared = declareKind<CloneSet>(
  {
    apiVersion: 'apps.kruise.io/v1alpha1',
    kind: 'CloneSet',
    shortNames: ['clone'],
    scale: 'spec.replicas',
    podSets: [
      {
        template: 'spec.template',
        count: { path: 'spec.replicas', default: 1 },
        claimTemplates: 'spec.volumeClaimTemplates',
        lostPods: 'anywhere',
      },
    ],
  },
  {
    reads: () => ({
      ...strategyFields('spec.updateStrategy'),
      ...strategyFields('spec.updateStrategy.rollingUpdate'),
      'spec.updateStrategy.type': text,
      'spec.updateStrategy.rollingUpdate.podUpdatePolicy': text,
      'spec.scaleStrategy.disablePVCReuse': flag,
      'spec.scaleStrategy.enablePVCReuse': flag,
    }),
    podSet: (podSet, object) => ({ ...withClaims(podSet, object), update: updateOf(object, podSet.count) }),
    notes: (object, before) => (before ? inPlaceNotes(object, strategyOf(object).podUpdatePolicy) : []),
  },
)

export const CLONE_SET: KindDefinition = {
  ...declared,
  addedPodLabels: /^(apps|lifecycle\.apps)\.kruise\.io\//,
  holdsData: false,
  rollingUpdate: (object) => ({
    path: ['spec', 'updateStrategy', ...(isAlpha(object) ? [] : ['rollingUpdate'])],
    ...DEFAULT_LIMITS,
  }),
}
