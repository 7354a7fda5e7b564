import { describe, expect, it } from 'vitest'
import { queue } from '../../../test/fixtures/gangs.js'
import {
  judged,
  messagesOf,
  named,
  nodes,
  object,
  planned,
  simulated,
  snapshotted,
  timeline,
} from '../../../test/fixtures/objects.js'
import { nodeOf, podsIn, rowOf, runningIn, template, unlabelled, withStatus } from '../../../test/fixtures/operated.js'
import { podRequests } from '../../kube/requests.js'

// Each pod asks for 3 of a node's 4 CPUs, and so has a node to itself.

const KINDS = {
  PyTorchJob: ['pytorchReplicaSpecs', 'pytorch', 'Master'],
  TFJob: ['tfReplicaSpecs', 'tensorflow', 'PS'],
  XGBoostJob: ['xgbReplicaSpecs', 'xgboost', 'Master'],
  PaddleJob: ['paddleReplicaSpecs', 'paddle', 'Master'],
  JAXJob: ['jaxReplicaSpecs', 'jax'],
  MPIJob: ['mpiReplicaSpecs', 'mpi', 'Launcher'],
}

/** A job with two workers and, where its kind has one, a leader. `MPIJob/v2beta1` names a version. */
function job(kindAndVersion, { workers = {}, leader = {}, pod = {}, ...spec } = {}) {
  const [kind, version = 'v1'] = kindAndVersion.split('/')
  const [field, container, leaderType] = KINDS[kind]
  const each = { template: template(container, { cpu: 3, ...pod }) }
  const specs = {
    ...(leaderType && { [leaderType]: { ...each, ...leader } }),
    Worker: { ...each, replicas: 2, ...workers },
  }
  return object(`kubeflow.org/${version}`, kind, 'job', { spec: { [field]: specs, ...spec } })
}

const MPI = 'MPIJob/v2beta1'
const policy = (schedulingPolicy) => ({ runPolicy: { schedulingPolicy } })
const restarting = (restartPolicy) => ({ workers: { restartPolicy }, leader: { restartPolicy } })
const WAITING = { launcherCreationPolicy: 'WaitForWorkersReady' }

describe('a new job', () => {
  it.each([
    ['PyTorchJob', ['job-master-0', 'job-worker-0', 'job-worker-1']],
    ['TFJob', ['job-ps-0', 'job-worker-0', 'job-worker-1']],
    ['XGBoostJob', ['job-master-0', 'job-worker-0', 'job-worker-1']],
    ['PaddleJob', ['job-master-0', 'job-worker-0', 'job-worker-1']],
    ['JAXJob', ['job-worker-0', 'job-worker-1']],
    ['MPIJob', ['job-launcher', 'job-worker-0', 'job-worker-1']],
    [MPI, ['job-launcher-1', 'job-worker-0', 'job-worker-1']],
  ])('%s has the pods %j', (kind, names) => {
    const cluster = nodes(3).map((node) => ({
      ...node,
      status: { allocatable: { ...node.status.allocatable, 'ephemeral-storage': '9Gi' } },
    }))
    expect(Object.keys(podsIn(cluster, job(kind))).sort()).toEqual(names)
    expect(planned(cluster, job(kind)).workloads).toMatchObject([{ verdict: 'ok', placed: names.length }])
  })

  it.each([
    ['has one worker by default', 3, job('PyTorchJob', { workers: { replicas: undefined } }), 'ok 2/2'],
    ['has no pods while it is suspended', 3, job('TFJob', { runPolicy: { suspend: true } }), 'ok 0/0'],
    ['is refused with two masters', 3, job('PyTorchJob', { leader: { replicas: 2 } }), 'refused 0/4'],
    [
      'is refused without the container of its framework',
      3,
      job('TFJob', { workers: { template: template('app') } }),
      'refused 0/3',
    ],
    ['starts a launcher with the workers', 1, job(MPI), 'short 1/3, 2 Pending'],
    ['or only when they are Ready', 1, job(MPI, WAITING), 'short 1/3, 1 Pending'],
    ['and then does', 3, job(MPI, WAITING), 'ok 3/3'],
  ])('%s', (_, count, applied, row) => {
    expect(rowOf(planned(nodes(count), applied), 'job')).toBe(row)
  })

  it.each([
    ['PyTorchJob', 'job-worker-0', 'cpu', 50],
    ['PyTorchJob', 'job-master-0', 'cpu', 10],
    ['MPIJob', 'job-launcher', 'ephemeral-storage', 5 * 2 ** 30],
  ])('%s counts the init container of %s in its %s', (kind, name, resource, amount) => {
    const { spec } = podsIn(nodes(1), job(kind, { pod: { cpu: '10m' } }))[name]
    expect(podRequests(spec).get(resource)).toBe(amount)
  })

  it.each([
    ['min', [{}], 'ok 2/2'],
    ['max', [{}], 'short 4/6, 2 Pending'],
    ['max', undefined, 'ok 3/3'],
  ])('that is elastic, at --hpa %s with the metrics %j, is %s', (hpa, metrics, row) => {
    const applied = job('PyTorchJob', { elasticPolicy: { minReplicas: 1, maxReplicas: 5, metrics } })
    expect(rowOf(planned(nodes(4), applied, { hpa }), 'job')).toBe(row)
  })
})

