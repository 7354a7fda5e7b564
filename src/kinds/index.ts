import { compileKinds } from '../questions/declarations/files.js'
import type { Integration } from '../questions/integration.js'
import { CONFIG_MAP, NAMESPACE, SECRET, SERVICE } from './config.js'
import { CONTROLLER_REVISION } from './controller-revision.js'
import { DAEMON_SET } from './daemon-set.js'
import { DEPLOYMENT } from './deployment.js'
import { DEVICE_CLASS, DEVICE_TAINT_RULE, RESOURCE_CLAIM, RESOURCE_CLAIM_TEMPLATE, RESOURCE_SLICE } from './devices.js'
import { POD_GROUP, WORKLOAD } from './gangs.js'
import { HORIZONTAL_POD_AUTOSCALER } from './horizontal-pod-autoscaler.js'
import { CRON_JOB, JOB } from './job.js'
import { NODE } from './node.js'
import { POD } from './pod.js'
import { LIMIT_RANGE, POD_DISRUPTION_BUDGET, PRIORITY_CLASS, RESOURCE_QUOTA, RUNTIME_CLASS } from './policy.js'
import { REPLICA_SET, REPLICATION_CONTROLLER } from './replica-set.js'
import { SERVICE_ACCOUNT } from './service-account.js'
import { STATEFUL_SET } from './stateful-set.js'
import {
  CSI_DRIVER,
  CSI_NODE,
  CSI_STORAGE_CAPACITY,
  PERSISTENT_VOLUME,
  PERSISTENT_VOLUME_CLAIM,
  STORAGE_CLASS,
  VOLUME_ATTACHMENT,
} from './storage.js'
import { MUTATING_WEBHOOK_CONFIGURATION, VALIDATING_WEBHOOK_CONFIGURATION } from './webhooks.js'

/** Kubernetes' own kinds. Stored workloads first reconcile in this order, so an owner comes before what it owns. */
export const KUBERNETES: Integration = {
  kinds: [
    NAMESPACE,
    NODE,
    POD,
    SERVICE,
    SERVICE_ACCOUNT,
    SECRET,
    CONFIG_MAP,
    LIMIT_RANGE,
    RESOURCE_QUOTA,
    PERSISTENT_VOLUME,
    PERSISTENT_VOLUME_CLAIM,
    DEPLOYMENT,
    REPLICA_SET,
    REPLICATION_CONTROLLER,
    STATEFUL_SET,
    DAEMON_SET,
    CONTROLLER_REVISION,
    JOB,
    CRON_JOB,
    HORIZONTAL_POD_AUTOSCALER,
    POD_DISRUPTION_BUDGET,
    PRIORITY_CLASS,
    RUNTIME_CLASS,
    MUTATING_WEBHOOK_CONFIGURATION,
    VALIDATING_WEBHOOK_CONFIGURATION,
    STORAGE_CLASS,
    CSI_DRIVER,
    CSI_NODE,
    CSI_STORAGE_CAPACITY,
    VOLUME_ATTACHMENT,
    DEVICE_CLASS,
    RESOURCE_SLICE,
    RESOURCE_CLAIM,
    RESOURCE_CLAIM_TEMPLATE,
    DEVICE_TAINT_RULE,
    WORKLOAD,
    POD_GROUP,
  ],
  compileKinds,
}
