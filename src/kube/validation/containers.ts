import type { Container, PodSpec } from '../objects/pod.js'
import { didYouMean } from '../suggest.js'
import { describeValue } from '../wording.js'
import type { Field } from './field.js'
import { checkResources } from './resources.js'
import { dnsLabel } from './syntax.js'

const HIGHEST_PORT = 65535

/** An item of a container's `resources.claims`. */
interface ClaimUse {
  readonly name?: string
  readonly request?: string
}

function checkClaimUses(uses: readonly ClaimUse[], spec: PodSpec, field: Field): void {
  const declared = (spec.resourceClaims ?? []).map(({ name = '' }) => name)
  const usedWhole = new Set(uses.filter((use) => !use.request).map((use) => use.name))
  field.distinct(uses, ({ name, request }) => (usedWhole.has(name) ? name : `${name}/${request}`))
  field.each(uses, ({ name = '', request }, at) => {
    if (!declared.includes(name)) {
      at.refuse(`${describeValue(name)} is not among the pod's resourceClaims${didYouMean(name, declared)}`)
    }
    at.at('request').follows(request || undefined, dnsLabel)
  })
}

function checkContainer(container: Container, spec: PodSpec, field: Field): void {
  field.at('name').follows(container.name ?? '', dnsLabel)
  if (!container.image) field.at('image').refuse('must not be empty')
  field.at('ports').each(container.ports, ({ containerPort = 0, hostPort, protocol }, at) => {
    at.at('containerPort').between(containerPort, 1, HIGHEST_PORT)
    at.at('hostPort').between(hostPort, 0, HIGHEST_PORT)
    at.at('protocol').oneOf(protocol || undefined, ['TCP', 'UDP', 'SCTP'])
  })
  const resources: Container['resources'] & { claims?: ClaimUse[] } = container.resources ?? {}
  checkResources(resources, field.at('resources'))
  if (resources.claims) checkClaimUses(resources.claims, spec, field.at('resources', 'claims'))
}

function checkRestartPolicy({ restartPolicy }: Container, isInit: boolean, field: Field): void {
  if (isInit) field.oneOf(restartPolicy, ['Always'])
  else if (restartPolicy !== undefined) field.refuse('can be set only for an init container')
}

function claimHostPorts({ ports }: Container, taken: Set<string>, field: Field): void {
  field.at('ports').each(ports, ({ hostPort, hostIP = '', protocol }, at) => {
    if (!hostPort) return
    const address = `${hostIP}:${hostPort}/${protocol || 'TCP'}`
    if (taken.has(address)) at.at('hostPort').refuse(`the pod takes host port ${hostPort} twice`)
    taken.add(address)
  })
}

export function checkContainers(spec: PodSpec, field: Field): void {
  if (!spec.containers?.length) field.at('containers').refuse('needs at least one container')
  const names = new Set<string | undefined>()
  const hostPorts = new Set<string>()
  for (const list of ['containers', 'initContainers'] as const) {
    const isInit = list === 'initContainers'
    field.at(list).each(spec[list], (container, at) => {
      const { name, ports } = container
      checkContainer(container, spec, at)
      if (field.features.allowsOnlySidecarsARestartPolicy) checkRestartPolicy(container, isInit, at.at('restartPolicy'))
      if (name && names.has(name)) at.at('name').refuse(`another container is named ${describeValue(name)}`)
      names.add(name)
      // Init containers run one at a time, so they cannot clash with each other.
      claimHostPorts(container, isInit ? new Set() : hostPorts, at)
      at.at('ports').each(spec.hostNetwork && !isInit ? ports : undefined, ({ containerPort, hostPort }, port) => {
        if (hostPort && hostPort !== containerPort) {
          port.at('hostPort').refuse('must equal containerPort with hostNetwork')
        }
      })
    })
  }
}
