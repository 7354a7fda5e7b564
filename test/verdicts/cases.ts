// Objects at the edges of validation, each with what kube-apiserver 1.34.3 said to it. A file for each older release has
// the cases to which that said something else.
import { readFileSync } from 'node:fs'
import { load } from 'js-yaml'

export const RECORDING = new URL('./recording.txt', import.meta.url)
export const OLDER_RELEASES = ['1.30', '1.31', '1.32', '1.33']
export const recordingOf = (release: string) => new URL(`./${release}.txt`, import.meta.url)
export const ACCEPTED = 'accepted'
/** The server could not decode the object, and so named no field. */
export const MALFORMED = 'malformed'

const POD = '{containers: [{name: c, image: i}]}'
const LABELS = 'labels: {app: web}'
const SELECTOR = 'selector: {matchLabels: {app: web}}'
const TEMPLATE = `template: {metadata: {${LABELS}}, spec: ${POD}}`
const JOB = `{template: {metadata: {${LABELS}}, spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}`
const CLAIM = '{devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}'

/** A valid object of each kind: its version, whether it has a namespace, and its other fields. */
const BASES: Record<string, [string, boolean, string]> = {
  Pod: ['v1', true, `spec: ${POD}`],
  Node: ['v1', false, ''],
  Namespace: ['v1', false, ''],
  ConfigMap: ['v1', true, ''],
  LimitRange: ['v1', true, ''],
  ResourceQuota: ['v1', true, ''],
  ReplicationController: ['v1', true, `spec: {${TEMPLATE}}`],
  PersistentVolumeClaim: ['v1', true, 'spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}'],
  PersistentVolume: ['v1', false, 'spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, local: {path: /d}}'],
  Deployment: ['apps/v1', true, `spec: {${SELECTOR}, ${TEMPLATE}}`],
  ReplicaSet: ['apps/v1', true, `spec: {${SELECTOR}, ${TEMPLATE}}`],
  StatefulSet: ['apps/v1', true, `spec: {${SELECTOR}, ${TEMPLATE}}`],
  DaemonSet: ['apps/v1', true, `spec: {${SELECTOR}, ${TEMPLATE}}`],
  Job: ['batch/v1', true, `spec: ${JOB}`],
  CronJob: ['batch/v1', true, `spec: {schedule: "@daily", jobTemplate: {spec: ${JOB}}}`],
  PodDisruptionBudget: ['policy/v1', true, `spec: {${SELECTOR}}`],
  PriorityClass: ['scheduling.k8s.io/v1', false, 'value: 1'],
  RuntimeClass: ['node.k8s.io/v1', false, 'handler: h'],
  ResourceClaim: ['resource.k8s.io/v1', true, `spec: ${CLAIM}`],
  ResourceClaimTemplate: ['resource.k8s.io/v1beta2', true, `spec: {spec: ${CLAIM}}`],
  DeviceClass: ['resource.k8s.io/v1', false, ''],
  ResourceSlice: [
    'resource.k8s.io/v1',
    false,
    'spec: {driver: d.io, nodeName: node, pool: {name: p, resourceSliceCount: 1}, devices: [{name: d}]}',
  ],
  DeviceTaintRule: ['resource.k8s.io/v1alpha3', false, 'spec: {taint: {key: k, effect: NoSchedule}}'],
}

/** `<a*64>` stands for 64 times `a`. */
function parse(yaml: string) {
  return load(yaml.replace(/<([^<>]+)\*(\d+)>/g, (_, text, times) => text.repeat(times)))
}

/** A valid object of the heading's kind, with the fields of `change` set at the heading's path. */
export function objectFor(heading: string, change: string) {
  const [kind, path = '', version] = heading.split(' ')
  const [apiVersion, namespaced, fields] = BASES[kind]
  const metadata = `{name: web, ${LABELS}${namespaced ? ', namespace: default' : ''}}`
  const object = parse(`{apiVersion: ${version ?? apiVersion}, kind: ${kind}, metadata: ${metadata}, ${fields}}`)
  const steps = path.split('.').filter(Boolean)
  let place = object
  for (const [position, step] of steps.entries()) {
    place[step] ??= steps[position + 1] === '0' ? [] : {}
    place = place[step]
  }
  Object.assign(place, parse(`{${change}}`))
  return object
}

/** Lines are `[Kind path]` headings, or `change => verdict`, where a verdict lists the refused fields. */
export function recordedCases(recording = RECORDING) {
  let heading = ''
  return readFileSync(recording, 'utf8')
    .split('\n')
    .flatMap((line) => {
      heading = /^\[(.*)\]$/.exec(line)?.[1] ?? heading
      const [change, verdict] = line.split(/ => ?/)
      return verdict === undefined ? [] : [{ heading, change, verdict, object: objectFor(heading, change) }]
    })
}

/** The server's paths have quirks past their first index, so both sides are cut there. */
export function stemOf(field: string): string {
  return field.replace(/\[.*/, '')
}

/** The cases with the verdicts of 1.34, without those of DRA: an older release does not serve its kinds by default. */
export function casesForOlderReleases() {
  return recordedCases().filter(({ object }) => !object.apiVersion.startsWith('resource.k8s.io/'))
}
