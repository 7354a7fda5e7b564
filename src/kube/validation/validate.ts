import { isRecord } from '../collections.js'
import { type Entry, type Kind, kindOf, type ObjectOf } from '../kinds.js'
import type { PodSpec, PodTemplate } from '../objects/pod.js'
import { formatPath } from '../source.js'
import { checkApiVersion } from './api-versions.js'
import { checkClaimSpec, checkDeviceClass, checkDeviceTaintRule, checkResourceSlice } from './devices.js'
import { Field, type Refusal, type Verdict } from './field.js'
import { checkLayout } from './layout.js'
import { layoutOf } from './layouts/kinds.js'
import { checkMetadata } from './metadata.js'
import { checkPod } from './pod.js'
import { checkBudget, checkLimitRange, checkPriorityClass, checkResourceQuota, checkRuntimeClass } from './policy.js'
import { checkStorageClass, checkVolume, checkVolumeClaim } from './storage.js'
import { checkNodeTaints } from './taints.js'
import { checkUpdate } from './updates.js'
import { checkQueue, checkVolcanoJob, checkVolcanoPodGroup } from './volcano.js'
import {
  checkCronJob,
  checkDaemonSet,
  checkDeployment,
  checkJob,
  checkReplicaSet,
  checkReplicationController,
  checkStatefulSet,
} from './workloads.js'

export type { Refusal, Verdict }

const RULES: { [K in Kind]?: (object: ObjectOf<K>, root: Field) => void } = {
  Pod: checkPod,
  Node: ({ spec }, root) => checkNodeTaints(spec?.taints, root.at('spec', 'taints')),
  Deployment: checkDeployment,
  ReplicaSet: checkReplicaSet,
  ReplicationController: checkReplicationController,
  StatefulSet: checkStatefulSet,
  DaemonSet: checkDaemonSet,
  Job: checkJob,
  CronJob: checkCronJob,
  PodDisruptionBudget: checkBudget,
  PriorityClass: checkPriorityClass,
  RuntimeClass: checkRuntimeClass,
  LimitRange: checkLimitRange,
  ResourceQuota: checkResourceQuota,
  PersistentVolumeClaim: checkVolumeClaim,
  PersistentVolume: checkVolume,
  StorageClass: checkStorageClass,
  ResourceClaim: ({ apiVersion, spec }, root) => checkClaimSpec(spec, apiVersion, root.at('spec')),
  ResourceClaimTemplate: ({ apiVersion, spec }, root) =>
    checkClaimSpec(spec?.spec, apiVersion, root.at('spec', 'spec')),
  DeviceClass: checkDeviceClass,
  ResourceSlice: checkResourceSlice,
  DeviceTaintRule: checkDeviceTaintRule,
  VolcanoJob: checkVolcanoJob,
  VolcanoPodGroup: checkVolcanoPodGroup,
  Queue: checkQueue,
}

function checkRules<K extends Kind>(kind: K, object: ObjectOf<K>, root: Field): void {
  RULES[kind]?.(object, root)
}

/** False if the object is so far from its form that the rules cannot read it. */
function checkForm(written: unknown, root: Field): boolean {
  if (!isRecord(written)) return false
  const { apiVersion, kind } = written
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') return false
  return (
    checkApiVersion(apiVersion, kind, root) &&
    checkLayout(written, layoutOf(kindOf(apiVersion, kind), apiVersion), root)
  )
}

/** What the API server, with kubectl's strict field validation, or Volcano's webhook makes of an applied object. */
export function validate(entry: Entry): Verdict {
  return Field.judge((root) => {
    if (!checkForm(entry.origin?.written ?? entry.object, root)) return
    checkMetadata(entry, root.at('metadata'))
    checkRules(entry.kind, entry.object, root)
  })
}

export function refusals(entry: Entry): Refusal[] {
  return validate(entry).refusals
}

/** All that can be said of an object that does not decode: its version, its unknown fields and its wrong types. */
export function formRefusals(written: unknown): Refusal[] {
  return Field.judge((root) => checkForm(written, root)).refusals
}

/** The changes from a stored object that are refused, because those fields are immutable. */
export function updateRefusals(stored: Entry, applied: Entry): Refusal[] {
  return Field.judge((root) => checkUpdate(stored, applied, root)).refusals
}

/** For a pod made from this template, which can be refused although the template was not. Paths start at `spec`. */
export function podRefusals(template: PodTemplate): Refusal[] {
  return Field.judge((root) => checkPod(template, root)).refusals
}

/** For a pod after defaulting and admission, with `matchLabelKeys` merged into its selectors. Paths start at `spec`. */
export function podSpecRefusals(spec: PodSpec): Refusal[] {
  return podRefusals({ spec })
}

/** As the API server words it: the field, then what is wrong with it. */
export function formatRefusal({ path, message }: Refusal): string {
  return `${formatPath(path)}: ${message}`
}
