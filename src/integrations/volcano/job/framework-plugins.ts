import { sumOf } from '../../../kube/collections.js'
import type { VolcanoTask } from './defaults.js'
import {
  addressesOf,
  addressOf,
  everyContainer,
  type JobPlugin,
  openPort,
  type PluginContext,
  setEnv,
} from './plugin.js'

// Volcano's job plugins for distributed training: `mpi`, `pytorch` and `tensorflow`.

/** The task that has a role such as `master`: the task of that name, unless a plugin argument names another. */
function taskIn(role: string, job: PluginContext): VolcanoTask | undefined {
  return job.tasks.find(({ name }) => name === (job.flag(role) ?? role))
}

function portOf(job: PluginContext, defaultPort: number): number {
  return Number(job.flag('port')) || defaultPort
}

export const mpi: JobPlugin = {
  onTask(spec, task, job) {
    const workers = taskIn('worker', job)
    if (task === taskIn('master', job)) {
      if (!workers) return
      setEnv(everyContainer(spec), { MPI_HOST: addressesOf(job, workers).join() })
    }
    openPort(everyContainer(spec), 'mpijob-port', portOf(job, 22))
  },
}

const WAITER = 'wait-for-master'

/** The init container that waits for the master. Its script is equivalent to Volcano's, but not the same text. */
function waiterFor(address: string, port: number, job: PluginContext) {
  const tries = Math.ceil((Number(job.flag('wait-master-timeout')) || 300) / 2)
  const script = 'for _ in $(seq "$3"); do nc -z "$1" "$2" && exit 0; sleep 2; done; exit 1'
  const command = ['/bin/sh', '-c', script, WAITER, address, `${port}`, `${tries}`]
  return { name: WAITER, image: job.flag('wait-master-image') ?? 'busybox:1.36.1', command }
}

export const pytorch: JobPlugin = {
  onTask(spec, task, job) {
    const [master, workers] = [taskIn('master', job), taskIn('worker', job)]
    if (!master) return
    const [address, port] = [addressOf(job, master, 0), portOf(job, 23456)]
    const size = sumOf(new Set([master, workers]), (each) => each?.replicas ?? 0)
    openPort(spec.containers, 'pytorchjob-port', port)
    setEnv(spec.containers, { MASTER_ADDR: address, MASTER_PORT: `${port}`, WORLD_SIZE: `${size}` })

    const { initContainers = [] } = spec
    const waits = task === workers && job.flag('wait-master-enabled') === 'true'
    if (waits && !initContainers.some(({ name }) => name === WAITER))
      spec.initContainers = [...initContainers, waiterFor(address, port, job)]
  },
  onPod(spec, task, index, job) {
    const master = taskIn('master', job)
    if (master && task === taskIn('worker', job)) setEnv(spec.containers, { RANK: `${index + 1}` })
    else if (task === master) setEnv(spec.containers, { RANK: '0' })
  },
}

const TENSORFLOW_ROLES = ['ps', 'worker', 'chief', 'evaluator']

export const tensorflow: JobPlugin = {
  onPod(spec, task, index, job) {
    if (job.tasks.length === 1 && task.replicas === 1) return
    const cluster = TENSORFLOW_ROLES.flatMap((role) => {
      const roleTask = taskIn(role, job)
      if (!roleTask?.replicas) return []
      const hostOf = (_: unknown, each: number) => `${addressOf(job, roleTask, each)}:${portOf(job, 2222)}`
      return [[role, Array.from({ length: roleTask.replicas }, hostOf)]]
    })
    const type = TENSORFLOW_ROLES.find((role) => taskIn(role, job) === task) ?? task.name
    setEnv(spec.containers, {
      TF_CONFIG: JSON.stringify({ cluster: Object.fromEntries(cluster), task: { type, index } }),
    })
  },
}
