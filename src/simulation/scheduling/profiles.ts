import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { Cache } from '../../kube/collections.js'
import { getOrCreate } from '../../kube/collections.js'
import type { Kind } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { readProfiles } from '../../scheduler/configuration.js'
import type { Profile } from '../../scheduler/profile.js'
import { Scheduler } from '../../scheduler/scheduler.js'
import type { ControlPlane } from '../control-plane.js'

interface Configured {
  profileFor(schedulerName: string): Profile | undefined
  readonly caveat: Caveat | undefined
}

/** kube-scheduler's profiles, each with the `Scheduler` that decides by it. */
export class Profiles {
  /** The kind of the object that configures them, if one in the cluster does. */
  readonly configuredBy: Kind | undefined
  readonly #current: () => Configured
  readonly #cluster: Cluster
  readonly #schedulers: Cache<Profile, Scheduler> = new Map()
  /** Schedulers whose score weights are all 0, for trials in which any node that fits may be chosen. */
  readonly #unscored: Cache<Profile, Scheduler> = new Map()

  constructor({ cluster, settings, service }: Pick<ControlPlane, 'cluster' | 'settings' | 'service'>) {
    const stored = settings.schedulerConfig ? undefined : service?.schedulerConfig
    this.configuredBy = stored?.kind
    this.#current = cluster.objects.derived(stored ? [stored.kind] : [], () => {
      const { document = settings.schedulerConfig, caveat } = stored?.read() ?? {}
      return { profileFor: readProfiles(document, cluster.notes), caveat }
    })
    this.#cluster = cluster
    // A faulty file is an error even if no pod is scheduled.
    this.#current()
  }

  profileFor(schedulerName: string): Profile | undefined {
    return this.#current().profileFor(schedulerName)
  }

  /** Set if the real scheduler may have other profiles. */
  get caveat(): Caveat | undefined {
    return this.#current().caveat
  }

  /** The scheduler for the pod's `schedulerName`, or `undefined` if no profile has that name. */
  schedulerFor({ schedulerName }: PodShape): Scheduler | undefined {
    const profile = this.profileFor(schedulerName)
    if (!profile) return undefined
    const cluster = this.#cluster
    if (!profile.unknownScores || !cluster.chance.ignoresUnknownScores) {
      return getOrCreate(this.#schedulers, profile, () => new Scheduler(cluster, profile))
    }
    const unscored = () => ({ ...profile, plugins: profile.plugins.map((each) => ({ ...each, weight: 0 })) })
    return getOrCreate(this.#unscored, profile, () => new Scheduler(cluster, unscored()))
  }
}
