import { distinct, own } from '../../kube/collections.js'
import type { FieldSource } from '../../kube/kinds.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { Container, PodTemplate, Volume } from '../../kube/objects/pod.js'
import { isQuantity } from '../../kube/quantity.js'
import type { OperatedPodSet } from '../../simulation/operators/pod-set.js'
import { confOf, confUnder } from './conf.js'
import { executorBounds } from './executors.js'
import { scheduled } from './gangs.js'
import type { Role, SparkApplicationObject, SparkSpec } from './objects.js'
import { resourcesOf } from './resources.js'

// The driver and the executors, as Spark makes them and the operator's webhook completes them.

const ROLE_LABEL = 'spark-role'
/** The ports that Spark declares. On the host's network they are ports of the node. */
const PORTS = { driver: [7078, 7079, 4040], executor: [7079] }

export function driverName(application: string): string {
  return `${application}-driver`
}

export function hasRole(labels: Labels, role: Role): boolean {
  return own(labels, ROLE_LABEL) === role
}

function fieldsOf(spec: SparkSpec, role: Role): FieldSource[] {
  const from = (name: string, ...field: string[]) => ({ field, path: ['spec', role, name] })
  const sameName = ['affinity', 'tolerations', 'initContainers', 'schedulerName', 'priorityClassName', 'hostNetwork']
  return [
    from('labels', 'metadata', 'labels'),
    from('annotations', 'metadata', 'annotations'),
    // The webhook refuses an application that has a node selector in both places.
    {
      field: ['spec', 'nodeSelector'],
      path: spec.nodeSelector ? ['spec', 'nodeSelector'] : ['spec', role, 'nodeSelector'],
    },
    ...[...sameName, 'terminationGracePeriodSeconds'].map((name) => from(name, 'spec', name)),
    from('serviceAccount', 'spec', 'serviceAccountName'),
    from('podSecurityContext', 'spec', 'securityContext'),
  ]
}

/** Spark makes a claim for each pod in place of one named `OnDemand`, which is what an ephemeral volume does. */
function claimVolume(name: string, { claimName, storageClass, sizeLimit }: Partial<Record<string, string>>): Volume {
  if (claimName !== 'OnDemand' && !claimName?.includes('SPARK_EXECUTOR_ID'))
    return { name, persistentVolumeClaim: { claimName } }
  const resources = { requests: { storage: isQuantity(sizeLimit) ? sizeLimit : '1Gi' } }
  const spec = { accessModes: ['ReadWriteOnce'], storageClassName: storageClass, resources }
  return { name, ephemeral: { volumeClaimTemplate: { spec } } }
}

function volumesOf(spec: SparkSpec, role: Role, written: readonly Volume[] = []): Volume[] | undefined {
  const prefix = `kubernetes.${role}.volumes.persistentVolumeClaim`
  const claims = distinct(Object.keys(confUnder(spec, prefix)).map((key) => key.replace(/\..*/, ''))).flatMap(
    (name) => {
      const options = confUnder(spec, `${prefix}.${name}.options`)
      return own(options, 'claimName') ? claimVolume(name, options) : []
    },
  )
  const { volumeMounts = [] } = spec[role] ?? {}
  const mounted = (spec.volumes ?? []).filter(({ name }) => volumeMounts.some((mount) => mount.name === name))
  const all = [...claims, ...mounted, ...written]
  const unique = all.filter(({ name }, position) => all.findIndex((other) => other.name === name) === position)
  return unique.length > 0 ? unique : undefined
}

/** The template's container of Spark's name, or else its first, becomes the main one. */
function containersOf(
  spec: SparkSpec,
  role: Role,
  { containers = [], hostNetwork }: PodTemplate['spec'] = {},
): Container[] {
  const name = `spark-kubernetes-${role}`
  const written = containers.find((each) => each.name === name) ?? containers[0]
  const { image, securityContext, sidecars = [] } = spec[role] ?? {}
  const main: Container = {
    name,
    ...written,
    image: image || spec.image || written?.image || 'spark',
    resources: resourcesOf(spec, role, written?.resources),
    securityContext: securityContext ?? written?.securityContext,
    ...(hostNetwork && { ports: PORTS[role].map((containerPort) => ({ containerPort })) }),
  }
  return [main, ...containers.filter((each) => each !== written), ...sidecars]
}

function completed(
  { metadata, spec: pod = {} }: PodTemplate,
  application: SparkApplicationObject,
  role: Role,
): PodTemplate {
  const {
    metadata: { name, labels: inherited = {} },
    spec = {},
  } = application
  const labels = {
    ...confUnder(spec, `kubernetes.${role}.label`),
    ...Object.fromEntries(Object.entries(inherited).filter(([key]) => !key.startsWith('kueue.x-k8s.io/'))),
    ...metadata?.labels,
    [ROLE_LABEL]: role,
    'spark-app-name': name,
    'sparkoperator.k8s.io/app-name': name,
    'sparkoperator.k8s.io/launched-by-spark-operator': 'true',
  }
  const selectors = ['', `.${role}`].map((scope) => confUnder(spec, `kubernetes${scope}.node.selector`))
  const nodeSelector: Labels = Object.assign({}, ...selectors, pod.nodeSelector)
  // The webhook adds its tolerations to those of the template.
  const { tolerations, template } = spec[role] ?? {}
  const ofTemplate = tolerations ? (template?.spec?.tolerations ?? []) : []
  const schedulerName = confOf(spec, `kubernetes.${role}.scheduler.name`) ?? confOf(spec, 'kubernetes.scheduler.name')
  const whole = {
    ...pod,
    schedulerName: spec[role]?.schedulerName || schedulerName || pod.schedulerName,
    restartPolicy: 'Never',
    nodeSelector: Object.keys(nodeSelector).length > 0 ? nodeSelector : undefined,
    tolerations: pod.tolerations && [...ofTemplate, ...pod.tolerations],
    containers: containersOf(spec, role, pod),
    volumes: volumesOf(spec, role, pod.volumes),
  }
  return scheduled({ metadata: { ...metadata, labels }, spec: whole }, application)
}

/** The pod sets of the driver and of the executors, in that order. */
export function podSetsOfApplication(application: SparkApplicationObject): [OperatedPodSet, OperatedPodSet] {
  const { metadata, spec = {} } = application
  const shared = (role: Role) => ({
    title: role === 'driver' ? 'the driver' : 'the executors',
    path: spec[role]?.template ? ['spec', role, 'template'] : undefined,
    fields: fieldsOf(spec, role),
    complete: (template: PodTemplate) => completed(template, application, role),
    includes: ({ labels }: { readonly labels: Labels }) => hasRole(labels, role),
    update: 'on-delete' as const,
  })
  const driver = driverName(metadata.name)
  const podName = spec.driver?.podName || confOf(spec, 'kubernetes.driver.pod.name') || driver
  const executors = { name: `${metadata.name}-exec`, count: executorBounds(spec).initial, after: [driver] }
  return [
    { ...shared('driver'), name: driver, count: 1, member: () => ({ name: podName }) },
    { ...shared('executor'), ...executors, countPath: ['spec', 'executor', 'instances'] },
  ]
}
