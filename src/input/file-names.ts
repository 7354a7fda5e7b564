import { basename, dirname, relative, resolve, sep } from 'node:path'
import type { Registry } from '../kube/registry.js'
import { DATA_FILE } from './files.js'

// A broken file cannot say what it held, but whoever exports a cluster names files and folders after their contents.

/** Matches these stems in the singular and the plural. */
function nouns(stems: readonly string[]): RegExp {
  return new RegExp(`^(?:${stems.join('|')})(?:e?s|y|ies)?$`)
}

/** Matches the names of the kinds that are read, as people write them. */
function readKindsOf({ kinds }: Registry): RegExp {
  const stems = kinds.map(({ plural }) => plural.replace(/(?<=ss)es$|ies$|s$/, ''))
  return nouns([...stems, ...kinds.flatMap(({ shortNames = [] }) => shortNames), 'budget'])
}

const OTHER_DATA = nouns([
  ...['event', 'log', 'metric', 'version', 'group', 'analysis', 'summar', 'backup', 'authcanilist', 'imagepullsecret'],
  ...['(?:cluster)?role(?:binding)?', 'rbac', 'serviceaccount', 'ingress', 'networkpolic', 'endpoint(?:slice)?'],
  ...['lease', 'certificate', 'customresource(?:definition)?', 'crd', 'apiservice'],
])
/** A resource with its API group, such as `backups.velero.io`. */
const QUALIFIED = /^[a-z0-9]+\.((?:[a-z0-9-]+\.)+[a-z]+)$/
/** Whether a name is that of something which scheduling reads; `undefined` if it says nothing, or both. */
function namesReadKind(name: string, registry: Registry): boolean | undefined {
  const group = QUALIFIED.exec(name)?.[1]
  if (group && !registry.kinds.some((kind) => kind.group === group)) return false
  const words = name.toLowerCase().split(/[^a-z0-9]+/)
  // As one word first, for `pod-disruption-budgets` and `service-accounts`.
  for (const spelling of [[words.join('')], words]) {
    const [isRead, isOther] = [readKindsOf(registry), OTHER_DATA].map((kinds) =>
      spelling.some((word) => kinds.test(word)),
    )
    if (isRead !== isOther) return isRead
  }
  return undefined
}

/** Whether scheduling needs a file of the dump in `folder`, as far as its path tells. */
export function isNeededByName(file: string, folder: string, registry: Registry): boolean | undefined {
  const readKinds = readKindsOf(registry)
  const parent = basename(dirname(resolve(file)))
  // A file in `pods/` is named after a namespace, which may well be `logs`.
  if (readKinds.test(parent.replaceAll('-', ''))) return true
  const [name = '', ...folders] = relative(folder, file).split(sep).reverse()
  if (folders.length > 0 && namesReadKind(parent.replace(/^(node|pod)-/, ''), registry) === false) {
    return readKinds.test(name.replace(DATA_FILE, '')) ? undefined : false
  }
  const byOwnName = namesReadKind(name.replace(DATA_FILE, ''), registry)
  return byOwnName ?? (folders.some((each) => OTHER_DATA.test(each.replaceAll('-', ''))) ? false : undefined)
}
