import { describe, expect, it } from 'vitest'
import { setUp, why } from '../../../../test/fixtures/engine.js'
import {
  applied,
  job,
  members,
  node,
  nodes,
  podGroup,
  podSpec,
  run,
  stored,
  task,
  workers,
} from '../../../../test/fixtures/gangs.js'
import { largestGang } from '../../../questions/largest-gang.js'
import { resultingObjects } from '../../../questions/pod-objects.js'

const objectsFor = (changes, cluster = nodes(16)) =>
  JSON.parse(JSON.stringify([...resultingObjects(run(cluster, changes).sim)]))
const envOf = (objects, name) =>
  Object.fromEntries(
    objects
      .find(({ metadata }) => metadata.name === name)
      .spec.containers[0].env.map((each) => [each.name, each.value ?? each.valueFrom.configMapKeyRef.name]),
  )
const pair = [task('master', 1, 1), task('worker', 2, 2)]

describe('what the controller makes', () => {
  it('brings in svc and ssh for mpi', () => {
    const objects = objectsFor([job('j', pair, { plugins: { mpi: [], env: [] } })])
    const byKind = Object.fromEntries(objects.map((each) => [each.kind, each]))
    expect(Object.keys(byKind)).toEqual(['PodGroup', 'Service', 'ConfigMap', 'NetworkPolicy', 'Secret', 'Pod'])
    expect(byKind.PodGroup.spec).toEqual({
      minMember: 3,
      minTaskMember: { master: 1, worker: 2 },
      minResources: { 'count/pods': '3', cpu: '5', pods: '3', 'requests.cpu': '5' },
      queue: 'default',
    })
    expect(byKind.ConfigMap.data).toMatchObject({ VC_WORKER_NUM: '2', 'worker.host': 'j-worker-0.j\nj-worker-1.j' })
    expect(envOf(objects, 'j-master-0')).toMatchObject({
      MPI_HOST: 'j-worker-0.j,j-worker-1.j',
      VC_WORKER_HOSTS: 'j-svc',
    })
    expect(envOf(objects, 'j-worker-1')).toMatchObject({ VC_TASK_INDEX: '1', VK_TASK_INDEX: '1' })
    expect(byKind.Pod).toMatchObject({
      metadata: {
        labels: { 'volcano.sh/task-spec': 'worker', 'volcano.sh/task-index': '1' },
        annotations: { 'scheduling.k8s.io/group-name': byKind.PodGroup.metadata.name },
      },
      spec: { hostname: 'j-worker-1', subdomain: 'j', containers: [{ ports: [{ containerPort: 22 }] }] },
    })
  })

  it('shows the names of the ssh keys, and no key', () => {
    const objects = objectsFor([job('j', pair, { plugins: { ssh: ['--ssh-private-key=hunter2'] } })])
    const { data } = objects.find(({ kind }) => kind === 'Secret')
    expect(data).toEqual({ id_rsa: '', 'id_rsa.pub': '', authorized_keys: '', config: '' })
    expect(JSON.stringify(objects)).not.toContain('hunter2')
  })

  it('ranks pytorch workers after the master, under the names that arguments give', () => {
    const tasks = [task('chief', 1, 1), task('worker', 2, 1)]
    const objects = objectsFor([job('j', tasks, { plugins: { pytorch: ['--master=chief', '--port', '1234'] } })])
    const shared = { MASTER_ADDR: 'j-chief-0.j', MASTER_PORT: '1234', WORLD_SIZE: '3' }
    expect(envOf(objects, 'j-chief-0')).toMatchObject({ ...shared, RANK: '0' })
    expect(envOf(objects, 'j-worker-1')).toMatchObject({ ...shared, RANK: '2' })
  })

  it('writes TF_CONFIG unless the job has one pod', () => {
    const plugins = { tensorflow: [] }
    const objects = objectsFor([
      job('j', [task('ps', 1, 1), task('worker', 1, 1)], { plugins }),
      workers('one', 1, 1, { plugins }),
    ])
    expect(JSON.parse(envOf(objects, 'j-worker-0').TF_CONFIG)).toEqual({
      cluster: { ps: ['j-ps-0.j:2222'], worker: ['j-worker-0.j:2222'] },
      task: { type: 'worker', index: 0 },
    })
    expect(envOf(objects, 'one-worker-0')).not.toHaveProperty('TF_CONFIG')
  })

  it('makes no pods for a job that is not admitted', () => {
    expect(objectsFor([workers('j', 99, 1)])).toMatchObject([{ kind: 'PodGroup', status: { phase: 'Pending' } }])
  })

  it('leaves a resource that is only a limit out of minResources', () => {
    const containers = [{ name: 'main', image: 'main', resources: { limits: { 'nvidia.com/gpu': 1 } } }]
    const changes = [job('j', [task('worker', 3, 0, {}, { containers })])]
    const { messageOf } = run([node('n', 4, {}, { 'nvidia.com/gpu': 1 })], changes)
    expect(messageOf('j')).toMatch(/^gang needs 3, there is room for 1/)
  })

  it('makes and mounts claims, and waits for one that it only names', () => {
    const volumeClaim = { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Gi' } } }
    const metadata = { name: 'shared', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } }
    const cluster = [
      ...nodes(4),
      {
        apiVersion: 'storage.k8s.io/v1',
        kind: 'StorageClass',
        metadata,
        provisioner: 'nfs.example.com',
        volumeBindingMode: 'WaitForFirstConsumer',
      },
      { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'other' }, spec: volumeClaim },
    ]
    const made = objectsFor([workers('j', 1, 1, { volumes: [{ mountPath: '/data', volumeClaim }] })], cluster)
    expect(made.at(-1).spec).toMatchObject({
      nodeName: 'n0',
      volumes: [{ persistentVolumeClaim: { claimName: made[1].metadata.name } }],
      containers: [{ volumeMounts: [{ mountPath: '/data' }] }],
    })
    const naming = workers('j', 1, 1, { volumes: [{ mountPath: '/data', volumeClaimName: 'late' }] })
    const late = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'late' }, spec: volumeClaim }
    expect(run(cluster, [naming]).messageOf('j')).toMatch(/^claim late does not exist/)
    expect(run(cluster, [naming], { at: 9, apply: [late] }).named('j')).toMatchObject({ verdict: 'ok', placed: 1 })
  })
})

