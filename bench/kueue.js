import { GPU, gpuNode, times } from './gangs.js'

const KUEUE = 'kueue.x-k8s.io'
const QUEUES_IN_A_COHORT = 10

const object = (kind, metadata, fields) => ({ apiVersion: `${KUEUE}/v1beta2`, kind, metadata, ...fields })

/** A team's namespace, ClusterQueue and LocalQueue. It may borrow in its cohort, and takes back what it has lent. */
function team(index, gpus) {
  const name = `team-${index}`
  const quotas = { cpu: String(12 * gpus), memory: `${96 * gpus}Gi`, [GPU]: String(gpus) }
  const resources = Object.entries(quotas).map(([resource, nominalQuota]) => ({ name: resource, nominalQuota }))
  const spec = {
    cohortName: `department-${Math.floor(index / QUEUES_IN_A_COHORT)}`,
    namespaceSelector: {},
    preemption: { reclaimWithinCohort: 'Any', withinClusterQueue: 'LowerPriority' },
    resourceGroups: [{ coveredResources: Object.keys(quotas), flavors: [{ name: 'default', resources }] }],
  }
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
    object('ClusterQueue', { name }, { spec }),
    object('LocalQueue', { name: 'main', namespace: name }, { spec: { clusterQueue: name } }),
  ]
}

/** Teams with a low number get more jobs, so some borrow and others lend. */
function job(index, { jobs, queues, haveDurations }) {
  const requests = { cpu: String(4 + (index % 5)), memory: `${32 + 8 * (index % 7)}Gi` }
  const containers = [
    { name: 'main', image: 'registry.example/trainer:1', resources: { requests, limits: { [GPU]: '1' } } },
  ]
  const pods = 1 + (index % 4)
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name: `train-${index}`,
      namespace: `team-${(Math.floor((index / jobs) ** 1.3 * queues) * 7) % queues}`,
      labels: { [`${KUEUE}/queue-name`]: 'main' },
      annotations: haveDurations ? { 'stowage.dev/duration': `${10 + (index % 170)}m` } : {},
    },
    spec: { parallelism: pods, completions: pods, template: { spec: { restartPolicy: 'Never', containers } } },
  }
}

/** Nodes with 8 GPUs each, shared out among the queues, and Jobs that ask for half as many again. */
export function kueue({ nodes = 1000, jobs = 5000, queues = 200, haveDurations = false } = {}) {
  return {
    cluster: [
      ...times(nodes, gpuNode),
      object('ResourceFlavor', { name: 'default' }),
      ...times(queues, (index) => team(index, (8 * nodes) / queues)).flat(),
    ],
    changes: times(jobs, (index) => job(index, { jobs, queues, haveDurations })),
  }
}
