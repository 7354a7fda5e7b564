import type { Cluster } from '../../cluster/cluster.js'
import { fields, fieldsWith, type Infer, text } from '../../kube/objects/fields.js'
import { header } from '../../kube/objects/meta.js'
import type { KindDefinition } from '../../questions/integration.js'
import type { StoredSchedulerConfig } from '../../simulation/managed-service.js'
import { readRawConfig } from './raw-config.js'

const schedulerConfiguration = fieldsWith(header, { spec: fields({ rawConfig: text }) })
type SchedulerConfiguration = Infer<typeof schedulerConfiguration>

declare module '../../kube/kinds.js' {
  interface ObjectTypes {
    AksSchedulerConfiguration: SchedulerConfiguration
  }
}

/** The only name under which AKS reads one. */
const NAME = 'upstream'

export const SCHEDULER_CONFIGURATION: KindDefinition<'AksSchedulerConfiguration'> = {
  id: 'AksSchedulerConfiguration',
  group: 'aks.azure.com',
  version: 'v1alpha1',
  kind: 'SchedulerConfiguration',
  plural: 'schedulerconfigurations',
  namespaced: false,
  schema: schedulerConfiguration,
  // AKS rejects it only after it is stored, and keeps the last one that it accepted. To pods that is a refusal.
  validate({ metadata, spec }, root) {
    root.at('metadata', 'name').oneOf(metadata.name, [NAME])
    const { fault } = readRawConfig(spec?.rawConfig ?? '')
    if (fault) root.at('spec', 'rawConfig').refuse(`AKS rejects it: ${fault}`)
  },
  whenForbidden: {
    risk: "the profiles of AKS's scheduler are unknown",
    concerns: ({ sim, shape }) => !sim.settings.schedulerConfig && !shape.spec.nodeName,
  },
}

export function configurationIn({ objects }: Cluster): SchedulerConfiguration | undefined {
  return objects.get(SCHEDULER_CONFIGURATION.id, NAME)
}

export function storedConfiguration(cluster: Cluster): StoredSchedulerConfig {
  return {
    kind: SCHEDULER_CONFIGURATION.id,
    read() {
      const { document, fault } = readRawConfig(configurationIn(cluster)?.spec?.rawConfig ?? '')
      if (!fault) return { document }
      const message = `SchedulerConfiguration ${NAME} is invalid (${fault}), so AKS runs the last one that it accepted. Pass that with --scheduler-config.`
      return { document, caveat: { code: 'assumed-profile', message } }
    },
  }
}
