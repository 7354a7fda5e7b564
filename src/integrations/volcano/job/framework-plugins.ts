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

// Volcano's job plugins for distributed training: `mpi`, `pytorch` and `tensorflow`. Each does to a pod what Volcano's
// does. Scheduling reads the ports and init containers; the env values are for `plan -o yaml` to show.

/** The task that has a role such as `master`: the task of that name, unless a plugin argument names another. */
function taskIn(role: string, context: PluginContext): VolcanoTask | undefined {
  return context.tasks.find(({ name }) => name === (context.flag(role) ?? role))
}

function portOf(context: PluginContext, defaultPort: number): number {
  return Number(context.flag('port')) || defaultPort
}

export const mpi: JobPlugin = {
  onTask(spec, task, context) {
    const workers = taskIn('worker', context)
    if (task === taskIn('master', context)) {
      // Without workers, Volcano leaves the master as it is.
      if (!workers) return
      setEnv(everyContainer(spec), { MPI_HOST: addressesOf(context, workers).join() })
    }
    openPort(everyContainer(spec), 'mpijob-port', portOf(context, 22))
  },
}

const WAITER = 'wait-for-master'

/** The init container that waits for the master. Its script is equivalent to Volcano's, but not the same text. */
function waiterFor(address: string, port: number, context: PluginContext) {
  const tries = Math.ceil((Number(context.flag('wait-master-timeout')) || 300) / 2)
  const script = 'for _ in $(seq "$3"); do nc -z "$1" "$2" && exit 0; sleep 2; done; exit 1'
  const command = ['/bin/sh', '-c', script, WAITER, address, `${port}`, `${tries}`]
  return { name: WAITER, image: context.flag('wait-master-image') ?? 'busybox:1.36.1', command }
}

export const pytorch: JobPlugin = {
  onTask(spec, task, context) {
    const [master, workers] = [taskIn('master', context), taskIn('worker', context)]
    if (!master) return
    const [address, port] = [addressOf(context, master, 0), portOf(context, 23456)]
    // One task may have both roles, and counts once.
    const size = sumOf(new Set([master, workers]), (each) => each?.replicas ?? 0)
    openPort(spec.containers, 'pytorchjob-port', port)
    setEnv(spec.containers, { MASTER_ADDR: address, MASTER_PORT: `${port}`, WORLD_SIZE: `${size}` })

    const { initContainers = [] } = spec
    const waits = task === workers && context.flag('wait-master-enabled') === 'true'
    if (waits && !initContainers.some(({ name }) => name === WAITER))
      spec.initContainers = [...initContainers, waiterFor(address, port, context)]
  },
  onPod(spec, task, index, context) {
    const master = taskIn('master', context)
    if (master && task === taskIn('worker', context)) setEnv(spec.containers, { RANK: `${index + 1}` })
    else if (task === master) setEnv(spec.containers, { RANK: '0' })
  },
}

const TENSORFLOW_ROLES = ['ps', 'worker', 'chief', 'evaluator']

export const tensorflow: JobPlugin = {
  onPod(spec, task, index, context) {
    if (context.tasks.length === 1 && task.replicas === 1) return
    const cluster = TENSORFLOW_ROLES.flatMap((role) => {
      const roleTask = taskIn(role, context)
      if (!roleTask?.replicas) return []
      const hostOf = (_: unknown, each: number) => `${addressOf(context, roleTask, each)}:${portOf(context, 2222)}`
      return [[role, Array.from({ length: roleTask.replicas }, hostOf)]]
    })
    const type = TENSORFLOW_ROLES.find((role) => taskIn(role, context) === task) ?? task.name
    setEnv(spec.containers, {
      TF_CONFIG: JSON.stringify({ cluster: Object.fromEntries(cluster), task: { type, index } }),
    })
  },
}
