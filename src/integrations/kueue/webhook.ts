import type { Cluster } from '../../cluster/cluster.js'
import { valueAt } from '../../kube/shape-check.js'
import type { PodMutator } from '../../simulation/admission/pod-mutator.js'
import { ADMITTED } from '../../simulation/admission/ruling.js'
import type { Rule } from '../../simulation/admission/webhooks/mutation.js'
import { Injectable } from './injection.js'
import { isKueues } from './labels.js'

/** Keeps what Kueue did to running pods from being taken for another webhook's. The gate does it to new ones. */
export function podWebhook(cluster: Cluster): PodMutator {
  const isOwn = ({ path: [field, key = ''], value }: Rule) => {
    if (field === 'nodeSelector') return cluster.part(Injectable).hasSelectorKey(key)
    if (field === 'tolerations') return cluster.part(Injectable).hasToleration(value)
    return field === 'schedulingGates' && isKueues(String(valueAt(value, ['name'])))
  }
  return {
    isWebhook: (_name, configuration) => /kueue.*mutating-webhook-configuration$/.test(configuration),
    mutate: () => ADMITTED,
    withoutOwnChanges(mutation, pod) {
      if (!Object.keys(pod.labels).some(isKueues)) return mutation
      const labels = Object.fromEntries(Object.entries(mutation.labels).filter(([key]) => !isKueues(key)))
      return { ...mutation, labels, rules: mutation.rules.filter((rule) => !isOwn(rule)) }
    },
  }
}
