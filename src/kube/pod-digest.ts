import { isRecord, withoutNulls } from './collections.js'
import { specDigest } from './spec-digest.js'
import { isTokenVolume } from './well-known.js'

type Fields = Record<string, unknown>

/** What an update may change, or admission fills in. A stored pod keeps these, so they are checked one by one. */
const CHECKED_IN_PODS = [
  ...['tolerations', 'schedulingGates', 'activeDeadlineSeconds', 'nodeSelector', 'affinity'],
  ...['nodeName', 'priority', 'priorityClassName', 'preemptionPolicy', 'overhead'],
]
const CHECKED_IN_CONTAINERS = ['image', 'imagePullPolicy', 'resources']
const POD_DEFAULTS: Fields = { serviceAccount: 'default', serviceAccountName: 'default', enableServiceLinks: true }

function itemsOf(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isRecord) : []
}

function without(fields: Fields, names: readonly string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)))
}

/** A digest of the rest of a Pod's spec, equal for the Pod as it was written and as it runs. None of it can change. */
export function podSpecDigest(written: unknown): string {
  const spec = withoutNulls(written ?? {}) as Fields
  const withoutToken = (list: unknown) => itemsOf(list).filter(({ name }) => !isTokenVolume(String(name)))
  const containersIn = (list: unknown) =>
    itemsOf(list).map((each) => ({
      ...without(each, CHECKED_IN_CONTAINERS),
      volumeMounts: withoutToken(each.volumeMounts),
    }))
  const defaulted = Object.keys(POD_DEFAULTS).filter((name) => spec[name] === POD_DEFAULTS[name])
  return specDigest({
    ...without(spec, [...CHECKED_IN_PODS, ...defaulted]),
    volumes: withoutToken(spec.volumes),
    containers: containersIn(spec.containers),
    initContainers: containersIn(spec.initContainers),
  })
}
