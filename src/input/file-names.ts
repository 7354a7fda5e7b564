import { basename, dirname, relative, resolve, sep } from 'node:path'
import { KINDS } from '../kube/kinds.js'
import { DATA_FILE } from './files.js'

// A broken file cannot say what it held, but whoever exports a cluster names files and folders after their contents.

/** Matches these stems in the singular and the plural. */
function nouns(stems: readonly string[]): RegExp {
  return new RegExp(`^(?:${stems.join('|')})(?:e?s|y|ies)?$`)
}

const READ_KINDS = nouns([
  ...Object.values(KINDS).map(({ resource }) => resource.replace(/(?<=ss)es$|ies$|s$/, '')),
  ...['ns', 'po', 'svc', 'cm', 'quota', 'rc', 'pv', 'pvc', 'deploy', 'rs', 'sts', 'ds', 'pdb', 'budget', 'sc'],
])
const OTHER_DATA = nouns([
  ...['event', 'log', 'metric', 'version', 'group', 'analysis', 'summar', 'backup', 'authcanilist', 'imagepullsecret'],
  ...['(?:cluster)?role(?:binding)?', 'rbac', 'serviceaccount', 'ingress', 'networkpolic', 'endpoint(?:slice)?'],
  ...['lease', 'certificate', 'customresource(?:definition)?', 'crd', 'apiservice'],
])
/** A resource with its API group, such as `backups.velero.io`. */
const QUALIFIED = /^[a-z0-9]+\.((?:[a-z0-9-]+\.)+[a-z]+)$/
const READ_GROUPS = new Set(Object.values(KINDS).map(({ group }) => group))

/** Whether a name is that of something which scheduling reads; `undefined` if it says nothing, or both. */
function namesReadKind(name: string): boolean | undefined {
  const group = QUALIFIED.exec(name)?.[1]
  if (group && !READ_GROUPS.has(group)) return false
  const words = name.toLowerCase().split(/[^a-z0-9]+/)
  // As one word first, for `pod-disruption-budgets` and `service-accounts`.
  for (const spelling of [[words.join('')], words]) {
    const [isRead, isOther] = [READ_KINDS, OTHER_DATA].map((kinds) => spelling.some((word) => kinds.test(word)))
    if (isRead !== isOther) return isRead
  }
  return undefined
}

/** Whether scheduling needs a file of the dump in `folder`, as far as its path tells. */
export function isNeededByName(file: string, folder: string): boolean | undefined {
  const parent = basename(dirname(resolve(file)))
  // A file in `pods/` is named after a namespace, which may well be `logs`.
  if (READ_KINDS.test(parent.replaceAll('-', ''))) return true
  const [name = '', ...folders] = relative(folder, file).split(sep).reverse()
  if (folders.length > 0 && namesReadKind(parent.replace(/^(node|pod)-/, '')) === false) {
    return READ_KINDS.test(name.replace(DATA_FILE, '')) ? undefined : false
  }
  const byOwnName = namesReadKind(name.replace(DATA_FILE, ''))
  return byOwnName ?? (folders.some((each) => OTHER_DATA.test(each.replaceAll('-', ''))) ? false : undefined)
}
