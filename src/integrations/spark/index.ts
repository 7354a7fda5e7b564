import { KUBERNETES_ANNOTATIONS, keptAnnotations } from '../../kube/annotations.js'
import type { Integration, KindDefinition } from '../../questions/integration.js'
import { GROUP_ANNOTATION } from '../volcano/operators.js'
import { withReadKeys } from './conf.js'
import { SparkApplication } from './controller.js'
import { smallerHeap } from './fixes.js'
import { sparkApplication } from './objects.js'
import { podSetsOfApplication } from './pod-sets.js'
import { checkSparkApplication, sparkCaveats } from './validation.js'

const READ_ANNOTATIONS = new Set([...KUBERNETES_ANNOTATIONS, GROUP_ANNOTATION])

const SPARK_APPLICATION: KindDefinition<'SparkApplication'> = {
  id: 'SparkApplication',
  group: 'sparkoperator.k8s.io',
  version: 'v1beta2',
  kind: 'SparkApplication',
  plural: 'sparkapplications',
  shortNames: ['sparkapp'],
  namespaced: true,
  schema: sparkApplication,
  slim({ spec }) {
    if (spec?.sparkConf) spec.sparkConf = withReadKeys(spec.sparkConf)
    for (const pod of [spec?.driver, spec?.executor])
      if (pod?.annotations) pod.annotations = keptAnnotations(pod.annotations, READ_ANNOTATIONS)
  },
  podSets: podSetsOfApplication,
  addedPodLabels: /^(spark-|sparkoperator\.k8s\.io\/)/,
  isBatch: true,
  validate: checkSparkApplication,
  caveats: sparkCaveats,
  settingChanges: smallerHeap,
  controller: (deps, entry) => new SparkApplication(deps, entry),
}

/** Kubeflow's Spark operator. */
export const SPARK: Integration = { kinds: [SPARK_APPLICATION] }
