import { expect, test } from 'vitest'
import { isHealthTaint } from './health.js'

const judged = (texts) => texts.filter((text) => isHealthTaint({ key: text.split('=')[0], value: text.split('=')[1] }))

test('a health taint is told however its words are joined', () => {
  const taints = [
    'node.kubernetes.io/disk-pressure',
    'example.com/gpu-errors=true',
    'GPUUnhealthy',
    'XidError',
    'xid79',
    'hardware_failure',
    'KernelDeadlock',
    'ReadonlyFilesystem',
    'example.com/status=Unschedulable',
    'example.com/state=NotReady',
    'example.com/remediation',
    'gpu=dead',
    'driver-upgrade',
    'decommissioned',
  ]
  expect(judged(taints)).toEqual(taints)
})

test('a taint that keeps nodes for some pods is none', () => {
  const taints = [
    'dedicated=error-tracking',
    'nvidia.com/gpu=present',
    'spot',
    'pool=default',
    'CriticalAddonsOnly',
    'app=badge',
    'pool=healthcare',
    'failure-domain=a',
  ]
  expect(judged(taints)).toEqual([])
})