describe('a stored job', () => {
  it.each([
    ['stays as it is', {}, 'ok 3/3', 0],
    ['grows', { workers: { replicas: 3 } }, 'ok 4/4', 1],
    ['shrinks', { workers: { replicas: 1 } }, 'ok 2/2', 1],
    ['keeps its pods when their template changes', { pod: { cpu: 2 } }, 'ok 3/3', 0],
    ['loses them when it is suspended', { runPolicy: { suspend: true } }, 'ok 0/0', 3],
  ])('%s', (_, change, row, events) => {
    for (const kind of ['TFJob', MPI]) {
      const dump = runningIn(nodes(4), job(kind))
      for (const input of [dump, snapshotted(dump)]) {
        const result = planned(input, job(kind, change))
        expect([kind, rowOf(result, 'job'), timeline(result).length]).toEqual([kind, row, events])
      }
    }
  })

  it.each([
    ['PyTorchJob', {}, 'worker', 'ok 3/3'],
    ['PyTorchJob', restarting('Never'), 'worker', 'short 2/3'],
    ['PyTorchJob', { runPolicy: { backoffLimit: 0, cleanPodPolicy: 'All' } }, 'worker', 'short 0/3'],
    ['PyTorchJob', { runPolicy: { backoffLimit: 2 } }, 'worker', 'unknown 3/3'],
    ['PyTorchJob', { runPolicy: { backoffLimit: 3 } }, 'master', 'ok 3/3'],
    ['TFJob', {}, 'worker', 'short 2/3'],
    ['TFJob', { enableDynamicWorker: true }, 'worker', 'ok 3/3'],
    ['TFJob', restarting('ExitCode'), 'ps', 'unknown 3/3'],
    [MPI, {}, 'worker', 'ok 3/3'],
    [MPI, {}, 'launcher', 'ok 3/3'],
    [MPI, { runPolicy: { backoffLimit: 0 } }, 'worker', 'unknown 3/3'],
    [MPI, { runPolicy: { backoffLimit: 0 } }, 'launcher', 'short 2/3'],
  ])('%s with %j, drained of its %s, is %s', (kind, more, lost, row) => {
    const dump = runningIn(nodes(4), job(kind, more))
    expect(rowOf(simulated(dump, { at: 0, drain: { node: nodeOf(dump, lost) } }), 'job')).toBe(row)
  })

  it('does not get a pod back from a dead node', () => {
    const dump = runningIn(nodes(4), job('PyTorchJob'))
    const result = simulated(dump, { at: 0, fail: { node: nodeOf(dump, 'worker') } })
    expect(messagesOf(named(result, 'job'))).toEqual([expect.stringContaining('Terminating on dead')])
  })

  it('does not replace what it has left once it has finished', () => {
    const dump = withStatus(runningIn(nodes(4), job('TFJob')), 'TFJob', {
      conditions: [{ type: 'Succeeded', status: 'True' }],
    })
    const result = simulated(dump, { at: 0, drain: { node: nodeOf(dump, 'ps') } })
    expect([rowOf(result, 'job'), timeline(result, 'Scheduled')]).toEqual(['ok 2/0', []])
  })

  it('does not run a worker again that has succeeded', () => {
    const dump = runningIn(nodes(4), job('TFJob')).filter(({ metadata }) => metadata.name !== 'job-worker-1')
    const result = planned(withStatus(dump, 'TFJob', { replicaStatuses: { Worker: { succeeded: 1 } } }), job('TFJob'))
    expect(rowOf(result, 'job')).toBe('ok 2/2')
  })
})

