import { basename, dirname, relative, resolve, sep } from 'node:path'
import type { ApiKind } from '../kube/kinds.js'
import type { Registry } from '../kube/registry.js'
import { DATA_FILE } from './files.js'

// A broken file cannot say what it held, but whoever exports a cluster names files and folders after their contents.

/** Matches these stems in the singular and the plural. */
function nouns(stems: readonly string[]): RegExp {
  return new RegExp(`^(?:${stems.join('|')})(?:e?s|y|ies)?$`)
}

/** A kind's names as people write them, without their endings. */
function stemsOf({ plural, shortNames = [] }: ApiKind): string[] {
  return [plural.replace(/(?<=ss)es$|ies$|s$/, ''), ...shortNames]
}

/** An operator's kind may be called by a common word such as `cluster` or `kafka`, so only its plural names it. */
function namesOf(kind: ApiKind, registry: Registry): string {
  return kind.layout || registry.isBuiltIn(kind) ? nouns(stemsOf(kind)).source : `^${kind.plural}$`
}

function readKindsOf(registry: Registry): RegExp {
  return new RegExp([...registry.kinds.map((kind) => namesOf(kind, registry)), nouns(['budget']).source].join('|'))
}

function wordsOf(name: string): string[] {
  return name.toLowerCase().split(/[^a-z0-9]+/)
}

/** The kinds that a name such as `Pods`, `storage-classes`, `core_v1_pods` or `shop-pvcs` may stand for. */
export function kindsNamedBy(name: string, registry: Registry): ApiKind[] {
  const { kinds } = registry
  const words = wordsOf(name.replace(/^.*_v\d[a-z\d]*_/, ''))
  const whole = kinds.filter((kind) => new RegExp(namesOf(kind, registry)).test(words.join('')))
  // One word of several is weak evidence, which only a layout can confirm: `api-services` are no Services.
  return whole.length > 0
    ? whole
    : kinds.filter((kind) => kind.layout && words.some((word) => nouns(stemsOf(kind)).test(word)))
}

const OTHER_DATA = nouns([
  ...['event', 'log', 'metric', 'version', 'group', 'analysis', 'summar', 'authcanilist', 'imagepullsecret'],
  ...['(?:cluster)?role(?:binding)?', 'rbac', 'serviceaccount', 'ingress', 'networkpolic', 'endpoint(?:slice)?'],
  ...['lease', 'certificate', 'customresource(?:definition)?', 'crd', 'apiservice'],
  ...['componentstatus', 'podtemplate', 'podpreset', 'podsecuritypolic', 'certificatesigningrequest', 'ingressclass'],
  ...['thirdpartyresource', 'flowschema', 'prioritylevelconfiguration', '(?:pod|node)metric', 'podlog'],
  ...['podvolumebackup', 'servergroup', 'serverversion', 'configz', 'healthz', 'querytime'],
])
/** A resource with its API group, such as `backups.velero.io`. */
const QUALIFIED = /^[a-z0-9]+s\.((?:[a-z0-9-]+\.)+[a-z]+)$/
/** Whether a name is that of something which scheduling reads; `undefined` if it says nothing, or both. */
function namesReadKind(name: string, registry: Registry): boolean | undefined {
  const group = QUALIFIED.exec(name)?.[1]
  if (group && !registry.kinds.some((kind) => kind.group === group)) return false
  const words = wordsOf(name.replace(/-errors$/, ''))
  // As one word first, for `pod-disruption-budgets` and `service-accounts`.
  for (const spelling of [[words.join('')], words]) {
    const isRead = spelling.some((word) => readKindsOf(registry).test(word))
    // Only the last word says what a file holds: `ingress-nginx` is a namespace, and has pods.
    const isOther = OTHER_DATA.test(spelling.at(-1) ?? '')
    if (isRead !== isOther) return isRead
  }
  return undefined
}

/** Whether scheduling needs the file `name`, as far as it and the folders above it tell. The nearest comes first. */
function namesReadData(name: string, folders: readonly string[], registry: Registry): boolean | undefined {
  const [parent = ''] = folders
  const byParent = namesReadKind(parent.replace(/^(node|pod)-/, ''), registry)
  if (byParent === false) return readKindsOf(registry).test(name) ? undefined : false
  if (byParent && QUALIFIED.test(parent)) return true
  const byOwnName = namesReadKind(name, registry)
  return byOwnName ?? (folders.some((each) => OTHER_DATA.test(each.replaceAll('-', ''))) ? false : undefined)
}

/** Whether scheduling needs a file of the dump in `folder`, as far as its path tells. */
export function isNeededByName(file: string, folder: string, registry: Registry): boolean | undefined {
  const namesKind = (name: string) => readKindsOf(registry).test(name.replace(/\..*|-/g, ''))
  const parent = basename(dirname(resolve(file)))
  const [name = '', ...above] = relative(folder, file).split(sep).reverse()
  // A namespace may be called anything, such as `logs` or `jobs`.
  const holdsNamespaces = (at: number) => at > 0 && /^(namespaces|ns)$/.test(above[at] ?? '')
  const folders = above.filter((_, at) => !holdsNamespaces(at) && !holdsNamespaces(at + 1))
  // A file in `pods/` is named after a namespace or a pod.
  if (!holdsNamespaces(1) && !parent.includes('.') && namesKind(parent)) return true
  const isNeeded = namesReadData(name.replace(DATA_FILE, ''), folders, registry)
  // Further below `pods/`, a pod's name may look like that of other data.
  const isBelowKind = folders.some((each) => namesKind(each) && namesReadKind(each, registry))
  return isNeeded === false && isBelowKind ? undefined : isNeeded
}
