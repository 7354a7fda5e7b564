import { tolerationWarnings } from '../../kube/dialects/validate.js'
import type { Entry } from '../../kube/kinds.js'
import type { ResourceClaimSpec } from '../../kube/objects/devices.js'
import type { Toleration } from '../../kube/objects/pod.js'
import type { FieldPath } from '../../kube/source.js'
import type { Warning } from './findings.js'

// The warnings about device tolerations and DeviceTaintRules.

function* warningsOf(toleration: Toleration, start: FieldPath): Generator<Warning> {
  for (const { rule, path, message } of tolerationWarnings(toleration, 'device')) {
    yield {
      code: rule === 'empty-key' ? 'device-toleration-empty-key' : 'device-toleration-idle-seconds',
      path: [...start, ...path],
      message: `${message}; Kubernetes 1.34 accepts this on a device, against its own documentation`,
    }
  }
  if (!toleration.effect) {
    yield {
      code: 'device-toleration-without-effect',
      path: start,
      message:
        'no effect should mean every effect, but Kubernetes 1.34 still evicts such pods on a NoExecute taint; write a toleration for each effect',
    }
  }
}

export function* claimWarnings(spec: ResourceClaimSpec | undefined, start: FieldPath): Generator<Warning> {
  for (const [index, request] of spec?.devices?.requests?.entries() ?? []) {
    const at = [...start, 'devices', 'requests', index]
    const holders = [
      { ...request, path: at },
      { ...request.exactly, path: [...at, 'exactly'] },
      ...(request.firstAvailable ?? []).map((each, position) => ({
        ...each,
        path: [...at, 'firstAvailable', position],
      })),
    ]
    for (const { tolerations = [], path } of holders) {
      for (const [position, each] of tolerations.entries()) yield* warningsOf(each, [...path, 'tolerations', position])
    }
  }
}

export function* taintRuleWarnings({ object }: Entry<'DeviceTaintRule'>): Generator<Warning> {
  const { deviceSelector, taint } = object.spec
  const path = ['spec', 'deviceSelector']
  if (!deviceSelector) {
    const message =
      'a rule without a deviceSelector is documented to taint no device, but Kubernetes 1.34 taints every one; name a driver, pool or device'
    yield { code: 'taint-rule-selects-nothing', path, message }
  } else if (taint.effect === 'NoExecute' && Object.values(deviceSelector).every((part) => part?.length === 0)) {
    const message =
      'an empty selector matches every device, so NoExecute evicts every pod that uses one and does not tolerate it; name a driver, pool or device'
    yield { code: 'taint-rule-selects-all', path, message }
  }
}