describe('gangs', () => {
  const volcano = { pod: { schedulerName: 'volcano' } }
  const small = queue('small', { capability: { cpu: 4 } })

  it.each([
    ['start whole', 3, job('PyTorchJob', volcano), 'ok 3/3', undefined],
    ['or not at all', 2, job('PyTorchJob', volcano), 'short 0/3, 3 Pending', /^gang needs 3, there is room for 2/],
    ['need only minAvailable', 2, job('TFJob', policy({ minAvailable: 2 })), 'short 2/3, 1 Pending', /nodes are/],
    ['get no pods until they are admitted', 3, job('PyTorchJob', policy({ queue: 'small' })), 'short 0/3', /small/],
    ['except from the MPI operator', 3, job(MPI, policy({ queue: 'small' })), 'short 0/3, 3 Pending', /small/],
    [
      'never start if they wait for a launcher that waits for them',
      3,
      job(MPI, { ...volcano, ...WAITING }),
      'short 0/3, 2 Pending',
      /minAvailable/,
    ],
    [
      'of another scheduler are in doubt',
      3,
      job('TFJob', { pod: { schedulerName: 'coscheduler' } }),
      'unknown 0/3, 3 Pending',
      /not modelled/,
    ],
  ])('%s', (_, count, applied, row, message) => {
    const result = planned([nodes(count, { cpu: 5 }), queue('default'), small], applied)
    expect([result.workloads.length, rowOf(result, 'job')]).toEqual([1, row])
    expect(messagesOf(named(result, 'job'))).toEqual(message ? [expect.stringMatching(message)] : [])
  })

  it('are in doubt where nothing shows which scheduler reads the policy', () => {
    expect(rowOf(planned(nodes(3), job('TFJob', policy({ minAvailable: 3 }))), 'job')).toBe('unknown 3/3')
  })

  it.each([
    [3, 'fits'],
    [2, 'pending'],
  ])('are judged whole by why: on %i nodes, %s', (count, verdict) => {
    expect(judged(nodes(count), job('PyTorchJob', volcano)).verdict).toBe(verdict)
  })

  it('take a drained member back', () => {
    const dump = runningIn(nodes(4), job('PyTorchJob', volcano))
    const result = simulated(dump, { at: 0, drain: { node: nodeOf(dump, 'worker') } })
    expect([result.workloads.length, rowOf(result, 'job')]).toEqual([1, 'ok 3/3'])
  })
})

it.each([
  ['Never', 'short 2/3'],
  ['OnFailure', 'ok 3/3'],
])('knows a lost pod without labels by its name, under restartPolicy %s', (restartPolicy, row) => {
  const dump = unlabelled(runningIn(nodes(4), job('TFJob', restarting(restartPolicy))))
  expect(rowOf(simulated(dump, { at: 0, drain: { node: nodeOf(dump, 'worker-1') } }), 'job')).toBe(row)
})
