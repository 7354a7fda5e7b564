// Puts scenarios to the real kube-apiserver and kube-scheduler, one after another on one control plane.
import { randomUUID } from 'node:crypto'
import { ApiError, collectionPath, type KubeObject, objectPath } from './api.js'
import { type ControlPlane, isAtLeast, kubeVersion, type Scheduler, startControlPlane, until } from './control-plane.js'
import { FIXTURES } from './generators/fixtures.js'
import { distinctKinds, dump, kindOf, load, nameOf, POD, removeAll, withoutBookkeeping } from './objects.js'
import { Observer } from './observer.js'
import type { Answer, Probe, Recording, Scenario } from './scenario.js'

const RBAC = 'rbac.authorization.k8s.io'
const READ_ONLY_ROLE: KubeObject[] = [
  {
    ...kindOf(`${RBAC}/v1`, 'ClusterRole'),
    metadata: { name: 'reader' },
    rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }],
  },
  {
    ...kindOf(`${RBAC}/v1`, 'ClusterRoleBinding'),
    metadata: { name: 'reader' },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'reader' },
    subjects: [{ apiGroup: RBAC, kind: 'User', name: 'reader' }],
  },
]

// These change when a pod is tried again, not what is decided: each pod gets exactly one cycle.
const ONE_CYCLE = {
  config: { podInitialBackoffSeconds: 3600, podMaxBackoffSeconds: 3600 },
  flags: () => (isAtLeast(33) ? ['--feature-gates=SchedulerPopFromBackoffQ=false,SchedulerAsyncPreemption=false'] : []),
}

/** What follows the filters' sentence changes from one Kubernetes release to the next. */
const AFTER_THE_FILTERS = /(?<=\.) (?:no new claims|still not schedulable|preemption:|not found)/

interface StoredClaim extends KubeObject {
  status?: { allocation?: { devices: { results?: { driver: string; pool: string; device: string }[] } } }
}

export class RealScheduler {
  readonly #observer = new Observer()
  #extender: object = {}
  #readOnlyKubeconfig = ''

  private constructor(readonly plane: ControlPlane) {}

  static async start(): Promise<RealScheduler> {
    const token = randomUUID()
    const plane = await startControlPlane({
      rbac: true,
      tokens: [{ token, user: 'reader' }],
      apiServerFlags: ['--disable-admission-plugins=StorageObjectInUseProtection'],
    })
    const real = new RealScheduler(plane)
    real.#readOnlyKubeconfig = plane.writeKubeconfig('reader', { token })
    real.#extender = await real.#observer.listen()
    await load(plane.api, [...READ_ONLY_ROLE, ...FIXTURES])
    await real.#untilAdmissionKnowsFixtures()
    return real
  }

  /** Admission reads from caches. Storage classes are the last fixtures to be made. */
  async #untilAdmissionKnowsFixtures(): Promise<void> {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
    const claim = { ...kindOf('v1', 'PersistentVolumeClaim'), metadata: { name: 'trial' }, spec }
    const path = `${collectionPath(claim, 'default')}?dryRun=All`
    await until('the default storage class', async () => {
      const admitted = await this.plane.api.request<{ spec: object }>('POST', path, claim)
      return 'storageClassName' in admitted.spec
    })
  }

  /** Leaves the control plane as it found it. */
  async ask({ objects, probes, schedulerConfig, sequence }: Scenario): Promise<Recording> {
    const { api } = this.plane
    const claims = probes.flatMap((probe) => probe.claims)
    let scheduler: Scheduler | undefined
    try {
      await load(api, objects)
      const cluster = await dump(api, distinctKinds([...FIXTURES, ...objects]))
      // A scheduler that starts after everything exists cannot have a stale cache.
      await load(api, claims)
      scheduler = await this.#startScheduler(schedulerConfig, sequence)
      const answered = []
      for (const probe of probes) answered.push({ ...probe, answer: await this.#answer(probe, scheduler, cluster) })
      return { kubeVersion: kubeVersion(), cluster, schedulerConfig, probes: answered }
    } finally {
      await scheduler?.program.stop()
      await removeAll(api, [POD, ...distinctKinds([...objects, ...claims])])
    }
  }

  /** Without the right to write, a scheduler decides as usual, but its binds and preemptions change nothing. */
  #startScheduler(config: object | undefined, mayWrite = false): Promise<Scheduler> {
    const kubeconfig = mayWrite ? this.plane.kubeconfig : this.#readOnlyKubeconfig
    const clientConnection = { kubeconfig, qps: 5000, burst: 5000 }
    return this.plane.startScheduler({
      config: { ...config, ...ONE_CYCLE.config, clientConnection, extenders: [this.#extender] },
      flags: [...ONE_CYCLE.flags(), ...Observer.flags],
      onLog: this.#observer.onLog,
    })
  }

  async #answer(probe: Probe, scheduler: Scheduler, cluster: KubeObject[]): Promise<Answer> {
    const { api } = this.plane
    const cycle = this.#observer.follow(probe.pod)
    try {
      await api.create(probe.pod)
    } catch (error) {
      if (!(error instanceof ApiError && [403, 422].includes(error.status))) throw error
      return { refused: JSON.parse(error.message.slice(error.message.indexOf('{'))).message, feasible: [], scores: {} }
    }
    await scheduler.program.until(`a verdict on ${nameOf(probe.pod)}`, () => cycle.finished)
    const { feasible, scores, message, error, preemption, boundTo } = cycle
    if (boundTo) return { feasible, scores, bound: await this.#readBack(probe, boundTo) }
    await api.request('DELETE', objectPath(probe.pod))
    const victims = cluster.filter(({ metadata }) => preemption?.victimUids.includes(metadata.uid ?? ''))
    return {
      feasible,
      scores,
      message: message?.split(AFTER_THE_FILTERS)[0],
      // With a feasible node, the error is only that of the refused bind.
      error: feasible.length > 0 ? undefined : error,
      preemption: preemption && { node: preemption.node, victims: victims.map(nameOf).sort() },
    }
  }

  async #readBack({ pod, claims }: Probe, node: string): Promise<Answer['bound']> {
    const read = (object: KubeObject) => this.plane.api.request<StoredClaim>('GET', objectPath(object))
    const stored = await Promise.all([pod, ...claims].map(read))
    const results = stored.flatMap(({ status }) => status?.allocation?.devices.results ?? [])
    const devices = results.map(({ driver, pool, device }) => `${driver}/${pool}/${device}`).sort()
    return { node, devices, objects: stored.map(withoutBookkeeping) }
  }

  async stop(): Promise<void> {
    this.#observer.close()
    await this.plane.stop()
  }
}
