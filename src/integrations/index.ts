import type { Integration } from '../questions/integration.js'
import { AKS } from './aks/index.js'
import { ARGO_ROLLOUTS } from './argo-rollouts/index.js'
import { CLOUDNATIVE_PG } from './cloudnative-pg/index.js'
import { CLUSTER_AUTOSCALER } from './cluster-autoscaler/index.js'
import { EKS } from './eks/index.js'
import { ELASTIC } from './elastic/index.js'
import { GKE } from './gke/index.js'
import { HAMI } from './hami/index.js'
import { JOBSET } from './jobset/index.js'
import { KARPENTER } from './karpenter/index.js'
import { KEDA } from './keda/index.js'
import { KNATIVE } from './knative/index.js'
import { KUBEFLOW_TRAINER } from './kubeflow-trainer/index.js'
import { KUBEFLOW_TRAINING } from './kubeflow-training/index.js'
import { KUEUE } from './kueue/index.js'
import { LEADER_WORKER_SET } from './leader-worker-set/index.js'
import { OPENKRUISE } from './openkruise/index.js'
import { PROMETHEUS_OPERATOR } from './prometheus-operator/index.js'
import { RAY } from './ray/index.js'
import { SPARK } from './spark/index.js'
import { STRIMZI } from './strimzi/index.js'
import { VERTICAL_POD_AUTOSCALER } from './vertical-pod-autoscaler/index.js'
import { VOLCANO } from './volcano/index.js'

/** Every add-on and cloud that stowage models. Code outside this folder imports only this list from it. */
export const INTEGRATIONS: readonly Integration[] = [
  ARGO_ROLLOUTS,
  KUBEFLOW_TRAINER,
  JOBSET,
  LEADER_WORKER_SET,
  RAY,
  KUBEFLOW_TRAINING,
  SPARK,
  CLOUDNATIVE_PG,
  STRIMZI,
  PROMETHEUS_OPERATOR,
  OPENKRUISE,
  ELASTIC,
  KNATIVE,
  VOLCANO,
  KUEUE,
  HAMI,
  KEDA,
  VERTICAL_POD_AUTOSCALER,
  KARPENTER,
  CLUSTER_AUTOSCALER,
  AKS,
  EKS,
  GKE,
]
