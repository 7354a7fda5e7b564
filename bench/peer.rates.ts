// How fast the real kube-scheduler decides, counting only its algorithm time.
import { setTimeout as sleep } from 'node:timers/promises'
import { type ControlPlane, type KubeObject, startControlPlane } from '../test/real/control-plane.js'
import { load, POD, removeAll } from '../test/real/objects.js'

export interface PeerInput {
  nodes: KubeObject[]
  /** Pending pods, each with its namespace. */
  pods: KubeObject[]
  /** What else the pods need, such as the ReplicaSets that give them default spreading. */
  owners?: KubeObject[]
  /** How many pods to schedule, taken at even steps through `pods`. */
  sample?: number
}

/** Rates are in pods a second. */
export interface PeerRates {
  sample: number
  defaultSampling: number
  everyNodeScored: number
}

const ALGORITHM_TIME = 'scheduler_scheduling_algorithm_duration_seconds'

/** Binds queue up behind this limit while scheduling runs ahead, so the API server leaves the cores to the scheduler. */
const THROTTLE = { qps: 10, burst: 30 }

function metric(metrics: string, name: string): number {
  return Number(new RegExp(`^${name} (.+)$`, 'm').exec(metrics)?.[1] ?? 0)
}

async function rate(plane: ControlPlane, pods: KubeObject[], percentageOfNodesToScore: number): Promise<number> {
  await load(plane.api, pods)
  const clientConnection = { kubeconfig: plane.kubeconfig, ...THROTTLE }
  const { program, metrics } = await plane.startScheduler({ config: { percentageOfNodesToScore, clientConnection } })
  let [decided, seconds] = [0, 0]
  while (decided < pods.length) {
    await program.until('the scheduler to decide', async () => {
      // Serving metrics takes processor time too.
      await sleep(1000)
      const [before, latest] = [decided, await metrics()]
      decided = metric(latest, `${ALGORITHM_TIME}_count`)
      seconds = metric(latest, `${ALGORITHM_TIME}_sum`)
      return decided > before
    })
  }
  await program.stop()
  await removeAll(plane.api, [POD])
  return decided / seconds
}

export async function measurePeer({ nodes, pods, owners = [], sample = 1000 }: PeerInput): Promise<PeerRates> {
  const step = Math.ceil(pods.length / sample)
  const sampled = pods.filter((_, index) => index % step === 0)
  const names = new Set([...owners, ...sampled].flatMap(({ metadata }) => metadata.namespace ?? []))
  names.delete('default')
  const namespaces = [...names].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }))
  const plane = await startControlPlane()
  try {
    await load(plane.api, [...namespaces, ...nodes, ...owners])
    return {
      sample: sampled.length,
      defaultSampling: await rate(plane, sampled, 0),
      everyNodeScored: await rate(plane, sampled, 100),
    }
  } finally {
    await plane.stop()
  }
}
