import { digest } from '../../../kube/digest.js'
import type { Entry } from '../../../kube/kinds.js'
import type { Labels, Metadata } from '../../../kube/objects/meta.js'
import type { Container } from '../../../kube/objects/pod.js'

// Many injectors see every pod, and decide by a label or annotation. These are recognised by the words in their keys.
// A stored template has only digests of its annotations, so all values are digests here, and no message may name a key.

/** Digests of the values, by key. */
export type InjectionSettings = ReadonlyMap<string, string>

const SWITCH = /(?<!readiness-gate-)inject(ion)?(-[a-z]+)?$/
const OTHER_SETTING = /\/enabled$|(sidecar|proxy|agent).*(cpu|mem)/i
const OFF = ['false', 'disabled'].map(digest)
const COMMON_WORDS = /^(inject(ion|or)?|sidecar|proxy|agent|init|enabled|io|com|k|s)?$/

function isSetting([key]: [string, unknown]): boolean {
  return SWITCH.test(key) || OTHER_SETTING.test(key)
}

export function settingsIn({ labels, annotations }: Pick<Metadata, 'labels' | 'annotations'>): InjectionSettings {
  const settings = Object.entries({ ...labels, ...annotations }).filter(isSetting)
  return new Map(settings.map(([key, value]) => [key, digest(String(value))]))
}

/** The settings of a pod with these labels, whose template is in `holder`. */
export function settingsOfTemplate(holder: Entry | undefined, labels: Labels, annotations?: Labels): InjectionSettings {
  const hidden = (holder?.digests ?? []).flatMap((each) => Object.entries(each.annotations).filter(isSetting))
  return new Map([...hidden, ...settingsIn({ labels, annotations })])
}

/** The keys of the switches that turn injection on. */
export function turnedOn(settings: InjectionSettings): string[] {
  return [...settings].flatMap(([key, value]) => (SWITCH.test(key) && !OFF.includes(value) ? key : []))
}

export function turnedOff(settings: InjectionSettings): string[] {
  return [...settings].flatMap(([key, value]) => (SWITCH.test(key) && OFF.includes(value) ? key : []))
}

/** The keys that the first settings have with a value that is not off, and that the second lack or have otherwise. */
export function askedOnlyBy(settings: InjectionSettings, others: InjectionSettings): string[] {
  return [...settings].flatMap(([key, value]) => (!OFF.includes(value) && others.get(key) !== value ? key : []))
}

function isNamedBy({ name = '' }: Container, keys: readonly string[]): boolean {
  const wordsOf = (text: string) => text.split(/[^a-z]+/).filter((word) => !COMMON_WORDS.test(word))
  return keys.flatMap(wordsOf).some((word) => wordsOf(name).includes(word))
}

/** Whether a container's name shows that it comes from the injector of this key, as `mesh-proxy` of `mesh.io/inject`. */
export function showsInjector(containers: readonly Container[], key: string): boolean {
  return containers.some((container) => isNamedBy(container, [key]))
}

/** The injected containers that are left when the switches `ended` no longer hold. A pod may have several injectors. */
export function stillInjected(injected: readonly Container[], ended: string[], on: string[]): Container[] {
  const others = injected.filter((container) => !isNamedBy(container, ended))
  return others.length < injected.length ? others : injected.filter((container) => isNamedBy(container, on))
}
