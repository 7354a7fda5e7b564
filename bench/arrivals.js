import { GPU, gpuNode, times } from './gangs.js'

const GPUS_PER_NODE = 8
const MEAN_DURATION = 3600
/** Numbers of pods and of GPUs for each, as often as each is listed: mostly small jobs, and a few that take whole nodes. */
const SIZES = [...Array(9).fill([1, 1]), ...Array(3).fill([1, 2]), ...Array(2).fill([1, 4]), [1, 8], [2, 8]]

/** Numbers from 0 to 1 that are the same in every run. */
function seeded(state = 1) {
  return () => {
    state = (state * 48_271) % 2_147_483_647
    return state / 2_147_483_647
  }
}

const node = (index) => ({
  ...gpuNode(index),
  spec: { taints: [{ key: GPU, value: 'present', effect: 'NoSchedule' }] },
})

/** Queues that share the cluster equally, and may borrow from each other. */
const QUEUES = {
  none: () => [],
  volcano: (names) =>
    names.map((name) => ({
      apiVersion: 'scheduling.volcano.sh/v1beta1',
      kind: 'Queue',
      metadata: { name },
      spec: { weight: 1 },
      status: { state: 'Open' },
    })),
  kueue(names, nodes) {
    const object = (kind, metadata, spec) => ({ apiVersion: 'kueue.x-k8s.io/v1beta2', kind, metadata, spec })
    const share = (perNode) => Math.floor((perNode * nodes) / names.length)
    const quotas = { cpu: String(share(96)), memory: `${share(768)}Gi`, [GPU]: String(share(GPUS_PER_NODE)) }
    const resources = Object.entries(quotas).map(([name, nominalQuota]) => ({ name, nominalQuota }))
    const resourceGroups = [{ coveredResources: Object.keys(quotas), flavors: [{ name: 'gpus', resources }] }]
    return [
      object('ResourceFlavor', { name: 'gpus' }, {}),
      ...names.flatMap((name) => [
        object('ClusterQueue', { name }, { cohortName: 'all', namespaceSelector: {}, resourceGroups }),
        object('LocalQueue', { name, namespace: 'default' }, { clusterQueue: name }),
      ]),
    ]
  },
}

/**
 * GPU nodes, and a trace that asks for `load` of their GPUs on average. Jobs come in waves, so that at times they wait.
 * `system` is `none`, `kueue` or `volcano`. All jobs start.
 */
export function arrivals({ nodes = 2000, jobs = 100_000, queues = 20, load = 0.7, system = 'none' } = {}) {
  const random = seeded()
  const pick = (items) => items[Math.floor(random() * items.length)]
  const exponential = (mean) => -mean * Math.log(random())
  const names = times(queues, (index) => `team-${index}`)
  const meanGpus = SIZES.reduce((sum, [pods, gpus]) => sum + pods * gpus, 0) / SIZES.length
  const meanGap = (meanGpus * MEAN_DURATION) / (load * nodes * GPUS_PER_NODE)
  let time = 0
  const rows = times(jobs, (index) => {
    time += exponential(meanGap / (1 + 0.4 * Math.sin(time / (2 * MEAN_DURATION))))
    const [count, gpus] = pick(SIZES)
    const perGpu = { cpu: pick([4, 6, 8, 10]), memory: pick([32, 48, 64, 80]) }
    const duration = 1 + Math.round(exponential(MEAN_DURATION))
    return [
      `job-${index}`,
      time.toFixed(1),
      duration,
      count,
      gpus * perGpu.cpu,
      `${gpus * perGpu.memory}Gi`,
      gpus,
      pick(names),
    ]
  })
  return {
    cluster: [...times(nodes, node), ...QUEUES[system](names, nodes)],
    csv: `name,time,duration,count,cpu,memory,gpu,queue\n${rows.join('\n')}\n`,
  }
}