describe('losing a pod', () => {
  const lose = (at, name = 'j-worker-0') => ({ at, delete: [{ apiVersion: 'v1', kind: 'Pod', metadata: { name } }] })
  const onEviction = (action, more) => [{ event: 'PodEvicted', action, ...more }]
  const restarted = ({ result }) =>
    result.events.filter(({ reason }) => reason?.startsWith('policy')).map(({ pod }) => pod.replace('default/j-', ''))

  it.each([
    [undefined, [], 3, 'ok'],
    [onEviction('RestartJob'), ['master-0', 'worker-1'], 3, 'ok'],
    [[{ event: '*', action: 'RestartJob' }], ['master-0', 'worker-1'], 3, 'ok'],
    [onEviction('RestartTask'), ['worker-1'], 3, 'ok'],
    [onEviction('RestartPod'), [], 3, 'ok'],
    [onEviction('RestartJob', { timeout: '1m' }), [], 3, 'ok'],
    [onEviction('AbortJob'), ['master-0', 'worker-1'], 0, 'short'],
    [onEviction('TerminateJob'), ['master-0', 'worker-1'], 0, 'short'],
    [onEviction('CompleteJob'), ['master-0', 'worker-1'], 0, 'ok'],
  ])('with policies %j also deletes %j', (policies, deleted, placed, verdict) => {
    const outcome = run(nodes(8), [job('j', pair, { policies })], lose(60))
    expect(restarted(outcome)).toEqual(deleted)
    expect(outcome.named('j')).toMatchObject({ placed, verdict })
  })

  it("asks the task's policies before the job's", () => {
    const tasks = [task('master', 1, 1), task('worker', 2, 1, { policies: onEviction('RestartPod') })]
    expect(run(nodes(8), [job('j', tasks, { policies: onEviction('AbortJob') })], lose(60)).placed.j).toBe(3)
  })

  it('fails the job at maxRetry', () => {
    const changes = [job('j', pair, { policies: onEviction('RestartJob'), maxRetry: 2 })]
    expect(run(nodes(8), changes, lose(60)).placed.j).toBe(3)
    const { problems, placed } = run(nodes(8), changes, lose(60), lose(600)).named('j')
    expect([placed, problems]).toMatchObject([0, [{ code: 'failed', message: expect.stringContaining('maxRetry 2') }]])
  })

  it('sends a restarted job to the back of the line', () => {
    const changes = [workers('j', 2, 2, { policies: onEviction('RestartJob') }), workers('next', 2, 2)]
    expect(run(nodes(4), changes).placed).toEqual({ j: 2, next: 0 })
    expect(run(nodes(4), changes, lose(60)).placed).toEqual({ j: 0, next: 2 })
  })

  it('acts on a pod that stays Pending past its timeout', () => {
    const policies = [{ event: 'PodPending', action: 'AbortJob', timeout: '5m' }]
    expect(run(nodes(3, 3), [workers('j', 3, 2, { policies })]).messageOf('j')).toMatch(/aborted by its policy/)
    expect(run(nodes(3, 3), [workers('j', 2, 2, { policies })]).named('j').verdict).toBe('ok')
  })

  it('starts a job that is deleted and applied again once the old pods have gone', () => {
    const again = workers('j', 2, 2)
    const { result } = run(nodes(4), [again], { at: 60, delete: [again] }, { at: 60, apply: [again] })
    expect(result.workloads.map(({ change, placed }) => [change, placed])).toEqual([['new', 2]])
  })
})

