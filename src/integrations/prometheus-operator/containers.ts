import type { Container, PodSpec } from '../../kube/objects/pod.js'
import { overlay } from '../../kube/overlay.js'
import type { Component } from './components.js'
import type { MonitoringObject } from './objects.js'

type Spec = NonNullable<MonitoringObject['spec']>

/** The size of config-reloader, unless the operator was started with other flags. */
export const RELOADER_SIZE = { cpu: '10m', memory: '50Mi' }
const RELOADER_PORT = 8080

const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } }

function imageOf({ image, version }: Pick<Spec, 'image' | 'version'>, repository: string): string {
  return image || (version ? `${repository}:${version}` : repository)
}

function reloader(name: string): Container {
  const image = 'quay.io/prometheus-operator/prometheus-config-reloader'
  return { name, image, securityContext, resources: { requests: RELOADER_SIZE, limits: RELOADER_SIZE } }
}

/** The containers that the operator makes, before the object's resources and overrides. */
export function ownContainers(component: Component, spec: Spec): Pick<PodSpec, 'containers' | 'initContainers'> {
  // Only on the host's network do ports keep pods apart.
  const listening = (containerPort: number) => spec.hostNetwork && !spec.listenLocal && { ports: [{ containerPort }] }
  const main = { name: component.container, image: imageOf(spec, component.image), securityContext }
  const thanos = spec.thanos && { name: 'thanos-sidecar', image: imageOf(spec.thanos, 'quay.io/thanos/thanos') }
  return {
    containers: [
      { ...main, ...listening(component.webPort) },
      { ...reloader('config-reloader'), ...listening(RELOADER_PORT) },
      ...(thanos ? [{ ...thanos, securityContext }] : []),
    ],
    initContainers: component.hasInitReloader ? [reloader('init-config-reloader')] : undefined,
  }
}

export function withDefaultMemory(container: Container, { container: name, memory }: Component): Container {
  if (container.name !== name || !memory) return container
  const { resources } = container
  return { ...container, resources: { ...resources, requests: { memory, ...resources?.requests } } }
}

/** The object's `containers` are a strategic merge patch: one with a known name changes only what it mentions. */
export function patched(containers: readonly Container[] = [], patches: readonly Container[] = []): Container[] {
  const merged = containers.map((container) => {
    const patch = patches.find(({ name }) => name === container.name)
    if (!patch) return container
    const resources = overlay(container.resources, patch.resources)
    return { ...(overlay(container, patch) as Container), resources } as Container
  })
  return [...merged, ...patches.filter(({ name }) => !containers.some((container) => container.name === name))]
}
