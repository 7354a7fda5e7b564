export const GPU = 'nvidia.com/gpu'

export const times = (length, make) => Array.from({ length }, (_, index) => make(index))

export function gpuNode(index) {
  const name = `gpu-node-${String(index).padStart(4, '0')}`
  const labels = { 'kubernetes.io/hostname': name, 'topology.kubernetes.io/zone': `zone-${'abc'[index % 3]}` }
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels },
    status: {
      allocatable: { cpu: '96', memory: '768Gi', pods: '110', [GPU]: '8' },
      conditions: [{ type: 'Ready', status: 'True' }],
    },
  }
}

function queue(index) {
  return {
    apiVersion: 'scheduling.volcano.sh/v1beta1',
    kind: 'Queue',
    metadata: { name: `team-${index}` },
    spec: { weight: index + 1 },
    status: { state: 'Open' },
  }
}

function task(name, replicas, resources) {
  const containers = [{ name: 'main', image: 'registry.example/trainer:1', resources }]
  return { name, replicas, template: { spec: { restartPolicy: 'OnFailure', containers } } }
}

/** Its workers differ in size from those of the jobs beside it, so that no two neighbours share their scores. */
function job(index, pods, queues) {
  const requests = { cpu: String(4 + (index % 5)), memory: `${32 + 8 * (index % 7)}Gi`, [GPU]: '1' }
  return {
    apiVersion: 'batch.volcano.sh/v1alpha1',
    kind: 'Job',
    metadata: { name: `train-${index}`, namespace: 'default' },
    spec: {
      queue: `team-${index % queues}`,
      plugins: { mpi: [] },
      tasks: [
        task('master', 1, { requests: { cpu: '2', memory: '4Gi' } }),
        task('worker', pods - 1, { requests, limits: { [GPU]: '1' } }),
      ],
    },
  }
}

/** Nodes with 8 GPUs each, and MPI jobs in weighted queues that take one GPU for each worker. All of them start. */
export function gangs({ nodes = 2000, jobs = 200, podsPerJob = 64, queues = 4 } = {}) {
  return {
    cluster: [...times(nodes, gpuNode), ...times(queues, queue)],
    changes: times(jobs, (index) => job(index, podsPerJob, queues)),
  }
}
