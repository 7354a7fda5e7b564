import type { KubeObject } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { flag, intOrString, list, text } from '../../kube/objects/fields.js'
import { keyOf } from '../../kube/objects/meta.js'
import { areEqual } from '../../kube/overlay.js'
import { declareKind } from '../../questions/declarations/compile.js'
import type { KindDefinition } from '../../questions/integration.js'
import { inPlaceNotes } from './in-place.js'

interface StatefulSet extends KubeObject {
  spec?: {
    podManagementPolicy?: string
    ordinals?: { start?: number }
    reserveOrdinals?: (number | string)[]
    updateStrategy?: { type?: string; rollingUpdate?: { paused?: boolean; podUpdatePolicy?: string } }
  }
}

/** The reserved ordinals, such as 1 or "3-5", as ranges in ascending order. */
function reservedRanges({ spec }: StatefulSet): [number, number][] {
  return (spec?.reserveOrdinals ?? [])
    .flatMap((written): [number, number][] => {
      const [, from, to = from] = /^(\d+)(?:\s*-\s*(\d+))?$/.exec(String(written).trim()) ?? []
      return from === undefined ? [] : [[Number(from), Number(to)]]
    })
    .sort(([a], [b]) => a - b)
}

/** The ordinal that a pod has in place of `index`, since those from `start` on that are reserved are skipped. */
function ordinalAt(index: number, start: number, reserved: readonly [number, number][]): number {
  let [ordinal, next] = [index, start]
  for (const [from, to] of reserved) {
    if (from > ordinal) break
    ordinal += Math.max(0, to + 1 - Math.max(from, next))
    next = Math.max(next, to + 1)
  }
  return ordinal
}

function ordinalCaveats(object: StatefulSet, before: StatefulSet | undefined): Caveat[] {
  const numbering = (each: StatefulSet) => [each.spec?.ordinals?.start ?? 0, reservedRanges(each)]
  if (!before || areEqual(numbering(before), numbering(object))) return []
  const message = `StatefulSet ${keyOf(object.metadata)} changes its ordinals, which replaces pods in a way that is not modelled. Simulate deleting those pods.`
  return [{ code: 'custom-resource', message }]
}

const declared = declareKind<StatefulSet>(
  {
    apiVersion: 'apps.kruise.io/v1beta1',
    kind: 'StatefulSet',
    shortNames: ['asts'],
    scale: 'spec.replicas',
    podSets: [
      {
        template: 'spec.template',
        count: { path: 'spec.replicas', default: 1 },
        claimTemplates: 'spec.volumeClaimTemplates',
        lostPods: 'same-name',
        firstIndex: { path: 'spec.ordinals.start', default: 0 },
        labels: {
          'statefulset.kubernetes.io/pod-name': '$(name)-$(index)',
          'apps.kubernetes.io/pod-index': '$(index)',
        },
        update: {
          maxUnavailable: 'spec.updateStrategy.rollingUpdate.maxUnavailable',
          partition: 'spec.updateStrategy.rollingUpdate.partition',
        },
      },
    ],
  },
  {
    reads: () => ({
      'spec.podManagementPolicy': text,
      'spec.reserveOrdinals': list(intOrString),
      'spec.updateStrategy.type': text,
      'spec.updateStrategy.rollingUpdate.paused': flag,
      'spec.updateStrategy.rollingUpdate.podUpdatePolicy': text,
    }),
    podSet(podSet, object) {
      const { podManagementPolicy, updateStrategy: strategy } = object.spec ?? {}
      const [{ member, firstIndex = 0 }, reserved] = [podSet, reservedRanges(object)]
      return {
        ...podSet,
        member: member && ((index) => member(ordinalAt(index, firstIndex, reserved))),
        isOrdered: podManagementPolicy !== 'Parallel',
        update: strategy?.type === 'OnDelete' || strategy?.rollingUpdate?.paused ? 'on-delete' : podSet.update,
      }
    },
    notes: (object, before) =>
      before ? inPlaceNotes(object, object.spec?.updateStrategy?.rollingUpdate?.podUpdatePolicy) : [],
  },
)

export const ADVANCED_STATEFUL_SET: KindDefinition = {
  ...declared,
  label: 'statefulset.apps.kruise.io',
  caveats: (object, before) => [
    ...declared.gaps(object),
    ...ordinalCaveats(object as StatefulSet, before as StatefulSet | undefined),
  ],
}