describe('a job of the dump', () => {
  const owner = { apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', name: 'j', uid: 'u', controller: true }
  const object = (status, spec) => ({ ...workers('j', 2, 2, spec), metadata: { name: 'j', uid: 'u' }, status })
  const group = (phase) => ({
    ...podGroup('j-u', { minMember: 2, minTaskMember: { worker: 2 }, minResources: { cpu: 4 } }),
    metadata: { name: 'j-u', ownerReferences: [owner] },
    status: { phase },
  })
  const pod = (index, nodeName, phase = nodeName ? 'Running' : 'Pending') => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: `j-worker-${index}`,
      labels: { 'volcano.sh/task-spec': 'worker', 'volcano.sh/task-index': `${index}` },
      annotations: { 'scheduling.k8s.io/group-name': 'j-u' },
      ownerReferences: [owner],
    },
    spec: podSpec(2, { schedulerName: 'volcano', nodeName }),
    status: { phase },
  })
  const running = [pod(0, 'n0'), pod(1, 'n1')]
  const drain = { at: 0, drain: { node: 'n0' } }

  it.each([
    ['its Job and PodGroup', [object(), group('Running')]],
    ['only its Job', [object()]],
    ['only its PodGroup', [group('Running')]],
    ['only its pods', []],
  ])('is hit by a drain, given %s', (_, objects) => {
    const moved = run([...nodes(2, 2, 2), ...objects, ...running], [], drain)
    expect(moved.result).toMatchObject({
      ok: true,
      workloads: [{ name: 'j', placed: 2, apiVersion: owner.apiVersion }],
    })
    const stuck = run([...nodes(2, 2), ...objects, ...running], [], drain)
    expect([stuck.result.ok, stuck.messageOf('j')]).toMatchObject([
      false,
      expect.stringMatching(/^gang needs 2, there is room for 1/),
    ])
  })

  it('cannot replace a pod on a dead node', () => {
    const { messageOf } = run(
      [...nodes(2, 2, 2), object(), group('Running'), ...running],
      [],
      { at: 0, taint: { node: 'n0', key: 'k', effect: 'NoExecute' } },
      { at: 1, fail: { node: 'n0' } },
    )
    expect(messageOf('j')).toMatch(/j-worker-0 stays Terminating on dead n0/)
  })

  it('does not run finished pods again, and counts them towards the minimum', () => {
    const status = { taskStatusCount: { worker: { phase: { Succeeded: 1, Running: 1 } } } }
    const dump = [...nodes(2, 2), object(status), group('Running'), pod(0, 'n0'), pod(1, 'n1', 'Succeeded')]
    expect(run(dump, [], drain).result.pods).toMatchObject([{ name: 'j-worker-0', node: 'n1' }])
  })

  it('makes no pods once it is over', () => {
    const { result } = run([...nodes(4), object({ state: { phase: 'Completed' } })], [workers('new', 2, 2)])
    expect([result.workloads.map(({ name, placed }) => [name, placed]), result.alreadyShort]).toEqual([
      [['new', 2]],
      [],
    ])
  })

  it('holds out a new job while it is stuck', () => {
    const dump = [...nodes(3, 1), object(), group('Inqueue'), pod(0), pod(1)]
    const { messageOf, result } = run(dump, [workers('new', 1, 1)])
    expect(messageOf('new')).toMatch(/^held out by stuck gang default\/j:/)
    expect(result.alreadyShort).toMatchObject([{ name: 'j' }])
  })

  it('is scaled by applying it again', () => {
    const dump = [...nodes(2, 2, 2), object(), group('Running'), ...running]
    expect(run(dump, [workers('j', 3, 2)]).named('j')).toMatchObject({ change: 'changed', placed: 3 })
    expect(run(dump, [workers('j', 1, 2)]).named('j')).toMatchObject({ verdict: 'ok', placed: 1 })
  })

  it('has why speak of the gang, though each pod would fit alone', () => {
    const answerOn = (...cpus) =>
      why({ cluster: stored([...nodes(...cpus), object(), group('Inqueue'), pod(0), pod(1)]), fixes: false }).result
        .pods
    const waiting = {
      verdict: 'pending',
      feasible: ['n0'],
      message: expect.stringMatching(/^gang needs 2, there is room for 1/),
    }
    expect(answerOn(3, 1)).toMatchObject([waiting, waiting])
    expect(answerOn(2, 2)).toMatchObject([{ verdict: 'fits' }, { verdict: 'fits' }])
  })
})

