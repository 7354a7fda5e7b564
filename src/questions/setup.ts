import { loadCluster } from '../cluster/load.js'
import type { Origin, Resource } from '../kube/kinds.js'
import { Notes } from '../kube/notes.js'
import type { Settings } from '../simulation/settings.js'
import { Simulation } from '../simulation/simulation.js'
import { inferAbsentOwners } from '../simulation/workloads/inferred-owners.js'
import type { Location } from './results.js'

/** What every question starts from. */
export interface Inputs {
  readonly cluster: readonly Resource[]
  readonly settings?: Settings | undefined
  /** What reading the input had to say. */
  readonly notes?: Notes | undefined
}

/** A result, with what it came from and the cluster as it ended, for reports that show more than the result holds. */
export interface Answer<Result, Asked extends Inputs = Inputs> {
  readonly result: Result
  readonly inputs: Asked
  readonly sim: Simulation
}

/** The cluster with its control plane, before any controller has run. */
export function setUp(
  { cluster: resources, settings, notes = new Notes() }: Inputs,
  { inferOwners = true } = {},
): Simulation {
  const cluster = loadCluster(resources, notes)
  if (inferOwners) inferAbsentOwners(cluster)
  return new Simulation(cluster, settings)
}

export function locationOf(origin: Origin | undefined): Location {
  return origin?.source.line === undefined
    ? {}
    : { file: origin.source.file, line: origin.source.line, template: origin.source.template }
}
