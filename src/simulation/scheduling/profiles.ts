import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { Cache } from '../../kube/collections.js'
import { getOrCreate } from '../../kube/collections.js'
import { readProfiles } from '../../scheduler/configuration.js'
import type { Profile } from '../../scheduler/profile.js'
import { Scheduler } from '../../scheduler/scheduler.js'
import type { ControlPlane } from '../control-plane.js'

/** kube-scheduler's profiles, each with the `Scheduler` that decides by it. */
export class Profiles {
  readonly profileFor: (schedulerName: string) => Profile | undefined
  readonly #cluster: Cluster
  readonly #schedulers: Cache<Profile, Scheduler> = new Map()
  /** Schedulers whose score weights are all 0, for trials in which any node that fits may be chosen. */
  readonly #unscored: Cache<Profile, Scheduler> = new Map()

  constructor({ cluster, settings }: Pick<ControlPlane, 'cluster' | 'settings'>) {
    this.profileFor = readProfiles(settings.schedulerConfig, cluster.notes)
    this.#cluster = cluster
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