describe('why', () => {
  const messages = (inputs) => why({ ...inputs, fixes: false }).result.pods.map(({ message }) => message)

  it.each([[[]], [['job/j']]])('answers for a stored job that has no pods, asked for %j', (names) => {
    expect(messages({ cluster: stored([...nodes(4), workers('j', 9, 1)]), names })).toEqual([
      expect.stringMatching(/^not admitted/),
    ])
  })

  it('judges the pods of an applied PodGroup together', () => {
    const changes = applied([podGroup('g', { minMember: 2 }), ...members('g', 2, 2)])
    expect(messages({ cluster: stored(nodes(4)), changes })).toEqual([null, null])
    expect(messages({ cluster: stored(nodes(3)), changes })[0]).toMatch(/^gang needs 2, there is room for 1/)
  })
})

describe('the largest gang', () => {
  const largest = (cluster, object, most) => {
    const sim = setUp({ cluster: stored(cluster) })
    sim.start()
    return largestGang(sim, applied([object])[0], most)
  }

  it('grows or shrinks the largest task', () => {
    const expected = { fits: 7, nodes: { n0: 3, n1: 2, n2: 2 }, message: expect.stringMatching(/^gang needs 8/) }
    for (const replicas of [2, 40]) {
      const tasks = [task('master', 1, 1), task('worker', replicas, 2)]
      expect(largest(nodes(5, 5, 5), job('j', tasks))).toMatchObject(expected)
    }
  })

  it('stops at the most that is asked for, and at none', () => {
    expect(largest(nodes(8), workers('j', 1, 1), 5)).toMatchObject({ fits: 5, message: null })
    expect(largest(nodes(1, 1), workers('j', 1, 2))).toMatchObject({ fits: 0, nodes: {} })
  })
})
