import type { Integration } from '../questions/integration.js'
import { AKS } from './aks/index.js'
import { EKS } from './eks/index.js'
import { GKE } from './gke/index.js'
import { KEDA } from './keda/index.js'
import { VERTICAL_POD_AUTOSCALER } from './vertical-pod-autoscaler/index.js'
import { VOLCANO } from './volcano/index.js'

/** Every add-on and cloud that stowage models. Code outside this folder imports only this list from it. */
export const INTEGRATIONS: readonly Integration[] = [VOLCANO, KEDA, VERTICAL_POD_AUTOSCALER, AKS, EKS, GKE]
