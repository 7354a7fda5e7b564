import type { Cluster } from '../../../cluster/cluster.js'
import { type Cache, distinct, getOrCreate, own } from '../../../kube/collections.js'
import type { Caveat } from '../../../kube/notes.js'
import { keyOf } from '../../../kube/objects/meta.js'
import type { Document } from '../../../kube/source.js'
import { listSome } from '../../../kube/wording.js'
import { INSTALLED_CONFIG, VolcanoConfig } from './config.js'
import { INSTALLED_MARK, parseConfig, readConfig, VOLCANO_CONFIG_KEY } from './written.js'

/** The configuration that Volcano is taken to run with. */
export interface FoundConfig {
  readonly config: VolcanoConfig
  /** Whether the input says nothing of it, so that it is the installer's. */
  readonly isAssumed: boolean
  /** Set if Volcano may run with another. */
  readonly caveat?: Caveat | undefined
}

function unsure(reason: string): Caveat {
  return { code: 'volcano-configuration', message: `${reason} Pass the one that it runs with as --volcano-config.` }
}

function configIn(stored: string): VolcanoConfig | undefined {
  if (stored === INSTALLED_MARK) return INSTALLED_CONFIG
  const { config } = parseConfig(stored)
  return config && new VolcanoConfig(config)
}

/** Follows the cluster's ConfigMap, unless the user has given a configuration. `config` changes only with its text. */
export function configFinder({ objects }: Cluster, given: Document | undefined): () => FoundConfig {
  if (given) {
    const found = { config: new VolcanoConfig(readConfig(given)), isAssumed: false }
    return () => found
  }
  const parsed: Cache<string, VolcanoConfig | undefined> = new Map()
  return objects.derived(['ConfigMap'], () => {
    const configMaps = objects.list('ConfigMap').filter(({ data }) => own(data, VOLCANO_CONFIG_KEY) !== undefined)
    const [stored, other] = distinct(configMaps.map(({ data }) => own(data, VOLCANO_CONFIG_KEY)))
    if (stored === undefined) return { config: INSTALLED_CONFIG, isAssumed: true }
    const config = getOrCreate(parsed, stored, () => configIn(stored))
    const names = listSome(configMaps.map(({ metadata }) => keyOf(metadata)))
    const reason =
      other !== undefined
        ? `The ConfigMaps ${names} configure Volcano in different ways.`
        : !config && `Volcano's configuration in ConfigMap ${names} is invalid, or an older snapshot has left it out.`
    return { config: config ?? INSTALLED_CONFIG, isAssumed: false, caveat: reason ? unsure(reason) : undefined }
  })
}
